package document

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

type object = map[string]any

func utf16LE(text string) string {
	data := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

var accepted = map[string]any{
	"":                           nil,
	"# only a comment\n":         nil,
	"\ufeffa: 1\r\nb: é\r\n":     object{"a": 1, "b": "é"},
	utf16LE("a: é\n"):            object{"a": "é"},
	"---\na: 1\n---\n":           object{"a": 1},
	"[010, 1.9, 2026-01-02, no]": []any{"010", 1.9, "2026-01-02", "no"},
	"[123456789012345678901234]": []any{json.Number("123456789012345678901234")},
	"- 1\n-\n- '!x'\n- !!str 5":  []any{1, nil, "!x", "5"},
	"- &a {x: 1, y: 1}\n- {y: 2, <<: [*a, {x: 3, z: 3}]}": []any{
		object{"x": 1, "y": 1}, object{"x": 1, "y": 2, "z": 3},
	},
}

func TestParse(t *testing.T) {
	for source, want := range accepted {
		var r Reader
		got := r.Parse("f", []byte(source)).Value()
		if diff := cmp.Diff(want, got); diff != "" || r.Err() != nil {
			t.Errorf("%q: %v\n%s", source, r.Err(), diff)
		}
	}
}

func laughs() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return text
}

func nested(levels int, inner string) string {
	return strings.Repeat("[", levels) + inner + strings.Repeat("]", levels)
}

var refused = map[string]string{
	"a: 1\nb: 2\na: 3":                  `f:3:1: the key "a" appears twice`,
	"a: &x [*x]":                        "f:1:8: the alias *x is inside",
	"a: 1\n---\nb: 2":                   "f:3:1: a second YAML document",
	"a: ! any(xs, .dup)":                `f:1:4: YAML reads a leading "!"`,
	"a: &x ! run.ok":                    `f:1:4: YAML reads a leading "!"`,
	"a: !run.ok":                        `f:1:4: YAML reads a leading "!"`,
	"{[a]: 1, <<: {b: 1}}":              "a key must be text",
	"<<: 5":                             `"<<" merges maps`,
	"a:\n  b: 1\n  c: 2\n d: 3\ne: 4\n": "f:4:2: this is not valid YAML",
	"a:\u00a01\nb: 2":                   "no-break space",
	"a: 1\nb:\u00a02\nc: 3":             "no-break space",
	"```yaml\na: 1\n```":                "Markdown",
	"a:\n\tb: 1":                        "indent with spaces",
	"a: 1\nb: {c: ${{ d }}}":            "put a value that holds ${{ }} in quotes",
	"a: caf\xe9\nb: 1\n":                "f:1:1: this is not valid YAML",
	"a:\n\u00a0\u00a0b: 1":              "f:2:1: the file has a no-break space",
	"a:1\nb:\n  c: 2":                   `a space after the colon in "a:1"`,
	"a:\n  - *.pem":                     "starts a pattern",
	"a: 1\nb: caf\xe9\n":                "f:2:1: this is not valid YAML",
	laughs():                            "passes the limit of 250000 values",
	nested(100, ""):                     "nested deeper than the limit",
	"- &a " + nested(40, "") + "\n- " + nested(40, "*a"): "nested deeper than the limit",
}

func TestParseRefuses(t *testing.T) {
	check := func(source, want string) {
		var r Reader
		r.Parse("f", []byte(source))
		if err := r.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", source, err, want)
		}
	}
	for source, want := range refused {
		check(source, want)
	}
	check(strings.Repeat("#", MaxBytes+1), "larger than the limit of 1 MiB")
	check(strings.Repeat("#\n", maxSearched)+"a: b: c", fmt.Sprintf("f:%d:1: this is not valid YAML", maxSearched+1))
}

func TestMergingStopsAtTheLimit(t *testing.T) {
	p := parser{Reader: &Reader{}, refused: true}
	source := &Node{Kind: Map, Entries: make([]Entry, 10)}
	if merged := p.merge(nil, &Node{Kind: List, Items: []*Node{source, source}}); len(merged) > 0 {
		t.Errorf("%d entries were copied", len(merged))
	}
}

func TestReaderReportsEveryMistake(t *testing.T) {
	var r Reader
	root := r.Parse("f", []byte("naem: x # \u202e\ntries: 1.9\nwait: 30\nfault: Lost-Ack\n\"\\e[2J\": 1"))
	fields := r.Fields(root, "name", "tries", "wait", "fault")
	r.Int(fields["tries"], 1, 9)
	if r.Duration(fields["wait"]) != 30*time.Second || r.Choice(fields["fault"], "fault", "lost_ack") != "lost_ack" {
		t.Error("a bare number or another spelling was misread")
	}
	want := `f:1:1: unknown key "naem"
    1 | naem: x # �
      | ^
      did you mean "name"?
f:2:8: expected a whole number, found 1.9
    2 | tries: 1.9
      |        ^
f:5:1: unknown key "\x1b[2J"
    5 | "\e[2J": 1
      | ^
      choose from: name, tries, wait, fault`
	if diff := cmp.Diff(want, r.Err().Error()); diff != "" {
		t.Error(diff)
	}
}

func TestAFloodOfMistakesIsCutShort(t *testing.T) {
	var r Reader
	for _, item := range r.List(r.Parse("f", []byte(strings.Repeat("- x\n", 5000)))) {
		r.Choice(item, "word", "y")
	}
	if list, _ := r.Err().(Errors); len(list) != maxMistakes || r.Mistakes() != 5000 { //nolint:errorlint // Err does not wrap
		t.Errorf("kept %d of %d", len(list), r.Mistakes())
	}
}

func TestPlacesInsideScalars(t *testing.T) {
	for source, want := range map[string]string{
		"k: a + bad":                  "f:1:8",
		`k: "\"é\" + bad"`:            "f:1:13",
		"k: > # bad\n  a +\n   bad\n": "f:3:4",
	} {
		var r Reader
		n := r.Parse("f", []byte(source)).Get("k")
		if got := n.At(strings.Index(n.Text, "bad")).String(); got != want {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}

func TestCut(t *testing.T) {
	for source, want := range map[string]string{"k: all(xs, # > 1)": "# > 1)", "k: 'a' # b": "", "k: a\n# b": ""} {
		var r Reader
		if got := r.Parse("f", []byte(source)).Get("k").Cut(); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for source := range accepted {
		f.Add([]byte(source))
	}
	for source := range refused {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var r Reader
		root := r.Parse("f", data)
		root.Get("a").Cut()
		err := r.Err()
		if root == nil && err == nil {
			t.Error("neither a tree nor an error")
		}
		if err != nil && strings.ContainsRune(err.Error(), '\x1b') {
			t.Errorf("a terminal escape in %q", err)
		}
	})
}

func TestAnExcerptHidesPasswords(t *testing.T) {
	m := &Mistake{Position: Position{Line: 1, Column: 44}, source: []rune(`{a: "pg://bob:pä@ss@db/x?password=s3cret", sqll: a}`)}
	const want = `{a: "pg://bob:*****@db/x?password=******", `
	for _, indent := range []int{0, 10_000} {
		m.Column, m.source = m.Column+indent, append([]rune(strings.Repeat(" ", indent)), m.source...)
		if before, after := m.excerpt(); strings.TrimLeft(before, "… ") != want || after != "sqll: a}" {
			t.Errorf("got %q and %q", before, after)
		}
	}
}
