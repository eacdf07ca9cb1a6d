package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentidem/trace"
)

// labels gives the attempts, inputs and keys of one trace short names that
// still tell them apart.
type labels struct {
	deliveries, copies bool // whether there is more than one
	// varying holds, by operation name, the input fields that differ between its calls.
	varying map[string]map[string]bool
	// keys holds the short form of each key, and clipped counts the keys that are clipped alike.
	keys    map[string]string
	clipped map[string]int
}

func newLabels(t *trace.Trace) labels {
	l := labels{varying: map[string]map[string]bool{}, keys: map[string]string{}, clipped: map[string]int{}}
	first := map[string]map[string]any{}
	for i := range t.Operations {
		op := &t.Operations[i]
		if l.varying[op.Name] == nil {
			first[op.Name], l.varying[op.Name] = op.Input, map[string]bool{}
			continue
		}
		varying := l.varying[op.Name]
		for field, value := range op.Input {
			varying[field] = varying[field] || trace.Canonical(value) != trace.Canonical(first[op.Name][field])
		}
	}
	if t.Run != nil {
		for _, attempt := range t.Run.History {
			l.deliveries = l.deliveries || attempt.Delivery > 1
			l.copies = l.copies || attempt.Copy > 1
		}
	}
	return l
}

func (l labels) turn(turn trace.Turn) string {
	var parts []string
	if l.deliveries {
		parts = append(parts, fmt.Sprint("input ", turn.Delivery))
	}
	if l.copies && (turn.Copy > 1 || !l.deliveries) {
		parts = append(parts, fmt.Sprint("copy ", turn.Copy))
	}
	if turn.Attempt > 1 || turn.Attempt == 1 && len(parts) == 0 {
		parts = append(parts, fmt.Sprint("attempt ", turn.Attempt))
	}
	return strings.Join(parts, ", ")
}

func identity(op *trace.Operation) any {
	if op.Identity != nil {
		return op.Identity
	}
	return op.Input
}

// detail gives a call's identity or its input, with the fields that vary first.
func (l labels) detail(op *trace.Operation) string {
	const longest, longestValue = 44, 24
	fields, ok := identity(op).(map[string]any)
	if !ok {
		return clipMiddle(trace.Text(op.Identity), longest)
	}
	names := slices.Sorted(maps.Keys(fields))
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(names, func(a, b string) int { return rank[l.varying[op.Name][a]] - rank[l.varying[op.Name][b]] })
	var pairs []string
	for _, name := range names[:min(len(names), longest/3)] {
		value := trace.Text(fields[name])
		if strings.ContainsAny(value, " \n") || value == "" {
			value = trace.Canonical(fields[name])
		}
		pairs = append(pairs, name+"="+clipMiddle(value, max(longestValue, longest/len(names)-len(name)-1)))
	}
	return clip(strings.Join(pairs, " "), longest)
}

// key shortens an idempotency key. Keys that differ never look alike.
func (l labels) key(key any) string {
	if key == nil {
		return ""
	}
	whole := trace.Text(key)
	if len(whole) <= 24 {
		return whole
	}
	if l.keys[whole] == "" {
		short := clipMiddle(whole, 13)
		if l.clipped[short]++; l.clipped[short] > 1 {
			short += fmt.Sprint("~", l.clipped[short])
		}
		l.keys[whole] = short
	}
	return l.keys[whole]
}

// clipMiddle keeps both ends of long text, since ids differ at either.
func clipMiddle(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	end := (limit - 1) / 3
	return string(runes[:limit-1-end]) + "…" + string(runes[len(runes)-end:])
}
