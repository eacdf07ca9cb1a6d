package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentidem/spec"
	"agentidem/trace"
)

// endpoint is one way in which a service turns a call into an operation: a
// route, a collection's own route or a tool.
type endpoint struct {
	position spec.Position
	// request and where say which calls it takes. The first endpoint that takes a call serves it.
	request string
	pattern pattern
	where   string
	// builtIn is true for a collection's own route, to which a route that yields gives way.
	builtIn, yields bool
	// isFallback is true for what a real service does with a call that no route names.
	isFallback bool

	name string
	native
	ownKind, does, input string
	refuses              bool
}

// native is how an operation is judged when the spec says nothing.
type native struct{ kind, guarantee string }

var (
	plainWrite      = native{trace.Write, trace.ExactlyOnce}
	plainRead       = native{trace.Read, trace.ExactlyOnce}
	idempotentWrite = native{trace.Write, trace.AtLeastOnce}
	convergingWrite = native{trace.Write, trace.Converges}

	nativeByVerb   = map[string]native{"create": plainWrite, "list": plainRead, "get": plainRead, "update": convergingWrite, "delete": convergingWrite}
	nativeByMethod = map[string]native{"GET": plainRead, "HEAD": plainRead, "OPTIONS": plainRead, "QUERY": plainRead, "PUT": idempotentWrite, "DELETE": idempotentWrite}
	// anyMethod is what a route for "*" stands for. The last is all the rest.
	anyMethod = []string{"POST", "PUT", "PATCH", "DELETE", "GET", "*"}
)

func (e *endpoint) key() string { return e.request + "\n" + e.where }

// summary holds all that the endpoint means.
func (e *endpoint) summary() string {
	placeless := *e
	placeless.position = spec.Position{}
	return fmt.Sprintf("%#v", placeless)
}

// performing makes the endpoint do a collection's operation, if name is one.
func (e *endpoint) performing(name string, collections []*spec.Collection) *endpoint {
	owner, verb := cutVerb(name)
	if n, ok := nativeByVerb[verb]; ok && slices.ContainsFunc(collections, func(c *spec.Collection) bool { return c.Name == owner }) {
		e.does, e.native = name, n
	}
	return e
}

