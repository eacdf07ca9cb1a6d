package launch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"syscall"
	"time"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/boundary/wire"
	"agentidem/runner/internal/fault"
	"agentidem/runner/internal/process"
	"agentidem/trace"
)

// Server returns the launcher for a target that listens: an attempt is one
// POST, and a server that has died is started again for the next.
func (p *Pace) Server(world *boundary.World, settle time.Duration) Launcher {
	return &serverLauncher{world: world, settle: settle, pace: p, first: !p.begun.Swap(true), client: &http.Client{
		// On a reused connection, Go may send a request again by itself.
		Transport:     &http.Transport{DialContext: world.Keeper.Dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

type serverLauncher struct {
	world  *boundary.World
	settle time.Duration
	pace   *Pace
	// first is true in the run that sets the pace.
	first  bool
	client *http.Client

	mu      sync.Mutex
	current *server
}

// server is one life of the target's process.
type server struct {
	*process.Tree
	stdout, stderr *process.Output
	settledAt      fault.Activity // guarded by the launcher's lock
}

func (s *server) isDead() bool {
	select {
	case <-s.Done():
		return true
	default:
		return false
	}
}

func (l *serverLauncher) Start(ctx context.Context, request Request) (Attempt, error) {
	address, err := loopbackAddress(request.URL)
	if err != nil {
		return nil, err
	}
	alive, err := l.ensureServer(ctx, request, address)
	if err != nil {
		return nil, err
	}
	post := &post{launcher: l, server: alive, ctx: ctx, resumes: request.Resume, done: make(chan struct{}), heldByOthers: l.world.Gate.Activity().UnderWay}
	// The server may call a service, and be crashed there, before it listens.
	go post.send(request, address)
	return post, nil
}

func loopbackAddress(serve string) (string, error) {
	parsed, err := url.Parse(serve)
	if err != nil || parsed.Scheme != "http" || parsed.Port() == "" || !wire.IsLoopback(parsed.Hostname()) {
		return "", fmt.Errorf("serve is %q, but must be where the target itself listens: write http://127.0.0.1:${{ port }}/PATH", serve)
	}
	return parsed.Host, nil
}

func (l *serverLauncher) ensureServer(ctx context.Context, request Request, address string) (*server, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current != nil && !l.current.isDead() {
		return l.current, nil
	}
	if l.current != nil {
		l.current.Kill()
	}
	if l.isListening(ctx, address) {
		return nil, fmt.Errorf("something else already listens on %s, and would get the inputs: stop it, or serve on ${{ port }}", address)
	}
	next := &server{stdout: NewOutput(l.world.Gate), stderr: NewOutput(l.world.Gate)}
	var err error
	next.Tree, err = l.world.Keeper.Start(process.Command{
		Argv: request.Argv, Dir: request.Dir, Env: request.Environ(), Stdout: next.stdout, Stderr: next.stderr,
	})
	if err == nil {
		l.current = next
	}
	return next, err
}

func (l *serverLauncher) isListening(ctx context.Context, address string) bool {
	conn, err := l.world.Keeper.Dial(ctx, "tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (l *serverLauncher) Finish(ctx context.Context) {
	if l.current == nil {
		return
	}
	// A write that concurrent_delivery held may only now be leading to more work.
	if gate := l.world.Gate; gate.Activity() != l.current.settledAt {
		l.awaitQuiet(ctx, l.current, 0, false)
	}
	l.current.Kill()
}

// post is one attempt: a request to the server, and the work that follows it.
type post struct {
	launcher *serverLauncher
	*server
	ctx          context.Context
	heldByOthers int
	resumes      bool

	done    chan struct{}
	took    time.Duration
	failure *trace.Exception
}

func (p *post) send(request Request, address string) {
	started := time.Now()
	defer close(p.done)
	defer func() { p.took = time.Since(started) }()
	for !p.launcher.isListening(p.ctx, address) {
		select {
		case <-time.After(tick):
		case <-p.Exited():
			p.failure = &trace.Exception{Type: "NotReady", Message: "the server ended, or ran out of time, before it listened on " + address}
			if time.Since(started) > request.Timeout/2 { // so it was no crash at start-up
				p.launcher.world.Gate.Warnf(`the server never listened on %s: give it the port that "serve" has, as with env: {PORT: "${{ port }}"}`, address)
			}
			return
		}
	}
	if request.Resume {
		return
	}
	body := request.Input
	if body == nil {
		body = []byte("{}")
	}
	reply, err := p.launcher.client.Post(request.URL, "application/json", bytes.NewReader(body))
	if err != nil {
		p.failure = &trace.Exception{Type: "NoReply", Message: "the server did not answer the POST to " + request.URL}
		return
	}
	defer reply.Body.Close()
	_, _ = io.Copy(io.Discard, reply.Body) // the status alone tells a sender that it was accepted
	if reply.StatusCode/100 != 2 {
		p.failure = &trace.Exception{Type: "HTTPError", Message: fmt.Sprintf("the server answered the POST to %s with %s", request.URL, reply.Status)}
	}
}

func (p *post) Done() <-chan struct{}   { return p.done }
func (p *post) Exited() <-chan struct{} { return p.Tree.Done() }
func (p *post) Interrupt()              { p.Signal(syscall.SIGTERM) }

// Ending waits for the work that follows the reply, which the timeout does not cover.
func (p *post) Ending() Ending {
	busy := p.launcher.awaitQuiet(p.ctx, p.server, p.heldByOthers, p.resumes)
	ending := Ending{Exception: p.failure, Lingers: !p.isDead(), CPU: p.took + busy}
	if !ending.Lingers {
		p.Kill()
		ending.Unfinished = p.failure == nil
	}
	if p.failure != nil {
		ending.ExitCode = 1
	}
	ending.Stdout, ending.Stderr = p.stdout.String(), p.stderr.String()
	return ending
}
