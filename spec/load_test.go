package spec_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"agentidem/spec"
)

const minimal = "version: 1\ntargets: {agent: agent}\n"

// load reads paths from a tree that exists only in memory, as a git commit's would.
func load(files map[string]string, paths ...string) (scenarios []*spec.Scenario, skipped []string, err error) {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	root, _ := os.Getwd()
	loader := spec.Loader{FS: tree, Root: root, Skipped: func(file, _ string) { skipped = append(skipped, file) }}
	scenarios, err = loader.Load(paths...)
	return scenarios, skipped, err
}

func filesOf(scenarios []*spec.Scenario) (files []string) {
	for _, s := range scenarios {
		files = append(files, s.File)
	}
	return files
}

func TestFolders(t *testing.T) {
	scenarios, skipped, err := load(map[string]string{
		"s/a.yaml":                minimal,
		"s/déjà vu/b c.YML":       minimal,
		"s/base.yaml":             "faults: [lost_ack]",
		"s/child.yaml":            minimal + "extends: base.yaml",
		"s/policy.yaml":           "version: 1\nnetwork: {mode: observe}",
		"s/saved.yaml.txt":        minimal,
		"s/notes.txt":             "targets: [",
		"s/node_modules/x/y.yaml": minimal,
		"s/.git/z.yaml":           minimal,
	}, "s", "s/a.yaml")
	if diff := cmp.Diff([]string{"s/a.yaml", "s/child.yaml", "s/déjà vu/b c.YML"}, filesOf(scenarios)); diff != "" || err != nil {
		t.Fatalf("%v\n%s", err, diff)
	}
	if diff := cmp.Diff([]string{"s/policy.yaml", "s/saved.yaml.txt", "s/base.yaml"}, skipped); diff != "" || scenarios[2].Name != "b c" {
		t.Errorf("named %q\n%s", scenarios[2].Name, diff)
	}
}

func TestOtherYAMLDoesNotBreakARun(t *testing.T) {
	for name, text := range map[string]string{
		"policy":     "version: 1\nfilesystem: {deny: [.env]}\nprocess: {default: deny}",
		"workflow":   "name: ci\non: [push]\njobs: {test: {steps: [{run: '${{ x }}'}]}}",
		"compose":    "version: '3.8'\nservices: {db: {image: postgres}}\nnetworks: {}\nsecrets: {}",
		"kubernetes": "apiVersion: v1\nkind: Job\n---\napiVersion: v1\nkind: Pod",
		"helm":       "apiVersion: v1\n{{- if .Values.x }}\nkind: {{ .Kind }",
		"tags":       "Resources: {A: !Ref B}",
		"list":       "- targets: [a]\n  labels: {}",
		"cassette":   "version: 1\ninteractions: []",
		"settings":   "agent: {model: small}",
		"crew":       "name: support\nagents: [triage, billing]",
		"empty":      "",
		"large":      "openapi: 3.1.0\n" + strings.Repeat("# padding\n", 300_000),
	} {
		scenarios, skipped, err := load(map[string]string{"s/a.yaml": minimal, "s/other.yml": text}, "s")
		if len(scenarios) != 1 || len(skipped) != 1 || err != nil {
			t.Errorf("%s: %d scenarios, skipped %v, %v", name, len(scenarios), skipped, err)
		}
	}
}

func TestASpecWithATypoIsNeverSkipped(t *testing.T) {
	for _, text := range []string{
		"version: 1\ntarget: {agent: a}",
		"version: 1\ntragets: {agent: a}",
		"vresion: 1\ntargets: {agent: a}",
		"Version: 1\nTargets: {agent: a}",
		"targets: {agent: a}",
		"version: 2\ntargets: {agent: a}\nfuture: 1\nfurther: 2",
		"version: 1\nagents: {agent: a}",
		"version: 1\nagents: {agent: a}\nservices: {}",
		"version: 1\nservices: {}",
		"version: 1\ntargets: {agent: a}\nlimits: {}",
		"version: 1\ntargets: {agent: a",
		"\ufeffversion: 1\n targets:\n\tagent: a",
		"version:1\ntargets:agent",
		"  version: 1\n  targets:\n    agent: [a",
		`{"version": 1, "targets": {"agent": "a"}`,
		"- version: 1\n  targets: {agent: a}",
		"extend: base.yaml",
		"faults: [lost_ack]",
		"kind: Pod\n---\n" + minimal,
		minimal + "---\n" + minimal,
	} {
		scenarios, _, err := load(map[string]string{"s/a.yaml": minimal, "s/b.yaml": text}, "s")
		if err == nil || !strings.HasPrefix(err.Error(), "s/b.yaml:") || len(scenarios) != 1 {
			t.Errorf("%q: %d scenarios, %v", text, len(scenarios), err)
		}
	}
}

