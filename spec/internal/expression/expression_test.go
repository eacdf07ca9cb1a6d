package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"agentidem/trace"
)

type object = map[string]any

type effect struct {
	Name  string `expr:"name"`
	Kind  string `expr:"kind"`
	Input object `expr:"input"`
}

type world struct {
	Effects  []*effect `expr:"effects"`
	State    object    `expr:"state"`
	Faults   []string  `expr:"faults"`
	OK       bool      `expr:"ok"`
	Baseline *world    `expr:"baseline"`
}

func testShape() *Shape {
	shape := ShapeOf[world]()
	shape.Fields["effects"].Item.Fields["name"].Collect = true
	shape.Fields["effects"].Item.Fields["kind"].Words = []string{"read", "write"}
	shape.Fields["faults"].Item.Words = []string{"lost_ack", "crash_after"}
	shape.Fields["state"].Fields = map[string]*Shape{"refunds": nil, "none": nil}
	return shape
}

func testWorld() *world {
	w := &world{
		Effects: []*effect{
			{"refunds.create", "write", object{"amount": 5, "code": "500"}},
			{"refunds.create", "write", object{"amount": 5, "code": "500"}},
			{"mails.create", "write", object{"to": "a", "big": json.Number("123456789012345678901")}},
		},
		State:  object{"refunds": []any{object{"id": "r_1", "amount": 5}, object{"id": 7, "amount": 9}}, "none": []any{}},
		Faults: []string{"lost_ack"},
	}
	w.Baseline = w
	return w
}

func eval(source string, w *world) (any, error) {
	p, err := Compile(source, testShape())
	if err != nil {
		return nil, fmt.Errorf("compile: %w", err)
	}
	return p.Eval(w)
}

var values = map[string]string{
	`sum(state.refunds, .amount)`:              `14`,
	`count(effects, .input?.amount == 5)`:      `2`,
	`map(effects, .input.amount ?? 0)`:         `[5,5,0]`,
	`map(effects, .input.meta?.deep[0])`:       `[null,null,null]`,
	`state.none[0].amount ?? "none"`:           `"none"`,
	`state.refunds[-1].id`:                     `7`,
	`{a: 10 / 2} == {a: 5} and [5.0] in [[5]]`: `true`,
	`10 / 2`:                                              `5`,
	`any(state.refunds, .id == 7)`:                        `true`,
	`faults == ["lost_ack"]`:                              `true`,
	`"amount" in effects[0].input`:                        `true`,
	`"crash_after" not in faults`:                         `true`,
	`1 < len(effects) < 4`:                                `true`,
	`keys({b: 1, c: 2, a: 3})`:                            `["a","b","c"]`,
	`map(values(groupBy(effects, .input)), len(#))`:       `[2,1]`,
	`len(uniq(map(effects, .input)))`:                     `2`,
	`effects[2].input.big == last(effects).input.big`:     `true`,
	`fromJSON("9007199254740993")`:                        `9007199254740993`,
	`string(effects[0].input)`:                            `"{\"amount\":5,\"code\":\"500\"}"`,
	`find(effects, .name == "x")?.name`:                   `null`,
	`keys(fromJSON(toJSON(baseline)))`:                    `["effects","faults","ok","state"]`,
	`let e = first(effects); e.kind`:                      `"write"`,
	`len(groupBy(state.refunds, .id)["7"] ?? [])`:         `1`,
	`500 in groupBy(effects, .input?.code)`:               `true`,
	`len(groupBy(effects, .input?.amount)[10 / 2])`:       `2`,
	`effects[0].input == {amount: 6, code: 500}`:          `false`,
	`{a: nil} == {b: nil}`:                                `false`,
	`date("2026-01-02").Year()`:                           `2026`,
	`reduce(1..3, #acc + #, 10)`:                          `16`,
	`sortBy(state.refunds, .amount, "desc")[0:1] | len()`: `1`,
}

func TestValues(t *testing.T) {
	for source, want := range values {
		got, err := eval(source, testWorld())
		if err != nil || trace.Canonical(got) != want {
			t.Errorf("%s: got %s, %v; want %s", source, trace.Canonical(got), err, want)
		}
	}
}

