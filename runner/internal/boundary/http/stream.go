package http

import (
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"sync"
	"time"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/boundary/wire"
)

// How long a call waits for the rest of its reply, before that counts as a
// stream. A result that is whole can decide whether the call was applied.
const (
	jsonPatience  = 2 * time.Second
	otherPatience = 100 * time.Millisecond
)

// upstreamReply is a real service's response. Its body is read whether or not
// the target gets to see it, because a server may undo a write whose client hangs up.
type upstreamReply struct {
	*http.Response
	// arrived has a value when there is something new to relay.
	arrived chan struct{}
	// held closes when the body has ended, or has reached the most that is kept.
	held chan struct{}
	// streamed is true if the body was still arriving when the call ended.
	streamed bool

	mu   sync.Mutex
	kept []byte
	err  error // io.EOF at the end; nil if more is to come
}

func receive(ctx context.Context, response *http.Response) *upstreamReply {
	reply := &upstreamReply{Response: response, arrived: make(chan struct{}, 1), held: make(chan struct{})}
	go reply.read()
	patience := otherPatience
	switch mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); {
	case mediaType == "text/event-stream":
		patience = 0
	case isJSON(mediaType):
		patience = jsonPatience
	}
	select {
	case <-reply.held:
	case <-ctx.Done():
	case <-time.After(patience):
		reply.streamed = true
	}
	return reply
}

func (u *upstreamReply) read() {
	defer close(u.held)
	chunk := make([]byte, 16<<10)
	for {
		n, err := u.Body.Read(chunk)
		u.mu.Lock()
		u.kept, u.err = append(u.kept, chunk[:n]...), err
		full := len(u.kept) > wire.MaxBody
		u.mu.Unlock()
		select {
		case u.arrived <- struct{}{}:
		default:
		}
		if err != nil {
			u.Body.Close()
		}
		if err != nil || full {
			return
		}
	}
}

func (u *upstreamReply) soFar() ([]byte, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.kept, u.err
}

// result returns the body so far as an operation records it.
func (u *upstreamReply) result() any {
	body, _ := u.soFar()
	if len(body) == 0 {
		return nil
	}
	if plain, _, err := decompress(u.Header, body); err == nil {
		body = plain
	}
	if value, err := boundary.ParseJSON(body); err == nil {
		return value
	}
	return opaque(body)
}

// relay sends the target the body as it arrives, and reports whether it was a stream and came to its end.
func (u *upstreamReply) relay(ctx context.Context, w http.ResponseWriter) (streamed, whole bool) {
	for sent := 0; ; {
		body, err := u.soFar()
		_, _ = w.Write(body[sent:]) // ctx ends if the target has left
		sent = len(body)
		if errors.Is(err, io.EOF) {
			return u.streamed, true
		}
		_ = http.NewResponseController(w).Flush()
		if err != nil {
			return u.streamed, false
		}
		if sent > wire.MaxBody {
			defer u.Body.Close()
			_, err := io.Copy(flushing{w}, u.Body)
			return u.streamed, err == nil
		}
		select {
		case <-u.arrived:
		case <-ctx.Done():
			return u.streamed, false
		}
	}
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.ResponseWriter.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.ResponseWriter).Flush())
}
