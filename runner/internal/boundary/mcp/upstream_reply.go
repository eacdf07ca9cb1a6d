package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"agentidem/runner/internal/boundary/wire"
)

// The least wait before a stream is resumed, so that a server that keeps closing it is not flooded.
const leastRetry = 20 * time.Millisecond

func (v *visit) readReply(ctx context.Context, x exchange, response *http.Response) (*message, error) {
	if isStream(response) {
		return v.follow(ctx, x, response)
	}
	defer response.Body.Close()
	body, err := wire.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("the upstream's reply to %s could not be read: %w", x.method, err)
	}
	reply, err := parseMessage(body)
	if response.StatusCode >= http.StatusBadRequest {
		if err != nil || !reply.failed() {
			reply = x.refuse(codeInternal, "the upstream answered %s: %s", response.Status, v.client.quote(body))
		}
		reply.refusal = &wire.Reply{Status: response.StatusCode, Header: wire.EndToEnd(response.Header), Body: body}
		reply.refusal.Header.Del(sessionHeader)
	} else if err != nil || !reply.isReply() {
		return nil, fmt.Errorf(`the upstream answered %s with %s and %s, which is not a JSON-RPC reply: "upstream" must be the server's MCP endpoint, often /mcp`, x.method, response.Status, v.client.quote(body))
	}
	return reply.withID(x.id), nil
}

func isStream(response *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return response.StatusCode == http.StatusOK && mediaType == eventsType
}

// follow reads a request's stream up to its reply, and resumes it where the server breaks it off.
func (v *visit) follow(ctx context.Context, x exchange, response *http.Response) (*message, error) {
	var events eventStream
	for body := response.Body; body != nil; body = v.resume(ctx, &events) {
		if reply, err := v.relay(&events, body, x.stream); err != nil {
			return nil, err
		} else if reply != nil {
			return reply.withID(x.id), nil
		}
		if events.lastID == "" {
			break
		}
	}
	return nil, fmt.Errorf("the upstream ended its stream with no reply to %s: see whether the server died", x.method)
}

// listen relays the messages that belong to no request, if the server offers a stream of them.
func (v *visit) listen() {
	var events eventStream
	ctx := v.client.general.heard
	for body := v.open(ctx, ""); body != nil; body = v.resume(ctx, &events) {
		if _, err := v.relay(&events, body, v.client.general); err != nil {
			v.client.abort(err)
			return
		}
	}
}

// relay delivers the messages of one response, until a reply is among them.
func (v *visit) relay(events *eventStream, body io.ReadCloser, to stream) (*message, error) {
	defer body.Close()
	for data, err := range events.read(body) {
		var m *message
		if err == nil {
			m, err = parseMessage(data)
		}
		if err != nil {
			return nil, errors.New("the upstream sent " + v.client.unreadable(data, err))
		}
		if m.isReply() {
			return m, nil
		}
		v.client.deliver(to, m)
	}
	return nil, nil
}

func (v *visit) resume(ctx context.Context, events *eventStream) io.ReadCloser {
	select {
	case <-time.After(max(events.retry, leastRetry)):
		return v.open(ctx, events.lastID)
	case <-ctx.Done():
		return nil
	}
}

// open returns a stream of the session's events after the given one, or nil if there is none to be had.
func (v *visit) open(ctx context.Context, lastID string) io.ReadCloser {
	header := v.headers(nil)
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}
	response, err := v.Send(ctx, http.MethodGet, v.URL, header, nil)
	if err != nil {
		return nil
	}
	if !isStream(response) {
		response.Body.Close()
		return nil
	}
	return response.Body
}
