package rollback

import (
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"agentidem/runner/workspace/internal/tree"
)

// spareRepositories keeps a git repository whole if it has been used since the
// run. A later commit or branch rests on the run's objects without changing
// them, so no conflict on a single path would protect them.
func (p *Plan) spareRepositories() {
	if p.AsLeft {
		return
	}
	used := map[string]bool{}
	for _, s := range p.Steps {
		folder, inside := inRepository(s.Path)
		if folder == "" || s.Outcome != Remove {
			continue
		}
		if _, known := used[folder]; !known {
			used[folder] = p.usedSince(folder)
		}
		switch whole := p.byPath[folder]; {
		case !used[folder]:
		case whole != nil && whole.Before == nil && whole.Outcome != Skipped:
			s.refuse("the repository has been used since the run created it")
		case isObject(inside):
			s.Outcome, s.Reason = Kept, "the repository may still need it; git gc removes what it does not"
		}
	}
}

// inRepository splits a path after its .git folder, if it has one.
func inRepository(path string) (folder, inside string) {
	above, inside, found := strings.Cut("/"+path, "/.git/")
	if !found {
		return "", ""
	}
	return (above + "/.git")[1:], inside
}

// isObject covers the objects of submodules and of Git LFS too.
func isObject(inside string) bool {
	return strings.HasPrefix(inside, "objects/") ||
		(strings.HasPrefix(inside, "modules/") || strings.HasPrefix(inside, "lfs/")) && strings.Contains(inside, "/objects/")
}

// usedSince reports whether the rollback leaves a file in a .git folder, such as
// a branch or the index, that is newer than the state which it goes back to.
func (p *Plan) usedSince(folder string) (used bool) {
	p.walkFiles(folder, func(path string, status tree.Status) bool {
		if _, inside := inRepository(path); isObject(inside) {
			return true
		}
		if s := p.byPath[path]; s != nil {
			used = s.Outcome == Conflict || s.Outcome == Skipped
		} else {
			used = status.ChangeTime >= p.Ended.UnixNano()
		}
		return !used
	})
	return used
}

// walkFiles visits the files below a folder until visit returns false. It
// follows no symlink, and passes over what it cannot read.
func (p *Plan) walkFiles(folder string, visit func(path string, status tree.Status) bool) {
	_ = filepath.WalkDir(filepath.Join(p.Root, folder), func(full string, entry fs.DirEntry, _ error) error {
		path, _ := filepath.Rel(p.Root, full)
		switch {
		case path == tree.StoreName:
			return filepath.SkipDir
		case entry == nil || !entry.Type().IsRegular():
			return nil
		}
		if status, err := tree.StatAt(unix.AT_FDCWD, full); err == nil && !visit(path, status) {
			return filepath.SkipAll
		}
		return nil
	})
}
