package process

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable names this program even if its file has been replaced or removed.
func executable() (string, error) {
	const self = "/proc/self/exe"
	_, err := os.Stat(self)
	return self, err
}

func inheritOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// dieWithParent covers the helper being killed along with the runner.
func dieWithParent(attr *syscall.SysProcAttr, signal syscall.Signal) {
	attr.Pdeathsig = cmp.Or(signal, syscall.SIGKILL)
}

// hasNoDescendants is true in a helper that has no child, as it inherits orphans.
func hasNoDescendants() bool {
	return unix.Waitid(unix.P_ALL, 0, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == unix.ECHILD
}

// setTag marks a process (0 for this one) and all that it will start. The mark
// is the limit on file locks, which Linux has not enforced since 2.4. Unlike a
// variable, it survives a cleared environment and can be set from outside.
// If it cannot be set, orphans are known by their session alone.
func setTag(pid int, tag uint64) {
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: tag, Max: unix.RLIM_INFINITY}, nil)
}

// readTag reads /proc because prlimit refuses a process of another user.
func readTag(pid int) uint64 {
	var buffer [2048]byte
	limits, _ := readProc(pid, "limits", buffer[:])
	_, rest, _ := strings.Cut(string(limits), "Max file locks")
	soft, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	tag, _ := strconv.ParseUint(soft, 10, 64)
	return tag
}

// awaitExit waits for a process that is not a child to end. It asks a pidfd
// rather than /proc, where a read waits while the process is torn down.
func awaitExit(p Info) {
	fd, err := unix.PidfdOpen(p.PID, unix.PIDFD_NONBLOCK)
	if err != nil {
		pollExit(p) // before Linux 5.10, or it has already gone
		return
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	raw, err := file.SyscallConn()
	// The id may have gone to another process before the descriptor was opened.
	if hasEnded(p) {
		return
	}
	if err != nil || raw.Read(Readable) != nil {
		pollExit(p)
	}
}
