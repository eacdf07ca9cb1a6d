package trace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Canonical returns a normalised value as compact JSON with sorted keys.
// Two values are equal exactly when their canonical forms are.
func Canonical(value any) string {
	return string(appendCanonical(make([]byte, 0, 256), value))
}

// appendCanonical spells out the common types, since judging calls it for every effect.
func appendCanonical(out []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, v)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case string:
		return appendString(out, v)
	case []any:
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCanonical(out, item)
		}
		return append(out, ']')
	case map[string]any:
		keys := make([]string, 0, 16) // on the stack, unlike those of slices.Sorted
		for key := range v {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		out = append(out, '{')
		for i, key := range keys {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCanonical(append(appendString(out, key), ':'), v[key])
		}
		return append(out, '}')
	}
	return appendEncoded(out, value)
}

func appendString(out []byte, s string) []byte {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return appendEncoded(out, s)
	}
	return append(append(append(out, '"'), s...), '"')
}

func appendEncoded(out []byte, value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return strconv.AppendQuote(out, fmt.Sprint(value))
	}
	return append(out, bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))...)
}

// Text returns a string as it is, and any other value in its canonical form.
func Text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	return Canonical(value)
}
