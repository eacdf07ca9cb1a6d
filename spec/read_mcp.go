package spec

import (
	"slices"

	"agentidem/spec/internal/document"
	"agentidem/spec/internal/format"
)

func (r *reader) mcp(key, n *document.Node, owner string) *MCP {
	f := r.fields(n, format.MCP)
	switch {
	case f["run"] != nil:
		r.refuse(f, `does not go with "run"`, "upstream", "tools", "collections")
	case f["upstream"] != nil:
		r.refuse(f, `does not go with "upstream"`, "env", "tools", "collections")
	case f["tools"] != nil:
		r.refuse(f, `goes only with "run"`, "env")
	default:
		r.missing(key, n, "the MCP service has no server", "run", "upstream", "tools").
			Suggest(`add "run" or "upstream" for a real one, or "tools" for a stand-in`)
	}
	m := &MCP{
		Run:         r.command(f["run"], r.shapes.world),
		Env:         r.env(f["env"], r.shapes.world),
		Upstream:    r.url(f["upstream"], r.shapes.world, "http", "https"),
		Collections: r.collections(f["collections"], owner),
		Policy:      r.existingPath(f["policy"], false),
		AllowReview: r.Bool(f["allow_review"]),
	}
	var operations []string
	for _, collection := range m.Collections {
		for _, verb := range collectionVerbs {
			operations = append(operations, collection.Name+"."+verb)
		}
	}
	slices.Sort(operations)
	m.Tools = named(r, f["tools"], func(key, n *document.Node) *Tool { return r.tool(key, n, operations) })
	return m
}

// tool reads a stand-in's tool, which may do one of the given, sorted operations.
func (r *reader) tool(key, n *document.Node, operations []string) *Tool {
	f := r.fields(n, format.Tool)
	tool := &Tool{
		Name:        r.name(key),
		Position:    placeOf(key),
		Description: r.text(f["description"]),
		Kind:        r.kind(f["kind"]),
		Does:        r.name(f["does"]),
		Input:       r.template(f["input"], r.shapes.route),
		Reply:       r.template(f["reply"], r.shapes.route),
	}
	if r.Map(f["schema"]) != nil {
		tool.Schema, _ = r.literal(f["schema"]).(map[string]any)
	}
	if _, exists := slices.BinarySearch(operations, tool.Does); tool.Does != "" && !exists {
		advice := document.DidYouMean(tool.Does, operations)
		if len(operations) == 0 {
			advice = `declare the collection under "collections", beside "tools"`
		}
		r.Errorf(f["does"], "no collection of this service has the operation %.60q", tool.Does).Suggest("%s", advice)
	}
	return tool
}
