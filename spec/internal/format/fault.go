package format

import "agentidem/trace"

// Names of the presets.
const (
	Standard = "standard"
	Thorough = "thorough"
)

var stepReference = &Schema{Ref: "#/definitions/step"}

// Schedule is an item of faults that has several steps.
var Schedule = Object{
	{"schedule", listOf(stepReference), "Faults that strike one after another in the same case."},
}

// Failure is the long form of as.
var Failure = Object{
	{"status", status, "The HTTP status."},
	{"headers", mapOf(scalar), "Headers of the reply."},
	{"reply", anything, "The body of the reply."},
}

// FailureModes are the words that as accepts.
var FailureModes = []string{trace.Reset, trace.Truncated, trace.Timeout}

// FaultOptions are all that may follow a fault's name.
var FaultOptions = Object{
	{"at", oneOrMore(text), "Names or globs of the operations to strike. Default: all."},
	{"where", expression, "Expression: strike only the operations for which this is true."},
	{"nth", either(oneOf("all"), oneOrMore(integer(1, MaxCount))), "Which calls of the operation to strike, from 1. Default: each, with long loops sampled."},
	{"as", oneOrMore(either(oneOf(FailureModes...), status, Failure.schema())), "How the error looks: a mode, an HTTP status or a whole reply."},
	{"times", oneOrMore(either(oneOf("always"), integer(1, MaxCount))), "How many operations of that name are struck in a row."},
	{"signal", oneOf("KILL", "TERM"), "How the target is stopped. Default: KILL."},
	{"hold", duration, "The longest that the write waits: for the second copy, or for the target to end after TERM."},
}

// Fault is a name that may stand in faults: a kind of fault, or a preset.
type Fault struct {
	Name        string
	Options     Object
	Description string
}

func atOperations(more ...string) Object {
	return FaultOptions.Only(append(more, "at", "where", "nth")...)
}

// Faults lists the kinds, then the presets.
var Faults = []Fault{
	{trace.FailBefore, atOperations("as", "times"), "The operation is not applied, and the target sees an error."},
	{trace.LostAck, atOperations("as", "times"), "The write is applied, and the target sees an error."},
	{trace.CrashBefore, atOperations("signal", "hold", "times"), "The target is killed just before the write is applied."},
	{trace.CrashAfter, atOperations("signal", "hold", "times"), "The target is killed just after the write is applied."},
	{trace.DuplicateDelivery, FaultOptions.Only("where", "nth"), "After all deliveries, one comes again."},
	{trace.ConcurrentDelivery, atOperations("hold"), "A second copy of the target runs while the write is held."},
	{trace.LateCommit, atOperations("as", "times"), "The target sees an error, and the write lands later."},
	{trace.StaleRead, atOperations("times"), "A read is answered from the state before the latest effect."},
	{trace.Reorder, FaultOptions.Only("where", "nth"), "Two neighbouring inputs swap."},
	{trace.DuplicateRequest, atOperations("times"), "The network delivers one request twice."},
	{trace.KeyExpiry, atOperations("times"), "The service forgets its idempotency keys just before the write."},
	{trace.StoredError, atOperations("times"), "The write gets a 402, which is stored under its key."},
	{Standard, atOperations(), "fail_before, lost_ack, crash_before, crash_after and duplicate_delivery."},
	{Thorough, atOperations(), "standard, with concurrent_delivery, late_commit, stale_read and reorder."},
}

// step is a fault's name, alone or with options.
func step() *Schema {
	var forms []*Schema
	withOptions := Object{}.schema()
	withOptions.MaxProperties = 1
	for _, fault := range Faults {
		forms = append(forms, &Schema{Const: fault.Name, Description: fault.Description})
		withOptions.Properties = append(withOptions.Properties, Key{fault.Name, fault.Options.schema(), fault.Description})
	}
	return either(append(forms, withOptions)...)
}
