package runner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"agentidem/runner/internal/fault"
	"agentidem/spec"
	"agentidem/trace"
)

// Twins are families whose last fault strikes in the same situation, which
// different earlier faults led to. If one is safe, so are the others.

// routeNames are those by which an assertion could tell how a case got where it is.
var routeNames = []string{
	"operations", "reads", "writes", "faults", "metrics", "attempts",
	"fault", "observation", "attempt", "nth", "error", "started_at", "completed_at",
}

// looksAtRoute goes by words, so that it errs towards running a twin.
func (a asserted) looksAtRoute() bool {
	return slices.ContainsFunc(a.words, func(word string) bool { return slices.Contains(routeNames, word) })
}

// seesWholeWorld reports whether the stand-ins and the case's folder are all
// that one attempt can leave for the next, and all that a verdict rests on.
func (s *suite) seesWholeWorld() bool {
	scenario := s.scenario
	isReal := func(each *spec.Service) bool {
		return hasProcesses(each) || each.Command != nil && len(each.Command.Run) > 0
	}
	return s.target.Python == "" && s.target.Serve == nil && !s.runsAlone() && !s.unenforced &&
		!scenario.Network.Open && len(scenario.Network.Allow) == 0 && scenario.Workspace == nil &&
		len(scenario.Setup)+len(scenario.Probes) == 0 &&
		!slices.ContainsFunc(scenario.Services, isReal) && !s.asserted.looksAtRoute()
}

// pairTwins leaves the first of each set of twins in the list, with the rest attached.
func pairTwins(families []*family) []*family {
	first := map[string]*family{}
	return slices.DeleteFunc(families, func(each *family) bool {
		if each.situation == "" || each.goesDeeper() {
			return false
		}
		key := each.situation
		for _, planned := range each.cases {
			variant := planned.fault()
			if variant.Operation != "" {
				variant.Nth = 0 // the situation has the count within the attempt
			}
			key += " " + fault.ID(variant)
		}
		twin, found := first[key]
		if found {
			twin.twins = append(twin.twins, each)
		} else {
			first[key] = each
		}
		return found
	})
}

// A folder beyond these would cost more to read than a twin does to run.
const maxFolderEntries, maxFolderBytes = 200, 1 << 20

// noteFolder records what the case's folder holds before an attempt or, for the zero Turn, at the end.
func (q *queue) noteFolder(turn trace.Turn) {
	if q.folders == nil {
		return
	}
	if digest, err := digestFolder(q.world.shared.CaseDir()); err == nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.folders[turn] = digest
	}
}

func digestFolder(root string) (string, error) {
	digest, entries, bytes := sha256.New(), 0, int64(0)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		entries, bytes = entries+1, bytes+info.Size()
		if entries > maxFolderEntries || bytes > maxFolderBytes || !info.IsDir() && !info.Mode().IsRegular() {
			return errors.ErrUnsupported
		}
		var content []byte
		if !info.IsDir() {
			content, err = os.ReadFile(path)
		}
		fmt.Fprintf(digest, "%q %v %d %s", path[len(root):], info.Mode(), len(content), content)
		return err
	})
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}
