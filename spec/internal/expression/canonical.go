package expression

import "github.com/expr-lang/expr/ast"

// Canonical returns the expression in one spelling, whatever its spaces,
// quotes, brackets and choice of "and" or "&&".
func (p *Program) Canonical() string { return respell(p.tree.Node).String() }

var synonyms = map[string]string{"&&": "and", "||": "or", "!": "not", "^": "**"}

func respell(node ast.Node) ast.Node {
	node = mapChildren(node, respell)
	keepBrackets(node)
	switch n := node.(type) {
	case *ast.BinaryNode:
		if word, ok := synonyms[n.Operator]; ok {
			n.Operator = word
		}
	case *ast.UnaryNode:
		if word, ok := synonyms[n.Operator]; ok {
			n.Operator = word
		}
	}
	return node
}

// keepBrackets spells out the brackets that expr's printer would drop, and
// without which (a ? b : c).x reads as a ? b : c.x. It changes the node.
func keepBrackets(node ast.Node) {
	switch n := node.(type) {
	case *ast.MemberNode:
		n.Node = bracketed(n.Node, true)
	case *ast.SliceNode:
		n.Node = bracketed(n.Node, true)
	case *ast.UnaryNode:
		n.Node = bracketed(n.Node, false)
	case *ast.BinaryNode:
		n.Left, n.Right = bracketed(n.Left, n.Operator == ".."), bracketed(n.Right, n.Operator == "..")
	case *ast.ConditionalNode:
		n.Cond, n.Exp1, n.Exp2 = bracketed(n.Cond, false), bracketed(n.Exp1, false), bracketed(n.Exp2, false)
	case *ast.VariableDeclaratorNode:
		n.Value = bracketed(n.Value, false)
	}
}

func bracketed(node ast.Node, evenOperators bool) ast.Node {
	switch node.(type) {
	case *ast.ConditionalNode, *ast.VariableDeclaratorNode, *ast.SequenceNode:
	case *ast.UnaryNode, *ast.BinaryNode:
		if !evenOperators {
			return node
		}
	default:
		return node
	}
	return &ast.IdentifierNode{Value: "(" + node.String() + ")"}
}
