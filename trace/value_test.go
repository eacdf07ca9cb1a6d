package trace

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestCanonicalFormsAreEqualExactlyWhenValuesAre(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{`{"a": 5, "b": [1e2]}`, `{"b": [100], "a": 5.0}`, true},
		{`"\u00e9<"`, `"é<"`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`18446744073709551617`, `18446744073709551616`, false},
		{`"500"`, `500`, false},
		{`{"a": "1\",\"b\":\"2"}`, `{"a": "1", "b": "2"}`, false},
		{`0.5`, `0.50`, true},
	} {
		a, errA := ParseValue([]byte(c.a))
		b, errB := ParseValue([]byte(c.b))
		if errA != nil || errB != nil {
			t.Fatal(errA, errB)
		}
		if got := Canonical(a) == Canonical(b); got != c.equal {
			t.Errorf("%s and %s: equal is %v, want %v", Canonical(a), Canonical(b), got, c.equal)
		}
		if !json.Valid([]byte(Canonical(a))) {
			t.Errorf("%s is not JSON", Canonical(a))
		}
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add([]byte(`{"b": [null, true, -0.0, 1e21, 1e999, 18446744073709551617], "a\"\u2028": "é<\ud800"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := ParseValue(data)
		if err != nil {
			return
		}
		var want strings.Builder
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil || Canonical(value)+"\n" != want.String() {
			t.Fatalf("got %s, want %s, %v", Canonical(value), &want, err)
		}
		if again, err := ParseValue([]byte(Canonical(value))); err != nil || Canonical(again) != Canonical(value) {
			t.Fatalf("%s reads back as %s, %v", Canonical(value), Canonical(again), err)
		}
	})
}

func TestCloneSharesNothing(t *testing.T) {
	original := map[string]any{"rows": []any{map[string]any{"n": 1}}}
	Clone(original)["rows"].([]any)[0].(map[string]any)["n"] = 2
	if got := Canonical(original); got != `{"rows":[{"n":1}]}` {
		t.Errorf("the original became %s", got)
	}
}
