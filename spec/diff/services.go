package diff

import (
	"cmp"
	"fmt"
	"strings"

	"agentidem/spec"
	"agentidem/spec/policy"
	"agentidem/trace"
)

func protocolOf(s *spec.Service) string {
	switch {
	case s.HTTP != nil:
		return "http"
	case s.Model != nil:
		return "model"
	case s.MCP != nil:
		return "mcp"
	case s.Postgres != nil:
		return "postgres"
	}
	return "command"
}

// servicePairs follows a service through a new name, except a command, whose name is the program that it shadows.
func (c *comparison) servicePairs() []pair[spec.Service] {
	return newPairing(c.old.Services, c.new.Services).
		by(func(s *spec.Service) string { return protocolOf(s) + " " + s.Name }).
		among(func(s *spec.Service) string { return fmt.Sprint(protocolOf(s), s.URLEnv) }, func(old, _ *spec.Service) bool { return old.Command == nil }).
		pairs()
}

func (c *comparison) services() {
	for _, p := range c.servicePairs() {
		either := cmp.Or(p.new, p.old)
		s := top("services").part("the service "+c.quote(either.Name), either.Name)
		if !presence(c, p, s, Weakens, "calls to it are no longer faulted or judged") {
			continue
		}
		old, new := p.old, p.new
		c.renamed(s, "service", old.Name, new.Name)
		c.members(s.part(s.name, "url_env"), old.URLEnv, new.URLEnv, Changes, "the address of %s is no longer in %s", "the address of %s is now in %s")
		switch s = s.part(s.name, protocolOf(new)); {
		case new.HTTP != nil:
			c.http(s, old.HTTP, new.HTTP)
		case new.Model != nil:
			c.model(s, old.Model, new.Model)
		case new.MCP != nil:
			c.mcp(s, old.MCP, new.MCP)
		case new.Postgres != nil:
			c.postgres(s, old.Postgres, new.Postgres)
		case new.Command != nil:
			c.command(s, old.Command, new.Command)
		}
	}
}

func (c *comparison) http(s subject, old, new *spec.HTTP) {
	switch key := s.key("idempotency"); {
	case old.Idempotency == new.Idempotency:
	case old.Idempotency == spec.IdempotencyNone:
		c.say(Weakens, c.at(key), "%s starts to deduplicate by idempotency key (`%s`), so a repeat under one key is no longer a finding", s.name, new.Idempotency)
	case new.Idempotency == spec.IdempotencyNone:
		c.say(Strengthens, c.at(key), "%s no longer deduplicates by idempotency key (`%s`)", s.name, old.Idempotency)
	default:
		c.edit(Changes, key, old.Idempotency, new.Idempotency)
	}
	c.edit(Changes, s.key("upstream"), old.Upstream.String(), new.Upstream.String())
	c.edit(Changes, s.key("start"), words(old.Start), words(new.Start))
	c.members(s.part(s.name, "hosts"), old.Hosts, new.Hosts, Weakens, "%s no longer captures the traffic to %s", "%s now captures the traffic to %s")
	c.collections(s, old.Collections, new.Collections)

	request := func(r *spec.Route) string { return r.Method + " " + r.Path }
	key := func(r *spec.Route) string { return request(r) + "\n" + r.Where.Canonical() }
	for _, p := range newPairing(old.Routes, new.Routes).by(key).by(request).pairs() {
		either := cmp.Or(p.new, p.old)
		route := s.part("the route "+c.spellRoute(request(either), either.Where.Canonical()), "routes", request(either))
		if presence(c, p, route, Changes, "") {
			c.edit(Changes, route.part("`where` of the route "+c.quote(request(either)), "where"), p.old.Where.Canonical(), p.new.Where.Canonical())
			c.edit(Changes, route.key("name"), p.old.Name, p.new.Name)
			if p.old.Status != p.new.Status {
				editOf(c, route.key("status"), statusOf(p.old, old), statusOf(p.new, new))
			}
			c.settings(route, "header", "headers", p.old.Headers, p.new.Headers)
			c.edit(Changes, route.key("reply"), data(p.old.Reply), data(p.new.Reply))
		}
	}
}

func statusOf(route *spec.Route, h *spec.HTTP) int {
	_, verb := cutVerb(new(endpoint).performing(route.Name, h.Collections).does)
	return cmp.Or(route.Status, map[string]int{"create": 201, "delete": 204}[verb], 200)
}

func (c *comparison) spellRoute(request, where string) string {
	if where == "" {
		return c.quote(request)
	}
	return c.quote(request) + " where " + c.quote(where)
}

