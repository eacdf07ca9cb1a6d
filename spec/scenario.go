// Package spec turns YAML into checked scenarios, with positions and compiled expressions.
package spec

import (
	"slices"
	"time"

	"agentidem/spec/internal/document"
	"agentidem/spec/internal/format"
)

// MaxDepth is the most faults that one case can have.
const MaxDepth = format.MaxDepth

// Scenario is one spec file, with extends resolved and defaults filled in.
// Its lists are in the order of the file, and its paths are absolute.
type Scenario struct {
	Name        string
	Description string
	// File is the path as the user gave it. It is empty for a LoneFunction.
	File string
	// LoneFunction marks the scenario that ForFunction makes. As in AgentIdem
	// 1.0, its function has one attempt and need not write anything.
	LoneFunction bool
	// Dir is the spec's folder: where build, setup, probes and services run.
	Dir string

	Targets  []*Target
	Services []*Service
	// Inputs holds one item for each delivery. With none there is one delivery.
	Inputs []*Template
	// Matrix holds every combination of the matrix's values; one empty row if there is none.
	Matrix []map[string]any
	Setup  Command
	Probes []Probe

	Operations Rules
	Faults     []Schedule
	// Depth is 1 or more. It applies to the schedules that have one step.
	Depth      int
	Assertions []*Assertion

	Network   Network
	Workspace *Workspace
	// Secrets are the values (the secrets key) to keep out of traces and reports.
	Secrets []*Template
	// Parallel (the parallel key) lets cases run side by side. By default they
	// do, unless setup mentions neither dir, AGENTIDEM_DIR nor a service, for
	// then it resets something that all cases share.
	Parallel bool

	used map[string]bool // the names that its templates mention
	root *document.Node  // the file, laid over those that it extends
}

// PositionOf returns where a key is written, given the keys that lead to it
// from the top level. It reports false for a key that the spec leaves out.
func (s *Scenario) PositionOf(keys ...string) (at Position, written bool) {
	n := s.root
	for _, key := range keys {
		if !n.Is(document.Map) {
			return Position{}, false
		}
		i := slices.IndexFunc(n.Entries, func(entry document.Entry) bool { return entry.Key.Text == key })
		if i < 0 {
			return Position{}, false
		}
		at, n = placeOf(n.Entries[i].Key), n.Entries[i].Value
	}
	return at, len(keys) > 0
}

// Uses reports whether any ${{ }} in the scenario mentions a top-level name, such as port.
func (s *Scenario) Uses(name string) bool { return s.used[name] }

// Policies lists the policy files that the scenario names.
func (s *Scenario) Policies() []string {
	var files []string
	if s.Workspace != nil && s.Workspace.Policy != "" {
		files = append(files, s.Workspace.Policy)
	}
	for _, service := range s.Services {
		if service.MCP != nil && service.MCP.Policy != "" {
			files = append(files, service.MCP.Policy)
		}
	}
	return files
}

// Target is one program under test. It has either Run or Python.
type Target struct {
	Name     string
	Position Position

	Run     Command
	Restart Command // empty when later attempts use Run
	Build   Command
	Python  string // module.path:function
	// Fork (the fork key, true by default) imports a Python target once and forks each case from that.
	Fork  bool
	Serve *Template
	// Settle is how long a server must be quiet before its work counts as done. It is zero without Serve.
	Settle time.Duration

	Dir      *Template // nil for the spec's folder; a relative result starts there
	Env      map[string]*Template
	Attempts int
	Timeout  time.Duration
	// Expect lists the finding codes that must appear, sorted.
	Expect []string
}

// Command is a program and its arguments. Each template gives one word, except
// that a lone ${{ }} whose value is a list gives one for each item.
type Command []*Template

// Probe is a command whose output joins the state after a case.
type Probe struct {
	Name     string
	Command  Command
	Position Position
}

// Assertion is a condition that the baseline and every case must meet.
// Both expressions see a RunEnv.
type Assertion struct {
	Name     string // the source of That when the spec gives none
	That     *Expr
	When     *Expr // may be nil
	Position Position
}

// Network says what a case's processes may reach beside the scenario's services.
type Network struct {
	Open bool
	// Allow holds ports on loopback ("6379") and addresses ("db.example.test:5432").
	Allow []string
}

// Workspace gives each case a fresh copy of a folder to work in.
type Workspace struct {
	From   string
	Policy string // empty for the folder's own policy, or the built-in one
}
