package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"agentidem/assertions"
	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/launch"
	"agentidem/runner/internal/redact"
	"agentidem/spec"
	"agentidem/trace"
)

// suite is the search for one spec, target and matrix row.
type suite struct {
	session  *session
	scenario *spec.Scenario
	target   *spec.Target
	id       string
	index    int

	// These are set before the first case, and do not change.
	bin        string
	services   []service
	usesPort   bool
	asserted   asserted
	unenforced bool // the network could not be closed
	judge      *assertions.Judge
	secrets    *redact.Redactor // the baseline's
	clean      cost             // of a run with no fault
	planDigest []byte

	pace launch.Pace // of a serve target

	mu         sync.Mutex
	report     *Suite
	coverage   coverage
	passedOver []string // the ids that --case ruled out
	begun      bool
}

func newSuite(s *session, scenario *spec.Scenario, target *spec.Target, row map[string]any, id string) *suite {
	return &suite{
		session: s, scenario: scenario, target: target, id: id, index: len(s.suites), coverage: newCoverage(),
		report: &Suite{
			ID: id, Name: scenario.Name, Target: target.Name, Matrix: row, Expect: target.Expect,
			File: scenario.File, Line: target.Position.Line,
			Partial: s.options.Case != "" || s.options.Shard.Count > 0,
		},
	}
}

// acquire waits for room to run in. It returns nil when the suite must stop.
func (s *suite) acquire(ctx context.Context) (*boundary.Slot, func()) {
	slot, release, err := s.session.pool.acquire(ctx, s)
	switch {
	case s.session.stopping(ctx):
		if err == nil {
			release()
		}
		s.markStopped()
		return nil, nil
	case err != nil:
		s.problem(err)
		return nil, nil
	}
	if why := slot.Keeper.Unenforced(); why != "" && !s.unenforced {
		s.unenforced = true
		s.session.warnOnce("the network is not closed, so a target can reach real services: " + why)
	}
	return slot, release
}

// finish frees all that the report does not need, since a matrix makes thousands of suites.
func (s *suite) finish() {
	s.session.pool.unpin(s)
	s.services, s.judge, s.secrets = nil, nil, nil
	s.asserted, s.coverage = asserted{}, coverage{}
}

// hold is the longest that a fault waits for the target.
func (s *suite) hold(faults []trace.Fault) time.Duration {
	var hold time.Duration
	for _, schedule := range s.scenario.Faults {
		for _, wanted := range slices.Concat(schedule...) {
			if slices.ContainsFunc(faults, func(f trace.Fault) bool { return f.Kind == wanted.Kind }) {
				hold = max(hold, wanted.Hold)
			}
		}
	}
	if hold == 0 {
		return time.Second + 3*s.clean.wall
	}
	return hold
}
