package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
)

// Ids that replace reused ones count up from here, far from any client's own.
const firstSpareID = 1_000_000_000

// share is one client's link to the shared server.
type share struct {
	*multiplexer
	client *client
}

func (s *share) request(ctx context.Context, x exchange) (*message, error) {
	if x.method != methodInitialize {
		return s.exchange(ctx, x)
	}
	// Some servers refuse a second initialize. A restarted client asks what it
	// asked before and gets the same reply; another gets that only if it is refused.
	s.initializing.Lock()
	defer s.initializing.Unlock()
	earlier := s.handshake
	if earlier.reply != nil && slices.Equal(earlier.request.fields["params"], x.fields["params"]) {
		return earlier.reply.withID(x.id), nil
	}
	reply, err := s.exchange(ctx, x)
	switch {
	case err != nil:
	case !reply.failed():
		s.handshake.request, s.handshake.reply = x.message, reply
	case earlier.reply != nil:
		reply = earlier.reply.withID(x.id)
	}
	return reply, err
}

func (s *share) exchange(ctx context.Context, x exchange) (*message, error) {
	server, err := s.serving(s.client)
	if err != nil {
		return nil, err
	}
	p := &pending{x, s.client, x.id, idOf(x.meta()["progressToken"]), make(chan *message, 1)}
	s.mu.Lock()
	for n := len(s.used); s.used[p.serverID]; n++ {
		p.serverID = strconv.Itoa(firstSpareID + n)
	}
	s.used[p.serverID], s.pending = true, append(s.pending, p)
	s.mu.Unlock()
	server.write(x.withID(p.serverID))
	x.sent()
	select {
	case reply := <-p.reply:
		return reply, nil
	case <-ctx.Done():
		s.forget(p)
		if errors.Is(context.Cause(ctx), errCancelled) { // by closing a response, which the server cannot see
			server.write(newMessage(map[string]any{"method": methodCancelled, "params": object{"requestId": json.RawMessage(p.serverID)}}))
		}
		return nil, ctx.Err()
	}
}

func (s *share) send(m *message) error {
	if m.method == methodCancelled {
		id := idOf(m.params["requestId"])
		switch p := s.latest(func(p *pending) bool { return p.client == s.client && p.id == id }); {
		case p == nil:
			return nil // to the server, that id may be another client's
		case p.serverID != id:
			m = m.with(json.RawMessage(p.serverID), "params", "requestId")
		}
	}
	server, err := s.serving(s.client)
	if err == nil {
		server.write(m)
	}
	return err
}

// close keeps the last client, which then refuses what the server asks.
func (s *share) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.clients) > 1 {
		s.clients = without(s.clients, s.client)
	}
}