var mistakes = map[string]string{
	`count(effects, .input.amout == 5) <= 1`:                        `.input has no field "amout"; did you mean "amount"?`,
	`state.none[0].amount == 1`:                                     `state.none has no item 0`,
	`state.refunds?.amount == nil`:                                  `it is a list`,
	`effects[0].input.code == 500`:                                  `text that holds digits is compared with a number`,
	`effects[0].input.amount != "5"`:                                `text that holds digits is compared with a number`,
	`effects[0].input.code in [500, 502]`:                           `text that holds digits is compared with a number`,
	`effects[0].input == {amount: 5, code: 500}`:                    `text that holds digits is compared with a number`,
	`all(effects[0].input.code, false)`:                             `all() needs a list, not text`,
	`first(effects[0].input.amount) == nil`:                         `first() needs a list, not a number`,
	`effects[0].input.code > 5`:                                     `string > int; convert one side`,
	`effects[2].input.big > 5`:                                      `large id > int; a whole number past 64 bits`,
	`not effects[0].input.amount`:                                   `the value is int, not bool`,
	`len(reduce(1..40, #acc + #acc, "x"))`:                          `limit of 10000000 list items or bytes`,
	`toJSON(reduce(1..10001, [#acc], 1))`:                           `nested deeper than the limit`,
	`all(flatten([effects]), .naem == "x")`:                         `the item has no field "naem"`,
	`fromJSON("{}") matches "a"`:                                    `"matches" needs text, not a map`,
	`"a" matches fromJSON("{}")`:                                    `must be text, not a map`,
	`"a" matches "(" + "a"`:                                         `missing closing )`,
	`len(1..9000000000000000000) > 0`:                               `limit of 100000000 steps`,
	`count(effects, .input.amount) == 0`:                            `a condition must give true or false`,
	`all(effects, .naem == "x")`:                                    `compile: the item has no field "naem"; did you mean "name"?`,
	`len(baseline.state.refnds ?? []) == 0`:                         `compile: baseline.state has no field "refnds"`,
	`all(values(groupBy(effects, .name)), #[0].x)`:                  `compile: #[0] has no field "x"`,
	`none(effects, .kind == "writ")`:                                `compile: the value is never "writ"`,
	`"lost_akc" in faults`:                                          `compile: the value is never "lost_akc"`,
	`all(effects, name == "x")`:                                     `write .name`,
	`efects`:                                                        `compile: unknown name "efects"; did you mean "effects"?`,
	`$env.ok`:                                                       `compile: unknown name "$env"`,
	`lenn(effects)`:                                                 `compile: unknown function "lenn"; did you mean "len"?`,
	`now() > date("2020-01-01")`:                                    `compile: now() is not available`,
	`len(effects) == "3"`:                                           `compile: invalid operation`,
	`ok = true`:                                                     `compare with "=="`,
	`ok == True`:                                                    `write true`,
	strings.Repeat("1 < (", 40) + "1" + strings.Repeat(") < 2", 40): `limit of 5000 parts`,
}

func TestMistakesAreErrors(t *testing.T) {
	for source, want := range mistakes {
		if got, err := eval(source, testWorld()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %s", source, got, err, want)
		}
	}
}

func mustCompile(t *testing.T, source string) *Program {
	t.Helper()
	p, err := Compile(source, testShape())
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return p
}

func TestNilIsNotFalse(t *testing.T) {
	if _, err := mustCompile(t, `effects[0].input?.absent`).Test(testWorld()); err == nil {
		t.Error("nil passed for a condition")
	}
}

func TestErrorOffsetCountsBytes(t *testing.T) {
	source := `"é" + effects[0].input.absent`
	_, err := eval(source, testWorld())
	if e, ok := errors.AsType[*Error](err); !ok || e.Offset != strings.Index(source, "absent") {
		t.Errorf("got %#v", err)
	}
}

