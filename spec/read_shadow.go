package spec

import (
	"cmp"
	"slices"
	"strings"

	"agentidem/spec/internal/document"
	"agentidem/spec/internal/format"
)

func (r *reader) shadowedCommand(key, n *document.Node, owner string) *ShadowedCommand {
	f := r.fields(n, format.Command)
	if strings.ContainsAny(key.Text, "/ \t\x00") || strings.Trim(key.Text, ".") == "" {
		r.Expected(key, "the name of a program on PATH").Suggest("name the service as the target calls it, such as gh")
	}
	if f["routes"] == nil && f["run"] == nil {
		r.missing(key, n, "nothing answers the command", "routes", "run").Suggest(`add "routes", or "run" with the real program`)
	}
	c := &ShadowedCommand{Collections: r.collections(f["collections"], owner), Run: r.command(f["run"], r.shapes.world)}
	for _, entry := range r.Map(f["routes"]) {
		words := strings.Fields(r.name(entry.Key))
		if len(words) > 0 && words[len(words)-1] == "*" { // further words are allowed in any case
			words = words[:len(words)-1]
		}
		for _, alternative := range r.alternatives(entry.Value) {
			route := r.commandRoute(alternative, f["run"] != nil)
			route.Words, route.Position = words, placeOf(entry.Key)
			route.Name = cmp.Or(route.Name, strings.Join(append([]string{key.Text}, words...), "."))
			c.Routes = append(c.Routes, route)
		}
	}
	slices.SortStableFunc(c.Routes, func(a, b *CommandRoute) int { return len(b.Words) - len(a.Words) })
	return c
}

func (r *reader) commandRoute(n *document.Node, isReal bool) *CommandRoute {
	f := r.fields(n, format.CommandRoute)
	if isReal {
		r.refuse(f, `does not go with "run", since the real program answers`, "stdout", "reply", "stderr", "exit_code")
	} else if f["stdout"] != nil {
		r.refuse(f, `is another name for "stdout", which is given too`, "reply")
	}
	route := &CommandRoute{
		Stdin:    r.optionalFlag(f["stdin"]),
		Stdout:   r.template(cmp.Or(f["stdout"], f["reply"]), r.shapes.route),
		Stderr:   r.template(f["stderr"], r.shapes.route),
		ExitCode: r.Int(f["exit_code"], 0, 255),
	}
	route.Where, route.Name, route.Kind, route.Input = r.naming(f)
	return route
}
