package sdk

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
)

// message is a line of the protocol that docs/protocol.md describes.
type message map[string]any

type order struct{ Do, Error string }

type mark[In, Out any] struct {
	Options[In, Out]
	address, name, kind string
	f                   func(context.Context, In) (Out, error)
}

// enclosingKey finds the id of the marked call that a context was made for.
type enclosingKey struct{}

var calls atomic.Int64

func (m *mark[In, Out]) call(ctx context.Context, in In) (Out, error) {
	var none Out
	conn, err := net.Dial("unix", m.address)
	if err != nil {
		return none, fmt.Errorf("cannot reach agentidem (outside a test, unset AGENTIDEM_SOCKET): %w", err)
	}
	defer conn.Close()
	runner := link{conn, json.NewDecoder(conn)}

	id := fmt.Sprintf("%d.%d", os.Getpid(), calls.Add(1))
	if err := m.obey(runner.ask(m.begin(id, ctx.Value(enclosingKey{}), in))); err != nil {
		return none, err
	}
	wasLive := ctx.Err() == nil
	out, failure := m.f(context.WithValue(ctx, enclosingKey{}, id), in)
	cancelled := wasLive && ctx.Err() != nil && (errors.Is(failure, ctx.Err()) || errors.Is(failure, context.Cause(ctx)))
	err = m.obey(runner.ask(m.end(out, failure, cancelled)))
	if failure != nil || err == nil {
		return out, failure
	}
	return none, err
}

func (m *mark[In, Out]) begin(id string, parent any, in In) (begin message) {
	defer m.reportPanic(&begin)
	input, err := json.Marshal(in)
	if err != nil {
		return problem(fmt.Errorf("the argument of %s cannot be written as JSON: %w", m.name, err))
	}
	begin = message{"type": "begin", "version": 1, "id": id, "parent": parent, "name": m.name, "kind": m.kind, "input": json.RawMessage(input)}
	if input[0] != '{' {
		begin["input"] = message{"value": json.RawMessage(input)}
	}
	if m.Identity != nil {
		begin["identity"] = m.Identity(in)
	}
	if m.Key != nil {
		// An empty key is how Go code says that there is none.
		if key := m.Key(in); key != "" {
			begin["key"] = key
		}
	}
	return begin
}

func (m *mark[In, Out]) end(out Out, failure error, cancelled bool) (end message) {
	if failure != nil {
		return message{"type": "end", "error": cmp.Or(failure.Error(), "error"), "cancelled": cancelled}
	}
	defer m.reportPanic(&end)
	end = message{"type": "end", "result": fmt.Sprintf("<%T>", out)}
	if result, err := json.Marshal(out); err == nil {
		end["result"] = json.RawMessage(result)
	}
	if m.Applied != nil {
		end["applied"] = m.Applied(out)
	}
	return end
}

// reportPanic replaces a message whose making panicked, since a server would recover and go on.
func (m *mark[In, Out]) reportPanic(due *message) {
	if cause := recover(); cause != nil {
		*due = problem(fmt.Errorf("an option of %s panicked: %v", m.name, cause))
	}
}

// obey returns nil when the call may go on.
func (m *mark[In, Out]) obey(o order) error {
	switch {
	case o.Do == "run" || o.Do == "return":
		return nil
	case o.Do != "fail":
		return errors.New("agentidem: " + o.Error)
	case m.Raises != nil:
		return cmp.Or(m.Raises(), error(&InjectedFaultError{o.Error}))
	}
	return &InjectedFaultError{o.Error}
}

// problem makes the case an error. Only returning one would let the target swallow it.
func problem(err error) message { return message{"type": "problem", "error": err.Error()} }

type link struct {
	conn   net.Conn
	orders *json.Decoder
}

func (l link) ask(m message) order {
	line, err := json.Marshal(m)
	if err != nil {
		return l.ask(problem(fmt.Errorf("the identity or key of %s cannot be written as JSON: %w", m["name"], err)))
	}
	o := order{Do: "wait"}
	_, err = l.conn.Write(append(line, '\n'))
	for err == nil && o.Do == "wait" {
		err = l.orders.Decode(&o)
	}
	if err != nil {
		return order{Do: "abort", Error: "the case has ended: " + err.Error()}
	}
	return o
}
