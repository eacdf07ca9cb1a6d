package workspace

import (
	"context"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"agentidem/runner/workspace/internal/capsule"
	"agentidem/runner/workspace/internal/tree"
	"agentidem/spec/policy"
)

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
	Cleanup(func())
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFolder prefers memory, where the many syncs of these tests cost nothing.
func newFolder(t tester) string {
	dir, err := os.MkdirTemp("/dev/shm", "workspace")
	if err != nil {
		dir, err = os.MkdirTemp("", "workspace")
	}
	must(t, err)
	t.Cleanup(func() {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				return os.Chmod(path, 0o700)
			}
			return nil
		})
		os.RemoveAll(dir)
	})
	return dir
}

// A project is a workspace under test. Its policy allows src and denies .env.
type project struct {
	*Workspace
	t      *testing.T
	policy *policy.Policy
}

func testPolicy(t tester) *policy.Policy {
	p, err := policy.Parse("policy", []byte(`
version: 1
filesystem: {allow_write: ["src/**"], deny: [.env]}
process: {default: allow, deny: [rm]}
network: {mode: off}
rollback: {max_backup_file_mb: 1}`))
	must(t, err)
	return p
}

func newProject(t *testing.T, script string) *project {
	t.Helper()
	t.Parallel()
	w, err := Open(newFolder(t))
	must(t, err)
	p := &project{w, t, testPolicy(t)}
	p.sh(script)
	return p
}

func (p *project) sh(script string) string {
	p.t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = p.root
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (p *project) run(script string) *Result {
	p.t.Helper()
	result, err := p.Run(p.t.Context(), RunOptions{Argv: []string{"sh", "-ec", script}, Policy: p.policy, Stderr: p.t.Output()})
	must(p.t, err)
	if result.Status == StatusFailed {
		p.t.Fatalf("%s failed", script)
	}
	return result
}

func (p *project) rollback(id string, o RollbackOptions) *RollbackReport {
	p.t.Helper()
	report, err := p.Rollback(p.t.Context(), id, o)
	must(p.t, err)
	return report
}

var (
	all      = RollbackOptions{All: true}
	safeOnly = RollbackOptions{SafeOnly: true}
)

// record is Run with a function in place of the command.
func record(t tester, w *Workspace, p *policy.Policy, change func()) *Result {
	t.Helper()
	transaction, err := w.prepare(RunOptions{Argv: []string{"change"}, Policy: p})
	must(t, err)
	s, err := w.open(capsule.Create)
	must(t, err)
	defer s.Close()
	before, c, err := s.begin(context.Background(), transaction)
	must(t, err)
	change()
	result, err := s.finish(c, transaction, before, execution{runtime: &Runtime{}})
	must(t, err)
	return result
}

// state describes every path under a root without the code under test: its
// mode, its content or target, and the first name of the file if it has several.
func state(t tester, root string) map[string]string {
	t.Helper()
	paths, firstNames := map[string]string{}, map[uint64]string{}
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path == filepath.Join(root, tree.StoreName) {
			return filepath.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(root, path)
		paths[name] = info.Mode().String()
		if target, err := os.Readlink(path); err == nil {
			paths[name] += " -> " + target
		} else if info.Mode().IsRegular() {
			data, err := os.ReadFile(path)
			inode := info.Sys().(*syscall.Stat_t).Ino
			if firstNames[inode] == "" {
				firstNames[inode] = name
			}
			paths[name] += fmt.Sprintf(" %.20q %d %x as %s", data, len(data), crc32.ChecksumIEEE(data), firstNames[inode])
			return err
		}
		return nil
	}))
	return paths
}

func wantState(t tester, when, root string, want map[string]string) {
	t.Helper()
	equal(t, when, want, state(t, root))
}

func equal[T any](t tester, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// outline gives "created a, deleted b".
func outline(changes []Change) string {
	var parts []string
	for _, c := range changes {
		parts = append(parts, c.ChangeType+" "+c.Path)
	}
	return strings.Join(parts, ", ")
}

func pathsOf(problems []Problem) string {
	var paths []string
	for _, problem := range problems {
		paths = append(paths, problem.Path)
	}
	return strings.Join(paths, " ")
}