func (c *comparison) collections(service subject, old, new []*spec.Collection) {
	name := func(c *spec.Collection) string { return c.Name }
	path := func(c *spec.Collection) string { return c.Path }
	for _, p := range newPairing(old, new).by(name).by(path).pairs() {
		either := cmp.Or(p.new, p.old)
		s := service.part("the collection "+c.quote(either.Name), "collections", either.Name)
		// One that is new or gone is measured against a plain one, as it may stand in for a route.
		var wasUnique, isUnique []string
		if p.old != nil {
			wasUnique = p.old.Unique
		}
		if p.new != nil {
			isUnique = p.new.Unique
		}
		c.members(s.part(s.name, "unique"), wasUnique, isUnique, Strengthens,
			"%s no longer refuses a second row with the same %s", "%s now refuses a second row with the same %s, so such a repeat is no longer a finding")
		if presence(c, p, s, Changes, "") {
			c.renamed(s, "collection", p.old.Name, p.new.Name)
			c.edit(Changes, s.key("path"), p.old.Path, p.new.Path)
			c.edit(Changes, s.key("rows"), cmp.Or(data(p.old.Rows), "[]"), cmp.Or(data(p.new.Rows), "[]"))
		}
	}
}

func (c *comparison) mcp(s subject, old, new *spec.MCP) {
	c.edit(Changes, s.key("run"), words(old.Run), words(new.Run))
	c.settings(s, "variable", "env", old.Env, new.Env)
	c.edit(Changes, s.key("upstream"), old.Upstream.String(), new.Upstream.String())
	c.collections(s, old.Collections, new.Collections)
	guard := s.part("the policy of "+s.name, "policy")
	p := pair[policy.Policy]{c.old.tree.policies[old.Policy], c.new.tree.policies[new.Policy]}
	if (p.old != nil || p.new != nil) && presence(c, p, guard, Weakens, "every tool call is let through") {
		c.policy(guard, p.old, p.new)
	}
	if old.AllowReview != new.AllowReview {
		effect, when := Strengthens, "no longer"
		if new.AllowReview {
			effect, when = Weakens, "now"
		}
		c.say(effect, c.at(s.key("allow_review")), "%s %s lets through the tool calls that need review", s.name, when)
	}
	schema := func(t *spec.Tool) string {
		if t.Schema == nil {
			return `{"type":"object"}`
		}
		return trace.Canonical(t.Schema)
	}
	for _, p := range newPairing(old.Tools, new.Tools).by(func(t *spec.Tool) string { return t.Name }).pairs() {
		name := cmp.Or(p.new, p.old).Name
		tool := s.part("the tool "+c.quote(name), "tools", name)
		if presence(c, p, tool, Changes, "") {
			c.edit(Changes, tool.key("description"), p.old.Description, p.new.Description)
			c.edit(Changes, tool.key("schema"), schema(p.old), schema(p.new))
			c.edit(Changes, tool.key("does"), p.old.Does, p.new.Does)
			c.edit(Changes, tool.key("reply"), data(p.old.Reply), data(p.new.Reply))
		}
	}
}

func (c *comparison) command(s subject, old, new *spec.ShadowedCommand) {
	c.edit(Changes, s.key("run"), words(old.Run), words(new.Run))
	c.collections(s, old.Collections, new.Collections)
	stdin := func(r *spec.CommandRoute) string {
		if r.Stdin == nil {
			return ""
		}
		return fmt.Sprint(*r.Stdin)
	}
	key := func(r *spec.CommandRoute) string { return commandOf(r) + "\n" + r.Where.Canonical() }
	for _, p := range newPairing(old.Routes, new.Routes).by(key).by(commandOf).pairs() {
		either := cmp.Or(p.new, p.old)
		route := s.part("the route "+c.spellRoute(commandOf(either), either.Where.Canonical()), "routes", strings.Join(either.Words, " "))
		if presence(c, p, route, Changes, "") {
			c.edit(Changes, route.part("`where` of the route "+c.quote(commandOf(either)), "where"), p.old.Where.Canonical(), p.new.Where.Canonical())
			c.edit(Changes, route.key("name"), p.old.Name, p.new.Name)
			c.edit(Changes, route.key("stdin"), stdin(p.old), stdin(p.new))
			c.edit(Changes, route.key("stdout"), data(p.old.Stdout), data(p.new.Stdout))
			c.edit(Changes, route.key("stderr"), data(p.old.Stderr), data(p.new.Stderr))
			editOf(c, route.key("exit_code"), p.old.ExitCode, p.new.ExitCode)
		}
	}
}
