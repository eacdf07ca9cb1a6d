package expression

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"
)

// evaluation is the state of one run of a program.
type evaluation struct {
	env any
	budget
}

func (e *evaluation) run(code *vm.Program) (any, error) {
	machine := vm.VM{MemoryBudget: maxMemory}
	return machine.Run(code, e)
}

// strictConfig holds the functions that the rewriter calls, each with "$" before its name.
var strictConfig = sync.OnceValue(func() *conf.Config {
	config := conf.CreateNew()
	for name, f := range map[string]func(*evaluation, []any) (any, error){
		"name":     func(e *evaluation, args []any) (any, error) { return (&access{}).field(e.env, args[0]) },
		"field":    func(_ *evaluation, args []any) (any, error) { return args[2].(*access).field(args[0], args[1]) },
		"equal":    func(e *evaluation, args []any) (any, error) { return e.equal(args[0], args[1]) },
		"in":       func(e *evaluation, args []any) (any, error) { return e.in(args[0], args[1]) },
		"matches":  func(e *evaluation, args []any) (any, error) { return e.matches(args[0], args[1]) },
		"turn":     func(e *evaluation, args []any) (any, error) { return args[0], e.endTurn() },
		"plain":    func(e *evaluation, args []any) (any, error) { return e.plain(args[0]) },
		"string":   func(e *evaluation, args []any) (any, error) { return e.text(args[0]) },
		"groupKey": func(e *evaluation, args []any) (any, error) { return e.groupKey(args[0]) },
		"weigh":    func(e *evaluation, args []any) (any, error) { return args[0], e.weigh(args[0], args[1].(int)) },
		"map":      func(e *evaluation, args []any) (any, error) { return args[0], e.spend(stepsPerMap) },
		"search":   func(e *evaluation, args []any) (any, error) { return args[0], e.search(args[0]) },
		"list":     func(_ *evaluation, args []any) (any, error) { return args[0], needList(args[0], args[1]) },
		"keys":     sortedEntries(func(key, _ any) any { return key }),
		"values":   sortedEntries(func(_, value any) any { return value }),
		"toPairs":  sortedEntries(func(key, value any) any { return []any{key, value} }),
		"uniq":     uniq, "fromJSON": fromJSON, "items": items, "loop": enterLoop, "range": makeRange,
		"record": recorder(record), "recordTurn": recorder(recordTurn), "recordItems": recorder(recordItems),
	} {
		config.Functions["$"+name] = &builtin.Function{Name: "$" + name, Func: func(args ...any) (any, error) {
			e := args[0].(*evaluation)
			if err := e.spend(1); err != nil {
				return nil, err
			}
			return f(e, args[1:])
		}}
	}
	return config
})

// needList guards a function. Left alone, expr would loop over the bytes of
// text, find all() true of an empty map, and give nil for its first().
func needList(value, function any) error {
	if reflect.ValueOf(value).Kind() != reflect.Slice {
		return &Error{Message: fmt.Sprintf("%s() needs a list, not %s", function, kindOf(value))}
	}
	return nil
}

// items pays for a loop before it begins.
func items(e *evaluation, args []any) (any, error) {
	if err := needList(args[0], args[1]); err != nil {
		return nil, err
	}
	return args[0], e.spend(reflect.ValueOf(args[0]).Len())
}

func makeRange(e *evaluation, args []any) (any, error) {
	first, last := runtime.ToInt(args[0]), runtime.ToInt(args[1])
	length := min(max(float64(last)-float64(first)+1, 0), maxSteps) // an int could overflow
	if err := e.spend(int(length) * stepsPerValue); err != nil {
		return nil, err
	}
	if length == 0 {
		return []int{}, nil
	}
	return runtime.MakeRange(first, last), nil
}
