// Package source reads the files that specs are made of, by the paths that a
// user would write, from the disk or from another tree such as a git commit.
package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"agentidem/spec/internal/document"
)

// Tree is a file system that stands where the folder Root is. The zero value is the disk.
// Its errors name no path, since the tree's own would not be the one that the user wrote.
type Tree struct {
	FS   fs.FS
	Root string
}

// Absolute gives a path that does not depend on the working folder.
func Absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path // reading it will fail, and say so
}

// Relative returns the way from a folder to a path.
func Relative(folder, path string) string {
	way, _ := filepath.Rel(Absolute(folder), Absolute(path))
	return filepath.ToSlash(way)
}

// Stat describes a file or a folder.
func (t Tree) Stat(path string) (fs.FileInfo, error) {
	if t.FS == nil {
		return withoutPath(os.Stat(Absolute(path)))
	}
	return withoutPath(fs.Stat(t.FS, Relative(t.Root, path)))
}

// ReadDir lists a folder.
func (t Tree) ReadDir(path string) ([]fs.DirEntry, error) {
	if t.FS == nil {
		return withoutPath(os.ReadDir(Absolute(path)))
	}
	return withoutPath(fs.ReadDir(t.FS, Relative(t.Root, path)))
}

// Open opens a regular file. Opening a pipe could wait for ever.
func (t Tree) Open(path string) (fs.File, error) {
	if info, err := t.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	if t.FS == nil {
		return withoutPath[fs.File](os.Open(Absolute(path)))
	}
	return withoutPath(t.FS.Open(Relative(t.Root, path)))
}

// Read returns the first bytes of a file, up to a limit.
func (t Tree) Read(path string, limit int64) ([]byte, error) {
	file, err := t.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return withoutPath(io.ReadAll(io.LimitReader(file, limit)))
}

// ReadYAML reads no more of a file than it takes to see that it is too large.
func (t Tree) ReadYAML(path string) ([]byte, error) { return t.Read(path, document.MaxBytes+1) }

func withoutPath[T any](value T, err error) (T, error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return value, err
}
