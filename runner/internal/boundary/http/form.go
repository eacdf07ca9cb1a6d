package http

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"agentidem/runner/internal/boundary"
)

const maxFormFields = 100_000

var errTooManyFields = boundary.LimitError(fmt.Sprintf("it has more than the limit of %d form fields", maxFormFields))

// form gathers fields. None is ever dropped, because two requests that differ
// in it would then look like a duplicate.
type form struct {
	field
	// size counts each level of each name.
	size int
}

type field struct {
	// given holds the values of this very name, which may be repeated.
	given  []any
	nested map[string]*field
}

// parseForm reads a query or a URL-encoded body, where a[b][0]=1 means {a: {b: [1]}}.
// url.ParseQuery will not do: it loses the order that a[][b] depends on, and drops fields with a semicolon.
func parseForm(text string) (map[string]any, error) {
	fields := new(form)
	for pair := range strings.SplitSeq(text, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		if err := fields.add(unescape(name, url.QueryUnescape), boundary.Typed(unescape(value, url.QueryUnescape))); err != nil {
			return nil, err
		}
	}
	return fields.values(), nil
}

// unescape leaves text alone that does not decode to UTF-8.
func unescape(text string, decode func(string) (string, error)) string {
	if decoded, err := decode(text); err == nil && utf8.ValidString(decoded) {
		return decoded
	}
	return asText(text)
}

// asText escapes bytes that are no UTF-8, which a trace could not tell apart.
func asText(text string) string {
	if !utf8.ValidString(text) {
		return url.PathEscape(text)
	}
	return text
}

func (f *form) add(name string, value any) error {
	if strings.Count(name, "[") >= boundary.MaxDepth {
		return boundary.ErrTooDeep
	}
	steps := stepsOf(name)
	if f.size += len(steps); f.size > maxFormFields {
		return errTooManyFields
	}
	at := &f.field
	for i, step := range steps {
		if step == "" && i > 0 {
			step = at.itemFor(steps[i+1:])
		}
		if at.nested == nil {
			at.nested = map[string]*field{}
		}
		if at.nested[step] == nil {
			at.nested[step] = new(field)
		}
		at = at.nested[step]
	}
	at.given = append(at.given, value)
	return nil
}

// stepsOf splits a[b][c]. A name of any other shape is one step.
func stepsOf(name string) []string {
	first, rest, found := strings.Cut(name, "[")
	inner, closed := strings.CutSuffix(rest, "]")
	steps := strings.Split(inner, "][")
	if !found || !closed || first == "" || strings.ContainsAny(strings.Join(steps, ""), "[]") {
		return []string{name}
	}
	return append([]string{first}, steps...)
}

// itemFor returns the index that [] stands for. In a[][x]=1&a[][y]=2 both fields are of one item.
func (f *field) itemFor(rest []string) string {
	last := strconv.Itoa(len(f.nested) - 1)
	if item := f.nested[last]; item != nil && len(rest) > 0 && item.given == nil && item.nested[rest[0]] == nil {
		return last
	}
	return strconv.Itoa(len(f.nested))
}

func (f *field) values() map[string]any {
	values := make(map[string]any, len(f.nested))
	for name, inner := range f.nested {
		values[name] = inner.value()
	}
	return values
}

func (f *field) value() any {
	all := f.given
	if f.nested != nil {
		all = append(all, f.listOrMap())
	}
	if len(all) == 1 {
		return all[0]
	}
	return all
}

// listOrMap makes a list of fields that are named 0, 1, 2 and so on.
func (f *field) listOrMap() any {
	values := f.values()
	var items []any
	for i := range len(values) {
		item, ok := values[strconv.Itoa(i)]
		if !ok {
			return values
		}
		items = append(items, item)
	}
	return items
}
