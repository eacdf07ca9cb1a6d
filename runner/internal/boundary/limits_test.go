package boundary

import (
	"errors"
	"strings"
	"testing"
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
