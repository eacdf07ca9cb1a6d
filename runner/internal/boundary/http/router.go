package http

import (
	"fmt"
	"net/http"
	"strings"

	"agentidem/runner/internal/boundary/collection"
	"agentidem/spec"
)

// route is one way to serve a request: a route of the spec's, or one that a collection brings.
type route struct {
	*spec.Route
	pattern *pattern
	does    collection.Operation
	// builtIn is true for a collection's own route.
	builtIn bool
}

type router struct{ declared, builtIn []*route }

func newRouter(declared *spec.HTTP) *router {
	r := new(router)
	for _, each := range declared.Routes {
		r.declared = append(r.declared, &route{Route: each, pattern: newPattern(each.Path), does: collection.Find(declared.Collections, each.Name)})
	}
	// Whole collections come first, so that /charges/refunds is no charge with the id "refunds".
	for _, c := range declared.Collections {
		r.addBuiltIn(c, c.Path, map[string]string{http.MethodPost: collection.Create, http.MethodGet: collection.List})
	}
	for _, c := range declared.Collections {
		r.addBuiltIn(c, strings.TrimSuffix(strings.ReplaceAll(c.Path, "{id}", "{"+parentID+"}"), "/")+"/{id}", map[string]string{
			http.MethodGet: collection.Get, http.MethodPut: collection.Update,
			http.MethodPatch: collection.Update, http.MethodDelete: collection.Delete,
		})
	}
	return r
}

func (r *router) addBuiltIn(c *spec.Collection, path string, verbs map[string]string) {
	pattern := newPattern(path)
	for method, verb := range verbs {
		r.builtIn = append(r.builtIn, &route{
			Route:   &spec.Route{Position: c.Position, Method: method, Path: path, Name: c.Name + "." + verb},
			pattern: pattern, does: collection.Operation{Collection: c.Name, Verb: verb}, builtIn: true,
		})
	}
}

// find returns the route that serves a request, or nil, and gives the request its input.
// A route with ** yields to a collection, whose writes it would otherwise hide.
func (r *router) find(request *request, scope spec.Scope, state func() map[string]any) (*route, error) {
	found, err := firstMatch(r.declared, request, scope, state)
	if err != nil {
		return nil, err
	}
	if found == nil || strings.Contains(found.Path, "**") {
		if own, _ := firstMatch(r.builtIn, request, scope, state); own != nil { // these have no expressions to fail
			return own, nil
		}
	}
	return found, nil
}

func firstMatch(routes []*route, request *request, scope spec.Scope, state func() map[string]any) (*route, error) {
	for _, route := range routes {
		if !route.serves(request.Method) {
			continue
		}
		parameters, ok := route.pattern.match(request.path)
		if !ok {
			continue
		}
		input := overlay(request.fields, parameters, "body_")
		scope.Input = input
		if route.Where.Uses("state") || route.Input.Uses("state") {
			scope.State = state()
		}
		if ok, err := route.Where.Bool(&scope); err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		request.parameters, request.input = parameters, input
		return route, route.reshape(request, &scope)
	}
	return nil, nil
}

func (r *route) serves(method string) bool {
	return r.Method == method || r.Method == "*" || r.Method == http.MethodGet && method == http.MethodHead
}

// reshape applies the route's input. The path's parameters stay, since they say what the request is about.
func (r *route) reshape(request *request, scope *spec.Scope) error {
	if r.Input == nil {
		return nil
	}
	value, err := r.Input.Value(scope)
	if err != nil {
		return err
	}
	input, isMap := value.(map[string]any)
	if !isMap {
		return fmt.Errorf(`%s: the "input" of %s is not a map: write it like {name: "${{ input.name }}"}`, r.Input.Position, r.Name)
	}
	for name, parameter := range request.parameters {
		if _, given := input[name]; !given {
			input[name] = parameter
		}
	}
	request.input = input
	return nil
}

// usesState reports whether the route's reply looks at the state, which is costly to gather.
func (r *route) usesState() bool {
	for _, header := range r.Headers {
		if header.Uses("state") {
			return true
		}
	}
	return r.Reply.Uses("state")
}
