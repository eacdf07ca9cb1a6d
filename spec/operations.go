package spec

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
)

// Rule is one entry under operations. What it leaves unset comes from a less
// specific rule, and then from the protocol. Its expressions see an Operation.
type Rule struct {
	Pattern  string
	Position Position

	Kind         string
	Identity     *Expr
	Applied      *Expr
	Key          *Expr
	Guarantee    string
	AllowExtra   *bool
	IgnoreFields []string // dotted paths within input and rows
}

// Rules are the entries of a spec's operations.
type Rules []*Rule

// Match reports whether an operation's name is pattern, or fits it as a glob.
// "*" stands for any text, dots and slashes included.
func Match(pattern, name string) bool {
	if pattern == name || !strings.ContainsAny(pattern, `*?[\`) {
		return pattern == name
	}
	matched, _ := path.Match(hideSlashes(pattern), hideSlashes(name))
	return matched
}

func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

// For returns the rules that match a name, merged. An exact name beats a glob,
// a glob with more fixed characters one with fewer, and then the later wins.
func (rules Rules) For(name string) Rule {
	specificity := func(r *Rule) int {
		if r.Pattern == name {
			return math.MaxInt
		}
		return len(r.Pattern) - strings.Count(r.Pattern, "*") - strings.Count(r.Pattern, "?")
	}
	var matching Rules
	for _, rule := range rules {
		if Match(rule.Pattern, name) {
			matching = append(matching, rule)
		}
	}
	slices.SortStableFunc(matching, func(a, b *Rule) int { return cmp.Compare(specificity(a), specificity(b)) })
	merged := Rule{Pattern: name}
	for _, rule := range matching {
		merged.Position = rule.Position
		merged.Kind = cmp.Or(rule.Kind, merged.Kind)
		merged.Identity = cmp.Or(rule.Identity, merged.Identity)
		merged.Applied = cmp.Or(rule.Applied, merged.Applied)
		merged.Key = cmp.Or(rule.Key, merged.Key)
		merged.Guarantee = cmp.Or(rule.Guarantee, merged.Guarantee)
		merged.AllowExtra = cmp.Or(rule.AllowExtra, merged.AllowExtra)
		if rule.IgnoreFields != nil {
			merged.IgnoreFields = rule.IgnoreFields
		}
	}
	return merged
}

// declared lists, sorted, the operations that the services declare. Marked
// functions, tables, and the calls of a real server show only in traces.
func (s *Scenario) declared() []string {
	names := map[string]bool{}
	for _, service := range s.Services {
		for _, declared := range service.declared() {
			names[declared.Pattern] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

var collectionVerbs = []string{"create", "list", "get", "update", "delete"}

func (s *Service) declared() []Reference {
	var names []Reference
	declare := func(name string, at Position) { names = append(names, Reference{Pattern: name, Position: at}) }
	switch {
	case s.HTTP != nil:
		for _, route := range s.HTTP.Routes {
			declare(route.Name, route.Position)
		}
	case s.Model != nil:
		declare("model.call", s.Position)
	case s.MCP != nil:
		for _, tool := range s.MCP.Tools {
			declare(tool.Name, tool.Position)
		}
		return names // only its tools reach its collections
	case s.Postgres != nil:
		declare(s.Name+".commit", s.Position)
	case s.Command != nil:
		for _, route := range s.Command.Routes {
			declare(route.Name, route.Position)
		}
		return names
	}
	for _, collection := range s.collections() {
		for _, verb := range collectionVerbs {
			declare(collection.Name+"."+verb, collection.Position)
		}
	}
	return names
}

func (s *Service) collections() []*Collection {
	switch {
	case s.HTTP != nil:
		return s.HTTP.Collections
	case s.MCP != nil:
		return s.MCP.Collections
	case s.Command != nil:
		return s.Command.Collections
	}
	return nil
}
