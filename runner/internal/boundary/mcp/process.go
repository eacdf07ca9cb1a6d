package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"agentidem/runner/internal/process"
)

const (
	keptStderr = 4 << 10
	// A server's output closes a moment before its exit code is known.
	exitGrace = time.Second
)

// serverProcess is a real server that speaks on its standard input and output.
type serverProcess struct {
	tree          *process.Tree
	stdin, stdout *os.File
	stderr        *process.Output
	// unfinished is a last line that had no end. It is set once read returns.
	unfinished []byte
}

func startProcess(keeper *process.Keeper, command process.Command) (*serverProcess, error) {
	p := &serverProcess{stderr: process.NewOutput(keptStderr)}
	theirStdin, stdin, inErr := os.Pipe()
	stdout, theirStdout, outErr := os.Pipe()
	defer theirStdin.Close()
	defer theirStdout.Close()
	err := errors.Join(inErr, outErr)
	if err == nil {
		command.Stdin, command.Stdout, command.Stderr = theirStdin, theirStdout, p.stderr
		p.tree, err = keeper.Start(command)
	}
	if err != nil {
		stdin.Close()
		stdout.Close()
		return nil, fmt.Errorf(`the server in "run" could not be started: %w`, err)
	}
	p.stdin, p.stdout = stdin, stdout
	go func() {
		<-p.tree.Done()
		p.tree.Kill() // a child that is left would keep the output open
	}()
	return p, nil
}

// write needs no lock, since a file does not interleave writes.
func (p *serverProcess) write(m *message) {
	_ = writeLine(p.stdin, m) // read reports a server that has ended
}

// read hands over the server's messages, and returns why there are no more.
func (p *serverProcess) read(receive func(*message) error, unreadable func([]byte, error) string) error {
	for line, err := range lines(p.stdout) {
		var m *message
		if err == nil {
			m, err = parseMessage(line)
		}
		switch {
		case err == nil:
			if err := receive(m); err != nil {
				return err
			}
		case line == nil || isWhole(line) && !isBlank(line):
			return fmt.Errorf("the server printed %s: keep its standard output for MCP's messages, one to a line, and log to standard error", unreadable(line, err))
		default:
			p.unfinished = bytes.TrimSpace(line)
		}
	}
	return p.ending()
}

func (p *serverProcess) ending() error {
	how := "closed its standard output"
	select {
	case <-p.tree.Done():
		how = fmt.Sprint("ended with exit code ", p.tree.Exit().Code)
		if signal := p.tree.Exit().Signal; signal != "" {
			how = "was killed by " + signal
		}
	case <-time.After(exitGrace):
	}
	p.tree.Kill()
	return fmt.Errorf(`the server %s before the case was over: "run" must serve MCP on standard input and output until it is stopped%s`, how, p.printed())
}

// printed returns the server's standard error, as the end of a message.
func (p *serverProcess) printed() string {
	if text := strings.TrimSpace(p.stderr.String()); text != "" {
		return ". Its standard error:\n" + text
	}
	return ""
}

func (p *serverProcess) close() {
	p.tree.Kill()
	p.stdin.Close()
	p.stdout.Close()
}
