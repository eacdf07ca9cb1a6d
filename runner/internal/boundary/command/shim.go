package command

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentidem/runner/internal/boundary"
)

// shimFlag makes this executable a shim: EXECUTABLE shimFlag SOCKET FOLDER ARG...
const shimFlag = "--agentidem-shadowed-command"

// daemonPatience bounds the wait for output from what the real program leaves running.
const daemonPatience = time.Second

// Taking over in init lets any program that imports the runner be its own shim.
func init() {
	if len(os.Args) >= 4 && os.Args[1] == shimFlag {
		code, err := shim{folder: os.Args[3], args: os.Args[4:]}.run(os.Args[2])
		if err != nil {
			fmt.Fprintln(os.Stderr, "agentidem:", err)
			code = 1
		}
		syscall.Exit(code)
	}
}

// install writes the script that stands on PATH.
func install(folder, name, socket string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return boundary.WriteScript(filepath.Join(folder, name), shimFlag, socket, folder)
}

// shim is one call of the shadowed program, in the target's own process tree.
type shim struct {
	folder string
	args   []string
	stdin  []byte
	// readStdin is true once stdin holds the standard input.
	readStdin bool
}

// run tells the runner of the call, and does as it is told until it is told to exit.
func (s shim) run(socket string) (exitCode int, err error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return 0, err
	}
	encoder, decoder := gob.NewEncoder(conn), gob.NewDecoder(conn)
	next := message{Args: s.args}
	next.OwnStdin, next.Stdin = inspectStdin()
	for {
		var order message
		if err := errors.Join(encoder.Encode(next), decoder.Decode(&order)); err != nil {
			return 0, fmt.Errorf("the case has ended: %w", err)
		}
		switch order.Order {
		case readStdin:
			if s.stdin, err = io.ReadAll(io.LimitReader(os.Stdin, maxStream+1)); err != nil {
				return 0, err
			}
			s.readStdin, next = true, message{Stdin: s.stdin}
		case runReal:
			next = s.runReal(order.Args)
		default:
			_, _ = os.Stdout.Write(order.Stdout) // a caller need not read it
			_, _ = os.Stderr.Write(order.Stderr)
			return order.ExitCode, nil
		}
	}
}

// runReal runs the real program where the caller would have, and keeps what it prints.
func (s shim) runReal(program []string) message {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool { return entry == s.folder })
	if err := os.Setenv("PATH", strings.Join(path, string(filepath.ListSeparator))); err != nil {
		return message{Failure: err.Error()}
	}
	var stdout, stderr limitedBuffer
	command := exec.Command(program[0], slices.Concat(program[1:], s.args)...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, &stdout, &stderr
	command.WaitDelay = daemonPatience
	if s.readStdin {
		command.Stdin = bytes.NewReader(s.stdin)
	}
	err := command.Run()
	if stdout.overflowed || stderr.overflowed {
		err = errTooLong
	} else if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if err != nil {
		return message{Failure: err.Error()}
	}
	code := command.ProcessState.ExitCode()
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		code = 128 + int(status.Signal())
	}
	return message{Stdout: stdout.data, Stderr: stderr.data, ExitCode: code}
}

type limitedBuffer struct {
	data       []byte
	overflowed bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.overflowed = len(b.data)+len(p) > maxStream; b.overflowed {
		return 0, errTooLong
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
