package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentidem/spec/internal/document"
	"agentidem/spec/internal/format"
)

func (r *reader) service(key, n *document.Node) *Service {
	f := r.fields(n, format.Service)
	s := &Service{Name: r.name(key), Position: placeOf(key)}
	owner := fmt.Sprintf("the service %q", s.Name)
	s.URLEnv = eachWord(r, f["url_env"], func(n *document.Node) string {
		r.claim(n, "variable", n.Text, owner)
		return r.variable(n)
	})
	protocol, body := r.protocol(key, n)
	switch protocol {
	case "http":
		s.HTTP = r.http(body, f["hosts"], owner)
	case "model":
		s.Model = r.model(key, body)
	case "mcp":
		s.MCP = r.mcp(key, body, owner)
	case "postgres":
		s.Postgres = r.postgres(body)
	case "command":
		s.Command = r.shadowedCommand(key, body, owner)
		r.refuse(f, "does not go with a command, which is found on PATH", "url_env")
	}
	if protocol != "http" && protocol != "" {
		r.refuse(f, `goes only with "http"`, "hosts")
	}
	r.claimOperations(key, s, owner)
	return s
}

// claimOperations passes over those of a collection that was refused as another's.
func (r *reader) claimOperations(key *document.Node, s *Service, owner string) {
	refused := map[string]bool{}
	for _, c := range s.collections() {
		refused[c.Name] = r.owners[claim{"state", c.Name}] != owner
	}
	for _, declared := range s.declared() {
		if collection, _, _ := strings.Cut(declared.Pattern, "."); !refused[collection] {
			r.claim(key, "operation", declared.Pattern, owner)
		}
	}
}

// protocol finds the one key that says what a service is.
func (r *reader) protocol(key, n *document.Node) (name string, body *document.Node) {
	for _, entry := range n.Entries {
		if !slices.Contains(format.Protocols, entry.Key.Text) {
			continue
		}
		if name != "" {
			r.Errorf(entry.Key, "the service has %q already", name).Suggest("make %q a service of its own", entry.Key.Text)
			continue
		}
		name, body = entry.Key.Text, entry.Value
	}
	if name == "" {
		r.missing(key, n, "the service does not say what it is", format.Protocols...).
			Suggest("add one of: %s", strings.Join(format.Protocols, ", "))
	}
	return name, body
}

func (r *reader) collections(n *document.Node, owner string) []*Collection {
	return named(r, n, func(key, n *document.Node) *Collection {
		f := r.fields(n, format.Collection)
		c := &Collection{Name: r.name(key), Position: placeOf(key), Unique: eachWord(r, f["unique"], r.name)}
		r.claim(key, "state", c.Name, owner)
		c.Path = "/" + strings.Trim(cmp.Or(r.text(f["path"]), c.Name), "/")
		r.checkPath(f["path"], c.Path)
		r.checkRows(f["rows"])
		c.Rows = r.template(f["rows"], r.shapes.world)
		return c
	})
}

func isEmbedded(n *document.Node) bool { return strings.HasPrefix(n.Text, opening) }

func (r *reader) checkRows(n *document.Node) {
	if n == nil || isEmbedded(n) {
		return
	}
	ids := map[string]bool{}
	for _, row := range r.List(n) {
		if !isEmbedded(row) {
			r.Map(row)
		}
		if id := row.Get("id"); id != nil && id.Text != "" && !isEmbedded(id) {
			if ids[id.Text] {
				r.Errorf(id, "two rows have the id %.60q", id.Text)
			}
			ids[id.Text] = true
		}
	}
}

func (r *reader) postgres(n *document.Node) *Postgres {
	f := r.fields(n, format.Postgres)
	// libpq also takes "host=… user=…", so the upstream need not be a URL.
	return &Postgres{SQL: r.existingPath(f["sql"], false), Upstream: r.textTemplate(f["upstream"], r.shapes.world)}
}

// alternatives reads a route, or a list of which the first that matches serves.
func (r *reader) alternatives(n *document.Node) []*document.Node {
	routes := r.OneOrMore(n)
	if len(routes) == 0 {
		r.Errorf(n, "the list of routes is empty").Suggest("write {} for a route with nothing to set")
	}
	for i := 1; i < len(routes); i++ {
		if before := routes[i-1]; before.Is(document.Map) && before.Get("where") == nil {
			r.Errorf(routes[i], `this route is never reached, since the one before it has no "where"`).Suggest("put that one last")
		}
	}
	return routes
}

// naming reads the keys that say which calls a route takes, and what operation it makes of them.
func (r *reader) naming(f fields) (where *Expr, name, kind string, input *Template) {
	return r.condition(f["where"], r.shapes.route), r.name(f["name"]), r.kind(f["kind"]), r.template(f["input"], r.shapes.route)
}

func (r *reader) kind(n *document.Node) string { return r.Choice(n, "kind", format.OperationKinds...) }
