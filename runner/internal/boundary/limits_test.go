package boundary

import (
	"errors"
	"strings"
	"testing"

	"agentidem/runner/internal/fault"
)

func TestJSONLimits(t *testing.T) {
	for text, want := range map[string]error{
		strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth): nil,
		strings.Repeat(`{"a":`, 20_000):                               ErrTooDeep,
		"[" + strings.Repeat("0,", maxJSONValues) + "0]":              errTooManyValues,
		"[" + strings.Repeat("{},", maxJSONObjects) + "{}]":           errTooManyObjects,
		`["\"` + strings.Repeat("{,", maxJSONObjects+1) + `"]`:        nil,
	} {
		if _, err := ParseJSON([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%.12s: got %v, want %v", text, err, want)
		}
	}
}

func TestOtherTextIsPastNoLimit(t *testing.T) {
	if _, err := ParseJSON([]byte("[INFO] " + strings.Repeat("\x1b[32mok", 500))); err == nil || IsPastLimit(err) {
		t.Errorf("got %v, want it to be no JSON", err)
	}
}

func TestCallsThatWouldFillTheMemoryStopTheCase(t *testing.T) {
	gate, ctx := fault.NewGate(t.Context(), fault.Plan{}, nil)
	budget, calls := &Budget{Gate: gate, Service: "api"}, 0
	input := map[string]any{"files": []any{strings.Repeat("x", 1<<20)}}
	for ; ctx.Err() == nil && calls < 1000; calls++ {
		budget.Charge(input)
	}
	if errs := gate.Course().Trace.Errors; calls != 256 || len(errs) != 1 || !strings.Contains(errs[0], "256 MiB") {
		t.Errorf("got %q after %d calls", errs, calls)
	}
}
