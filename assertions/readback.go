package assertions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentidem/trace"
)

// checkReadBack looks at the writes that only their protocol calls idempotent,
// as it does a PUT or a tool with idempotentHint. That makes an exact repeat
// harmless, but not "read 5, write 6" followed by "read 6, write 7".
func (h *hearing) checkReadBack() {
	if h.norm == nil || !h.ok() {
		return
	}
	for _, a := range h.accounts {
		if !a.presumedIdempotent() || a.allowsExtra() || !h.comparable(a.name) || len(a.actions) <= len(h.norm.account(a.name).actions) {
			continue
		}
		c := h.compare(a)
		unknown := map[int]bool{}
		for _, i := range c.Surplus {
			for _, effect := range a.actions[i].effects {
				unknown[effect] = !c.bag.Has(c.Forms[i])
			}
		}
		suspects := slices.DeleteFunc(slices.Clone(a.effects), func(effect int) bool { return !unknown[effect] })
		for _, effect := range suspects[max(len(suspects)-maxShown, 0):] {
			if shownBy := h.readBack(a, effect, unknown); shownBy != nil {
				h.report(Finding{
					Code: StateDiffers, Subject: a.name, Parts: c.parts(), Details: c.details(), Diagnosis: updateRepeated.of(a.name),
					Message: fmt.Sprintf("%s ends with a value that no clean run writes", a.name),
					Allow:   allowLine(a.name, "guarantee: "+trace.AtLeastOnce),
				}, shownBy...)
				break
			}
		}
	}
}

// readBack returns a write, a read that showed it, and the effect that changed
// it again, or nil. unknown holds the effects that no clean run has.
func (h *hearing) readBack(a *account, again int, unknown map[int]bool) []int {
	after := h.fields(again)
	first, most := none, 0
	// The writes that have most in common with it are taken to set the same thing.
	for _, effect := range a.effects {
		switch shared := sharedFields(h.fields(effect), after); {
		case effect == again || shared < most:
		case effect < again:
			first, most = effect, shared
		case !unknown[effect]:
			return nil // it was put right
		}
	}
	if first == none {
		return nil
	}
	before := h.fields(first)
	for read := first + 1; read < again; read++ {
		if op := h.op(read); op.Kind == trace.Read && op.Service == h.op(first).Service {
			for name, value := range before {
				// A version that is only handed back is no change of the target's.
				if after[name] != nil && holds(op.Result, value) && !holds(op.Result, after[name]) {
					return []int{first, read, again}
				}
			}
		}
	}
	return nil
}

func (l *ledger) fields(effect int) map[string]any {
	fields, _ := l.identity(l.op(effect)).(map[string]any)
	return fields
}

func sharedFields(a, b map[string]any) (count int) {
	for name, value := range a {
		if same(value, b[name]) {
			count++
		}
	}
	return count
}

// holds reports whether a result has a value anywhere in it, be it as text or parsed.
func holds(result, value any) bool {
	text, isText := value.(string)
	if parsed, err := trace.ParseValue([]byte(text)); err == nil {
		value = parsed
	}
	var within func(any) bool
	within = func(part any) bool {
		switch part := part.(type) {
		case string:
			return part == trace.Text(value) || isText && strings.TrimSpace(text) != "" && strings.Contains(part, strings.TrimSpace(text))
		case []any:
			return same(part, value) || slices.ContainsFunc(part, within)
		case map[string]any:
			return same(part, value) || slices.ContainsFunc(slices.Collect(maps.Values(part)), within)
		}
		return same(part, value)
	}
	return within(result)
}
