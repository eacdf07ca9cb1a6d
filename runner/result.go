package runner

import (
	"cmp"
	"slices"

	"agentidem/assertions"
	"agentidem/trace"
)

// What AgentIdem 1.0's reports call each fault, and the moment at which it strikes.
var (
	scenarioNames = map[string]string{trace.LostAck: "lost_acknowledgement", trace.FailBefore: "before_operation_failure"}
	strikesAfter  = []string{trace.LostAck, trace.CrashAfter, trace.DuplicateRequest}
)

func newResult(planned *plannedCase, t *trace.Trace, judgement assertions.Judgement) *Result {
	first := t.Faults[0]
	result := &Result{
		ID: planned.id, Faults: planned.faults, Judgement: judgement, Elapsed: t.CompletedAt.Sub(t.StartedAt),
		Scenario: cmp.Or(scenarioNames[first.Kind], first.Kind), OperationName: first.Operation,
		Safe:       judgement.Verdict == assertions.Safe,
		Invariants: []any{}, Duplicates: []any{},
	}
	if first.Operation != "" {
		result.Phase = "before_operation"
		if slices.Contains(strikesAfter, first.Kind) {
			result.Phase = "after_operation"
		}
		if first.Fired {
			result.OperationIndex = &first.Index
		}
	}
	if result.Failed = !t.Run.OK || t.Run.ExitCode != 0; result.Failed {
		failure := failureOf(t)
		result.Error = trace.Optional(failure.Type + ": " + failure.Message)
	}
	for _, finding := range judgement.Findings {
		if finding.Code == assertions.DuplicateWrite {
			result.Duplicates = append(result.Duplicates, finding.Details)
		}
	}
	return result
}

// add puts a finished case in the suite's report.
func (s *suite) add(f *family, tried *triedCase) {
	options, result, t := s.session.options, tried.result, tried.course.Trace
	s.observe(t, result.Judgement)
	progress := Progress{CasesDone: 1}
	if result.Verdict == assertions.Unsafe {
		progress.Unsafe = 1
	}
	s.session.advance(progress)
	if f.foreign && result.Safe || options.Case != "" && options.Case != result.ID {
		return
	}
	if options.Traces == AllTraces || !result.Safe && options.Traces != NoTraces {
		result.Trace = s.pack(t)
	}
	list := &s.report.Foreign
	if !f.foreign {
		list = &s.report.Results
		s.failFastOn(result.Findings)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, result)
}

// observe keeps what the summary needs to know of a trace.
func (s *suite) observe(t *trace.Trace, judgement assertions.Judgement) {
	notJudged := s.judge.NotJudged(t)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range t.Operations {
		s.coverage.names[t.Operations[i].Name] = true
	}
	for _, assertion := range judgement.Checked {
		s.coverage.checked[assertion] = true
	}
	s.report.Warnings = union(s.report.Warnings, t.Warnings)
	for _, omission := range notJudged {
		if !slices.Contains(s.report.NotJudged, omission) {
			s.report.NotJudged = append(s.report.NotJudged, omission)
		}
	}
}

func (s *suite) pack(t *trace.Trace) *trace.Packed {
	packed, err := s.session.traces.Pack(t)
	if err != nil {
		s.problem(err)
		return nil
	}
	return packed
}

func (s *suite) failFastOn(findings []assertions.Finding) {
	unexpected := func(f assertions.Finding) bool { return !slices.Contains(s.target.Expect, f.Code) }
	if s.session.options.FailFast && slices.ContainsFunc(findings, unexpected) {
		s.session.mu.Lock()
		defer s.session.mu.Unlock()
		s.session.failedFast = true
	}
}

func (s *suite) skip(f *family, cases int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !f.foreign {
		s.report.SkippedCount += cases
	}
}

func (s *suite) markStopped() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.report.Stopped, s.report.Partial = true, true
}

func (s *suite) problem(err error) {
	problem := Problem{Message: err.Error()}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun = true; !slices.Contains(s.report.Problems, problem) {
		s.report.Problems = append(s.report.Problems, problem)
	}
}

// worthReporting is false for a suite that never began, or that lacks the one case that was asked for.
func (s *suite) worthReporting() bool {
	wanted, r := s.session.options.Case, s.report
	lacksCase := wanted != "" && wanted != s.id+"/"+baselineID && len(r.Results) == 0
	return s.begun && (!lacksCase || len(r.Problems)+len(r.BaselineProblems) > 0)
}
