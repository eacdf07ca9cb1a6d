// Package cassette stores conversations with a real model, and finds the reply that came next in one.
package cassette

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"agentidem/runner/internal/boundary/model/internal/chat"
)

const (
	version = 1
	maxSize = 64 << 20
)

// Cassette is the content of a cassette file.
type Cassette struct {
	Version       int              `json:"version"`
	Conversations [][]chat.Message `json:"conversations"`
}

// Load reads a cassette. A file that is not there gives fs.ErrNotExist.
func Load(path string) (*Cassette, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("the cassette %s is larger than the limit of %d MiB: give each spec its own", path, maxSize>>20)
	}
	var c Cassette
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &c)
	switch {
	case c.Version > version:
		return nil, fmt.Errorf("the cassette %s has version %d, and this agentidem reads version %d: upgrade agentidem", path, c.Version, version)
	case err != nil:
		return nil, fmt.Errorf("%s is not a cassette (%w): restore it, or delete it to record it again", path, err)
	case c.Version < 1 || len(c.Conversations) == 0:
		return nil, fmt.Errorf(`%s is not a cassette, as it lacks "version" or "conversations": restore it, or delete it to record it again`, path)
	}
	return &c, nil
}

// Save replaces the file in one step.
func (c *Cassette) Save(path string) error {
	c.Version = version
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, data.Bytes(), 0o644)
}

// Add records a conversation that ends with a reply, in place of its own beginning.
func (c *Cassette) Add(conversation []chat.Message) {
	conversation = mask(conversation)
	if slices.ContainsFunc(c.Conversations, func(other []chat.Message) bool { return begins(conversation, other) }) {
		return
	}
	c.Conversations = slices.DeleteFunc(c.Conversations, func(other []chat.Message) bool { return begins(other, conversation) })
	c.Conversations = append(c.Conversations, conversation)
}

func begins(part, whole []chat.Message) bool {
	return len(part) <= len(whole) && slices.EqualFunc(part, whole[:len(part)], leadsTo)
}

// leadsTo reports whether a later message is an earlier one, with results at most added.
func leadsTo(earlier, later chat.Message) bool {
	return earlier.Role == later.Role && earlier.Text == later.Text && slices.EqualFunc(earlier.Calls, later.Calls, func(a, b chat.Call) bool {
		return a.Tool == b.Tool && a.Input == b.Input && (a.Result == nil || b.Result != nil && *a.Result == *b.Result)
	})
}

// Rewrite returns a copy of a conversation with all of its text changed.
func Rewrite(conversation []chat.Message, change func(string) string) []chat.Message {
	changed := make([]chat.Message, len(conversation))
	for i, message := range conversation {
		changed[i] = rewrite(message, change, change)
	}
	return changed
}

func rewrite(message chat.Message, changeOwn, changeResult func(string) string) chat.Message {
	message.Text, message.Calls = changeOwn(message.Text), slices.Clone(message.Calls)
	for i := range message.Calls {
		call := &message.Calls[i]
		call.Input = changeOwn(call.Input)
		if call.Result != nil {
			call.Result = &chat.Result{Text: changeResult(call.Result.Text), Flagged: call.Result.Flagged}
		}
	}
	return message
}
