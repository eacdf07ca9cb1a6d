// Package lazy keeps work out of the program's start. Each keeper and each
// shadowed command is a start of this binary, and needs none of it.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression at its first use.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