// cutVerb splits an operation's name at its last dot.
func cutVerb(name string) (owner, verb string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

func endpointsOf(s *spec.Service) (all []*endpoint) {
	named := func(name string, at spec.Position, n native) *endpoint {
		return &endpoint{position: at, request: name, pattern: pattern(name), name: name, native: n}
	}
	switch {
	case s == nil:
	case s.HTTP != nil:
		return httpEndpoints(s.HTTP)
	case s.Command != nil:
		return commandEndpoints(s)
	case s.Model != nil:
		all = append(all, named("model.call", s.Position, plainRead))
	case s.Postgres != nil:
		commit := named("commit", s.Position, plainWrite)
		commit.name = s.Name + ".commit"
		all = append(all, commit)
	case s.MCP != nil:
		for _, tool := range s.MCP.Tools {
			e := named(tool.Name, tool.Position, plainWrite).performing(tool.Does, s.MCP.Collections)
			e.ownKind, e.input = tool.Kind, data(tool.Input)
			all = append(all, e)
		}
	}
	return all
}

func httpEndpoints(h *spec.HTTP) (all []*endpoint) {
	add := func(route *spec.Route, builtIn, isFallback bool) {
		methods := []string{route.Method}
		if route.Method == "*" {
			methods = anyMethod
		}
		for _, method := range methods {
			e := &endpoint{
				position: route.Position, request: route.Method + " " + route.Path, pattern: pathPattern(method + " " + route.Path),
				where: route.Where.Canonical(), builtIn: builtIn, yields: strings.Contains(route.Path, "**"), isFallback: isFallback,
				name: route.Name, native: cmp.Or(nativeByMethod[method], plainWrite),
				ownKind: route.Kind, input: data(route.Input), refuses: route.Status >= 300 && route.Status != 303,
			}
			if e.performing(route.Name, h.Collections); h.Upstream != nil && e.native == convergingWrite {
				e.guarantee = cmp.Or(nativeByMethod[method], plainWrite).guarantee // no state could show that it converged
			}
			all = append(all, e)
		}
	}
	for _, route := range h.Routes {
		add(route, false, false)
	}
	for _, level := range [][][3]string{
		{{"POST", "", "create"}, {"GET", "", "list"}},
		{{"GET", "/{id}", "get"}, {"PUT", "/{id}", "update"}, {"PATCH", "/{id}", "update"}, {"DELETE", "/{id}", "delete"}},
	} {
		for _, c := range h.Collections {
			for _, own := range level {
				add(&spec.Route{Position: c.Position, Method: own[0], Path: strings.TrimSuffix(c.Path, "/") + own[1], Name: c.Name + "." + own[2]}, true, false)
			}
		}
	}
	if h.Upstream != nil {
		add(&spec.Route{Method: "*", Path: "/**"}, false, true)
	}
	return all
}

func commandEndpoints(s *spec.Service) (all []*endpoint) {
	for _, route := range s.Command.Routes {
		request := commandOf(route)
		e := &endpoint{
			position: route.Position, request: request, pattern: append(pattern(strings.TrimSuffix(request, "*")), anyText),
			where: route.Where.Canonical(), name: route.Name, native: plainWrite,
			ownKind: route.Kind, input: data(route.Input), refuses: route.ExitCode != 0,
		}
		all = append(all, e.performing(route.Name, s.Command.Collections))
	}
	if len(s.Command.Run) > 0 {
		all = append(all, &endpoint{request: "*", pattern: pattern{anyText}, name: s.Name, native: plainWrite, isFallback: true})
	}
	return all
}

func commandOf(route *spec.CommandRoute) string {
	return strings.Join(append(slices.Clone(route.Words), "*"), " ")
}

// flows returns each old endpoint with each new one that may now serve one of
// its calls. That shows a write that a new route shadows, or that falls through
// to a catch-all, as well as one whose own route was edited.
func (c *comparison) flows(old, new []*endpoint) (flows []pair[endpoint]) {
	if slices.Equal(mapped(old, (*endpoint).summary), mapped(new, (*endpoint).summary)) {
		for i := range old {
			flows = append(flows, pair[endpoint]{old[i], new[i]})
		}
		return flows
	}
	caught := func(where string, earlier []*endpoint) bool {
		return slices.ContainsFunc(earlier, func(e *endpoint) bool { return c.spend(1) && c.implies(where, e.where) })
	}
	for _, call := range c.samples(mapped(slices.Concat(old, new), func(e *endpoint) pattern { return e.pattern })) {
		was, is := c.reached(old, call), c.reached(new, call)
		for i, from := range was {
			for j := 0; j < len(is) && c.spend(10); j++ {
				if !caught(from.where, is[:j]) && !caught(is[j].where, was[:i]) {
					flows = append(flows, pair[endpoint]{from, is[j]})
				}
			}
		}
	}
	return flows
}

// reached lists the endpoints that may serve a call, depending on their conditions.
func (c *comparison) reached(endpoints []*endpoint, call string) (reached []*endpoint) {
	if c.exhausted() {
		return nil
	}
	text := pattern(call)
	matching := slices.DeleteFunc(slices.Clone(endpoints), func(e *endpoint) bool {
		_, matches := c.meet(e.pattern, text)
		return !matches
	})
	own := slices.IndexFunc(matching, func(e *endpoint) bool { return e.builtIn })
	for _, e := range matching {
		switch {
		case e.yields && own >= 0:
			instead := *matching[own]
			instead.where, e = e.where, &instead
		case e.isFallback && e.name == "": // such a call is named after its request
			named := *e
			named.name, e = strings.TrimSuffix(call, "/"), &named
		}
		if reached = append(reached, e); e.where == "" {
			break
		}
	}
	return reached
}
