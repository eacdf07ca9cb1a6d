package diff

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"agentidem/spec"
	"agentidem/spec/internal/source"
	"agentidem/trace"
)

// name passes over a name that only follows its file's.
func (c *comparison) name() {
	isDefault := func(v *version) bool {
		return v.Name == strings.TrimSuffix(filepath.Base(v.File), filepath.Ext(v.File))
	}
	if !isDefault(c.old) || !isDefault(c.new) {
		c.edit(Changes, subject{"the scenario's name", []string{"name"}}, c.old.Name, c.new.Name)
	}
}

func (c *comparison) targets() {
	name := func(t *spec.Target) string { return t.Name }
	for _, p := range newPairing(c.old.Targets, c.new.Targets).by(name).by(program).pairs() {
		name := cmp.Or(p.new, p.old).Name
		s := top("targets").part("the target "+c.quote(name), name)
		if presence(c, p, s, Weakens, "it is no longer tested") {
			c.target(s, p.old, p.new)
		}
	}
}

func (c *comparison) target(s subject, old, new *spec.Target) {
	c.renamed(s, "target", old.Name, new.Name)
	c.edit(Changes, s.part("the command of "+s.name, "run"), words(old.Run), words(new.Run))
	c.edit(Changes, s.key("restart"), ownRestart(old), ownRestart(new))
	c.edit(Changes, s.key("build"), words(old.Build), words(new.Build))
	c.edit(Changes, s.key("python"), old.Python, new.Python)
	editOf(c, s.key("fork"), old.Fork, new.Fork)
	c.edit(Changes, s.key("serve"), old.Serve.String(), new.Serve.String())
	if old.Serve != nil && new.Serve != nil {
		level(c, s.key("settle"), old.Settle, new.Settle, "a write that the server makes late may go unseen")
	}
	c.folder(s.key("dir"), cmp.Or(old.Dir.String(), "."), cmp.Or(new.Dir.String(), "."))
	c.settings(s, "variable", "env", old.Env, new.Env)
	level(c, s.key("attempts"), old.Attempts, new.Attempts, "fewer retries are tested")
	editOf(c, s.key("timeout"), old.Timeout, new.Timeout)
	c.members(s.part(s.name, "expect"), old.Expect, new.Expect, Strengthens,
		"%s no longer expects %s, so that fails the test again", "%s now expects %s, so that no longer fails the test")
}

func (c *comparison) renamed(s subject, noun, old, new string) {
	if old != new {
		c.say(Changes, c.at(s), "the %s %s is renamed to %s", noun, c.quote(old), c.quote(new))
	}
}

func ownRestart(t *spec.Target) string {
	if restart := words(t.Restart); restart != words(t.Run) {
		return restart
	}
	return ""
}

// folder compares paths that start at the specs. A spec may move together with
// a folder, or move away and point back at it.
func (c *comparison) folder(s subject, old, new string) {
	from := func(v *version, path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(v.Dir, path)
	}
	was, is := from(c.old, old), from(c.new, new)
	if filepath.Clean(old) != filepath.Clean(new) && was != is && c.old.tree.route(was) != c.new.tree.route(is) {
		c.edit(Changes, s, old, new)
	}
}

// file compares files by what they hold, wherever they are.
func (c *comparison) file(s subject, old, new string) {
	way := func(v *version, path string) string {
		if path == "" {
			return ""
		}
		return source.Relative(v.Dir, path)
	}
	was, is := c.old.tree.digest(old), c.new.tree.digest(new)
	switch old, new = way(c.old, old), way(c.new, new); {
	case was == is && was != "":
	case old != new:
		c.edit(Changes, s, old, new)
	case was != is:
		c.say(Changes, c.at(s), "the file %s, which is %s, has other contents", c.quote(new), s.name)
	}
}

// inputs counts repeats, since the same input twice is a test of its own.
func (c *comparison) inputs() {
	var kept []int
	number := map[*spec.Template]int{}
	for _, inputs := range [][]*spec.Template{c.old.Inputs, c.new.Inputs} {
		for i, input := range inputs {
			number[input] = i + 1
		}
	}
	for _, p := range newPairing(c.old.Inputs, c.new.Inputs).by(data).pairs() {
		switch {
		case p.new == nil:
			c.say(Weakens, p.old.Position, "input %d, %s, is no longer delivered", number[p.old], c.quote(data(p.old)))
		case p.old == nil:
			c.say(Strengthens, p.new.Position, "input %d, %s, is new", number[p.new], c.quote(data(p.new)))
		default:
			kept = append(kept, number[p.new])
		}
	}
	if !slices.IsSorted(kept) {
		c.say(Changes, c.at(top("inputs")), "the inputs are delivered in another order")
	}
}

func (c *comparison) matrix() {
	columns := func(v *version) map[string][]string {
		values := map[string][]string{}
		for _, row := range v.Matrix {
			for key, value := range row {
				values[key] = append(values[key], trace.Canonical(value))
			}
		}
		return values
	}
	old, new := columns(c.old), columns(c.new)
	for _, key := range keysOf(old, new) {
		c.members(top("matrix").part(c.quote(key), key), old[key], new[key], Weakens,
			"the matrix no longer tests %s with %s", "the matrix now tests %s with %s")
	}
}

func (c *comparison) probes() {
	name := func(p *spec.Probe) string { return p.Name }
	for _, p := range newPairing(pointers(c.old.Probes), pointers(c.new.Probes)).by(name).pairs() {
		name := cmp.Or(p.new, p.old).Name
		s := top("probes").part("the probe "+c.quote(name), name)
		if presence(c, p, s, Weakens, "what it saw is no longer judged") {
			c.unranked(s, words(p.old.Command), words(p.new.Command))
		}
	}
}

const mayHide = ", which may hide a finding"

// unranked reports an edit to something that decides what is found.
func (c *comparison) unranked(s subject, old, new string) {
	if old != new {
		c.say(Weakens, c.at(s), "%s %s"+mayHide, s.name, c.edited(old, new))
	}
}

func (c *comparison) network() {
	s, old, new := subject{"the network", []string{"network"}}, c.old.Network, c.new.Network
	switch {
	case new.Open && !old.Open:
		c.say(Weakens, c.at(s), "the network is opened, so a write to any host can go unseen")
	case old.Open && !new.Open:
		c.say(Strengthens, c.at(s), "the network is no longer open")
	default:
		c.members(s, old.Allow, new.Allow, Strengthens, "%s is no longer open to %s", "%s is opened to %s, where a write can go unseen")
	}
}

func (c *comparison) workspace() {
	p := pair[spec.Workspace]{c.old.Workspace, c.new.Workspace}
	s := subject{"the workspace", []string{"workspace"}}
	if p.old == nil && p.new == nil || !presence(c, p, s, Weakens, "changes to files are no longer judged") {
		return
	}
	c.folder(s.key("from"), source.Relative(c.old.Dir, p.old.From), source.Relative(c.new.Dir, p.new.From))
	c.policy(s.part("the workspace's policy", "policy"), c.old.workspacePolicy(), c.new.workspacePolicy())
}

// surroundings compares the keys that bear only on how cases are run.
func (c *comparison) surroundings() {
	c.edit(Changes, top("setup"), words(c.old.Setup), words(c.new.Setup))
	editOf(c, top("parallel"), c.old.Parallel, c.new.Parallel)
	c.members(top("secrets"), mapped(c.old.Secrets, (*spec.Template).String), mapped(c.new.Secrets, (*spec.Template).String), Changes,
		"%s no longer keeps %s out of traces and reports", "%s now keeps %s out of traces and reports")
}
