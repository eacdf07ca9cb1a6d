package runner

import (
	"strings"
	"unicode"

	"agentidem/spec"
)

// asserted is the source of a scenario's assertions, which shows what they may look at.
type asserted struct {
	text  string
	words []string
}

func assertedIn(scenario *spec.Scenario) asserted {
	var sources []string
	for _, assertion := range scenario.Assertions {
		sources = append(sources, assertion.That.Source)
		if assertion.When != nil {
			sources = append(sources, assertion.When.Source)
		}
	}
	text := strings.Join(sources, "\n")
	return asserted{text, strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })}
}
