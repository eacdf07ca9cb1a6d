package spec

import (
	"cmp"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentidem/spec/internal/document"
	"agentidem/spec/internal/format"
	"agentidem/spec/internal/source"
	"agentidem/trace"
)

const maxMatrixRows, maxMatrixKeys = 10_000, 32

func (r *reader) readScenario(root *document.Node) {
	f := r.fields(without(root, isFreeKey), format.Spec)
	if root.Get("version") == nil {
		r.missing(root, root, "the spec has no version", "version").Suggest(`start it with "version: 1"`)
	}
	r.shapes = newShapes(root)

	s := r.scenario
	s.root = root
	s.File, s.Dir = r.file.name, filepath.Dir(source.Absolute(r.file.name))
	s.Name = cmp.Or(r.name(f["name"]), strings.TrimSuffix(filepath.Base(s.File), filepath.Ext(s.File)))
	s.Description = strings.TrimSpace(r.Text(f["description"]))
	s.Targets = named(r, f["targets"], r.target)
	if targets := f["targets"]; targets == nil || targets.Is(document.Map) && len(targets.Entries) == 0 {
		r.missing(cmp.Or(f["targets"], root), root, "the spec has no targets", "targets", "extends").
			Suggest(`name the program to test, as in "targets: {agent: python3 agent.py}"`)
	}
	s.Services = named(r, f["services"], r.service)
	for _, input := range r.List(f["inputs"]) {
		s.Inputs = append(s.Inputs, r.template(input, r.shapes.input))
	}
	s.Matrix = r.matrix(f["matrix"])
	s.Setup = r.command(f["setup"], r.shapes.world)
	s.Probes = named(r, f["probes"], r.probe)
	s.Operations = named(r, f["operations"], r.rule)
	s.Faults = r.faults(f["faults"])
	s.Depth = cmp.Or(r.Int(f["depth"], 1, format.MaxDepth), 1)
	s.Assertions = each(r, f["assert"], r.assertion)
	s.Network = r.network(f["network"])
	s.Workspace = r.workspace(f["workspace"])
	s.Secrets = each(r, f["secrets"], func(n *document.Node) *Template { return r.textTemplate(n, r.shapes.world) })
	s.Parallel = r.flag(f["parallel"], !s.setupIsShared())
}

func isFreeKey(key string) bool { return strings.HasPrefix(key, "x-") }

// named reads each entry of a map whose keys the user chooses.
func named[T any](r *reader, n *document.Node, read func(key, value *document.Node) T) []T {
	var values []T
	for _, entry := range r.Map(n) {
		if r.Flooded() {
			break
		}
		values = append(values, read(entry.Key, entry.Value))
	}
	return values
}

func (r *reader) flag(n *document.Node, byDefault bool) bool {
	if n == nil {
		return byDefault
	}
	return r.Bool(n)
}

func (r *reader) optionalFlag(n *document.Node) *bool {
	if n == nil {
		return nil
	}
	return new(r.Bool(n))
}

// setupIsShared reports whether setup names nothing that belongs to one case.
func (s *Scenario) setupIsShared() bool {
	if len(s.Setup) == 0 || s.Setup.Uses("dir") || s.Setup.Uses("services") {
		return false
	}
	setup, variables := s.Setup.String(), []string{"AGENTIDEM_DIR"}
	for _, service := range s.Services {
		variables = append(variables, service.URLEnv...)
	}
	return !slices.ContainsFunc(variables, func(name string) bool { return strings.Contains(setup, name) })
}

// matrix gives every combination, with the first key changing slowest.
func (r *reader) matrix(n *document.Node) []map[string]any {
	rows := []map[string]any{{}}
	for _, entry := range r.Map(n) {
		name, values := r.name(entry.Key), r.matrixValues(entry)
		if len(rows)*len(values) > maxMatrixRows || len(n.Entries) > maxMatrixKeys {
			r.Errorf(entry.Key, "the matrix passes the limit of %d combinations or %d keys", maxMatrixRows, maxMatrixKeys).
				Suggest("list fewer values, or make one key whose values are maps")
			return rows
		}
		var product []map[string]any
		for _, row := range rows {
			for _, value := range values {
				longer := maps.Clone(row)
				longer[name] = value
				product = append(product, longer)
			}
		}
		rows = product
	}
	return rows
}

