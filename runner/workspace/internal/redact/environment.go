package redact

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A shorter value, such as "true", would be found in ordinary text.
const shortestSecret = 8

// environmentSecrets masks the values of this process's secret variables.
var environmentSecrets = sync.OnceValue(func() *strings.Replacer {
	secretVariable := regexp.MustCompile(`(?i)(?:^|_)(?:api_?key|key|token|secret|pass|\w*password|passwd|credentials?)(?:$|_)`)
	var values, pairs []string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if value = strings.TrimSpace(value); len(value) >= shortestSecret && secretVariable.MatchString(name) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range values {
		pairs = append(pairs, value, mask)
	}
	return strings.NewReplacer(pairs...)
})
