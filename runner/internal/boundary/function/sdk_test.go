package function_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"agentidem/trace"
)

// testMarks holds an agent with marks in another language to what Python's do.
func testMarks(t *testing.T, command string) {
	const lostAck = "faults: [lost_ack: {at: ship, times: 1}]"
	for _, c := range []struct{ way, body, want string }{
		{"plain", "faults: [fail_before: {at: ship, times: 1}, crash_after]", "unsafe crash_after:duplicate_write"},
		{"keyed", lostAck, "safe"},
		{"skips_inside", lostAck, "safe"},
		{"bad_identity", lostAck, "error"},
	} {
		wantOutline(t, suiteOf(t, specOf(t, command+" "+c.way, c.body)), c.want)
	}
	cancelled := suiteOf(t, specOf(t, command+" cancels", lostAck))
	wantMention(t, cancelled.BaselineProblems, "ship was cancelled while it ran and then made again")
	// With one attempt, only the agent's own handler can make the second call.
	for _, way := range []string{"plain", "raises"} {
		suite := suiteOf(t, specOf(t, "{attempts: 1, run: "+command+" "+way+"}", lostAck))
		wantOutline(t, suite, "unsafe lost_ack:duplicate_write")
		baseline := unpack(t, suite.Baseline)
		wantText(t, each(baseline, func(op trace.Operation) any { return []any{op.Name, op.Kind, op.Identity, op.Result} }),
			`[["ship","write","p1",true],["weigh","read",null,2]]`)
		wantText(t, trace.Canonical(baseline.Operations[0].Input), `{"id":"p1","key":"key-p1"}`)
		wantText(t, baseline.Operations[1].Parent, baseline.Operations[0].ID)
	}
}

func TestGoMarks(t *testing.T) {
	t.Parallel()
	agent := filepath.Join(t.TempDir(), "agent")
	if output, err := exec.Command("go", "build", "-o", agent, "./testdata/goagent").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	testMarks(t, agent)
	wantOutline(t, suiteOf(t, specOf(t, "{attempts: 1, run: "+agent+" deadline}", "faults: [lost_ack: {times: 1}]")), "unsafe lost_ack:duplicate_write")
	wantMention(t, suiteOf(t, specOf(t, agent+" panics", "faults: [lost_ack]")).BaselineProblems, "an option of ship panicked: no id")
	judged := labelService + "  notify: {guarantee: exactly_once}"
	wantOutline(t, suiteOf(t, specOf(t, agent+" beside", judged)), "unsafe duplicate_delivery:duplicate_write")
}

func TestNodeMarks(t *testing.T) {
	t.Parallel()
	need(t, "node")
	testMarks(t, "node agent.mjs")
}

func TestVerdictsOnNodeMarks(t *testing.T) {
	t.Parallel()
	need(t, "node")
	const fails = "faults: [fail_before: {at: ship, times: 1}]"
	for _, c := range []struct{ way, body, want string }{
		{"opaque_key", fails, "error"},
		{"raises_a_class", fails, "error fail_before:problem"},
		{"swallows_from_an_arrow", fails, "unsafe fail_before:lost_write"},
		{"beside", labelService, "unsafe duplicate_delivery:duplicate_write"},
		{"inside", labelService + "  notify: {guarantee: exactly_once}", "safe"},
	} {
		t.Run(c.way, func(t *testing.T) {
			t.Parallel()
			wantOutline(t, suiteOf(t, specOf(t, "node agent.mjs "+c.way, c.body)), c.want)
		})
	}
}

func TestNodeValues(t *testing.T) {
	t.Parallel()
	need(t, "node")
	suite := suiteOf(t, specOf(t, "node agent.mjs values", "faults: [duplicate_delivery]"))
	wantText(t, each(unpack(t, suite.Baseline), func(op trace.Operation) any { return []any{op.Input["args"], op.Result} }),
		`[[[],"<Object>"],[["10",{"a":[1,2]},"raw","1970-01-01T00:00:00.000Z",null,{"self":"<Object>"}],6]]`)
}

func TestAHeldCallLetsANodeServerRun(t *testing.T) {
	t.Parallel()
	need(t, "node")
	const server = `{run: "node agent.mjs serve ${{ port }}", serve: "http://127.0.0.1:${{ port }}/", settle: 20ms}`
	suite := suiteOf(t, specOf(t, server, "inputs: [{}]\nfaults: [duplicate_delivery, concurrent_delivery]"))
	wantOutline(t, suite, "unsafe concurrent_delivery:duplicate_write")
}
