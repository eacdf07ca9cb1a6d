package policy

import (
	"fmt"
	"slices"
	"strings"
)

// A Hook decides on an agent's tool calls before they are made.
type Hook struct {
	Policy *Policy
	// Root is the folder that the policy's globs are anchored at. With it,
	// absolute paths and symlinks are resolved before deciding. Without it the
	// disk is not read, and an absolute path needs review.
	Root string
	// AllowReview lets calls through that only need review.
	AllowReview bool
}

// A ToolDecision is a policy's answer about one tool call.
type ToolDecision struct {
	Action   Action `json:"action"`
	ToolName string `json:"tool_name"`
	// Subjects are the paths, as the call gave them, or the program.
	Subjects []string `json:"subjects"`
	// Rule is a key of the policy, mcp.read_only_tool, or mcp.unresolved for a
	// call whose effect cannot be told from its name and arguments.
	Rule          string `json:"rule"`
	Reason        string `json:"reason"`
	PolicyVersion int    `json:"policy_version"`
	// Phase is always intercept.
	Phase string `json:"phase"`
}

// A BlockedError is the refusal of a tool call.
type BlockedError struct{ Decision ToolDecision }

func (e *BlockedError) Error() string {
	verdict := "is denied"
	if e.Decision.Action == Review {
		verdict = "needs review"
	}
	return fmt.Sprintf("the call to %q %s: %s", e.Decision.ToolName, verdict, e.Decision.Reason)
}

// Authorize decides on a call, and returns a [*BlockedError] if it must not be
// made: when it is denied, or needs review and AllowReview is not set.
func (h Hook) Authorize(tool string, arguments any) (ToolDecision, error) {
	d := h.Decide(tool, arguments)
	if d.Action == Deny || d.Action == Review && !h.AllowReview {
		return d, &BlockedError{d}
	}
	return d, nil
}

// Decide says what the policy thinks of a call. The arguments are a decoded
// JSON object, a map[string]any; anything else needs review.
func (h Hook) Decide(tool string, arguments any) ToolDecision {
	var d Decision
	subjects := []string{}
	fields, isObject := arguments.(map[string]any)
	switch kind := toolKinds[bareToolName(tool)]; {
	case kind == readsOnly:
		d = Decision{Action: Allow, Rule: "mcp.read_only_tool", Reason: "the tool only reads"}
	case kind == unknownTool:
		d = unresolved("what this tool changes is not known")
	case !isObject:
		d = unresolved("the arguments are not an object")
	case kind == changesFiles, kind == changesFolders:
		d, subjects = h.decidePaths(fields, kind)
	default:
		d = h.decideArgv(fields["argv"])
		subjects = []string{d.Subject}
	}
	if d.Rule == unresolvedRule {
		subjects = []string{}
	}
	return ToolDecision{d.Action, tool, subjects, d.Rule, d.Reason, Version, "intercept"}
}

type toolKind int

const (
	unknownTool toolKind = iota
	readsOnly
	changesFiles
	changesFolders // also takes along all that a folder holds
	startsProgram
)

var toolKinds = map[string]toolKind{
	"read_file": readsOnly, "list_directory": readsOnly, "search_files": readsOnly, "get_file_info": readsOnly,

	"write_file": changesFiles, "edit_file": changesFiles, "apply_patch": changesFiles, "create_directory": changesFiles,

	"delete_file": changesFolders, "move_file": changesFolders, "rename_file": changesFolders, "remove_directory": changesFolders,

	"run_command": startsProgram, "execute_command": startsProgram, "spawn_process": startsProgram,
}

var pathArguments = []string{"path", "file_path", "source", "destination", "target"}

// bareToolName drops the server's prefix, as in mcp__fs__write_file or fs.write-file.
func bareToolName(tool string) string {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(tool)), "-", "_")
	if i := strings.LastIndex(name, "__"); i >= 0 {
		return name[i+2:]
	}
	return name[strings.LastIndex(name, ".")+1:]
}

const unresolvedRule = "mcp.unresolved"

func unresolved(reason string) Decision {
	return Decision{Action: Review, Rule: unresolvedRule, Reason: reason}
}

// decidePaths returns the first of the worst decisions. A path that cannot be
// resolved needs review, but never hides another that is denied.
func (h Hook) decidePaths(fields map[string]any, kind toolKind) (worst Decision, subjects []string) {
	var inside []string
	consider := func(d Decision) {
		if worst.Action == "" || d.Action.Worse(worst.Action) || d.Rule == unresolvedRule && worst.Action != Deny {
			worst = d
		}
	}
	for _, key := range pathArguments {
		given, isText := fields[key].(string)
		if !isText && fields[key] != nil {
			consider(unresolved(key + " is not a string"))
		}
		if given == "" {
			continue
		}
		subjects = append(subjects, given)
		for _, path := range h.meanings(given) {
			if checkPath(path) != nil {
				consider(unresolved(fmt.Sprintf("%q is not a path inside the root", given)))
			} else {
				consider(h.Policy.DecideEntry(path))
				inside = append(inside, path)
			}
		}
	}
	if kind == changesFolders {
		slices.Sort(inside)
		for path := range h.contents(slices.Compact(inside)) {
			if consider(h.Policy.DecideEntry(path)); worst.Action == Deny {
				break
			}
		}
	}
	if len(subjects) == 0 {
		return unresolved("the call names no path"), nil
	}
	return worst, subjects
}

func (h Hook) decideArgv(value any) Decision {
	const reason = "the call has no argv that is a list of strings"
	argv, _ := value.([]string)
	items, _ := value.([]any)
	for _, item := range items {
		word, ok := item.(string)
		if !ok {
			return unresolved(reason)
		}
		argv = append(argv, word)
	}
	d, err := h.Policy.DecideCommand(argv)
	if err != nil {
		return unresolved(reason)
	}
	return d
}
