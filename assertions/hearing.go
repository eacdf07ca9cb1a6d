package assertions

import (
	"encoding/json"
	"slices"
	"sync"
	"unique"

	"agentidem/assertions/internal/likeness"
	"agentidem/spec"
	"agentidem/trace"
)

// hearing is the judging of one trace.
type hearing struct {
	*ledger
	judge *Judge
	norm  *norm
	// clues are gathered only when there is a finding to explain.
	clues      func() *clues
	renumbered likeness.Renumbering

	findings     []Finding
	errs, doubts []string
	checked      []*spec.Assertion
}

func (j *Judge) newHearing(l *ledger) *hearing {
	return &hearing{ledger: l, judge: j, norm: j.norm, clues: sync.OnceValue(l.gatherClues), renumbered: likeness.Renumbering{}}
}

// report adds a finding, and the operations that show it.
func (h *hearing) report(f Finding, shownBy ...int) {
	f.Severity, f.OperationIDs = "error", h.idsOf(slices.Compact(slices.Sorted(slices.Values(shownBy))))
	if f.Details == nil {
		f.Details = details{}.json()
	}
	// A report holds the findings of every case, and most say the same.
	for _, text := range []*string{&f.Message, &f.Subject, &f.Explanation, &f.Allow} {
		*text = unique.Make(*text).Value()
	}
	h.findings = append(h.findings, f)
}

// details are kept as JSON, which is a fraction of a map's size and holds on to no trace.
type details map[string]any

func (d details) json() json.RawMessage { return json.RawMessage(trace.Canonical(map[string]any(d))) }

func (l *ledger) idsOf(operations []int) (ids []string) {
	for _, i := range operations {
		if i != none {
			ids = append(ids, l.op(i).ID)
		}
	}
	return ids
}

// enclosing reports whether other operations are the real effects of a name.
// One run is enough to tell: in another, the inner call may have been skipped.
func (h *hearing) enclosing(name string) bool {
	return h.byName[name] != nil && h.byName[name].encloses || h.norm.encloses(name)
}

// comparable reports whether the effects of a name can be set beside the baseline's.
func (h *hearing) comparable(name string) bool {
	return !h.enclosing(name) && !slices.Contains(h.norm.unsteady, name)
}

// accountsOfBoth lists the case's accounts, then those that only the baseline has.
func (h *hearing) accountsOfBoth() []*account {
	accounts := h.accounts[:len(h.accounts):len(h.accounts)]
	if h.norm != nil {
		for _, a := range h.norm.accounts {
			if h.byName[a.name] == nil {
				accounts = append(accounts, a)
			}
		}
	}
	return accounts
}

// account returns the writes of a name, which may be none.
func (l *ledger) account(name string) *account {
	if a := l.byName[name]; a != nil {
		return a
	}
	return &account{name: name}
}
