package mcp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"agentidem/runner/internal/process"
	"agentidem/spec"
)

// multiplexer shares one stdio server, which expects one client in its life,
// among all the clients of a case. The first client's messages reach it unchanged.
type multiplexer struct {
	*session
	command process.Command
	reading sync.WaitGroup
	// initializing is held for the length of an initialize, and guards handshake.
	initializing sync.Mutex
	handshake    struct{ request, reply *message }

	mu      sync.Mutex
	process *serverProcess // started on the first message, so that setup comes first
	spoke   bool
	clients []*client       // the one that spoke last is last
	used    map[string]bool // every id that the server has seen
	pending []*pending      // the oldest first
}

// pending is a request that the server has not answered.
type pending struct {
	exchange
	client   *client
	serverID string
	progress string // its progress token
	reply    chan *message
}

func newMultiplexer(s *session) (*multiplexer, error) {
	argv, err := s.MCP.Run.Words(&s.world.Scope)
	if err != nil {
		return nil, err
	}
	added, err := spec.Texts(s.MCP.Env, &s.world.Scope)
	command := process.Command{Argv: argv, Dir: s.world.SpecDir, Env: s.world.Environ(added)}
	return &multiplexer{session: s, command: command, used: map[string]bool{}}, err
}

func (m *multiplexer) connect(c *client) link { return &share{m, c} }

func (m *multiplexer) close() {
	m.mu.Lock()
	running, silent := m.process, !m.spoke
	m.mu.Unlock()
	if running == nil {
		return
	}
	running.close()
	m.reading.Wait()
	switch {
	case m.world.Gate.Broken():
	case len(running.unfinished) > 0:
		m.world.Gate.Warnf("the server of service %s printed %s and no line end: keep its standard output for MCP's messages, one to a line", m.Name, m.quote(running.unfinished))
	case silent:
		m.world.Gate.Warnf(`the server of service %s never answered: "run" must serve MCP on standard input and output, and flush each line%s`, m.Name, running.printed())
	}
}

// serving returns the server for a client that is about to speak to it.
func (m *multiplexer) serving(c *client) (_ *serverProcess, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.ctx.Err(); err != nil {
		return nil, err
	}
	if m.process == nil {
		if m.process, err = startProcess(m.world.Keeper, m.command); err != nil {
			return nil, err
		}
		m.reading.Go(func() { m.abort(m.process.read(m.receive, m.unreadable)) })
	}
	if c.general.heard.Err() == nil || len(m.clients) == 0 {
		m.clients = append(without(m.clients, c), c)
	}
	return m.process, nil
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(each T) bool { return each == item })
}

// latest returns the newest pending request that passes a test, or nil.
func (m *multiplexer) latest(test func(*pending) bool) *pending {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range slices.Backward(m.pending) {
		if test(p) {
			return p
		}
	}
	return nil
}

func (m *multiplexer) receive(from *message) error {
	m.mu.Lock()
	m.spoke = true
	asked, clients := m.used[from.id], slices.Clone(m.clients)
	m.mu.Unlock()
	// An error with no id is how some servers turn down a notification. The clients take no harm from it.
	if !from.isReply() || from.id == "" && from.failed() {
		m.route(from, clients)
		return nil
	}
	if !asked {
		return fmt.Errorf("the server printed %s, which answers no request: a reply must have its request's id", m.quote(from.data))
	}
	if p := m.latest(func(p *pending) bool { return p.serverID == from.id }); p != nil {
		m.forget(p)
		p.reply <- from.withID(p.id)
	}
	return nil
}

func (m *multiplexer) forget(p *pending) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending = without(m.pending, p)
}

// route finds the client for a request or a notification of the server's. Where
// the message does not say, that is the one that the server is working for.
func (m *multiplexer) route(from *message, clients []*client) {
	subscription, idPath := idOf(from.meta()[metaSubscription]), []string{"params", "_meta", metaSubscription}
	ended := idOf(from.params["requestId"])
	if from.method == methodCancelled && m.latest(func(p *pending) bool { return p.method == methodListen && p.serverID == ended }) != nil {
		subscription, idPath = ended, []string{"params", "requestId"}
	}
	concerns := func(p *pending) bool { return p.method != methodListen }
	switch token := idOf(from.params["progressToken"]); {
	case subscription != "":
		concerns = func(p *pending) bool { return p.serverID == subscription }
	case from.method == methodProgress:
		concerns = func(p *pending) bool { return p.progress == token }
	case strings.HasSuffix(from.method, "/list_changed") || from.method == "notifications/resources/updated":
		for _, c := range clients {
			c.deliver(c.general, from)
		}
		return
	}
	if p := m.latest(concerns); p != nil {
		if subscription != "" && subscription != p.id {
			from = from.with(json.RawMessage(p.id), idPath...)
		}
		p.client.deliver(p.stream, from)
	} else if subscription == "" {
		c := clients[len(clients)-1]
		c.deliver(c.general, from)
	}
}
