package capsule

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentidem/runner/workspace/internal/blob"
)

// A Shelf holds one kind of capsule.
type Shelf string

// The shelves.
const (
	Runs      Shelf = "runs"
	Rollbacks Shelf = "rollbacks"
)

// The files of a capsule, each with ".json" added.
const (
	Metadata = "metadata"
	Policy   = "policy"
	Before   = "before"
	After    = "after"
	Changes  = "changes"
	Runtime  = "runtime"
	Result   = "result"

	// Running is there until the seal is, and holds what is needed to finish
	// the capsule of a run that was killed.
	Running = "running"
	// These are written after the seal, and so are not covered by it.
	RollbackResult = "rollback-result"
	CleanupResult  = "cleanup-result"

	integrity = "integrity"
)

// ErrUnknown means that no capsule has an ID.
var ErrUnknown = errors.New("no such run")

func validID(id string) bool {
	const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	return len(id) >= 8 && len(id) <= 96 && strings.Contains(alphanumeric, id[:1]) && strings.Trim(id, alphanumeric+"._-") == ""
}

// NewID returns an ID that sorts by time.
func NewID(now time.Time) string {
	var random [6]byte
	rand.Read(random[:])
	return fmt.Sprintf("%s-%x", now.UTC().Format("20060102T150405Z"), random)
}

// CheckID refuses an ID that could not be a folder's name everywhere.
func CheckID(id string) error {
	if !validID(id) {
		return fmt.Errorf(`%.100q is not a run ID: one has 8 to 96 letters, digits, ".", "_" and "-", and starts with a letter or digit`, id)
	}
	return nil
}

// A Capsule is the folder that records one run or rollback.
type Capsule struct {
	ID    string
	Shelf Shelf
	Dir   string
	store *Store
}

func (s *Store) capsule(shelf Shelf, id string) *Capsule {
	return &Capsule{id, shelf, filepath.Join(s.dir, string(shelf), id), s}
}

// Begin makes an empty capsule, which is claimed until the store closes.
func (s *Store) Begin(shelf Shelf, id string) (*Capsule, error) {
	c := s.capsule(shelf, id)
	if err := os.Mkdir(c.Dir, 0o700); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("there already is a run %s", id)
	} else if err != nil {
		return nil, err
	}
	// Waiting is safe: whoever looks at a new capsule lets go at once.
	if err := s.lock(c.Dir, unix.LOCK_EX, ""); err != nil {
		return nil, err
	}
	return c, blob.SyncDir(filepath.Dir(c.Dir))
}

// Get finds a capsule on either shelf.
func (s *Store) Get(id string) (*Capsule, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	for _, shelf := range []Shelf{Runs, Rollbacks} {
		c := s.capsule(shelf, id)
		if info, err := os.Lstat(c.Dir); err == nil && info.IsDir() {
			return c, nil
		}
	}
	return nil, ErrUnknown
}

// List returns the capsules on a shelf.
func (s *Store) List(shelf Shelf) ([]*Capsule, error) {
	entries, err := os.ReadDir(s.Path(string(shelf)))
	var capsules []*Capsule
	for _, entry := range entries {
		if entry.IsDir() && validID(entry.Name()) {
			capsules = append(capsules, s.capsule(shelf, entry.Name()))
		}
	}
	return capsules, err
}

func (c *Capsule) path(name string) string { return filepath.Join(c.Dir, name+".json") }

// Has reports whether the capsule has a file.
func (c *Capsule) Has(name string) bool {
	_, err := os.Lstat(c.path(name))
	return err == nil
}

// Gone reports whether the capsule's folder has been removed.
func (c *Capsule) Gone() bool {
	_, err := os.Lstat(c.Dir)
	return errors.Is(err, fs.ErrNotExist)
}

// Read decodes one of the capsule's files. It does not check the seal.
func (c *Capsule) Read(name string, into any) error { return ReadJSON(c.path(name), into) }

// Write stores a file that the seal does not cover.
func (c *Capsule) Write(name string, value any) error {
	return c.store.WriteJSON(c.path(name), value)
}

// Unfinished reports whether the capsule was begun and never sealed.
func (c *Capsule) Unfinished() bool { return !c.Has(integrity) && c.Has(Running) }

// Claim takes an unfinished capsule over until the store closes. It fails while
// the run's own process lives.
func (c *Capsule) Claim() error {
	return c.store.lock(c.Dir, unix.LOCK_EX|unix.LOCK_NB, "run "+c.ID+" is still going")
}

// Remove deletes the capsule. It leaves its shelf first, so that a removal that
// is cut short leaves nothing that looks like a damaged run.
func (c *Capsule) Remove() error {
	trash := c.store.Path("trash")
	if err := errors.Join(os.RemoveAll(trash), os.Rename(c.Dir, trash)); err != nil {
		return err
	}
	return os.RemoveAll(trash)
}
