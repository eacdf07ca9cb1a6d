package policy_test

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"agentidem/spec/policy"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{"lib/**", "lib lib/x lib/.x/y", "library/x app/lib/x"},
		{"**/*.key", "a.key .key x/y/a.key", "a.KEY a.key/x"},
		{"a/**/z", "a/z a/b/c/z a/z/z", "a/bz a/z/b"},
		{"a/**/*", "a/b a/b/c", "a"},
		{"**.go", "m.go", "d/m.go"},
		{"*", "a .a", "a/b"},
		{"?.md", "a.md ß.md", ".md ab.md"},
		{"[b-d]x", "bx dx", "ax ex -x"},
		{"[!b]", "a ü", "b"},
		{"[^b]", "^ b", "a"},
		{"[]x]", "] x", "y"},
		{"[x-]", "x -", "y"},
		{"[d-b]", "", "b c d"},
		{"[ab", "[ab", "a"},
		{"{x,y}", "{x,y}", "x"},
		{`lib\*`, "lib/a", "lib*"},
		{"out/", "", "out out/a"},
		{"/out", "", "out"},
		{"", "", "a"},
	} {
		for want, paths := range map[bool]string{true: c.yes, false: c.no} {
			for path := range strings.FieldsSeq(paths) {
				if got := policy.Match(c.pattern, path); got != want {
					t.Errorf("Match(%q, %q) = %v", c.pattern, path, got)
				}
			}
		}
	}
}

func TestMatchDoesNotBacktrackExponentially(t *testing.T) {
	if policy.Match(strings.Repeat("**/*a*a*a*/", 40)+"b", strings.Repeat("aaaaaaaa/", 200)+"c") {
		t.Error("matched")
	}
}

// slowMatch is the definition, written with the standard library.
func slowMatch(pattern, names []string) bool {
	if len(pattern) == 0 {
		return len(names) == 0
	}
	if pattern[0] == "**" {
		return slowMatch(pattern[1:], names) || len(names) > 0 && slowMatch(pattern, names[1:])
	}
	if len(names) == 0 {
		return false
	}
	matched, _ := path.Match(strings.ReplaceAll(pattern[0], "[!", "[^"), names[0])
	return matched && slowMatch(pattern[1:], names[1:])
}

var plainClass = regexp.MustCompile(`\[!?(\w(-\w)?)+\]`)

func FuzzMatch(f *testing.F) {
	f.Add("**/a*/**/?", "x/ab/c/d")
	f.Add("a/**/**/b", "a/b")
	f.Add("*[!a-cx]/[b-ad]?", "ad/d1")
	f.Add("*a*b/", "aab")
	f.Add("[!]-\xff[", "\xc3")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		got := policy.Match(pattern, name)
		segments, names := strings.Split(pattern, "/"), strings.Split(name, "/")
		// path.Match agrees only on plain classes, has escapes, and lets * end inside a character.
		if strings.ContainsAny(plainClass.ReplaceAllString(pattern, ""), `[\`) || utf8.RuneCountInString(name) != len(name) || !utf8.ValidString(pattern+name) ||
			len(segments)+len(names) > 20 || slices.Contains(names, "") {
			return
		}
		if want := slowMatch(segments, names); got != want {
			t.Errorf("Match(%q, %q) = %v", pattern, name, got)
		}
	})
}
