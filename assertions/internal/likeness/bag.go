package likeness

import (
	"maps"
	"slices"
	"sync"

	"agentidem/trace"
)

// Bag is what clean runs have in one place, in no order: the identities of an
// operation's effects, or the rows of a collection. It is safe for concurrent use.
type Bag struct {
	// Opaque is true when the items vary so much that only their number can be compared.
	Opaque bool

	mask   mask
	forms  []string
	byForm map[string][]int
	// byOutline finds the forms that are the same but for their numbers.
	byOutline func() map[string][]int
}

// NewBag learns from the items of each clean run. The first run is the one to compare with.
func NewBag(runs [][]any) *Bag {
	b := &Bag{mask: learn(runs)}
	if b.mask != nil && !samples(runs).agree(b.mask) {
		b.mask, b.Opaque = widen(runs, b.mask)
	}
	b.forms = each(runs[0], b.Form)
	b.byForm = index(b.forms, func(form string) string { return form })
	b.byOutline = sync.OnceValue(func() map[string][]int { return index(b.forms, outline) })
	return b
}

// Trying a field costs a pass over every item.
const maxFieldsTried = 32

// widen hides a field whose values are the same in each run but go to other
// items, as tickets do that parallel workers draw.
func widen(runs samples, narrow mask) (_ mask, opaque bool) {
	names := map[string]any{}
	for _, item := range runs[0] {
		fields, _ := item.(map[string]any)
		maps.Copy(names, fields)
	}
	for _, name := range slices.Sorted(maps.Keys(names))[:min(len(names), maxFieldsTried)] {
		wide := func(value any) any { return Without(narrow.apply(value), []string{name}) }
		if runs.agree(wide) {
			return wide, false
		}
	}
	return hideAll, true
}

func index(forms []string, by func(string) string) map[string][]int {
	found := make(map[string][]int, len(forms))
	for i, form := range forms {
		entry := by(form)
		found[entry] = append(found[entry], i)
	}
	return found
}

// Masked returns an item with what varies hidden.
func (b *Bag) Masked(item any) any { return b.mask.apply(item) }

// Form returns text that is the same for items that are alike.
func (b *Bag) Form(item any) string { return trace.Canonical(b.Masked(item)) }

// Has reports whether the baseline has an item of this form.
func (b *Bag) Has(form string) bool { return len(b.byForm[form]) > 0 }

// Difference is how a run's items differ from the baseline's.
type Difference struct {
	// Forms has the form of each of the run's items.
	Forms []string
	// Surplus are positions among the run's items, and Missing among the baseline's.
	Surplus, Missing []int
}

// Rows that differ only in their numbers are paired among this many, to stay linear.
const maxCandidates = 64

// Compare pairs a run's items with the baseline's, and tells paired of each pair.
func (b *Bag) Compare(items []any, renumbered Renumbering, paired func(item, baseline int)) Difference {
	d := Difference{Forms: each(items, b.Form)}
	// used counts, at the first of the baseline's items of a form, how many of them are taken.
	taken, used := make([]bool, len(b.forms)), make([]int, len(b.forms))
	for i, form := range d.Forms {
		if alike := b.byForm[form]; len(alike) > 0 && used[alike[0]] < len(alike) {
			partner := alike[used[alike[0]]]
			taken[partner] = true
			paired(i, partner)
			used[alike[0]]++
		} else {
			d.Surplus = append(d.Surplus, i)
		}
	}
	if len(renumbered) > 0 {
		skipped := map[string]int{}
		d.Surplus = slices.DeleteFunc(d.Surplus, func(i int) bool {
			shape := outline(d.Forms[i])
			candidates := b.byOutline()[shape]
			for skipped[shape] < len(candidates) && taken[candidates[skipped[shape]]] {
				skipped[shape]++
			}
			candidates = candidates[skipped[shape]:]
			for _, candidate := range candidates[:min(len(candidates), maxCandidates)] {
				if !taken[candidate] && renumbered.explains(d.Forms[i], b.forms[candidate]) {
					taken[candidate] = true
					paired(i, candidate)
					return true
				}
			}
			return false
		})
	}
	for i := range taken {
		if !taken[i] {
			d.Missing = append(d.Missing, i)
		}
	}
	return d
}
