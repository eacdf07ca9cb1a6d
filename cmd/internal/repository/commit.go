package repository

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
)

// maxObject is the size of the largest file that is read from a commit.
const maxObject = 256 << 20

// Commit is the files of one commit. It is not safe for concurrent use.
type Commit struct {
	id       string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	stderr   bytes.Buffer
	// broken is the first failure of git itself. No reply can be trusted after it.
	broken error
}

// git prepares a command that reads objects, to which no hook or filter applies.
func git(ctx context.Context, root string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", root, "-c", "core.fsmonitor=false", "--no-replace-objects"}, args...)...)
}

// Open finds the commit that ref names in the repository at root.
func Open(ctx context.Context, root, ref string) (*Commit, error) {
	id, err := resolve(ctx, root, ref)
	if err != nil {
		return nil, err
	}
	c := &Commit{id: id, process: git(ctx, root, "cat-file", "--batch", "--follow-symlinks")}
	c.process.Stderr = &c.stderr
	if c.requests, err = c.process.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := c.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.replies = bufio.NewReader(replies)
	return c, c.process.Start()
}

func resolve(ctx context.Context, root, ref string) (string, error) {
	unknown := fmt.Errorf("git knows no commit named %q in %s: check the name, and in a shallow clone fetch it first", ref, root)
	if strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") {
		return "", unknown
	}
	out, err := git(ctx, root, "rev-parse", "--verify", "--quiet", ref+"^{commit}").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if exit.ExitCode() == 1 {
			return "", unknown
		}
		return "", fmt.Errorf("git cannot find %q in %s: %s", ref, root, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", fmt.Errorf("cannot run git: %w", err)
	}
	return string(bytes.TrimSpace(out)), nil
}

// Close ends git. It returns an error if git failed on the way, for a file may then have seemed to be missing.
func (c *Commit) Close() error {
	c.requests.Close()
	_, _ = io.Copy(io.Discard, c.replies) // git ends only once its reply is read
	if err := cmp.Or(c.broken, c.process.Wait()); err != nil {
		return fmt.Errorf("cannot read the commit %s: %w %s", c.id, err, bytes.TrimSpace(c.stderr.Bytes()))
	}
	return nil
}

// Open reads a file, or a folder's description, following links within the commit.
func (c *Commit) Open(name string) (fs.File, error) { return c.read(name) }

// ReadDir lists a folder, without its submodules.
func (c *Commit) ReadDir(name string) (entries []fs.DirEntry, err error) {
	folder, err := c.read(name)
	if err != nil {
		return nil, err
	}
	if !folder.IsDir() {
		return nil, errors.New("not a folder")
	}
	// Each entry is "MODE NAME", a NUL and an id in binary.
	for rest := folder.data; len(rest) > 0; {
		head, tail, _ := bytes.Cut(rest, []byte{0})
		rest = tail[min(len(c.id)/2, len(tail)):]
		if mode, name, _ := strings.Cut(string(head), " "); mode != submodule {
			entries = append(entries, fs.FileInfoToDirEntry(&object{name: name, mode: modes[mode]}))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

const submodule = "160000"

var modes = map[string]fs.FileMode{"40000": fs.ModeDir, "040000": fs.ModeDir, "120000": fs.ModeSymlink}

func (c *Commit) read(name string) (*object, error) {
	switch {
	case !fs.ValidPath(name):
		return nil, errOutside
	case strings.ContainsAny(name, "\r\n\x00"):
		return nil, errors.New("git cannot be asked for a name that holds a line break")
	case name == ".":
		name = ""
	}
	var kind string
	var data []byte
	if c.broken == nil {
		kind, data, c.broken = c.ask(name)
	}
	switch {
	case c.broken != nil:
		return nil, c.broken
	case kind == "blob":
		return newObject(path.Base(name), 0, data), nil
	case kind == "tree":
		return newObject(path.Base(name), fs.ModeDir, data), nil
	case kind == "symlink":
		return nil, errOutside
	case kind == "loop":
		return nil, errors.New("too many links")
	}
	return nil, fs.ErrNotExist
}

// ask reads one reply: "NAME missing", or else "ID TYPE SIZE" or "PROBLEM SIZE" and then that many bytes.
func (c *Commit) ask(name string) (kind string, data []byte, err error) {
	if _, err := fmt.Fprintf(c.requests, "%s:%s\n", c.id, name); err != nil {
		return "", nil, err
	}
	header, err := c.replies.ReadString('\n')
	if err != nil {
		return "", nil, err
	}
	fields := strings.Fields(header)
	if len(fields) < 2 {
		return "", nil, fmt.Errorf("git answered %q", header)
	}
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil {
		return "missing", nil, nil
	}
	if size > maxObject {
		return "", nil, fmt.Errorf("%s passes the limit of %d MiB", name, maxObject>>20)
	}
	data = make([]byte, size+len("\n"))
	_, err = io.ReadFull(c.replies, data)
	return fields[len(fields)-2], data[:size], err
}
