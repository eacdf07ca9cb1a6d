package policy_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentidem/spec/policy"
)

const layered = `
version: 1
filesystem:
  allow_write: ["app/**", "app/*.go"]
  review: ["app/db/**"]
  deny: [".env", "app/db/prod/**"]
process:
  allow: [env, nice, timeout, "go*"]
  deny: [rm]
`

func TestPathPrecedence(t *testing.T) {
	p := parse(t, layered)
	for path, want := range map[string]string{
		"app/main.go":     "allow filesystem.allow_write[0]",
		`app\main.go`:     "allow filesystem.allow_write[0]",
		"app/db/a.sql":    "review filesystem.review[0]",
		"app/db/prod/a":   "deny filesystem.deny[1]",
		"elsewhere/notes": "review filesystem.default",
	} {
		if d, err := p.DecidePath(path); err != nil || string(d.Action)+" "+d.Rule != want {
			t.Errorf("%s: got %+v, %v; want %s", path, d, err, want)
		}
	}
	for _, path := range []string{"", "/app", "D:/app", "app//a", "app/./a", "app/../.env", "app/\x00"} {
		if _, err := p.DecidePath(path); err == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}

func TestABackslashInARealNameGainsNothing(t *testing.T) {
	if d := parse(t, layered).DecideEntry(`app\main.go`); d.Action != policy.Review {
		t.Errorf("got %+v", d)
	}
}

func TestLaunchersDoNotHideAProgram(t *testing.T) {
	p := parse(t, layered)
	for command, want := range map[string]policy.Action{
		"/bin/rm x":                     policy.Deny,
		"env rm x":                      policy.Deny,
		"env -iu HOME A=1 /bin/rm x":    policy.Deny,
		"env --unset HOME -- rm":        policy.Deny,
		"env -Srm x":                    policy.Deny,
		"env --split=rm x":              policy.Deny,
		"nice -n 5 timeout -k 1 9 rm x": policy.Deny,
		"sudo -u root rm":               policy.Deny,
		"xargs -I {} rm {}":             policy.Deny,
		"busybox rm":                    policy.Deny,
		"env -u rm go vet":              policy.Allow,
		"go rm":                         policy.Allow,
		"env":                           policy.Allow,
		"timeout":                       policy.Allow,
		"env make":                      policy.Review,
		"sh -c rm":                      policy.Review,
	} {
		if d, err := p.DecideCommand(strings.Fields(command)); err != nil || d.Action != want {
			t.Errorf("%s: got %+v, %v; want %s", command, d, err, want)
		}
	}
	if _, err := p.DecideCommand(nil); err == nil {
		t.Error("an empty command was accepted")
	}
}

// A launcher in front never makes a command's decision milder.
func FuzzLaunchers(f *testing.F) {
	for _, seed := range []string{"env -iS A=1 rm", "sudo --us me timeout -k1 5 rm", "xargs -I", "flock", "env -S-S-S"} {
		f.Add(seed)
	}
	p, _ := policy.Parse("policy", []byte(layered))
	f.Fuzz(func(t *testing.T, command string) {
		argv := strings.Split(command, " ")
		alone, err := p.DecideCommand(argv)
		if err != nil || strings.HasPrefix(argv[0], "-") {
			return
		}
		if behind, _ := p.DecideCommand(append([]string{"nice", "-n", "5"}, argv...)); alone.Action.Worse(behind.Action) {
			t.Errorf("%s alone, and %s behind nice", alone.Action, behind.Action)
		}
	})
}

func TestHookResolvesPathsBeforeDeciding(t *testing.T) {
	root := t.TempDir()
	if err := errors.Join(
		os.MkdirAll(filepath.Join(root, "app/db/prod/deep"), 0o700),
		os.Symlink("../.env", filepath.Join(root, "app/dangling")),
		os.Symlink(t.TempDir(), filepath.Join(root, "app/outside")),
		os.Symlink("db/prod/deep", filepath.Join(root, "app/deep")),
		os.Symlink("loop", filepath.Join(root, "app/loop")),
	); err != nil {
		t.Fatal(err)
	}
	hook := policy.Hook{Policy: parse(t, layered), Root: root}
	for path, want := range map[string]policy.Action{
		"./app/a.go":       policy.Allow,
		root + "/app/a.go": policy.Allow,
		"./.env":           policy.Deny,
		"app/../.env":      policy.Deny,
		root + "/.env":     policy.Deny,
		"app/dangling":     policy.Deny,
		"app/deep/../x":    policy.Deny,
		"app/outside/x":    policy.Review,
		"app/loop":         policy.Review,
		"../app/a.go":      policy.Review,
		root + "x/app/a":   policy.Review,
	} {
		if d := hook.Decide("write_file", map[string]any{"path": path}); d.Action != want {
			t.Errorf("%s: got %+v, want %s", path, d, want)
		}
	}
}

func TestAuthorize(t *testing.T) {
	type object = map[string]any
	for _, c := range []struct {
		tool      string
		arguments any
		want      policy.Action
		rule      string
	}{
		{"mcp__files__Edit-File", object{"file_path": "app/a"}, policy.Allow, "filesystem.allow_write[0]"},
		{"files.read_file", object{"path": ".env"}, policy.Allow, "mcp.read_only_tool"},
		{"move_file", object{"source": "app/a", "destination": "./.env"}, policy.Deny, "filesystem.deny[0]"},
		{"move_file", object{"source": ".env", "destination": "../out"}, policy.Deny, "filesystem.deny[0]"},
		{"move_file", object{"source": "app/a", "destination": "../out"}, policy.Review, "mcp.unresolved"},
		{"write_file", object{"path": 1}, policy.Review, "mcp.unresolved"},
		{"move_file", object{"source": []any{".env"}, "destination": "app/a"}, policy.Review, "mcp.unresolved"},
		{"write_file", "app/a", policy.Review, "mcp.unresolved"},
		{"send_mail", object{}, policy.Review, "mcp.unresolved"},
		{"run_command", object{"argv": []any{"env", "rm"}}, policy.Deny, "process.deny[0]"},
		{"run_command", object{"argv": []string{"go"}}, policy.Allow, "process.allow[3]"},
		{"run_command", object{"command": "go vet"}, policy.Review, "mcp.unresolved"},
	} {
		for _, allowReview := range []bool{false, true} {
			d, err := policy.Hook{Policy: parse(t, layered), AllowReview: allowReview}.Authorize(c.tool, c.arguments)
			_, blocked := errors.AsType[*policy.BlockedError](err)
			if d.Action != c.want || d.Rule != c.rule || blocked != (c.want == policy.Deny || c.want == policy.Review && !allowReview) {
				t.Errorf("%s %v, allowReview %v: got %+v, %v", c.tool, c.arguments, allowReview, d, err)
			}
		}
	}
}

func TestHookJudgesAFolderByWhatItHolds(t *testing.T) {
	root := t.TempDir()
	for _, folder := range []string{"app/keys/deep/a.pem", "app/draft/prod", "app/plain/a"} {
		if err := os.MkdirAll(filepath.Join(root, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	hook := policy.Hook{Policy: parse(t, `{version: 1, filesystem: {allow_write: ["app/**"], deny: ["**/*.pem", "app/live/prod"]}}`), Root: root}
	for _, c := range []struct {
		tool, source, destination string
		want                      policy.Action
	}{
		{"remove_directory", "app/keys", "", policy.Deny},
		{"move_file", "app/keys", "app/old", policy.Deny},
		{"move_file", "app/draft", "app/live", policy.Deny},
		{"move_file", "app/plain", "app/live", policy.Allow},
		{"create_directory", "app/keys", "", policy.Allow},
	} {
		if d := hook.Decide(c.tool, map[string]any{"source": c.source, "destination": c.destination}); d.Action != c.want {
			t.Errorf("%+v: got %+v", c, d)
		}
	}
}
