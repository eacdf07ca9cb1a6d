package cortex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"agentidem/runner/workspace"
)

const secretInEnvironment = "plain-words-only"

func TestMain(m *testing.M) {
	os.Setenv("DEPLOY_TOKEN", secretInEnvironment)
	os.Exit(m.Run())
}

const rules = `version: 1
filesystem: {allow_write: ["src/**", "docs/**"], deny: [".env", "keys/**"]}
process: {deny: [sudo], default: allow}
network: {mode: "off"}
`

type project struct {
	*workspace.Workspace
	t *testing.T
}

func newProject(t *testing.T, policy string) project {
	t.Helper()
	t.Parallel()
	p := project{must(workspace.Open(t.TempDir())), t}
	p.write("agentdiff.yaml", policy)
	p.write("src/main.go", "package main\n")
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p project) path(name string) string { return filepath.Join(p.Root(), name) }

func (p project) read(name string) string { return string(must(os.ReadFile(p.path(name)))) }

func (p project) write(name, text string) {
	p.t.Helper()
	_ = os.MkdirAll(filepath.Dir(p.path(name)), 0o700)
	if err := os.WriteFile(p.path(name), []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p project) run(task, script string, args ...string) string {
	return must(p.Run(p.t.Context(), workspace.RunOptions{Task: task, Argv: append([]string{"sh", "-c", script, "sh"}, args...)})).RunID
}

func (p project) memory() *Memory { return must(Load(p.Workspace)) }

func (p project) advise(id string) *Advice { return must(Advise(p.t.Context(), p.Workspace, id)) }

func (p project) pack(task string) string {
	return must(p.memory().Pack(p.t.Context(), task, 4, nil))
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	contains(t, err.Error(), parts...)
}
