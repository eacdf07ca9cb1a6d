package http

import (
	"net/url"
	"testing"
	"unicode/utf8"
)

// FuzzPattern holds that any route's path compiles, and that a parameter comes back as it was sent.
func FuzzPattern(f *testing.F) {
	f.Add("/a/{id}.json", "x/y%2F")
	f.Add("/%ff/**/*{", "é\n")
	f.Fuzz(func(t *testing.T, path, value string) {
		if value == "" || !utf8.ValidString(path) || !utf8.ValidString(value) {
			return
		}
		sent := decodePath("/items/" + url.PathEscape(value) + "/pay")
		newPattern(path).match(sent)
		if parameters, _ := newPattern("/items/{id}/pay").match(sent); parameters["id"] != value {
			t.Errorf("%q came back as %v", value, parameters)
		}
	})
}
