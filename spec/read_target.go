package spec

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentidem/spec/internal/document"
	"agentidem/spec/internal/expression"
	"agentidem/spec/internal/format"
	"agentidem/spec/internal/source"
)

const (
	defaultAttempts = 3
	defaultTimeout  = 60 * time.Second
	defaultSettle   = 500 * time.Millisecond
)

// target reads a target in its long form, which withLongTargets has given them all.
func (r *reader) target(key, n *document.Node) *Target {
	f := r.fields(n, format.Target)
	r.checkTargetKeys(key, n, f)
	process := r.shapes.target
	if f["serve"] != nil {
		process = r.shapes.world // one process serves every input
	}
	target := &Target{
		Name:     r.name(key),
		Position: placeOf(key),
		Run:      r.command(f["run"], process),
		Restart:  r.command(f["restart"], process),
		Build:    r.command(f["build"], r.shapes.build),
		Python:   r.text(f["python"]),
		Fork:     r.flag(f["fork"], true),
		Serve:    r.url(f["serve"], r.shapes.target, "http", "https"),
		Dir:      r.folder(f["dir"], process),
		Env:      r.env(f["env"], process),
		Attempts: cmp.Or(r.Int(f["attempts"], 1, format.MaxAttempts), defaultAttempts),
		Timeout:  cmp.Or(r.Duration(f["timeout"]), defaultTimeout),
	}
	if target.Serve != nil {
		target.Settle = cmp.Or(r.Duration(f["settle"]), defaultSettle)
	} else {
		r.refuse(f, `goes only with "serve"`, "settle")
	}
	if target.Python != "" && !IsFunction(target.Python) {
		r.Expected(f["python"], "module.path:function").Suggest(`for a script, write "run: python3 agent.py"`)
	}
	expect := eachWord(r, f["expect"], func(n *document.Node) string { return r.Choice(n, "finding", format.Findings...) })
	target.Expect = slices.Compact(slices.Sorted(slices.Values(expect)))
	return target
}

func (r *reader) checkTargetKeys(key, n *document.Node, f fields) {
	switch {
	case f["run"] == nil && f["python"] == nil:
		r.missing(key, n, "the target has nothing to run", "run", "python").Suggest(`add "run: COMMAND" or "python: module.path:function"`)
	case f["python"] != nil:
		r.refuse(f, `does not go with "python"`, "run", "restart", "serve")
	default:
		r.refuse(f, `goes only with "python"`, "fork")
	}
}

// folder reads a target's dir. One that another folder's file gives starts there.
func (r *reader) folder(n *document.Node, shape *expression.Shape) *Template {
	t := r.textTemplate(n, shape)
	if t == nil || filepath.IsAbs(n.Text) || strings.HasPrefix(n.Text, opening) {
		return t
	}
	if way := source.Relative(r.scenario.Dir, filepath.Dir(n.File)); way != "." {
		return t.with(joined{way + "/", t.root})
	}
	return t
}

// url reads an address, and checks its scheme where that is written out.
func (r *reader) url(n *document.Node, shape *expression.Shape, schemes ...string) *Template {
	t := r.textTemplate(n, shape)
	if t == nil || r.Reported(n) || strings.HasPrefix(n.Text, opening) {
		return t
	}
	if scheme, rest, _ := strings.Cut(n.Text, "://"); rest == "" || !slices.Contains(schemes, strings.ToLower(scheme)) {
		r.Errorf(n, "this is not a URL that starts with %s://", schemes[0]).Suggest("write it like %s://127.0.0.1:PORT", schemes[0])
	}
	return t
}
