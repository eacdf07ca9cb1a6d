package runner

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/process"
	"agentidem/spec"
)

// sharesPerCore is how many cases of a target that only waits may share a core.
const sharesPerCore = 8

// heldAtOnce is what the calls of all running cases should take, going by their clean runs.
const heldAtOnce = 128 << 20

// cost is what one run of a target takes. A cpu of zero is unknown.
type cost struct {
	wall, cpu time.Duration
	held      int // bytes of calls and replies
}

// pool decides how many cases run at once, and lends them slots.
type pool struct {
	cores  int
	fixed  bool // the user chose the number of jobs
	shares *semaphore.Weighted
	// alone is held by a case that shares something with others: a real
	// service, or whatever its setup resets.
	alone    *semaphore.Weighted
	retiring errgroup.Group

	mu   sync.Mutex
	idle []*pooledSlot
}

type pooledSlot struct {
	*boundary.Slot
	network string
	// pinned is the suite whose imported Python target waits in the slot.
	pinned *suite
}

func newPool(jobs int) *pool {
	p := &pool{cores: jobs, fixed: jobs > 0, alone: semaphore.NewWeighted(1)}
	if !p.fixed {
		p.cores = runtime.GOMAXPROCS(0)
	}
	p.shares = semaphore.NewWeighted(int64(p.cores) * sharesPerCore)
	return p
}

// weight is how many shares each of a suite's cases takes.
func (p *pool) weight(s *suite) int64 {
	if p.fixed {
		return sharesPerCore
	}
	all := int64(p.cores) * sharesPerCore
	return max(coreShares(s), min(all*int64(s.clean.held)/heldAtOnce, all))
}

func coreShares(s *suite) int64 {
	slack := s.target.Timeout - s.clean.wall
	if s.clean.cpu == 0 || slack <= 0 || slices.ContainsFunc(s.scenario.Services, hasProcesses) {
		return sharesPerCore
	}
	// Even if all the cases on a core want it at once, that must take up no
	// more than a quarter of the time they have to spare, or one would seem to hang.
	busy := max(float64(s.clean.cpu)/float64(s.clean.wall), 4*float64(s.clean.cpu)/float64(slack))
	return min(int64(busy*sharesPerCore)+1, sharesPerCore)
}

// hasProcesses is true of a service whose work the target's own CPU time does not show.
func hasProcesses(s *spec.Service) bool {
	return s.Postgres != nil || s.HTTP != nil && len(s.HTTP.Start) > 0 || s.MCP != nil && len(s.MCP.Run) > 0
}

func (s *suite) runsAlone() bool {
	scenario := s.scenario
	// Only a closed network gives each case a loopback of its own.
	sharesPort := s.target.Serve != nil && !s.target.Serve.Uses("port") && (scenario.Network.Open || s.unenforced)
	return sharesPort || !scenario.Parallel || slices.ContainsFunc(scenario.Services, func(s *spec.Service) bool {
		return s.HTTP != nil && s.HTTP.Upstream != nil && len(s.HTTP.Start) == 0 ||
			s.MCP != nil && s.MCP.Upstream != nil || s.Model != nil && s.Model.Upstream != nil
	})
}

func (p *pool) acquire(ctx context.Context, s *suite) (_ *boundary.Slot, release func(), _ error) {
	var alone int64
	if s.runsAlone() {
		alone = 1
		if err := p.alone.Acquire(ctx, alone); err != nil {
			return nil, nil, err
		}
	}
	weight := p.weight(s)
	if err := p.shares.Acquire(ctx, weight); err != nil {
		p.alone.Release(alone)
		return nil, nil, err
	}
	slot, err := p.take(s)
	release = func() {
		if slot != nil {
			p.giveBack(slot)
		}
		p.shares.Release(weight)
		p.alone.Release(alone)
	}
	if err != nil {
		release()
		return nil, nil, fmt.Errorf("cannot make a place for the target to run in: %w", err)
	}
	return slot.Slot, release, nil
}

func (p *pool) take(s *suite) (*pooledSlot, error) {
	network := process.Network{Closed: !s.scenario.Network.Open, Allow: s.scenario.Network.Allow}
	taken := p.takeIdle(s, network.String())
	if taken == nil {
		slot, err := boundary.NewSlot(network)
		if err != nil {
			return nil, err
		}
		taken = &pooledSlot{Slot: slot, network: network.String()}
	}
	if s.target.Python != "" {
		taken.pinned = s
	}
	return taken, nil
}

func (p *pool) takeIdle(s *suite, network string) *pooledSlot {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pinned := range []*suite{s, nil} {
		for i, slot := range slices.Backward(p.idle) {
			if slot.network == network && slot.pinned == pinned {
				p.idle = slices.Delete(p.idle, i, i+1)
				return slot
			}
		}
	}
	return nil
}

// giveBack keeps a slot for the next case. Each network has slots of its own,
// so the least recently used go when there are more than could ever run at once.
func (p *pool) giveBack(slot *pooledSlot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slot.Keeper.Gone() { // as when a target kills its parent
		p.retire(slot)
		return
	}
	if p.idle = append(p.idle, slot); len(p.idle) > p.cores*sharesPerCore {
		p.retire(p.idle[0])
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

func (p *pool) retire(slot *pooledSlot) { p.retiring.Go(slot.Close) }

// unpin frees the slots of a suite that has finished.
func (p *pool) unpin(s *suite) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, slot := range p.idle {
		if slot.pinned == s {
			slot.pinned = nil
		}
	}
}

func (p *pool) close() error {
	for _, slot := range p.idle {
		p.retire(slot)
	}
	return p.retiring.Wait()
}
