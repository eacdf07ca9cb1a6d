package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"agentidem/assertions"
	"agentidem/runner/internal/fault"
	"agentidem/trace"
)

// prepare does what comes before a suite's first run.
func (s *suite) prepare(ctx context.Context) (err error) {
	if s.services, err = newServices(s.scenario, s.target, s.session.host); err != nil {
		return err
	}
	s.usesPort, s.asserted = s.scenario.Uses("port"), assertedIn(s.scenario)
	s.bin, err = s.build(ctx)
	return err
}

// runBaseline runs the target twice with no fault, to learn which values vary
// by themselves. It returns nil when no case could be judged against that.
func (s *suite) runBaseline(ctx context.Context) *fault.Course {
	if err := s.prepare(ctx); err != nil {
		if ctx.Err() == nil {
			s.problem(err)
		}
		return nil
	}
	slot, release := s.acquire(ctx)
	if slot == nil {
		return nil
	}
	defer release()

	first := s.run(ctx, slot, nil)
	clean := []*trace.Trace{first.course.Trace}
	s.secrets, s.clean = first.secrets, first.cost
	if t := clean[0]; t.Run.OK && len(t.Errors) == 0 {
		second := s.run(ctx, slot, nil)
		clean = append(clean, second.course.Trace)
		s.clean = cost{wall: min(first.wall, second.wall), cpu: max(first.cpu, second.cpu), held: first.held}
	}
	if ctx.Err() != nil {
		return nil
	}
	s.judge = assertions.NewJudge(s.scenario, clean...)
	judgement := s.judge.Baseline()
	s.addBaseline(clean, judgement)
	if len(judgement.Problems) > 0 {
		return nil
	}
	return first.course
}

func (s *suite) addBaseline(clean []*trace.Trace, judgement assertions.Judgement) {
	// Of two clean runs, the one that failed is the one worth reading.
	shown := clean[max(slices.IndexFunc(clean, func(t *trace.Trace) bool { return !t.Run.OK }), 0)]
	packed := s.pack(shown)
	s.failFastOn(judgement.Findings)
	for _, t := range clean {
		s.observe(t, judgement)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun = true
	r := s.report
	r.Baseline, r.BaselineVerdict, r.BaselineMetrics = packed, judgement.Verdict, judgement.Metrics
	r.BaselineFindings, r.BaselineProblems = judgement.Findings, judgement.Problems
	r.BaselineSucceeded = shown.Run.OK && len(shown.Errors) == 0
	if !r.BaselineSucceeded {
		r.BaselineFailure = failureOf(shown)
	} else if len(judgement.Problems) == 0 && shown.Workspace == nil && !slices.ContainsFunc(shown.Operations, isWrite) {
		r.Warnings = append(r.Warnings, "the target made no write, so there was nothing to happen twice: mark its side effects with @write")
	}
}

func isWrite(op trace.Operation) bool { return op.Kind == trace.Write }

// failureOf says why a run did not succeed.
func failureOf(t *trace.Trace) *trace.Exception {
	for _, attempt := range slices.Backward(t.Run.History) {
		switch {
		case attempt.Exception != nil:
			return attempt.Exception
		case len(t.Errors) > 0:
		case attempt.Ending == trace.TimedOut:
			return &trace.Exception{Type: "Timeout", Message: "the target ran past its timeout"}
		case attempt.Ending == trace.Killed:
			return &trace.Exception{Type: "Killed", Message: "a fault ended the target"}
		case attempt.Ending == trace.Failed:
			return &trace.Exception{Type: "ExitError", Message: fmt.Sprint("the target ended with exit code ", attempt.ExitCode)}
		}
	}
	return &trace.Exception{Type: "Error", Message: cmp.Or(t.Errors...)}
}
