package runner

import (
	"slices"

	"agentidem/assertions"
	"agentidem/trace"
)

// add puts a finished case in the suite's report.
func (s *suite) add(f *family, tried *triedCase) {
	options, result, t := s.session.options, tried.result, tried.course.Trace
	s.observe(t, result.Judgement)
	progress := Progress{CasesDone: 1}
	if result.Verdict == assertions.Unsafe {
		progress.Unsafe = 1
	}
	s.session.advance(progress)
	onTheWay := options.Case != "" && options.Case != result.ID && s.extends(result)
	if f.foreign && result.Safe || onTheWay {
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
	s.report.NotJudged = unite(s.report.NotJudged, notJudged)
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
	s.mu.Lock()
	defer s.mu.Unlock()
	s.begun, s.report.Problems = true, unite(s.report.Problems, []Problem{{Message: err.Error()}})
}

// worthReporting is false for a suite that never began, or that lacks the one case that was asked for.
func (s *suite) worthReporting() bool {
	wanted, r := s.session.options.Case, s.report
	lacksCase := wanted != "" && wanted != s.id+"/"+baselineID && len(r.Results) == 0
	return s.begun && (!lacksCase || len(r.Problems)+len(r.BaselineProblems) > 0)
}