func TestNothingToRunIsAnError(t *testing.T) {
	files := map[string]string{"good/a.yaml": minimal, "s/policy.yaml": "version: 1\nlimits: {}"}
	for _, paths := range [][]string{{"s"}, {"good", "s"}, {"s/policy.yaml"}} {
		if _, _, err := load(files, paths...); !errors.Is(err, spec.ErrNoSpecs) {
			t.Errorf("%v: got %v", paths, err)
		}
	}
	if _, _, err := load(files, "absent.yaml"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestExtends(t *testing.T) {
	scenarios, _, err := load(map[string]string{
		"common/root.yaml":  "version: 1\nname: root\ndepth: 2\nfaults: [thorough]",
		"common/left.yaml":  "extends: root.yaml\ndepth: 3\nservices: {db: {postgres: {sql: schema.sql}}}",
		"common/right.yaml": "extends: root.yaml\ntargets: {a: agent one, b: {run: b, dir: sub}}",
		"s/child.yaml":      "extends: [../common/left.yaml, ../common/right.yaml]\nfaults: [lost_ack]\ntargets: {a: {attempts: 9}}",
	}, "s")
	if err != nil {
		t.Fatal(err)
	}
	s := scenarios[0]
	sql, _ := filepath.Abs("common/schema.sql")
	got := []any{s.Name, s.Depth, len(s.Faults[0][0]), s.Targets[0].Run.String(), s.Targets[0].Attempts, s.Targets[1].Dir.String(), s.Services[0].Postgres.SQL}
	if diff := cmp.Diff([]any{"child", 3, 1, "agent one", 9, "../common/sub", sql}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAMistakeInABaseIsReportedOnce(t *testing.T) {
	for _, base := range []string{"depth: deep", "depth: 1\ndepth: 2", "depth: ["} {
		child := minimal + "extends: base.yaml"
		scenarios, _, err := load(map[string]string{"s/base.yaml": base, "s/a.yaml": child, "s/b.yaml": child}, "s")
		if mistakes, _ := errors.AsType[spec.Errors](err); len(mistakes) != 1 || mistakes[0].File != "s/base.yaml" || len(scenarios) > 0 {
			t.Errorf("%q: %d scenarios, %v", base, len(scenarios), err)
		}
	}
}

func TestExtendsHasTheSameLimitsInAnyOrder(t *testing.T) {
	chain := func(length int) map[string]string {
		files := map[string]string{"s/000.yaml": "depth: 2", "s/z.yaml": fmt.Sprintf("%sextends: %03d.yaml", minimal, length-1)}
		for i := 1; i < length; i++ {
			files[fmt.Sprintf("s/%03d.yaml", i)] = fmt.Sprintf("extends: %03d.yaml", i-1)
		}
		return files
	}
	for _, path := range []string{"s", "s/z.yaml"} {
		if _, _, err := load(chain(32), path); err != nil {
			t.Error(err)
		}
		if _, _, err := load(chain(33), path); err == nil || !strings.Contains(err.Error(), "32 files in a row") {
			t.Errorf("%s: got %v", path, err)
		}
	}
	wide := map[string]string{"z.yaml": minimal + "extends:"}
	for i := range 257 {
		wide[fmt.Sprint(i, ".yaml")] = "depth: 2"
		wide["z.yaml"] += fmt.Sprint("\n- ", i, ".yaml")
	}
	if _, _, err := load(wide, "z.yaml"); err == nil || !strings.Contains(err.Error(), "256 files in all") {
		t.Errorf("got %v", err)
	}
}
