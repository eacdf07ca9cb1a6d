package mcp

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"strconv"
	"time"

	"agentidem/runner/internal/boundary/wire"
)

func writeEvent(w io.Writer, m *message) error {
	_, err := fmt.Fprintf(w, "event: message\ndata: %s\n\n", m.data)
	return err
}

// eventStream reads server-sent events, and keeps what it takes to resume them.
type eventStream struct {
	lastID string
	retry  time.Duration
}

// read yields the data of each whole message event.
func (s *eventStream) read(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var data []byte
		kind, id, bom := "", s.lastID, "\uFEFF"
		for line, err := range lines(&lineFeeds{Reader: r}) {
			if err != nil || len(data) > wire.MaxBody {
				yield(nil, errTooLarge)
				return
			}
			if !isWhole(line) {
				return
			}
			line, bom = bytes.TrimPrefix(line[:len(line)-1], []byte(bom)), ""
			name, value, _ := bytes.Cut(line, []byte(":"))
			switch value = bytes.TrimPrefix(value, []byte(" ")); {
			case len(line) == 0:
				s.lastID = id
				if !isBlank(data) && (kind == "" || kind == "message") && !yield(data[:len(data)-1], nil) {
					return
				}
				data, kind = nil, ""
			case string(name) == "data":
				data = append(append(data, value...), '\n')
			case string(name) == "event":
				kind = string(value)
			case string(name) == "id" && bytes.IndexByte(value, 0) < 0:
				id = string(value)
			case string(name) == "retry":
				if milliseconds, err := strconv.ParseUint(string(value), 10, 32); err == nil {
					s.retry = time.Duration(milliseconds) * time.Millisecond
				}
			}
		}
	}
}

// lineFeeds turns CR and CRLF into LF. It never waits to see what follows a CR, which may end an event.
type lineFeeds struct {
	io.Reader
	afterCR bool
}

func (r *lineFeeds) Read(p []byte) (kept int, _ error) {
	n, err := r.Reader.Read(p)
	for _, b := range p[:n] {
		endsCRLF := b == '\n' && r.afterCR
		if r.afterCR = b == '\r'; r.afterCR {
			b = '\n'
		}
		if !endsCRLF {
			p[kept] = b
			kept++
		}
	}
	return kept, err
}
