package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentidem/spec"
	"agentidem/trace"
)

// operations compares how each call is judged, once its route, the protocol and
// every rule that matches its name have had their say.
func (c *comparison) operations() {
	var old, new []*endpoint
	var flows []pair[endpoint]
	for _, p := range c.servicePairs() {
		was, is := endpointsOf(p.old), endpointsOf(p.new)
		old, new = append(old, was...), append(new, is...)
		within := c.flows(was, is)
		c.precedence(within, was, is)
		flows = append(flows, within...)
	}
	flows = append(flows, strays(flows, old, new)...)

	verdicts := c.undeclared(slices.Concat(old, new))
	byGlob := slices.Clone(verdicts)
	for _, flow := range flows {
		if c.exhausted() || flow.isWhole() && flow.old.isFallback && flow.new.isFallback {
			continue
		}
		for _, v := range c.judge(flow) {
			if !c.isSaidOfGlob(v, byGlob) {
				verdicts = append(verdicts, v)
			}
		}
	}
	said := map[[3]string]bool{} // a route for any method would say it for each
	for _, v := range verdicts {
		if key := [3]string{v.subject, v.key, string(v.effect)}; !said[key] {
			said[key] = true
			c.say(v.effect, v.position, "%s", strings.Replace(v.text, theOperation, v.subject, 1))
		}
	}
}

// precedence reports calls that pass from one route to another though both are on both sides.
func (c *comparison) precedence(flows []pair[endpoint], old, new []*endpoint) {
	lasting := map[string]bool{}
	for _, key := range shared(mapped(old, (*endpoint).key), mapped(new, (*endpoint).key)) {
		lasting[key] = true
	}
	for _, flow := range flows {
		if from, to := flow.old, flow.new; from.key() != to.key() && lasting[from.key()] && lasting[to.key()] {
			c.say(Changes, to.position, "the route %s now serves calls that %s served", c.spellRoute(to.request, to.where), c.spellRoute(from.request, from.where))
		}
	}
}

// strays pairs by name the endpoints that share no call with the other side, as when a path is edited.
func strays(flows []pair[endpoint], old, new []*endpoint) []pair[endpoint] {
	type identity struct {
		position spec.Position
		request  string
		name     string
	}
	identify := func(e *endpoint) identity { return identity{e.position, e.request, e.name} }
	left, joined := map[identity]bool{}, map[identity]bool{}
	for _, flow := range flows {
		left[identify(flow.old)], joined[identify(flow.new)] = true, true
	}
	without := func(endpoints []*endpoint, flowed map[identity]bool) []*endpoint {
		return slices.DeleteFunc(slices.Clone(endpoints), func(e *endpoint) bool { return e.isFallback || flowed[identify(e)] })
	}
	return newPairing(without(old, left), without(new, joined)).by(func(e *endpoint) string { return e.name }).pairs()
}

// undeclared judges the names that rules match and no service declares: marked
// functions, tables and the calls of real servers.
func (c *comparison) undeclared(endpoints []*endpoint) (verdicts []verdict) {
	if slices.Equal(mapped(c.old.Operations, spellRule), mapped(c.new.Operations, spellRule)) {
		return nil
	}
	var globs []pattern
	var names []string
	for _, rule := range slices.Concat(c.old.Operations, c.new.Operations) {
		if isGlob(rule.Pattern) && !strings.ContainsAny(rule.Pattern, `[\`) {
			globs = append(globs, globPattern(rule.Pattern))
		} else {
			names = append(names, rule.Pattern) // a rule matches its own text, whatever that holds
		}
	}
	declared := mapped(endpoints, func(e *endpoint) string { return e.name })
	for _, name := range lacking(append(c.samples(globs), names...), declared) {
		if c.exhausted() {
			break
		}
		for _, v := range c.judgeName(name) {
			if !c.isSaidOfGlob(v, verdicts) {
				verdicts = append(verdicts, v)
			}
		}
	}
	return verdicts
}

func spellRule(r *spec.Rule) string {
	allowExtra := "unset"
	if r.AllowExtra != nil {
		allowExtra = fmt.Sprint(*r.AllowExtra)
	}
	return fmt.Sprintf("%q %#v", []string{r.Pattern, r.Kind, r.Identity.Canonical(), r.Applied.Canonical(), r.Key.Canonical(), r.Guarantee, allowExtra}, r.IgnoreFields)
}

// judgeName tries each default that a name could have, the likeliest first, and keeps the worst outcome for each key.
func (c *comparison) judgeName(name string) (verdicts []verdict) {
	for i, n := range c.nativesOf(name) {
		e := &endpoint{name: name, native: n}
		for _, v := range c.judge(pair[endpoint]{e, e}) {
			if !slices.ContainsFunc(verdicts, func(known verdict) bool {
				return known.key == v.key && (known.effect == Weakens || v.effect != Weakens)
			}) {
				if i > 0 {
					v.text = "depending on its default, " + v.text
				}
				verdicts = append(verdicts, v)
			}
		}
	}
	return verdicts
}

func (c *comparison) nativesOf(name string) []native {
	hasService := func(test func(*spec.Service) bool) bool {
		return slices.ContainsFunc(c.old.Services, test) || slices.ContainsFunc(c.new.Services, test)
	}
	if method, _, isRequest := strings.Cut(name, " /"); isRequest && !strings.ContainsRune(method, filler) {
		return []native{cmp.Or(nativeByMethod[method], plainWrite)}
	}
	if _, verb := cutVerb(name); hasService(func(s *spec.Service) bool { return s.Postgres != nil }) {
		if n := map[string]native{"insert": plainWrite, "update": convergingWrite, "delete": convergingWrite}[verb]; n.kind == trace.Write {
			return []native{n}
		}
		if strings.ContainsRune(verb, filler) {
			return []native{plainWrite, plainRead, convergingWrite, idempotentWrite}
		}
	}
	if hasService(func(s *spec.Service) bool {
		return isRealMCP(s) || s.HTTP != nil && s.HTTP.Upstream != nil && strings.ContainsRune(name, filler)
	}) {
		return []native{plainWrite, plainRead, idempotentWrite}
	}
	return []native{plainWrite, plainRead}
}

// isSaidOfGlob reports whether the same has been said of a glob that covers the verdict's name.
func (c *comparison) isSaidOfGlob(v verdict, others []verdict) bool {
	return c.spend(len(others)) && slices.ContainsFunc(others, func(other verdict) bool {
		return other.text == v.text && strings.ContainsRune(other.name, filler) && spec.Match(spellSample(other.name), v.name)
	})
}
