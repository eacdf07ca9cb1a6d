package runner

import (
	"context"
	"slices"
	"sync"

	"agentidem/assertions"
	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/fault"
)

// test is the whole search: run the target with no fault, expand its trace into
// cases, run and judge them, and expand again from those that were safe.
// Recovery code appears only in their traces. An unsafe case is not extended,
// so that what is reported is minimal.
func (s *suite) test(ctx context.Context) {
	baseline := s.runBaseline(ctx)
	if baseline == nil {
		return
	}
	families := s.dealFirst(s.expand(baseline, nil, s.schedules()))
	for len(families) > 0 {
		families = s.deal(pairTwins(s.tryAll(ctx, families)))
	}
	s.coverage.describe(s.scenario, s.report)
}

// tryAll starts each family as soon as there is room for it, and returns those that extend them.
func (s *suite) tryAll(ctx context.Context, families []*family) []*family {
	for _, each := range families {
		s.session.advance(Progress{Cases: len(each.cases)})
	}
	deeper := make([][]*family, len(families))
	var running sync.WaitGroup
	for i, each := range families {
		slot, release := s.acquire(ctx)
		if slot == nil {
			break
		}
		running.Go(func() {
			defer release()
			deeper[i] = s.tryFamily(ctx, slot, each)
		})
	}
	running.Wait()
	return slices.Concat(deeper...)
}

// tryFamily runs and judges a family's cases, but for those that an earlier one stands for.
func (s *suite) tryFamily(ctx context.Context, slot *boundary.Slot, f *family) (deeper []*family) {
	var last *triedCase
	allSafe := true
	for _, planned := range f.cases {
		if last != nil && !s.session.options.Exhaustive && last.covers(planned) {
			s.session.advance(Progress{Cases: -1})
			s.skip(f, 1)
			continue
		}
		if last = s.try(ctx, slot, planned); ctx.Err() != nil {
			s.markStopped()
			return nil
		}
		s.add(f, last)
		allSafe = allSafe && last.result.Safe
		if s.extends(last.result) {
			deeper = append(deeper, s.expand(last.course, planned, planned.next)...)
		}
	}
	for _, twin := range f.twins {
		if twin.foreign = f.foreign; allSafe {
			s.skip(twin, len(twin.cases))
		} else { // each finding needs its own trace, to show its own cause
			s.session.advance(Progress{Cases: len(twin.cases)})
			s.tryFamily(ctx, slot, twin)
		}
	}
	return deeper
}

// extends reports whether a case leads to deeper ones. One that was chosen by
// its id is reached even through a first step that has become unsafe.
func (s *suite) extends(result *Result) bool {
	return result.Safe || s.session.options.Case != "" && result.Verdict == assertions.Unsafe && len(result.Problems) == 0
}

type triedCase struct {
	*plannedCase
	course *fault.Course
	result *Result
}

// covers reports whether a case of the same family would go the same way, and lead to the same cases.
func (t *triedCase) covers(other *plannedCase) bool {
	return sameSchedules(t.next, other.next) && t.course.Covers(other.fault().Times, t.result.Safe && len(t.next) > 0)
}

// try runs a case as often as the options say, and returns its worst run.
func (s *suite) try(ctx context.Context, slot *boundary.Slot, planned *plannedCase) *triedCase {
	var worst *fault.Course
	var verdict assertions.Judgement
	repeats := &Repeats{Runs: max(s.session.options.Repeat, 1)}
	for range repeats.Runs {
		course := s.run(ctx, slot, planned).course
		judgement := s.judge.Case(course.Trace)
		if judgement.NeedsCleanRun() {
			// A value from the clock may have been the same in both earlier clean runs.
			judgement = s.judge.With(s.run(ctx, slot, nil).course.Trace).Case(course.Trace)
		}
		if judgement.Verdict == assertions.Unsafe {
			repeats.Unsafe++
		}
		if worst == nil || isWorse(judgement.Verdict, verdict.Verdict) {
			worst, verdict = course, judgement
		}
	}
	result := newResult(planned, worst.Trace, verdict)
	if repeats.Runs > 1 {
		result.Repeats = repeats
	}
	return &triedCase{planned, worst, result}
}
