package format

import "agentidem/trace"

// Limits on numbers in a spec.
const (
	MaxAttempts = 100
	MaxDepth    = 8
	MaxCount    = 1_000_000 // for nth and times
)

// The fixed words of a spec.
var (
	OperationKinds = []string{trace.Read, trace.Write, trace.Ignored}
	Guarantees     = []string{trace.ExactlyOnce, trace.AtMostOnce, trace.AtLeastOnce, trace.Converges, trace.NoGuarantee}
	Findings       = []string{
		"duplicate_write", "extra_write", "wrong_write", "lost_write", "stuck",
		"state_differs", "assertion", "hang", "policy_denied",
	}
)

// Spec is the top level of a file.
var Spec = Object{
	{"version", &Schema{Const: 1}, "The version of the spec format."},
	{"name", scalar, "The name in reports. Default: the file's name."},
	{"description", text, "What the spec tests, for its readers."},
	{"extends", oneOrMore(text), "Files to build on. Maps merge and lists replace."},
	{"targets", mapOf(either(command, Target.schema())), "The programs under test, by name. A command alone is short for {run: COMMAND}."},
	{"services", mapOf(Service.schema()), "What the targets talk to, by name."},
	{"inputs", listOf(anything), "One delivery for each item, which the target reads as a line of JSON on standard input."},
	{"matrix", mapOf(anything), "Lists of values. Every combination is tested, and ${{ matrix.NAME }} holds the value."},
	{"setup", command, "A command to run before each case."},
	{"probes", mapOf(command), "Commands to run after each case. The output of each becomes state.NAME."},
	{"operations", mapOf(Rule.schema()), "How to judge operations, by name or glob. The more specific entry wins."},
	{"faults", oneOrMore(either(stepReference, Schedule.schema())), "The faults to inject. Default: standard."},
	{"depth", integer(1, MaxDepth), "How many faults to combine in one case. Default: 1."},
	{"assert", oneOrMore(either(expression, Assertion.schema())), "Conditions that the baseline and every case must meet."},
	{"network", either(oneOf("closed", "open"), Network.schema()), "What a case may reach beside its services. Default: closed."},
	{"workspace", either(text, Workspace.schema()), "A folder of which each case gets a fresh copy to work in."},
	{"secrets", oneOrMore(scalar), "Values to keep out of traces and reports, such as ${{ env.API_KEY }}."},
	{"parallel", boolean, "Whether cases may run side by side. Default: true, unless setup resets something that they share."},
}

// Target is a value under targets.
var Target = Object{
	{"run", command, "The command: words, or a list. No shell reads it."},
	{"python", text, "A Python function to call in place of a command: module.path:function."},
	{"fork", boolean, "Import a Python target once and fork each case from that. Default: true."},
	{"build", command, "A command to run once before the baseline. ${{ bin }} is a folder for its output."},
	{"restart", command, "The command for a delivery's later attempts. Default: run."},
	{"serve", text, "The URL to which each input is POSTed, for a target that is a server."},
	{"settle", duration, "How long a server must be quiet before its work counts as done. Default: 500ms."},
	{"dir", text, "The working folder. Default: the spec's."},
	{"env", mapOf(scalar), "Environment variables to add."},
	{"attempts", integer(1, MaxAttempts), "How often one delivery is tried after a failure or crash. Default: 3."},
	{"timeout", duration, "The time allowed for one attempt. Default: 60s."},
	{"expect", oneOrMore(oneOf(Findings...)), "The findings that must appear, and no others: for known bugs."},
}

// Rule is a value under operations.
var Rule = Object{
	{"kind", oneOf(OperationKinds...), "Overrides the protocol. An ignored operation is served, but never faulted or judged."},
	{"identity", oneOrMore(expression), "Expression: which business action this is. Default: the whole input."},
	{"applied", expression, "Expression: whether the operation changed the world."},
	{"key", oneOrMore(expression), "Expression: the value under which the far side ignores a repeat."},
	{"guarantee", oneOf(Guarantees...), "How often the effect may happen. Default: exactly_once."},
	{"allow_extra", boolean, "It may happen more than in the baseline, as an alert or a compensation does."},
	{"ignore_fields", oneOrMore(text), "Fields to leave out of every comparison, as dotted paths."},
}

// Assertion is an item of assert.
var Assertion = Object{
	{"name", scalar, "What the assertion means, for reports."},
	{"that", expression, "Expression: must be true."},
	{"when", expression, "Expression: the assertion applies only where this is true."},
}

// Network is the long form of network.
var Network = Object{
	{"allow", oneOrMore(either(integer(1, 65535), text)), "Ports on loopback, or HOST:PORT addresses, that a case may reach."},
}

// Workspace is the long form of workspace.
var Workspace = Object{
	{"from", text, "The folder to copy."},
	{"policy", text, "The policy file that judges the changes."},
}
