package boundary

import (
	"os"
	"syscall"

	"al.essio.dev/pkg/shellescape"
)

// WriteScript makes a program that runs this executable with some arguments
// before its own. It needs no variable, since callers often clear them.
func WriteScript(path string, arguments ...string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	script := "#!/bin/sh\nexec " + shellescape.QuoteCommand(append([]string{executable}, arguments...)) + " \"$@\"\n"
	// A process forked meanwhile would hold the file open, and then it cannot be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(script), 0o700)
}
