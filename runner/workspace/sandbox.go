package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Sandbox runs the command under srt, Anthropic's sandbox runtime. What srt
// prevents is up to its own settings: the policy is not translated into them.
type Sandbox struct {
	// Executable defaults to srt, found on PATH.
	Executable string
	// Settings is srt's settings file; empty means srt's own default.
	Settings string
}

// wrapper returns the words that go before the command. Paths are made absolute
// because the command runs in the root.
func (s *Sandbox) wrapper(argv []string) ([]string, error) {
	if s == nil {
		return nil, nil
	}
	program := cmp.Or(s.Executable, "srt")
	if path, err := filepath.Abs(program); err == nil && strings.Contains(program, "/") {
		program = path
	}
	words := []string{program}
	if s.Settings != "" {
		settings, err := filepath.Abs(s.Settings)
		if err == nil {
			_, err = os.Stat(settings)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the sandbox's settings: %w", err)
		}
		words = append(words, "--settings", settings)
	}
	// srt takes options from anywhere before "--", so the -s of a command would
	// replace its settings. Only its -c means what it does to sh.
	isScript := len(argv) == 3 && argv[0] == "sh" && argv[1] == "-c"
	if !isScript && slices.ContainsFunc(argv, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		words = append(words, "--")
	}
	return words, nil
}
