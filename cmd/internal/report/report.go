// Package report shows the outcome of a test: on a terminal, and as JSON,
// JUnit, Markdown, GitHub annotations and HTML. Whatever a target said or sent
// stays text in each of them.
package report

import (
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"agentidem/assertions"
	"agentidem/runner"
	"agentidem/trace"
)

// Report is the outcome of a test, with what is known of how it was asked for.
type Report struct {
	*runner.Report
	// Flags are the words that a command needs, beside its id, to run a case again.
	Flags []string
	// Function is true for one function tested on its own, whose report has
	// the shape of AgentIdem 1.0's.
	Function bool
	// Traces says which of the traces at hand go into JSON, as runner.Options.Traces does.
	Traces string
	// Elapsed is zero when it is not known.
	Elapsed time.Duration
}

// rerun returns the command that runs one case alone; for a nil result, the baseline.
func (r *Report) rerun(suite *runner.Suite, result *runner.Result) string {
	path := suite.File
	if path == "" {
		path = suite.Target
	} else if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	words := []string{"agentidem", "test", path}
	if id := caseID(suite, result); strings.HasPrefix(id, "-") {
		words = append(words, "--case="+id)
	} else {
		words = append(words, "--case", id)
	}
	return shellescape.QuoteCommand(append(words, r.Flags...))
}

// caseID, like the functions below, takes a nil result for the baseline.
func caseID(suite *runner.Suite, result *runner.Result) string {
	if result == nil {
		return suite.ID + "/baseline"
	}
	return result.ID
}

func faultsOf(result *runner.Result) []trace.Fault {
	if result == nil {
		return nil
	}
	return result.Faults
}

func judgementOf(suite *runner.Suite, result *runner.Result) assertions.Judgement {
	if result == nil {
		return assertions.Judgement{Verdict: suite.BaselineVerdict, Findings: suite.BaselineFindings, Problems: suite.BaselineProblems}
	}
	return result.Judgement
}

// traceOf returns nil for a trace that was not kept, or cannot be read. The verdict stands without it.
func traceOf(suite *runner.Suite, result *runner.Result) *trace.Trace {
	packed := suite.Baseline
	if result != nil {
		packed = result.Trace
	}
	if packed == nil {
		return nil
	}
	t, _ := packed.Unpack()
	return t
}
