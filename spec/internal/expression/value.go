package expression

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/vm/runtime"

	"agentidem/spec/internal/lazy"
	"agentidem/trace"
)

func isNumber(value any) bool {
	switch value.(type) {
	case int, int64, float64, json.Number:
		return true
	}
	return false
}

func itemsOf(list reflect.Value) []any {
	if items, ok := list.Interface().([]any); ok {
		return items
	}
	items := make([]any, list.Len())
	for i := range items {
		items[i] = list.Index(i).Interface()
	}
	return items
}

// equal compares by value, so that 5 equals 5.0 at any depth.
func (e *evaluation) equal(a, b any) (bool, error) {
	if text, ok := a.(string); ok {
		return equalText(text, b)
	}
	if text, ok := b.(string); ok {
		return equalText(text, a)
	}
	left, right := reflect.ValueOf(a), reflect.ValueOf(b)
	if kind := left.Kind(); kind != right.Kind() || kind != reflect.Slice && kind != reflect.Map {
		return runtime.Equal(a, b), nil
	}
	if left.Len() != right.Len() {
		return false, nil
	}
	if err := e.spend(left.Len()); err != nil {
		return false, err
	}
	if left.Kind() == reflect.Slice {
		return e.equalItems(itemsOf(left), itemsOf(right))
	}
	keys, values := entriesOf(left)
	otherKeys, otherValues := entriesOf(right)
	if !slices.Equal(keys, otherKeys) {
		return false, nil
	}
	return e.equalItems(values, otherValues)
}

func (e *evaluation) equalItems(a, b []any) (bool, error) {
	for i := range a {
		if same, err := e.equal(a[i], b[i]); !same {
			return false, err
		}
	}
	return true, nil
}

var numeral = lazy.Regexp(`^[-+]?\d+(\.\d+)?$`)

// equalText refuses to compare text such as "500" with a number, where false
// would be an accident of encoding. "ch_1" differs from 7 however it is read.
func equalText(text string, other any) (bool, error) {
	switch other := other.(type) {
	case string:
		return text == other, nil
	case bool:
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			return false, &Error{Message: fmt.Sprintf("the text %q is compared with the boolean %t", text, other), Suggestion: "put string() around the boolean"}
		}
	}
	if isNumber(other) && numeral().MatchString(text) {
		return false, &Error{Message: "text that holds digits is compared with a number", Suggestion: "convert one side with int(), float() or string()"}
	}
	return false, nil
}

func (e *evaluation) in(needle, haystack any) (bool, error) {
	switch v := reflect.ValueOf(haystack); v.Kind() {
	case reflect.Map:
		return lookUp(v, needle).IsValid(), nil
	case reflect.Slice:
		if err := e.spend(v.Len()); err != nil {
			return false, err
		}
		var doubt error
		for _, item := range itemsOf(v) {
			same, err := e.equal(needle, item)
			if same {
				return true, nil
			}
			doubt = cmp.Or(doubt, err)
		}
		return false, doubt
	case reflect.Invalid:
		return false, nil
	}
	return false, &Error{Message: `"in" needs a list or a map, not ` + kindOf(haystack), Suggestion: `for text, write TEXT contains PART`}
}

// plain copies a value into the types of trace.Normalize. Structs become maps.
func (e *evaluation) plain(value any) (result any, err error) {
	if err := e.spend(stepsPerValue); err != nil {
		return nil, err
	}
	v := reflect.Indirect(reflect.ValueOf(value))
	fields := map[string]any{}
	switch {
	case !v.IsValid():
		return nil, nil
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = e.plain(v.Index(i).Interface())
		}
		return items, err
	case v.Kind() == reflect.Map:
		for entry := v.MapRange(); entry.Next() && err == nil; {
			fields[trace.Text(entry.Key().Interface())], err = e.plain(entry.Value().Interface())
		}
		return fields, err
	case v.Kind() == reflect.Struct && len(fieldsOf(v.Type())) > 0:
		for name, index := range fieldsOf(v.Type()) {
			// The baseline's own baseline may be itself.
			if field := v.Field(index); field.Type() != reflect.PointerTo(v.Type()) && err == nil {
				fields[name], err = e.plain(field.Interface())
			}
		}
		return fields, err
	}
	return trace.Normalize(value), nil
}

func (e *evaluation) text(value any) (any, error) {
	value, err := e.plain(value)
	return trace.Text(value), err
}

// groupKey lets a map or a list, such as an identity, be a key of groupBy.
func (e *evaluation) groupKey(value any) (any, error) {
	value, err := e.plain(value)
	switch value.(type) {
	case []any, map[string]any:
		return trace.Canonical(value), err
	}
	return value, err
}

// entriesOf lists a map in the order of its keys, which is the same on every run.
func entriesOf(m reflect.Value) (keys, values []any) {
	byText := map[string]reflect.Value{}
	for _, key := range m.MapKeys() {
		byText[trace.Canonical(key.Interface())] = key
	}
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		keys, values = append(keys, byText[text].Interface()), append(values, m.MapIndex(byText[text]).Interface())
	}
	return keys, values
}

func sortedEntries(pick func(key, value any) any) func(*evaluation, []any) (any, error) {
	return func(e *evaluation, args []any) (any, error) {
		m := reflect.ValueOf(args[0])
		if m.Kind() != reflect.Map {
			return nil, &Error{Message: "expected a map, found " + kindOf(args[0])}
		}
		keys, values := entriesOf(m)
		picked := make([]any, len(keys))
		for i := range keys {
			picked[i] = pick(keys[i], values[i])
		}
		return picked, e.spend(len(picked) * stepsPerValue)
	}
}

// uniq takes linear time, where expr's own compares every pair.
func uniq(e *evaluation, args []any) (any, error) {
	if _, err := items(e, []any{args[0], "uniq"}); err != nil {
		return nil, err
	}
	seen, kept := map[string]bool{}, []any{}
	for _, item := range itemsOf(reflect.ValueOf(args[0])) {
		value, err := e.plain(item)
		if err != nil {
			return nil, err
		}
		if text := trace.Canonical(value); !seen[text] {
			seen[text], kept = true, append(kept, item)
		}
	}
	return kept, nil
}

func fromJSON(e *evaluation, args []any) (any, error) {
	text, ok := args[0].(string)
	if !ok {
		return nil, &Error{Message: "fromJSON() needs text, not " + kindOf(args[0])}
	}
	if err := e.spend(len(text)); err != nil {
		return nil, err
	}
	return trace.ParseValue([]byte(text))
}
