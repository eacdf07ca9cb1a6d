package runner

import (
	"fmt"
	"testing"
	"time"

	"agentidem/assertions"
)

func TestSpecsWithManyNetworksKeepFewSlots(t *testing.T) {
	p := newPool(1)
	for port := range sharesPerCore + 3 {
		scenario := scenarioOf(t, fmt.Sprintf("targets: {a: AGENT post=refunds}\nnetwork: {allow: [%d]}", 7000+port))
		_, release, err := p.acquire(t.Context(), &suite{scenario: scenario, target: scenario.Targets[0]})
		if err != nil {
			t.Fatal(err)
		}
		release()
	}
	if kept := len(p.idle); p.close() != nil || kept != sharesPerCore {
		t.Errorf("%d slots were kept", kept)
	}
}

func TestCasesWithLargeCallsRunFewAtATime(t *testing.T) {
	p := newPool(0)
	p.cores = 4
	scenario := scenarioOf(t, "targets: {a: AGENT post=refunds}")
	for held, want := range map[int]int64{1 << 20: 32, 32 << 20: 4, 200 << 20: 1} {
		waits := cost{wall: time.Second, cpu: time.Millisecond, held: held}
		if got := 4 * sharesPerCore / p.weight(&suite{scenario: scenario, target: scenario.Targets[0], clean: waits}); got != want {
			t.Errorf("%d cases of %d MiB run at once, want %d", got, held>>20, want)
		}
	}
}

func TestATargetThatKillsItsParentSpoilsNoOtherSuite(t *testing.T) {
	report := reportOf(t, `
targets:
  a: {run: [sh, -c, "kill -9 $PPID; exec sleep 60"]}
  b: AGENT key=k post=refunds
faults: [crash_after]`, Options{Jobs: 1})
	if a, b := report.Suites[0], report.Suites[1]; a.Verdict != assertions.Error || b.Verdict != assertions.Safe {
		t.Errorf("a is %s, and b is %s: %v", a.Verdict, b.Verdict, b.BaselineProblems)
	}
}
