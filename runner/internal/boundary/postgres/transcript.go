package postgres

import (
	"bytes"
	"slices"
	"sync"

	"github.com/google/uuid"
)

// maxTranscript bounds what is kept of a transaction, and of what the client said before it.
const maxTranscript = 64 << 10

// A shorter value would turn up in an earlier transaction by chance.
const shortestEarlier = 16

type speaker bool

const fromClient, fromServer speaker = true, false

// transcript is the start of what both sides said in one transaction. A
// trigger cannot tell a random default from an id that the client supplied,
// but whoever said the value first made it up.
type transcript struct {
	mu       sync.Mutex
	said     []byte
	starts   []int
	speakers []speaker
	// earlier is the end of what the client said before. A pipeline or a
	// prepared statement sends a value ahead of the transaction that stores it.
	earlier []byte
}

func (t *transcript) add(by speaker, data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if room := maxTranscript - len(t.said); room > 0 {
		t.starts, t.speakers = append(t.starts, len(t.said)), append(t.speakers, by)
		t.said = append(t.said, data[:min(len(data), room)]...)
	}
}

func (t *transcript) endTransaction() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.starts = append(t.starts, len(t.said))
	for i, by := range t.speakers {
		if by == fromClient {
			t.earlier = append(t.earlier, t.said[t.starts[i]:t.starts[i+1]]...)
		}
	}
	t.earlier = t.earlier[max(0, len(t.earlier)-maxTranscript):]
	t.said, t.starts, t.speakers = t.said[:0], t.starts[:0], t.speakers[:0]
}

// supplied reports whether the client was the first to say a text, or the UUID that it spells.
func (t *transcript) supplied(text string) bool {
	forms := [][]byte{[]byte(text)}
	if id, err := uuid.Parse(text); err == nil {
		forms = append(forms, id[:])
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.said
	for _, form := range forms {
		if len(form) >= shortestEarlier && bytes.Contains(t.earlier, form) {
			return true
		}
		if i := bytes.Index(before, form); i >= 0 {
			before = before[:i]
		}
	}
	if len(before) == len(t.said) {
		return false
	}
	next, _ := slices.BinarySearch(t.starts, len(before)+1)
	return t.speakers[next-1] == fromClient
}
