package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// CheckWritable reports why WriteFile would fail, so that a long run is not lost
// to a mistyped path. It leaves nothing behind.
func CheckWritable(path string) error { return cannotWrite(path, checkWritable(path)) }

func checkWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "-":
		return errors.New("for standard output, name /dev/stdout")
	case strings.HasSuffix(path, "/") || err == nil && info.IsDir():
		return errors.New("it is a folder: name a file in it")
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case isStream(path):
		return unix.Access(path, unix.W_OK)
	}
	folder := filepath.Dir(followLink(path))
	for {
		probe, err := os.CreateTemp(folder, ".agentidem")
		if err == nil {
			return errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
		if _, statErr := os.Lstat(folder); statErr == nil || folder == filepath.Dir(folder) {
			return err
		}
		folder = filepath.Dir(folder)
	}
}

// WriteFile replaces a file with what write produces, all at once or not at
// all. It makes the folders above it.
func WriteFile(path string, write func(io.Writer) error) error {
	return cannotWrite(path, writeFile(path, write))
}

func writeFile(path string, write func(io.Writer) error) error {
	if isStream(path) {
		stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(Buffered(stream, write), stream.Close())
	}
	path = followLink(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	if err := Buffered(pending, write); err != nil {
		return errors.Join(err, pending.Cleanup())
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return errors.Join(err, pending.Cleanup())
	}
	return nil
}

// Buffered gathers many small writes into few, and returns the first error of any.
func Buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// isStream is true for pipes and for the likes of /dev/stdout, which must never be replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/"))
}

func followLink(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // its path may be that of a temporary file
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
