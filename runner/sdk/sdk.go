// Package sdk marks the reads and writes of a Go program, so that agentidem can
// test them under retries, crashes and lost replies.
//
// Outside a test a mark returns the very function that it was given. In a test,
// a call's argument and result are recorded as encoding/json writes them, so
// only exported fields tell two calls apart.
package sdk

import (
	"context"
	"os"
	"syscall"
)

// Options say how a marked function is judged. Each may be nil. A read uses only Raises.
type Options[In, Out any] struct {
	// Identity says which business action a call is. By default its whole argument does.
	Identity func(In) any
	// Key returns the idempotency key. The far side ignores a repeat of it.
	Key func(In) any
	// Applied says whether a call changed anything. By default each that returns no error did.
	Applied func(Out) bool
	// Raises makes the error that a fault shows, in place of an *InjectedFaultError.
	Raises func() error
}

// Read marks a function that looks at the world and changes nothing. The options may be nil.
func Read[In, Out any](name string, f func(context.Context, In) (Out, error), options *Options[In, Out]) func(context.Context, In) (Out, error) {
	if options != nil {
		options = &Options[In, Out]{Raises: options.Raises}
	}
	return wrap(name, "read", f, options)
}

// Write marks a function that changes the world. The options may be nil.
func Write[In, Out any](name string, f func(context.Context, In) (Out, error), options *Options[In, Out]) func(context.Context, In) (Out, error) {
	return wrap(name, "write", f, options)
}

func wrap[In, Out any](name, kind string, f func(context.Context, In) (Out, error), options *Options[In, Out]) func(context.Context, In) (Out, error) {
	address := os.Getenv("AGENTIDEM_SOCKET")
	if address == "" {
		return f
	}
	m := &mark[In, Out]{address: address, name: name, kind: kind, f: f}
	if options != nil {
		m.Options = *options
	}
	return m.call
}

// InjectedFaultError is what a fault shows: the call failed, and may or may not
// have been applied. It is a net.Error that has timed out, a passed deadline and
// a reset connection, so that it reaches the code that was written for the real failure.
type InjectedFaultError struct{ message string }

func (e *InjectedFaultError) Error() string { return e.message }

// Is matches context.DeadlineExceeded, os.ErrDeadlineExceeded and syscall.ECONNRESET.
func (e *InjectedFaultError) Is(target error) bool {
	return target == context.DeadlineExceeded || target == os.ErrDeadlineExceeded || target == syscall.ECONNRESET
}

// Timeout is true.
func (e *InjectedFaultError) Timeout() bool { return true }

// Temporary is true.
func (e *InjectedFaultError) Temporary() bool { return true }
