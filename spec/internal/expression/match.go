package expression

import (
	"regexp"
	"regexp/syntax"

	"github.com/expr-lang/expr/vm/runtime"
)

// statesPerStep is how many of a pattern's states one step may try on a byte.
// Few patterns are ever in more than a handful of them at once.
const statesPerStep = 16

// pattern is a regular expression with its size, which "a{900}" does not show by its length.
type pattern struct {
	*regexp.Regexp
	states int
}

func compilePattern(source string) (*pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(source)
	return &pattern{compiled, len(program.Inst)}, err
}

// matches takes a pattern that was compiled with the expression, or text to compile now.
func (e *evaluation) matches(value, against any) (bool, error) {
	if runtime.IsNil(value) || runtime.IsNil(against) {
		return false, nil
	}
	text, ok := value.(string)
	if !ok {
		return false, &Error{Message: `"matches" needs text, not ` + kindOf(value), Suggestion: "put string() around it"}
	}
	p, ok := against.(*pattern)
	if !ok {
		source, ok := against.(string)
		if !ok {
			return false, &Error{Message: `the pattern after "matches" must be text, not ` + kindOf(against)}
		}
		var err error
		if p, err = compilePattern(source); err != nil {
			return false, err
		}
		e.steps += (len(source) + p.states) * stepsPerValue
	}
	if err := e.spend(len(text) * (1 + p.states/statesPerStep)); err != nil {
		return false, err
	}
	return p.MatchString(text), nil
}
