package workspace

import "testing"

func newRepository(t *testing.T, script string) *project {
	t.Helper()
	needGit(t)
	p := newProject(t, script)
	p.policy.Filesystem.Deny = []string{".git/**"}
	return p
}

func TestRollbackOfGitCommandsIsExact(t *testing.T) {
	for name, c := range map[string]struct{ setup, change string }{
		"a new repository": {"echo 1 > a", "git init -q; " + commit},
		"a commit":         {"git init -q; echo 1 > a; " + commit, "echo 2 > a; " + commit},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepository(t, c.setup)
			p.run("true") // lists the store in the exclude file
			before := state(t, p.root)
			equal(t, "conflicts", []Problem{}, p.rollback(p.run(c.change).RunID, all).Conflicts)
			wantState(t, "after the rollback", p.root, before)
		})
	}
}

func TestRollbackBreaksNoLaterUseOfARepository(t *testing.T) {
	const existing = "git init -q; echo 1 > a; " + commit
	for name, c := range map[string]struct {
		setup, later string
		ok           bool
	}{
		"a branch":                     {existing, "git branch keep", true},
		"a commit":                     {existing, "echo 3 > b; " + commit + "git tag keep", false},
		"a branch in a new repository": {"", "git branch keep", false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepository(t, c.setup)
			id := p.run("git init -q; echo 2 > a; " + commit).RunID
			p.sh(c.later)
			equal(t, "ok", c.ok, p.rollback(id, all).OK)
			equal(t, "what was saved", "2", p.sh("git fsck --no-dangling --no-progress; git show keep:a"))
		})
	}
}

func TestTheExcludeRuleIsNotWrittenThroughALink(t *testing.T) {
	for name, link := range map[string]string{"folder": "rm -r .git/info; ln -s $out .git/info", "file": "ln -sf $out/exclude .git/info/exclude"} {
		t.Run(name, func(t *testing.T) {
			p, outside := newRepository(t, "git init -q"), newFolder(t)
			p.run("out=" + outside + "; " + link)
			equal(t, "written outside", "", p.sh("ls -A "+outside))
		})
	}
}

func TestOnlyTheStoreIsHiddenFromGitAndOnlyOnce(t *testing.T) {
	p := newRepository(t, "git init -q")
	p.run("mkdir -p src/.agentdiff; touch src/.agentdiff/a")
	p.run("true")
	equal(t, "status and rules", "?? src/.agentdiff/a\n1", p.sh("git status -suall; grep -c agentdiff .git/info/exclude"))
}
