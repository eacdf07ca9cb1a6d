package likeness

import (
	"maps"
	"strings"
)

// Without returns a value less the fields at some dotted paths. A path goes
// through every item of a list, and may start with "input.", as it would in an
// expression. The value itself is not changed.
func Without(value any, paths []string) any {
	for _, path := range paths {
		value = without(value, path)
		if bare, ok := strings.CutPrefix(path, "input."); ok {
			value = without(value, bare)
		}
	}
	return value
}

func without(value any, path string) any {
	switch v := value.(type) {
	case []any:
		return each(v, func(item any) any { return without(item, path) })
	case map[string]any:
		fields := maps.Clone(v)
		delete(fields, path)
		if first, rest, nested := strings.Cut(path, "."); nested && v[first] != nil {
			fields[first] = without(v[first], rest)
		}
		return fields
	}
	return value
}
