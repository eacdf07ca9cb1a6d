package script

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each statement is given as LINE:TEXT, with any rows after a <.
var files = map[string][]string{
	";; -- a; b\n/* c; /* d; */ e; */":               nil,
	"a;\n\n b -- c;\n d;e":                           {"1:a", "3:b -- c;\n d", "4:e"},
	`a ';''\'; b ";"";"; c E'\';''\''; d`:            {`1:a ';''\'`, `1:b ";"";"`, `1:c E'\';''\''`, "1:d"},
	"a $$;$$; b $é$ $$; $é$; c$x$; d $1; e":          {"1:a $$;$$", "1:b $é$ $$; $é$", "1:c$x$", "1:d $1", "1:e"},
	"rule (a; b); date'\\'; c":                       {"1:rule (a; b)", `1:date'\'`, "1:c"},
	"BEGIN; f BEGIN ATOMIC case end; a; END; end; b": {"1:BEGIN", "1:f BEGIN ATOMIC case end; a; END", "1:end", "1:b"},
	"COPY t FROM stdin;\r\n';\r\n\\.\r\na":           {"1:COPY t FROM stdin<';\n", "4:a"},
	"-- a\rb;":                                       {"1:b"},
	"copy t from stdin;\n1":                          {"1:copy t from stdin<1"},
	"\\restrict x\na 'never closed; b":               {"2:a 'never closed; b"},
}

func TestSplit(t *testing.T) {
	for text, want := range files {
		statements, err := Split(text)
		var got []string
		for _, s := range statements {
			got = append(got, strings.TrimSuffix(fmt.Sprintf("%d:%s<%s", s.Line, s.Text, s.Data), "<"))
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestSplitRefusesWhatWouldBeLost(t *testing.T) {
	for text, want := range map[string]string{"a;\n\\i more.sql": `2: \i is a command of psql`, "a;\n/* b; c": "2: this comment is never closed", "copy t from stdin; b": "1: the rows of COPY"} {
		if _, err := Split(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for text := range files {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		statements, _ := Split(text)
		lines := strings.SplitAfter(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
		for _, s := range statements {
			if first, _, _ := strings.Cut(s.Text, "\n"); first == "" || !strings.Contains(lines[s.Line-1], first) {
				t.Errorf("%q does not begin on line %d", s.Text, s.Line)
			}
		}
	})
}