func TestLiteralsAreCollected(t *testing.T) {
	for source, want := range map[string]string{
		`any(effects, .name == "a" or "b" != .name or .input.name == "no")`: "== a, == b",
		`any(baseline.effects, .name in ["a", "b"])`:                        "== a, == b",
		`"a" in map(effects, .name)`:                                        "== a",
		`map(effects, .name) == ["a", "b"]`:                                 "== a, == b",
		`let n = "a"; let e = last(effects); e.name == n`:                   "== a",
		`groupBy(effects, .name)["a"] ?? []`:                                "== a",
		`any(effects, .name startsWith "a" or .name matches "^b")`:          "startsWith a, matches ^b",
		`any(state.refunds, .name == "no")`:                                 "",
	} {
		var got []string
		for _, literal := range mustCompile(t, source).Literals {
			got = append(got, literal.Operator+" "+literal.Text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	for _, c := range []struct {
		source string
		parts  []Part
		items  int
	}{
		{`count(effects, .name == "refunds.create") <= 1`, []Part{{`count(effects, .name == "refunds.create")`, 2}}, 2},
		{`all(state.refunds, .amount < 6)`, []Part{{".amount", 9}}, 1},
		{`ok and len(effects) == 0`, []Part{{"ok", false}}, 0},
		{`len(state.none) + len(effects) < 2`, []Part{
			{"len(state.none) + len(effects)", 3}, {"len(state.none)", 0}, {"len(effects)", 3},
		}, 3},
	} {
		parts, items := mustCompile(t, c.source).Explain(testWorld())
		if diff := cmp.Diff(c.parts, parts); diff != "" || len(items) != c.items {
			t.Errorf("%s: %d items, want %d\n%s", c.source, len(items), c.items, diff)
		}
	}
}

func TestCanonicalIgnoresSpelling(t *testing.T) {
	a := mustCompile(t, `!ok&&(all(effects,{#.name=='a'}))`).Canonical()
	if b := mustCompile(t, `not ok and all(effects, .name == "a")`).Canonical(); a != b {
		t.Errorf("%s differs from %s", a, b)
	}
}

func manyEffects(n int) *world {
	w := &world{}
	for i := range n {
		w.Effects = append(w.Effects, &effect{Name: "a", Input: object{"id": i}})
	}
	return w
}

func TestLongTraces(t *testing.T) {
	for source, effects := range map[string]int{
		`all(effects, filter(effects, true)[0].name == "a")`:        1500,
		`len(uniq(map(effects, .input))) == len(effects)`:           50_000,
		`all(values(groupBy(effects, .input.id)), len(#) == 1)`:     50_000,
		`all(effects, {let e = #; len(filter(effects, true)) > 0})`: 3300,
	} {
		if got, err := eval(source, manyEffects(effects)); got != true {
			t.Errorf("%s: got %v, %v", source, got, err)
		}
	}
}

func TestLoopsThatCannotFinishStopEarly(t *testing.T) {
	for source, finishes := range map[string]bool{
		`all(effects, any(effects, true))`:                                false,
		`all(effects, all(effects, all(effects, .name != "none")))`:       false,
		`all(effects, all(effects, .name != "none" and .kind != "read"))`: false,
		`all(take(effects, 200), any(effects, true))`:                     true,
		`findLast(take(effects, 500), none(effects, true)) == nil`:        true,

		`let text = repeat("a", 1000); none(effects, text matches "^b{900}")`:                         false,
		`let text = repeat("a", 100000); none(effects, text matches "^" + "b")`:                       false,
		`let list = 1..2000; all(effects, list == list)`:                                              false,
		`let text = repeat("a", 1000000); count(map(effects, #index < 2 and text matches "^b")) == 0`: true,
	} {
		e := &evaluation{env: manyEffects(20_000)}
		if _, err := e.run(mustCompile(t, source).code); (err == nil) != finishes || !finishes && e.steps > 2*trialSteps {
			t.Errorf("%s: %v after %d steps", source, err, e.steps)
		}
	}
}

// Each of these would fill the memory, or run for hours, in a single call of one of expr's functions.
func TestWorkInsideAFunctionCounts(t *testing.T) {
	const setUp = `let text = repeat("a", 100000); let list = 1..1000; let tree = reduce(1..40, [#acc, #acc], [1]); `
	for _, source := range []string{
		`toJSON(map(list, text))`, `map(list, upper(text))`, `count(list, text matches "^b")`, `count(list, text contains "b")`,
		`count(list, len(text) > 0)`, `count(list, text == text)`, `count(list, max(0, list) > 0)`,
		`flatten(tree)`, `max(tree)`, `tree == tree`, `map(list, concat([], list))`, `map(1..5000, ({a: #}))`,
		`text matches "a*a{900}b"`, `count(list, "" matches "a{900}" + "b")`,
	} {
		e := &evaluation{env: testWorld(), budget: budget{steps: maxSteps - 500_000}}
		if _, err := e.run(mustCompile(t, setUp+source).code); !errors.Is(err, errTooManySteps) {
			t.Errorf("%s: got %.80v", source, err)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for source := range values {
		f.Add(source)
	}
	for source := range mistakes {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ToValidUTF8(source, "é") // as all text from YAML is
		p, err := Compile(source, testShape())
		if err == nil {
			var value any
			p.Explain(testWorld())
			value, err = p.Eval(testWorld())
			// diff takes two expressions with one canonical form for the same.
			// One that does not compile, as expr prints some byte strings, equals only itself there.
			if respelt, failure := Compile(p.Canonical(), testShape()); failure == nil && err == nil {
				if other, err := respelt.Eval(testWorld()); err != nil || trace.Canonical(other) != trace.Canonical(value) {
					t.Errorf("%s gives %v, yet %s gives %v, %v", source, value, p.Canonical(), other, err)
				}
			}
		}
		if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.Offset > len(source)) {
			t.Errorf("an error with no place: %#v", err)
		}
	})
}
