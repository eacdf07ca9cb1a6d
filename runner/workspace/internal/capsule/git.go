package capsule

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"agentidem/runner/workspace/internal/tree"
)

// layOut makes what is missing of the files that shield a store from git.
//
// git clean -fdx removes ignored files, but spares a folder that looks like a
// repository of its own. It does remove the .gitignore beside that folder, so
// the store is also listed in the repository's exclude file.
func layOut(root string) error {
	dir := storeDir(root)
	for _, folder := range []string{".git/objects", ".git/refs"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return err
		}
	}
	for name, text := range map[string]string{
		"../.gitignore": "*\n",
		".git/HEAD":     "ref: refs/heads/unused\n",
		"version":       strconv.Itoa(Version) + "\n",
	} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if err := replaceFile(path, []byte(text)); err != nil {
				return err
			}
		}
	}
	return nil
}

// HideFromGit lists the store in the exclude file of the repository that holds
// the root, if there is one. It is a second guard, so a failure is no error.
func (s *Store) HideFromGit() {
	top, path := findRepository(s.root)
	if path == "" {
		return
	}
	if info, err := os.Lstat(filepath.Dir(path)); err == nil && !info.IsDir() {
		return // a symlink could lead out of the project
	}
	// The rule is anchored, so that git still shows any other folder of that name.
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?")
	rule := literal.Replace(filepath.Join("/", strings.TrimPrefix(s.root, top), tree.StoreName)) + "/"
	rules, _ := os.ReadFile(path)
	isRule := func(line string) bool { return strings.TrimSpace(line) == rule }
	if slices.ContainsFunc(strings.Split(string(rules), "\n"), isRule) || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o644); err == nil {
		_, _ = file.WriteString("\n" + rule + "\n")
		file.Close()
	}
}

// findRepository returns the top of the working tree that holds root, and its
// exclude file, which is empty if there is none.
func findRepository(root string) (top, excludeFile string) {
	for dir := root; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git", "HEAD")); err == nil {
			return dir, filepath.Join(dir, ".git", "info", "exclude")
		}
		if info, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && info.Mode().IsRegular() {
			// A worktree or a submodule keeps its repository elsewhere.
			path, _ := exec.Command("git", "-C", dir, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude").Output()
			if path := strings.TrimSuffix(string(path), "\n"); filepath.IsAbs(path) {
				return dir, path
			}
			return "", ""
		}
		if dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}
