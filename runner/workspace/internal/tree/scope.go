package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentidem/assertions/blast"
	"agentidem/spec/policy"
)

const (
	// StoreName is the folder that holds the capsules. The root's own is never
	// scanned; one deeper down is a folder like any other, or changes could hide in it.
	StoreName = ".agentdiff"
	// IgnoreName is the file that lists what else is not watched.
	IgnoreName = ".agentdiffignore"

	maxIgnoreBytes = 64 << 10
)

// A Scope says which paths are watched. Both scans of a run use the same one,
// so a run cannot hide its changes by editing the ignore file.
type Scope struct {
	always []string // policy globs, watched wherever they are
	ignore []string // the ignore file's rules
}

// NewScope returns the scope of a policy and an ignore file. Skipped paths are
// watched after all where a deny glob matches, or a review glob that spells out
// the skipped folder: dist/** would otherwise never apply.
func NewScope(rules policy.Filesystem, ignore []string) Scope {
	always := slices.Clone(rules.Deny)
	for _, pattern := range rules.Review {
		names := strings.Split(strings.ReplaceAll(pattern, `\`, "/"), "/")
		if folderZone(names[0], names[0]) != watched || slices.ContainsFunc(names, func(name string) bool { return folderZone("", name) != watched }) {
			always = append(always, pattern)
		}
	}
	return Scope{always, ignore}
}

// ReadIgnore returns the rules of the ignore file in root.
func ReadIgnore(root string) ([]string, error) {
	path := filepath.Join(root, IgnoreName)
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxIgnoreBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxIgnoreBytes:
		return nil, fmt.Errorf("%s is larger than %d KiB: use fewer, wider patterns", path, maxIgnoreBytes>>10)
	case slices.Contains(data, 0):
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	var rules []string
	for _, line := range strings.FieldsFunc(strings.TrimPrefix(string(data), "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			rules = append(rules, strings.ReplaceAll(line, `\`, "/"))
		}
	}
	return rules, nil
}

// A zone is how closely a path is watched. A folder hands its zone down.
type zone int

const (
	watched zone = iota
	output       // build output: only sensitive paths
	tooling      // dependencies and caches: only files with a sensitive name
	ignored      // by the user's own rule
)

func (s Scope) zone(parent zone, path, name string, isFolder bool) zone {
	for _, rule := range slices.Backward(s.ignore) {
		if pattern, negated := strings.CutPrefix(rule, "!"); matchesIgnore(pattern, path) {
			if !negated {
				return ignored
			}
			if strings.HasSuffix(pattern, "/") && len(path) >= len(pattern) {
				break // the rule names a folder above, so caches inside stay skipped
			}
			return watched
		}
	}
	switch {
	case !isFolder:
		return parent
	case slices.ContainsFunc(s.always, func(pattern string) bool { return strings.HasSuffix(pattern, "/**") && policy.Match(pattern, path) }):
		return watched // which spares matching each file below it
	case parent != watched:
		return parent
	}
	return folderZone(path, name)
}

func folderZone(path, name string) zone {
	switch name {
	case ".git", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".venv", "__pycache__", "node_modules":
		return tooling
	}
	// These are ordinary words, and deeper down they often name source.
	switch path {
	case "venv":
		return tooling
	case "build", "dist":
		return output
	}
	return watched
}

func (s Scope) watches(z zone, path, name string, isFolder bool) bool {
	switch {
	case z == watched, path == IgnoreName, path == policy.FileName, path == "agentdiff.yml":
		return true
	case slices.ContainsFunc(s.always, func(pattern string) bool { return policy.Match(pattern, path) }):
		return true
	case isFolder:
		return false
	}
	return z == output && blast.Sensitive(path) || z == tooling && blast.Sensitive(name)
}

func matchesIgnore(pattern, path string) bool {
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	if folder, ok := strings.CutSuffix(pattern, "/"); ok {
		return path == folder || strings.HasPrefix(path, pattern)
	}
	// With the slashes hidden the path is one segment, which * spans.
	return policy.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(path, "/", "\x00"))
}
