package collection

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"agentidem/trace"
)

// Each index slows every write, so a target that filters by ever new fields gets no more than these.
const maxIndexes = 32

// Parameters that shape a listing and select nothing, in lower case and without punctuation.
var (
	shaping = []string{
		"limit", "offset", "skip", "perpage", "pagesize", "pagenumber", "pagetoken", "nexttoken", "nextcursor", "cursor",
		"maxresults", "maxrecords", "maxitems", "pagelen", "pagelimit", "pagecursor", "startcursor",
		"nextpagetoken", "continuationtoken", "startat", "startingafter", "endingbefore",
		"sort", "sortby", "sortorder", "sortdirection", "sortdir", "sortfield", "orderby", "orderdirection", "ordering", "expand",
	}
	// These are filters where rows have such a field: refunds?order=42.
	mostlyShaping = []string{
		"order", "direction", "dir", "reverse", "sortkey", "page", "size", "count", "max", "take",
		"start", "first", "last", "top", "before", "after", "marker", "fields", "select", "include",
	}
)

var punctuation = strings.NewReplacer("_", "", "-", "", "$", "")

// list returns the rows that match. They are all on the first page, so that
// none is overlooked, and a client that pages until it gets nothing comes to an end.
func (t *table) list(input, within map[string]any) []any {
	filters, after := map[string]any{}, 0
	for name, value := range input {
		parameter := punctuation.Replace(strings.ToLower(name))
		switch _, scoped := within[name]; {
		case scoped || value == nil || isRange(value):
		case t.isFilter(name, parameter, value):
			filters[name] = value
		case asksForLaterPage(parameter, value):
			return []any{}
		case parameter == "startingafter" && t.rows[trace.Text(value)] != nil:
			after = t.rows[trace.Text(value)].position
		}
	}
	found := slices.DeleteFunc(t.candidates(filters), func(e *entry) bool {
		return e.position <= after || !matches(e.row, filters) || !isWithin(e.row, within)
	})
	return inOrder(slices.Values(found))
}

func (t *table) isFilter(name, parameter string, value any) bool {
	if slices.Contains(mostlyShaping, parameter) {
		text := strings.ToLower(trace.Text(value))
		// Nothing is sorted by "42", so that asks for an order even if no row has one yet.
		namesOrder := name == "order" && strings.ContainsAny(text, "0123456789")
		return namesOrder || text != "asc" && text != "desc" && len(t.index(name)) > 0
	}
	return !slices.Contains(shaping, parameter)
}

func asksForLaterPage(parameter string, value any) bool {
	number, _ := strconv.Atoi(trace.Text(value))
	switch parameter {
	case "page", "pagenumber":
		return number > 1
	case "offset", "skip", "startat":
		return number > 0
	}
	return false
}

// isRange recognises created[gte]=1, which asks about a clock that a stand-in does not have.
func isRange(value any) bool {
	bounds, _ := value.(map[string]any)
	for name := range bounds {
		if !slices.Contains([]string{"gt", "gte", "lt", "lte"}, name) {
			return false
		}
	}
	return len(bounds) > 0
}

// candidates returns the entries that the most selective filter leaves.
func (t *table) candidates(filters map[string]any) []*entry {
	var fewest map[*entry]bool
	indexed := false
	for field, value := range filters {
		switch value.(type) {
		case map[string]any, []any:
			continue
		}
		if t.indexes[field] == nil && len(t.indexes) >= maxIndexes {
			continue
		}
		if found := t.index(field)[trace.Text(value)]; !indexed || len(found) < len(fewest) {
			fewest, indexed = found, true
		}
	}
	if indexed {
		return slices.Collect(maps.Keys(fewest))
	}
	return slices.Collect(maps.Values(t.rows))
}

// matches compares as text. A map asks for those of its fields, and a list for any of its items.
func matches(value, filter any) bool {
	switch filter := filter.(type) {
	case map[string]any:
		fields, _ := value.(map[string]any)
		for name, inner := range filter {
			if !matches(fields[name], inner) {
				return false
			}
		}
		return true
	case []any:
		return slices.ContainsFunc(filter, func(item any) bool { return matches(value, item) })
	case nil:
		return value == nil
	}
	return value != nil && slices.Contains(textsOf(value), trace.Text(filter))
}

func isWithin(row, within map[string]any) bool {
	for name, value := range within {
		if row[name] != nil && !matches(row[name], value) {
			return false
		}
	}
	return true
}
