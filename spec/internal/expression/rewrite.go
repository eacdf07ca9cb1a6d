package expression

import "github.com/expr-lang/expr/ast"

// rewriter puts the strict functions in place of expr's lax operations.
type rewriter struct {
	names map[string]*Shape
	// explanation, when set, gets a slot for each part, and the code fills them.
	explanation *recording
	// depth is the number of loops around the node in hand.
	depth int
}

// call makes a call of a strict function, placed where at is. The evaluation,
// which expr knows as $env, is the first argument of each.
func call(at ast.Node, name string, args ...ast.Node) ast.Node {
	node := &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: "$" + name},
		Arguments: append([]ast.Node{&ast.IdentifierNode{Value: "$env"}}, args...),
	}
	node.SetLocation(at.Location())
	return node
}

func constant(value any) ast.Node { return &ast.ConstantNode{Value: value} }

func (r *rewriter) rewrite(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if _, ok := r.names[n.Value]; ok {
			return call(n, "name", constant(n.Value))
		}
	case *ast.ChainNode, *ast.MemberNode:
		return r.path(n, false)
	case *ast.UnaryNode:
		return mapChildren(n, r.part)
	case *ast.MapNode:
		return call(n, "map", mapChildren(n, r.rewrite))
	case *ast.BinaryNode:
		return r.binary(n)
	case *ast.BuiltinNode:
		return r.builtin(n)
	}
	return mapChildren(node, r.rewrite)
}

// path rewrites a.b.c. One "?." in it, or a "??" after it, covers every step.
func (r *rewriter) path(node ast.Node, lenient bool) ast.Node {
	switch n := node.(type) {
	case *ast.ChainNode:
		return mapChildren(n, func(inner ast.Node) ast.Node { return r.path(inner, true) })
	case *ast.MemberNode:
		if n.Method {
			return mapChildren(n, r.rewrite)
		}
		step := &access{owner: n.Node, lenient: lenient || hasOptional(n)}
		return call(n, "field", r.path(n.Node, step.lenient), r.rewrite(n.Property), constant(step))
	}
	return r.rewrite(node)
}

func (r *rewriter) binary(n *ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "??":
		return &ast.BinaryNode{Operator: "??", Left: r.path(n.Left, true), Right: r.rewrite(n.Right)}
	case "==":
		return call(n, "equal", r.part(n.Left), r.part(n.Right))
	case "!=":
		return &ast.UnaryNode{Operator: "not", Node: call(n, "equal", r.part(n.Left), r.part(n.Right))}
	case "in":
		return call(n, "in", r.part(n.Left), r.part(n.Right))
	case "..":
		return call(n, "range", r.rewrite(n.Left), r.rewrite(n.Right))
	case "matches":
		return call(n, "matches", r.part(n.Left), r.pattern(n.Right))
	}
	made := mapChildren(n, r.part).(*ast.BinaryNode)
	if n.Operator == "contains" {
		made.Left = call(n, "search", made.Left)
	}
	return made
}

// pattern compiles a regular expression once, if it is written out.
func (r *rewriter) pattern(node ast.Node) ast.Node {
	if text, ok := node.(*ast.StringNode); ok {
		if compiled, err := compilePattern(text.Value); err == nil {
			return constant(compiled)
		}
	}
	return r.part(node)
}

func (r *rewriter) builtin(n *ast.BuiltinNode) ast.Node {
	if len(n.Arguments) == 0 {
		return n
	}
	if predicateOf(n) != nil {
		return r.loop(n, n.Name)
	}
	// Counting builds no list, so it can run inside a long loop.
	if inner, ok := n.Arguments[0].(*ast.BuiltinNode); ok && n.Name == "len" && inner.Name == "filter" {
		return r.loop(inner, "count")
	}
	made := mapChildren(n, r.rewrite).(*ast.BuiltinNode)
	first := &made.Arguments[0]
	switch n.Name {
	case "keys", "values", "toPairs", "uniq", "string", "fromJSON":
		return call(n, n.Name, *first)
	case "toJSON":
		*first = call(n, "plain", *first)
	case "len":
		*first = call(n, "search", r.explanation.counted(*first))
	case "sum", "count":
		*first = call(n, "items", *first, constant(n.Name))
	case "first", "last":
		*first = call(n, "list", *first, constant(n.Name))
	case "get", "take", "type", "hasPrefix", "hasSuffix":
	case "concat", "flatten", "median", "merge", "fromPairs":
		weighEach(made, stepsPerItem)
	default:
		weighEach(made, 1)
	}
	return made
}

func weighEach(n *ast.BuiltinNode, perItem int) {
	for i, argument := range n.Arguments {
		n.Arguments[i] = call(n, "weigh", argument, constant(perItem))
	}
}

// loop rewrites a builtin that has a predicate, as the builtin of the given name.
func (r *rewriter) loop(n *ast.BuiltinNode, name string) ast.Node {
	turn := constant(0)
	if r.depth > 0 {
		turn = &ast.PointerNode{Name: "index"}
	}
	list := call(n, "loop", r.rewrite(n.Arguments[0]), constant(n.Name), constant(r.depth), turn)
	r.depth++
	body := r.explanation.body(name, func() ast.Node { return r.rewrite(predicateOf(n)) })
	r.depth--
	if name == "groupBy" {
		body = call(n, "groupKey", body)
	}
	if r.depth == 0 {
		body = call(n, "turn", body)
	}
	made := &ast.BuiltinNode{Name: name, Arguments: []ast.Node{list, &ast.PredicateNode{Node: body}}}
	for _, argument := range n.Arguments[2:] {
		made.Arguments = append(made.Arguments, r.rewrite(argument))
	}
	made.SetLocation(n.Location())
	return made
}

// part rewrites an operand, whose value an explanation shows.
func (r *rewriter) part(node ast.Node) ast.Node {
	return r.explanation.part(node, func() ast.Node { return r.rewrite(node) })
}
