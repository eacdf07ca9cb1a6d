package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Readable reports, without waiting, whether a descriptor has something to
// take: data, a connection, or the end of a process.
func Readable(fd uintptr) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if err != unix.EINTR {
			return ready > 0
		}
	}
}

// control calls f with the descriptor of c, and reports whether c was open.
func control(c syscall.Conn, f func(fd int)) bool {
	raw, err := c.SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) { f(int(fd)) }) == nil
}

// fromSocket wraps a descriptor with one of net's File functions, and closes it.
func fromSocket[T any](fd int, wrap func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return wrap(file)
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}
