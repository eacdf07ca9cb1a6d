package diff

import (
	"math"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// implies reports whether one condition is sure to hold wherever another does.
// Both are canonical, and an empty one is true. It follows "and", "or" and
// comparisons with a number; false only means that it found no proof.
func (c *comparison) implies(premise, conclusion string) bool {
	return premise == conclusion || c.proves(c.parse(premise), c.parse(conclusion))
}

func (c *comparison) parse(condition string) ast.Node {
	if c.parsed[condition] == nil {
		c.parsed[condition] = &ast.IdentifierNode{Value: condition} // equal to itself alone
		if condition == "" {
			c.parsed[condition] = &ast.BoolNode{Value: true}
		} else if tree, err := parser.Parse(condition); err == nil {
			c.parsed[condition] = tree.Node
		}
	}
	return c.parsed[condition]
}

func (c *comparison) proves(a, b ast.Node) bool {
	if isConstant(a, false) || isConstant(b, true) {
		return true
	}
	if !c.spend(1) {
		return false
	}
	if left, right, ok := operands(b, "and"); ok {
		return c.proves(a, left) && c.proves(a, right)
	}
	if left, right, ok := operands(a, "or"); ok {
		return c.proves(left, b) && c.proves(right, b)
	}
	if left, right, ok := operands(a, "and"); ok && (c.proves(left, b) || c.proves(right, b)) {
		return true
	}
	if left, right, ok := operands(b, "or"); ok {
		return c.proves(a, left) || c.proves(a, right)
	}
	premise, conclusion := c.termOf(a), c.termOf(b)
	return premise.text == conclusion.text || premise.within(conclusion.bounds)
}

// term is a condition with no "and" or "or" at its top. Each may be compared
// with all of the other side's, so it is worked out once.
type term struct {
	text string
	bounds
}

func (c *comparison) termOf(n ast.Node) *term {
	if c.terms[n] == nil {
		c.terms[n] = &term{n.String(), boundsOf(n)}
	}
	return c.terms[n]
}

func isConstant(n ast.Node, value bool) bool {
	constant, ok := n.(*ast.BoolNode)
	return ok && constant.Value == value
}

func operands(n ast.Node, operator string) (left, right ast.Node, ok bool) {
	if binary, ok := n.(*ast.BinaryNode); ok && binary.Operator == operator {
		return binary.Left, binary.Right, true
	}
	return nil, nil, false
}

func conjuncts(n ast.Node) []ast.Node {
	if left, right, ok := operands(n, "and"); ok {
		return append(conjuncts(left), conjuncts(right)...)
	}
	return []ast.Node{n}
}

// bounds says that an expression's value lies in a closed range. The zero value says nothing.
type bounds struct {
	of        string
	low, high float64
}

func (b bounds) within(other bounds) bool {
	return b.of != "" && b.of == other.of && b.low >= other.low && b.high <= other.high
}

var mirrored = map[string]string{"<": ">", "<=": ">=", "==": "==", ">=": "<=", ">": "<"}

func boundsOf(n ast.Node) bounds {
	binary, ok := n.(*ast.BinaryNode)
	if !ok || mirrored[binary.Operator] == "" {
		return bounds{}
	}
	of, operator := binary.Left, binary.Operator
	limit, ok := number(binary.Right)
	if !ok {
		of, operator = binary.Right, mirrored[operator]
		if limit, ok = number(binary.Left); !ok {
			return bounds{}
		}
	}
	b := bounds{of.String(), math.Inf(-1), math.Inf(1)}
	switch operator {
	case "<":
		b.high = math.Nextafter(limit, b.low)
	case "<=":
		b.high = limit
	case "==":
		b.low, b.high = limit, limit
	case ">=":
		b.low = limit
	case ">":
		b.low = math.Nextafter(limit, b.high)
	}
	return b
}

// number reads a literal that a float64 holds exactly, with room to spare.
func number(n ast.Node) (float64, bool) {
	switch n := n.(type) {
	case *ast.IntegerNode:
		return float64(n.Value), n.Value < 1<<50
	case *ast.FloatNode:
		return n.Value, n.Value < 1<<50
	case *ast.UnaryNode:
		value, ok := number(n.Node)
		return -value, ok && n.Operator == "-"
	}
	return 0, false
}
