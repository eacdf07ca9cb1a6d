package chat

import (
	"strings"

	"agentidem/runner/internal/boundary"
	"agentidem/trace"
)

// transcript gathers a conversation from a protocol's parts.
type transcript struct {
	messages []Message
	places   map[string][2]int // of each call, by id
	words    strings.Builder   // the text of the latest reply
}

func (t *transcript) say(role, text string) {
	if role == "developer" {
		role = System
	}
	if role == Assistant {
		reply := t.reply()
		t.words.WriteString(text)
		reply.Text = t.words.String()
	} else if text != "" || role == User {
		t.messages = append(t.messages, Message{Role: role, Text: text})
	}
}

// reply returns the assistant's turn, which may come in several parts until a result answers it.
func (t *transcript) reply() *Message {
	if n := len(t.messages); n > 0 {
		if last := &t.messages[n-1]; last.Role == Assistant && (len(last.Calls) == 0 || last.Calls[0].Result == nil) {
			return last
		}
	}
	t.words.Reset()
	t.messages = append(t.messages, Message{Role: Assistant})
	return &t.messages[len(t.messages)-1]
}

func (t *transcript) call(id, tool, input string) {
	reply := t.reply()
	if t.places == nil {
		t.places = map[string][2]int{}
	}
	t.places[id] = [2]int{len(t.messages) - 1, len(reply.Calls)}
	if value, err := boundary.ParseJSON([]byte(input)); err == nil {
		input = trace.Canonical(value)
	}
	reply.Calls = append(reply.Calls, Call{ID: id, Tool: tool, Input: input})
}

func (t *transcript) answer(id string, result Result) {
	if place, ok := t.places[id]; ok {
		t.messages[place[0]].Calls[place[1]].Result = &result
	}
}

// contentText joins the text of a content field, which is a string or a list of parts.
func contentText(content any) string {
	var parts []string
	for _, part := range objects(content) {
		if words := text(part["text"]); words != "" {
			parts = append(parts, words)
		}
	}
	return text(content) + strings.Join(parts, "\n")
}
