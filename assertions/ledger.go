package assertions

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"agentidem/assertions/internal/likeness"
	"agentidem/spec"
	"agentidem/trace"
)

// ledger is a trace with its writes sorted by name and identity. An int that
// stands for an operation is its position in Operations.
type ledger struct {
	*trace.Trace
	rule     func(name string) *spec.Rule
	accounts []*account // in the order of their first writes
	byName   map[string]*account
	ids      likeness.IDs
	metrics  func() trace.Metrics
}

// account holds the writes of one name.
type account struct {
	name, guarantee, collection string
	rule                        *spec.Rule
	encloses                    bool

	writes, effects []int
	// actions are the distinct identities among the effects.
	actions    []*action
	byIdentity map[string]*action
}

// action is one business action, and each time that it was applied.
type action struct {
	identity any
	effects  []int
}

func (j *Judge) newLedger(t *trace.Trace) *ledger {
	l := &ledger{Trace: t, rule: j.rule, byName: map[string]*account{}}
	l.metrics = sync.OnceValue(l.measure)
	for i := range t.Operations {
		op := l.op(i)
		l.ids.Declare(op.Collection, op.References)
		switch op.Kind {
		case trace.Ignored:
			l.ids.Add(op.Name, op.Collection, op.Generated, nil)
		case trace.Write:
			if a := l.enter(i); op.Applied {
				l.enterEffect(a, i)
			}
		}
	}
	return l
}

func (l *ledger) op(i int) *trace.Operation { return &l.Operations[i] }

// enter adds a write to its account.
func (l *ledger) enter(write int) *account {
	op := l.op(write)
	a := l.byName[op.Name]
	if a == nil {
		a = &account{name: op.Name, rule: l.rule(op.Name), byIdentity: map[string]*action{}}
		l.byName[op.Name], l.accounts = a, append(l.accounts, a)
	}
	a.guarantee = cmp.Or(a.rule.Guarantee, sharedGuarantee(a.guarantee, cmp.Or(op.Guarantee, trace.ExactlyOnce)))
	a.writes, a.encloses, a.collection = append(a.writes, write), a.encloses || op.Encloses, cmp.Or(a.collection, op.Collection)
	return a
}

// sharedGuarantee settles the default for a name whose writes differ in theirs.
// A PUT must not excuse the repeats of a POST that has its name. A mark is
// known to be at_most_once only in those calls that reach a mark inside it.
func sharedGuarantee(earlier, next string) string {
	switch {
	case earlier == "" || earlier == next:
		return next
	case earlier == trace.AtMostOnce || next == trace.AtMostOnce:
		return trace.AtMostOnce
	}
	return trace.ExactlyOnce
}

func (l *ledger) enterEffect(a *account, effect int) {
	op := l.op(effect)
	identity := l.identity(op)
	a.add(effect, identity)
	// What a row that is not judged holds must not count against those that point at it.
	if a.guarantee == trace.NoGuarantee {
		identity = nil
	}
	l.ids.Add(op.Name, op.Collection, generatedBy(op), identity)
}

func (a *account) add(effect int, identity any) {
	key := trace.Canonical(identity)
	known := a.byIdentity[key]
	if known == nil {
		known = &action{identity: identity}
		a.byIdentity[key], a.actions = known, append(a.actions, known)
	}
	known.effects, a.effects = append(known.effects, effect), append(a.effects, effect)
}

// identity says which business action an operation is.
func (l *ledger) identity(op *trace.Operation) any {
	identity := op.Identity
	if identity == nil {
		identity = inputOf(op)
	}
	if fields, ok := identity.(map[string]any); ok {
		identity = withoutFields(fields, func(name string, value any) bool {
			generated, ok := op.Generated[name]
			return ok && same(generated, value)
		})
	}
	return likeness.Without(identity, l.rule(op.Name).IgnoreFields)
}

// inputOf falls back on the arguments, which are all that an AgentIdem 1.0 trace has.
func inputOf(op *trace.Operation) map[string]any {
	if len(op.Input) == 0 && op.Args != nil && len(op.Args.Args)+len(op.Args.Kwargs) > 0 {
		return map[string]any{"args": op.Args.Args, "kwargs": op.Args.Kwargs}
	}
	return op.Input
}

// withoutFields copies the map only if it must.
func withoutFields(fields map[string]any, drop func(name string, value any) bool) map[string]any {
	for name, value := range fields {
		if drop(name, value) {
			fields = maps.Clone(fields)
			maps.DeleteFunc(fields, drop)
			break
		}
	}
	return fields
}

// generatedBy takes, where the boundary cannot tell, an id in the reply that
// the request did not hold for one that the far side made up.
func generatedBy(op *trace.Operation) map[string]any {
	result, _ := op.Result.(map[string]any)
	if len(op.Generated) > 0 || op.Collection != "" || result["id"] == nil {
		return op.Generated
	}
	if holdsID(op.Input, "", trace.Text(result["id"])) {
		return nil
	}
	return map[string]any{"id": result["id"]}
}

// holdsID looks at any depth, since save(order) often returns the order itself.
func holdsID(sent any, field, id string) bool {
	switch v := sent.(type) {
	case map[string]any:
		for name, item := range v {
			if holdsID(item, name, id) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return holdsID(item, field, id) })
	case string:
		return v == id || !likeness.IsSerial(id) && strings.Contains(v, id)
	}
	// A count or an amount may equal a serial number by chance.
	return field == "id" && trace.Text(sent) == id
}

func same(a, b any) bool { return trace.Canonical(a) == trace.Canonical(b) }

// resolved returns the identities of an account's actions, with rows in place of generated ids.
func (l *ledger) resolved(a *account) []any {
	if a == nil {
		return nil
	}
	identities := make([]any, len(a.actions))
	for i, action := range a.actions {
		identities[i] = l.ids.Resolve(action.identity, a.collection)
	}
	return identities
}

func (a *account) forbidsRepeats() bool {
	return a.guarantee == trace.ExactlyOnce || a.guarantee == trace.AtMostOnce
}

func (a *account) forbidsExtra() bool {
	return a.forbidsRepeats() && (a.rule.AllowExtra == nil || !*a.rule.AllowExtra)
}

func (a *account) forbidsLoss() bool {
	return a.guarantee == trace.ExactlyOnce || a.guarantee == trace.AtLeastOnce
}

// ok is true too for a trace that does not say how the target ended.
func (l *ledger) ok() bool { return l.Run == nil || l.Run.OK }

func (l *ledger) history() []trace.Attempt {
	if l.Run == nil {
		return nil
	}
	return l.Run.History
}

// succeeded reports whether a clean run is fit to be compared with.
func (l *ledger) succeeded() bool {
	return l.ok() && len(l.Errors) == 0 && !slices.ContainsFunc(l.history(), timedOut)
}

func timedOut(a trace.Attempt) bool { return a.Ending == trace.TimedOut }

func (l *ledger) hasFault(kind string) bool {
	return slices.ContainsFunc(l.Faults, func(f trace.Injection) bool { return f.Fired && f.Kind == kind })
}
