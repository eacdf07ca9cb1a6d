package boundary

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles an expression at its first use. Each keeper and each
// shadowed command is a start of this binary, and needs none of them.
func LazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
