package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"agentidem/runner/internal/boundary"
	"agentidem/spec"
)

func FuzzMessage(f *testing.F) {
	for _, seed := range []string{
		hello, initialized, callOf(1, "send"), "\uFEFF" + hello + "\r\n", "[" + hello + "]", "null", "", ` { "a" : [ 1 ] , "a" : null } `, `{"a":1}{`,
		"{\n\"jsonrpc\":\"2.0\",\"id\":1e400,\"result\":{\"content\":[{\"text\":\"[\"}]}\n}",
		`{"jsonrpc":"2.0","id":null,"error":{"code":"x"}}`, `{"jsonrpc":"2.0","id":"\ud800","method":"m","params":[]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want object
		if json.Unmarshal(data, &want) != nil {
			want = nil
		}
		if got := objectOf(data); !reflect.DeepEqual(got, want) {
			t.Fatalf("its members are %q, want %q", got, want)
		}
		plain := &session{
			service: &service{Service: &spec.Service{MCP: new(spec.MCP)}},
			world:   &boundary.World{Redact: strings.Clone, AddSecret: func(string) {}},
		}
		m, err := parseMessage(data)
		if err != nil {
			return
		}
		if bytes.ContainsAny(m.data, "\r\n") || !json.Valid(m.data) {
			t.Fatalf("%q is not one line of JSON", m.data)
		}
		if outcome, err := plain.outcomeOf(m); err == nil && outcome.Applied && outcome.Error != "" {
			t.Fatalf("a failed call is applied: %+v", outcome)
		}
		if m.id == "" {
			return
		}
		if back := m.withID(`"other"`).withID(m.id); back.id != m.id || back.method != m.method || m.refuse(codeInternal, "no").id != m.id {
			t.Fatalf("%s came back as %s", m.data, back.data)
		}
	})
}

func readEvents(text string, oneByte bool) (data []string, stream eventStream) {
	var reader io.Reader = strings.NewReader(text)
	if oneByte {
		reader = iotest.OneByteReader(reader)
	}
	for each := range stream.read(reader) {
		data = append(data, string(each))
	}
	return data, stream
}

const events = "\uFEFFid: 1\r\ndata\r\n\r\n: comment\nevent: ping\ndata: skipped\n\nretry: 5\nretry: x\nevent: message\ndata:a\ndata:  b\n\nid: 2\ndata: cut"

func TestEvents(t *testing.T) {
	long := strings.Repeat("long ", 2000)
	for text, want := range map[string]string{
		"data: " + long + "\n\n":           `["` + long + `"] { 0}`,
		events:                             `["a\n b"] {1 5000000}`,
		"data: a\rdata: b\r\rdata: c\r\r":  `["a\nb" "c"] { 0}`,
		"data: a\r\n\rdata: b\n\r\n":       `["a" "b"] { 0}`,
		"id: 1\nid: 2\x00\n\nretry: 12":    `[] {1 0}`,
		"id: 1\n\nid\n\n\uFEFFdata: a\n\n": `[] { 0}`,
	} {
		if data, stream := readEvents(text, false); fmt.Sprintf("%q %v", data, stream) != want {
			t.Errorf("%q: got %q %v, want %s", text, data, stream, want)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(events)
	f.Add("data: a\rdata: b\r\n\rid: \x00\n\r")
	f.Fuzz(func(t *testing.T, text string) {
		whole, _ := readEvents(text, false)
		if split, _ := readEvents(text, true); !slices.Equal(whole, split) {
			t.Fatalf("%q at once, but %q byte by byte", whole, split)
		}
		plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		if same, _ := readEvents(plain, false); !slices.Equal(whole, same) {
			t.Fatalf("%q, but %q with plain line ends", whole, same)
		}
		var joined, written bytes.Buffer
		for line := range lines(strings.NewReader(text)) {
			joined.Write(line)
		}
		m := newMessage(map[string]any{"result": text})
		must(t, writeEvent(&written, m))
		if back, _ := readEvents(written.String(), false); joined.String() != text || !slices.Equal(back, []string{string(m.data)}) {
			t.Fatalf("the lines make %q, and the event %q", &joined, back)
		}
	})
}
