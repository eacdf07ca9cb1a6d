package cortex

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentidem/runner/workspace"
	"agentidem/runner/workspace/internal/tree"
)

const (
	skillsFolder = tree.StoreName + "/skills"
	maxCardBytes = 1 << 20
)

// File returns where the card is, relative to the root.
func (s *Skill) File() string { return skillsFolder + "/" + s.ID + ".md" }

// save gives the card the first name that is free, or that it has already.
func (s *Skill) save(root string) error {
	// An agent may have put a symlink here, which must not lead out of the project.
	project, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer project.Close()
	if err := project.MkdirAll(skillsFolder, 0o700); err != nil {
		return fmt.Errorf("%s must be a folder inside the project that you can write to: %w", skillsFolder, err)
	}
	for n := 1; ; n++ {
		if s.ID = slug(s.Title); n > 1 {
			s.ID += fmt.Sprint("-", n)
		}
		card, err := s.markdown()
		if err != nil {
			return err
		}
		file, err := project.OpenFile(s.File(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = file.Write(card)
			return errors.Join(err, file.Close())
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if old, _ := readCard(filepath.Join(root, s.File())); bytes.Equal(old, card) {
			return nil
		}
	}
}

// Skills lists the cards by name, and the Markdown files beside them that are none.
func Skills(w *workspace.Workspace) (skills []Skill, unreadable []workspace.Problem, err error) {
	skills, root := []Skill{}, w.Root()
	entries, err := os.ReadDir(filepath.Join(root, skillsFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return skills, nil, nil
	}
	for _, entry := range entries {
		id, isMarkdown := strings.CutSuffix(entry.Name(), ".md")
		if !isMarkdown {
			continue
		}
		var s Skill
		card, err := readCard(filepath.Join(root, skillsFolder, entry.Name()))
		if err == nil {
			s, err = parseCard(card)
		}
		if s.ID = id; err != nil {
			unreadable = append(unreadable, workspace.Problem{Path: s.File(), Reason: err.Error()})
		} else {
			skills = append(skills, s)
		}
	}
	return skills, unreadable, err
}

func readCard(path string) ([]byte, error) {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxCardBytes) {
		return nil, errors.New("it is not a regular file of at most 1 MiB")
	}
	return os.ReadFile(path)
}

func parseCard(card []byte) (s Skill, err error) {
	// Within a line, the mark may be part of a task.
	_, data, _ := bytes.Cut(card, []byte("\n"+dataMark))
	err = json.NewDecoder(bytes.NewReader(data)).Decode(&s)
	switch {
	case s.SchemaVersion > skillVersion:
		return s, fmt.Errorf("it has format version %d, and this release reads %d: upgrade agentidem", s.SchemaVersion, skillVersion)
	case err != nil || s.SchemaVersion < 1:
		return s, errors.New(`its closing comment is missing or damaged; "agentidem workspace cortex skill generate" makes a new card`)
	}
	return s, nil
}
