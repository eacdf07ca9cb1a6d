package mcp

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"agentidem/runner/internal/boundary/wire"
	"agentidem/runner/internal/fault"
	"agentidem/trace"
)

func jsonReply(status int, m *message) wire.Reply {
	return wire.Reply{Status: status, Header: http.Header{"Content-Type": {jsonType}}, Body: m.data}
}

// response is plain JSON, unless the server has something to say before its reply.
type response struct {
	w http.ResponseWriter
	r *http.Request

	mu        sync.Mutex
	streaming bool
	finished  bool
}

func (o *response) startStream() {
	if !o.streaming {
		o.streaming = true
		o.w.Header().Set("Content-Type", eventsType)
		_ = http.NewResponseController(o.w).Flush() // the request's context ends if the client has left
	}
}

func (o *response) event(m *message) {
	o.startStream()
	if writeEvent(o.w, m) == nil {
		_ = http.NewResponseController(o.w).Flush()
	}
}

func (o *response) write(m *message) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished || !strings.Contains(strings.Join(o.r.Header.Values("Accept"), ","), eventsType) {
		return false
	}
	o.event(m)
	return true
}

// stopWrites leaves the rest of the response to the handler's own goroutine.
func (o *response) stopWrites() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
}

// finish sends the reply, or ends an empty stream if none is due.
func (o *response) finish(request, reply *message) {
	switch o.stopWrites(); {
	case reply == nil:
		o.startStream()
	case o.streaming:
		o.event(reply)
	case reply.refusal != nil:
		o.w.Header().Del(sessionHeader)
		reply.refusal.Write(o.w)
	default:
		jsonReply(statusOf(request, reply), reply).Write(o.w)
	}
}

// statusOf returns the status for a reply that came with none. In the generation
// that has no sessions, a client tells by it whether to fall back on initialize.
func statusOf(request, reply *message) int {
	if request.version() == "" || !reply.failed() {
		return http.StatusOK
	}
	var code int
	_ = json.Unmarshal(objectOf(reply.fields["error"])["code"], &code) // any other code is none of these
	switch {
	case request.method == methodDiscover, code == codeHeaderMismatch, code == codeNoCapability, code == codeNoSuchVersion:
		return http.StatusBadRequest
	case code == codeNoSuchMethod:
		return http.StatusNotFound
	}
	return http.StatusOK
}

func (o *response) fail(request *message, answer fault.Answer) {
	o.stopWrites()
	// A stream that breaks off would hang the Python and TypeScript clients as a timeout does.
	if failure := *answer.Failure; !isHTTPFailure(failure) || o.streaming && failure.Mode != trace.Timeout {
		o.finish(request, failedReply(request, failure))
		return
	}
	wire.Fail(o.w, o.r, answer, func(status int) wire.Reply {
		return jsonReply(status, request.refuse(codeInternal, "%s", statusLine(status)))
	})
}
