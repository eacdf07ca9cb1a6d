// Package likeness tells whether the values of two runs are the same, apart
// from what differs by itself: clocks, random text, generated ids and order.
package likeness

import (
	"cmp"
	"maps"
	"slices"

	"agentidem/trace"
)

// varies stands in for a value that differs between clean runs.
const varies = "<varies>"

// samples holds, for each clean run, the values that it had in one place.
type samples [][]any

// mask hides the parts of a value that vary. A nil mask hides nothing.
type mask func(any) any

func (m mask) apply(value any) any {
	if m == nil {
		return value
	}
	return m(value)
}

func hideAll(any) any { return varies }

// learn returns the narrowest mask that it can find for one place. It compares
// the values as bags, so it needs no pairing of one run's items with another's.
func learn(runs samples) mask {
	if runs.agree(nil) {
		return nil
	}
	byType := group(runs, func(value any) (string, any) { return typeOf(value), value })
	masks := map[string]mask{}
	for name, values := range byType {
		if !values.sameCount() {
			return hideAll
		}
		switch {
		case values.agree(nil):
		case name == "map":
			masks[name] = learnFields(values)
		case name == "list":
			masks[name] = learnList(values)
		case name == "text":
			masks[name] = sparingSteady(values, learnText)
		default:
			masks[name] = sparingSteady(values, func(samples) mask { return hideAll })
		}
	}
	return func(value any) any {
		name := typeOf(value)
		// In a form 1.51 is a number and 1.50 is text, so a value that varies may change its type.
		if other := respelt[name]; byType[name] == nil && masks[other] != nil && numeral().MatchString(trace.Text(value)) {
			return masks[other](trace.Text(value))
		}
		return masks[name].apply(value)
	}
}

var (
	respelt = map[string]string{"text": "scalar", "scalar": "text"}
	numeral = lazyRegexp(`^-?\d+(\.\d+)?$`)
)

// typeOf keeps nothing apart from something, so that a mask for a random
// reference does not hide that the reference is missing.
func typeOf(value any) string {
	switch v := value.(type) {
	case map[string]any:
		return "map"
	case []any:
		return "list"
	case string:
		if v != "" {
			return "text"
		}
	case nil:
	default:
		return "scalar"
	}
	return "nothing"
}

// sparingSteady leaves alone the values that every run has, as when one column
// holds a time in one row and an amount in the next. One that is about as long
// as a varying value is not spared: it may have come up each time by chance.
func sparingSteady(runs samples, learnRest func(samples) mask) mask {
	byValue := group(runs, func(value any) (string, any) { return trace.Canonical(value), nil })
	varyingLengths := map[int]bool{}
	for text, occurrences := range byValue {
		if !occurrences.sameCount() {
			for near := -2; near <= 2; near++ {
				varyingLengths[len(text)+near] = true
			}
		}
	}
	steady := map[string]bool{}
	for text := range byValue {
		if !varyingLengths[len(text)] {
			steady[text] = true
		}
	}
	if len(steady) == 0 {
		return learnRest(runs)
	}
	isSteady := func(value any) (bool, any) { return steady[trace.Canonical(value)], value }
	rest := learnRest(group(runs, isSteady)[false])
	return func(value any) any {
		if steady[trace.Canonical(value)] {
			return value
		}
		return rest.apply(value)
	}
}

func learnFields(runs samples) mask {
	byKey := spread(runs, func(value any, add func(string, any)) {
		for key, field := range value.(map[string]any) {
			add(key, field)
		}
	})
	fields, strays := map[string]mask{}, make(samples, len(runs))
	for key, values := range byKey {
		if values.sameCount() {
			fields[key] = learn(values)
			continue
		}
		for run := range values {
			for _, field := range values[run] {
				strays[run] = append(strays[run], []any{key, field})
			}
		}
	}
	keysVary, stray := len(fields) < len(byKey), learn(strays)
	return func(value any) any {
		masked := map[string]any{}
		var others []any
		for key, field := range value.(map[string]any) {
			if m, known := fields[key]; known || !keysVary {
				masked[key] = m.apply(field)
			} else if strays.sameCount() {
				others = append(others, stray.apply([]any{key, field}))
			}
		}
		if others != nil {
			masked[varies] = sorted(others)
		}
		return masked
	}
}

// learnList tries each way in which lists can be alike, the strictest first.
func learnList(runs samples) mask {
	unordered := mask(func(value any) any { return sorted(value.([]any)) })
	if runs.agree(unordered) {
		return unordered
	}
	items := spread(runs, func(value any, add func(bool, any)) {
		for _, item := range value.([]any) {
			add(typeOf(item) == "map", item)
		}
	})
	if _, isTuple := items[false]; isTuple {
		if positions, ok := learnPositions(runs, learn); ok {
			return positions
		}
		return hideAll
	}
	row := learn(items[true])
	inOrder := mask(func(value any) any { return each(value.([]any), row.apply) })
	if runs.agree(inOrder) {
		return inOrder
	}
	return func(value any) any { return unordered(inOrder(value)) }
}

// learnPositions masks lists item by item, those of each length on their own.
// It fails when the lengths themselves vary.
func learnPositions(runs samples, learnItem func(samples) mask) (_ mask, ok bool) {
	byLength := map[int][]mask{}
	for length, lists := range group(runs, func(value any) (int, any) { return len(value.([]any)), value }) {
		if !lists.sameCount() {
			return nil, false
		}
		for i := range length {
			byLength[length] = append(byLength[length], learnItem(lists.mapped(func(list any) any { return list.([]any)[i] })))
		}
	}
	return func(value any) any {
		list := slices.Clone(value.([]any))
		for i, m := range byLength[len(list)] {
			list[i] = m.apply(list[i])
		}
		return list
	}, true
}

// agree reports whether every run has the same bag of masked values.
func (s samples) agree(m mask) bool {
	if !s.sameCount() {
		return false
	}
	var first map[string]int
	for run, values := range s {
		bag := make(map[string]int, len(values))
		for _, value := range values {
			bag[trace.Canonical(m.apply(value))]++
		}
		if run == 0 {
			first = bag
		} else if !maps.Equal(first, bag) {
			return false
		}
	}
	return true
}

func (s samples) sameCount() bool {
	return !slices.ContainsFunc(s, func(values []any) bool { return len(values) != len(s[0]) })
}

func (s samples) mapped(change func(any) any) samples {
	return each(s, func(values []any) []any { return each(values, change) })
}

// spread sorts what split makes of each value into samples, by key.
func spread[K comparable](runs samples, split func(value any, add func(K, any))) map[K]samples {
	groups := map[K]samples{}
	for run, values := range runs {
		add := func(key K, value any) {
			if groups[key] == nil {
				groups[key] = make(samples, len(runs))
			}
			groups[key][run] = append(groups[key][run], value)
		}
		for _, value := range values {
			split(value, add)
		}
	}
	return groups
}

func group[K comparable](runs samples, keyOf func(any) (K, any)) map[K]samples {
	return spread(runs, func(value any, add func(K, any)) { add(keyOf(value)) })
}

func each[T, U any](list []T, change func(T) U) []U {
	changed := make([]U, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}

func sorted(list []any) []any {
	type keyed struct {
		key  string
		item any
	}
	items := each(list, func(item any) keyed { return keyed{trace.Canonical(item), item} })
	slices.SortFunc(items, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	return each(items, func(k keyed) any { return k.item })
}
