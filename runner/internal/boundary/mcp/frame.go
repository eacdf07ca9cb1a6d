package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"agentidem/runner/internal/boundary/wire"
)

var errTooLarge = fmt.Errorf("a message larger than the limit of %d MiB", wire.MaxBody>>20)

// lines yields each line with its line end, which the last may lack. A broken
// stream ends like any other, so the only error is errTooLarge. bufio.Scanner
// would search a long line from its start after every read.
func lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReader(r)
		var line []byte
		for {
			part, err := reader.ReadSlice('\n')
			if line = append(line, part...); len(line) > wire.MaxBody {
				yield(nil, errTooLarge)
				return
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			if len(line) == 0 || !yield(line, nil) || err != nil {
				return
			}
			line = nil
		}
	}
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

func isWhole(line []byte) bool { return bytes.HasSuffix(line, []byte("\n")) }

func writeLine(w io.Writer, m *message) error {
	_, err := fmt.Fprintf(w, "%s\n", m.data)
	return err
}

// excerpt returns the start of a text. It redacts first, since a secret that is cut in two cannot be recognised.
func (s *session) excerpt(text string, length int) string {
	const longestSecret = 64 << 10
	return fmt.Sprintf("%.*s", length, s.world.Redact(fmt.Sprintf("%.*s", longestSecret, text)))
}

// quote returns the start of a peer's text, for a message.
func (s *session) quote(data []byte) string {
	return strconv.Quote(s.excerpt(string(bytes.TrimSpace(data)), 200))
}

// unreadable names what could not be read as a message.
func (s *session) unreadable(data []byte, err error) string {
	if errors.Is(err, errNotMessage) {
		return fmt.Sprintf("%s, which is %v", s.quote(data), err)
	}
	return err.Error()
}
