package likeness

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const wordBreaks = " \t\r\n,;&|()[]{}<>\"'"

// A UUID, a time or a decimal is one piece, since a part of it that two runs
// share by chance will differ in a third.
var piecePattern = lazyRegexp(`(?s)[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}` +
	`|(?:\d{4}-\d\d-\d\d[T_-])\d\d(?:[:-]?\d\d){1,2}(?:\.\d+)?|\d\d?(?::\d\d){1,2}(?:\.\d+)?|\d+\.\d+|[[:alnum:]]+|.`)

// learnText hides only the words that vary, so that "paid 500 at 12:01:07" keeps its amount.
func learnText(runs samples) mask {
	positions, ok := learnPositions(runs.mapped(words), learnWord)
	if !ok {
		return learnEnds(runs, words)
	}
	return func(value any) any { return join(positions(words(value)).([]any)) }
}

func learnWord(runs samples) mask {
	if runs.agree(nil) {
		return nil
	}
	return sparingSteady(runs, learnPieces)
}

var hexOrTime = lazyRegexp(`^[[:xdigit:]][[:xdigit:]T:._-]*$`)

// learnPieces keeps the customer in 7f3a/cus_5/c91e. In other random text, such
// as base64, punctuation falls anywhere, so only the ends can be relied on.
func learnPieces(runs samples) mask {
	regular := true
	positions, ok := learnPositions(runs.mapped(pieces), func(piece samples) mask {
		if piece.agree(nil) {
			return nil
		}
		regular = regular && !slices.ContainsFunc(slices.Concat(piece...), func(text any) bool { return !hexOrTime().MatchString(text.(string)) })
		return hideAll
	})
	if !ok || !regular {
		return learnEnds(runs, pieces)
	}
	return func(value any) any { return join(positions(pieces(value)).([]any)) }
}

// learnEnds keeps the parts at the start and end of a text that do not vary.
func learnEnds(runs samples, split func(any) any) mask {
	lists := runs.mapped(split)
	shortest := -1
	for _, run := range lists {
		for _, list := range run {
			if length := len(list.([]any)); shortest < 0 || length < shortest {
				shortest = length
			}
		}
	}
	var head, tail int
	for head < shortest && lists.agree(func(list any) any { return list.([]any)[head] }) {
		head++
	}
	for head+tail < shortest && lists.agree(func(list any) any { return list.([]any)[len(list.([]any))-1-tail] }) {
		tail++
	}
	if head+tail == 0 {
		return hideAll
	}
	return func(value any) any {
		list := split(value).([]any)
		if len(list) < head+tail {
			return value
		}
		return join(list[:head]) + varies + join(list[len(list)-tail:])
	}
}

// words cuts a text into a list of its words and the characters between them.
func words(value any) any {
	list := []any{}
	for text := value.(string); text != ""; {
		end := strings.IndexAny(text, wordBreaks)
		if end < 0 {
			end = len(text)
		}
		end = max(end, 1)
		list, text = append(list, text[:end]), text[end:]
	}
	return list
}

func pieces(word any) any {
	return each(piecePattern().FindAllString(word.(string), -1), func(piece string) any { return piece })
}

func join(list []any) string {
	return strings.Join(each(list, func(text any) string { return text.(string) }), "")
}

// lazyRegexp compiles at first use, since the binary starts again for every job.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
