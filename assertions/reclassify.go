package assertions

import (
	"strings"

	"agentidem/spec"
	"agentidem/trace"
)

// Classify applies a scenario's rules to a stored trace, as if it had been recorded under them.
func Classify(operations spec.Rules, t *trace.Trace) error {
	classifier := NewClassifier(operations)
	for i := range t.Operations {
		op := &t.Operations[i]
		wasWrite := op.Kind == trace.Write
		keyed, err := classifier.Sent(op)
		if err != nil {
			return err
		}
		if !wasWrite { // only a write records whether it was applied
			op.Applied = op.Status == trace.Success && !op.Replayed
		}
		if op.Fault == trace.KeyExpiry {
			classifier.ForgetKeys(op.Name)
		}
		if withheld(op) {
			err = classifier.Identify(op)
		} else {
			err = classifier.Performed(op, keyed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withheld reports whether a fault kept a call from the far side.
func withheld(op *trace.Operation) bool {
	return op.Status == trace.Failed && !op.Applied && strings.HasPrefix(string(op.Error), "InjectedFaultError")
}
