package boundary

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"agentidem/trace"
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

func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,2.0,-0,1e400,12345678901234567890,null,true],"a":{"b":false}}`, `"\ud800\u00e9\n"`, "\"\xff\"", `[1,]`, `{"a"}`, `[}`, `1 2`, ``, ` [] `,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := ParseJSON(data)
		want, wantErr := trace.ParseValue(bytes.TrimPrefix(data, []byte("\uFEFF")))
		if !IsPastLimit(err) && ((err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want)) {
			t.Errorf("got %#v (%v), want %#v (%v)", got, err, want, wantErr)
		}
	})
}

func TestOtherTextIsPastNoLimit(t *testing.T) {
	if _, err := ParseJSON([]byte("[INFO] " + strings.Repeat("\x1b[32mok", 500))); err == nil || IsPastLimit(err) {
		t.Errorf("got %v, want it to be no JSON", err)
	}
}
