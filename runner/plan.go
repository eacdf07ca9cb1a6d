package runner

import (
	"context"
	"time"

	"agentidem/spec"
	"agentidem/trace"
)

// PlannedSuite is a suite whose baseline has run, and the cases that it leads to.
type PlannedSuite struct {
	// Suite has no results.
	Suite *Suite
	// Cases are those with one fault, or the first fault of a schedule.
	Cases []PlannedCase
	// Deeper is true when safe cases will lead to more.
	Deeper bool
	// Baseline is how long one clean run took, and Estimate how long Cases should.
	Baseline, Estimate time.Duration
}

// PlannedCase is a case that has not run.
type PlannedCase struct {
	ID     string        `json:"id"`
	Faults []trace.Fault `json:"faults"`
}

// Plan runs the baselines and lists the cases that they lead to. It injects no fault.
func Plan(ctx context.Context, scenarios []*spec.Scenario, options Options) ([]PlannedSuite, error) {
	s, err := newSession(scenarios, options)
	if err != nil {
		return nil, err
	}
	defer s.close()
	plans := make([]PlannedSuite, len(s.suites))
	s.eachSuite(ctx, func(each *suite) { plans[each.index] = each.plan(ctx) })
	return plans, ctx.Err()
}

func (s *suite) plan(ctx context.Context) PlannedSuite {
	plan := PlannedSuite{Suite: s.report, Cases: []PlannedCase{}}
	if baseline := s.runBaseline(ctx); baseline != nil {
		for _, each := range s.dealFirst(s.expand(baseline, nil, s.schedules())) {
			plan.Deeper = plan.Deeper || each.goesDeeper()
			for _, planned := range each.cases {
				plan.Cases = append(plan.Cases, PlannedCase{planned.id, planned.faults})
			}
		}
		s.coverage.describe(s.scenario, s.report)
	}
	s.report.Partial = s.report.Partial || len(plan.Cases) > 0
	s.report.tidy()
	s.report.conclude(false)

	// Most faults cost the target one more attempt.
	const runsPerCase = 2
	atOnce := int64(1)
	if pool := s.session.pool; !s.runsAlone() {
		atOnce = int64(pool.cores) * sharesPerCore / pool.weight(s)
	}
	runs := int64(len(plan.Cases) * runsPerCase * max(s.session.options.Repeat, 1))
	plan.Baseline, plan.Estimate = s.clean.wall, s.clean.wall*time.Duration((runs+atOnce-1)/atOnce)
	return plan
}