func (r *reader) matrixValues(entry document.Entry) []any {
	var values []any
	seen := map[string]bool{}
	for _, item := range r.OneOrMore(orNothing(entry.Value)) {
		value := r.literal(item)
		text := trace.Canonical(value)
		if seen[text] {
			r.Errorf(item, "the matrix has this value twice").Suggest("remove one")
		}
		seen[text], values = true, append(values, value)
	}
	if len(values) == 0 {
		r.Errorf(entry.Key, "%q has no values, so nothing would be tested", entry.Key.Text).Suggest("list at least one, or remove the key")
	}
	return values
}

func (r *reader) probe(key, n *document.Node) Probe {
	name := r.name(key)
	r.claim(key, "state", name, "a probe")
	if n.Is(document.Null) {
		r.Expected(n, "a command")
	}
	return Probe{Name: name, Command: r.command(orNothing(n), r.shapes.world), Position: placeOf(key)}
}

func (r *reader) rule(key, n *document.Node) *Rule {
	f := r.fields(n, format.Rule)
	return &Rule{
		Pattern:      r.pattern(key),
		Position:     placeOf(key),
		Kind:         r.kind(f["kind"]),
		Identity:     r.tuple(f["identity"], r.shapes.rule),
		Applied:      r.condition(f["applied"], r.shapes.rule),
		Key:          r.tuple(f["key"], r.shapes.sent),
		Guarantee:    r.Choice(f["guarantee"], "guarantee", format.Guarantees...),
		AllowExtra:   r.optionalFlag(f["allow_extra"]),
		IgnoreFields: eachWord(r, f["ignore_fields"], r.name),
	}
}

func (r *reader) assertion(n *document.Node) *Assertion {
	f := fields{"that": n}
	if n.Is(document.Map) {
		if f = r.fields(n, format.Assertion); f["that"] == nil {
			r.missing(n, n, `the assertion has no "that"`, "that").Suggest(`add "that: EXPRESSION", or put a bare expression that holds ": " in quotes`)
		}
	}
	assertion := &Assertion{
		Name:     r.name(f["name"]),
		That:     r.condition(f["that"], r.shapes.run),
		When:     r.condition(f["when"], r.shapes.run),
		Position: placeOf(n),
	}
	if assertion.Name == "" && assertion.That != nil {
		assertion.Name = strings.Join(strings.Fields(assertion.That.Source), " ")
	}
	return assertion
}

func (r *reader) network(n *document.Node) Network {
	if n.Is(document.Map) {
		return Network{Allow: each(r, r.fields(n, format.Network)["allow"], r.address)}
	}
	if n.Is(document.List) {
		r.Expected(n, "closed, open or a map").Suggest("write {allow: [...]}")
		return Network{}
	}
	return Network{Open: r.Choice(n, "network", "closed", "open") == "open"}
}

// address reads a port, or HOST:PORT.
func (r *reader) address(n *document.Node) string {
	before := r.Mistakes()
	address := strings.ToLower(r.text(n))
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if (err != nil || number == 0) && r.Mistakes() == before {
		r.Expected(n, "a port or HOST:PORT").Suggest("write it like 6379 or db.example.test:5432")
	}
	if port = strconv.FormatUint(number, 10); host == "" {
		return port
	}
	return net.JoinHostPort(host, port)
}

func (r *reader) workspace(n *document.Node) *Workspace {
	if n == nil {
		return nil
	}
	f := fields{"from": n}
	if n.Is(document.Map) {
		if f = r.fields(n, format.Workspace); f["from"] == nil {
			r.missing(n, n, `the workspace has no "from"`, "from").Suggest(`name the folder to copy, as in "from: project"`)
		}
	}
	return &Workspace{From: r.existingPath(f["from"], true), Policy: r.existingPath(f["policy"], false)}
}
