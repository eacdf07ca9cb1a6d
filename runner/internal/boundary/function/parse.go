package function

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/valyala/fastjson"

	"agentidem/trace"
)

// A test may read a million messages, and encoding/json took half its time.
var parsers fastjson.ParserPool

// parse reads and checks one line. Its errors quote nothing of it, for it may hold a secret.
func parse(line []byte) (*message, error) {
	parser := parsers.Get()
	defer parsers.Put(parser)
	parsed, err := parser.ParseBytes(line)
	if err != nil || parsed.Type() != fastjson.TypeObject {
		return nil, fmt.Errorf("a marked process sent a line that is not one JSON object, nested at most %d deep: see docs/protocol.md", fastjson.MaxDepth)
	}
	m := new(message)
	parsed.GetObject().Visit(func(name []byte, value *fastjson.Value) {
		if value.Type() != fastjson.TypeNull && !m.set(name, value) {
			err = fmt.Errorf("a marked process sent a message whose %q cannot be a JSON %s: see docs/protocol.md", name, value.Type())
		}
	})
	switch {
	case m.Version > protocolVersion:
		return nil, fmt.Errorf("the target's marks speak version %d of the protocol, and this agentidem speaks %d: upgrade agentidem", m.Version, protocolVersion)
	case err != nil:
		return nil, err
	case m.Type == typeBegin && (m.Name == "" || m.Kind != trace.Read && m.Kind != trace.Write):
		return nil, errors.New(`a marked call needs a "name", and a "kind" that is read or write: see docs/protocol.md`)
	}
	if m.Args != nil && m.Kwargs == nil {
		m.Kwargs = map[string]any{}
	}
	return m, nil
}

// set reports whether a field's value has the right type. A field that is not known has any.
func (m *message) set(name []byte, value *fastjson.Value) bool {
	switch string(name) {
	case "type":
		return setText(&m.Type, value)
	case "id":
		return setText(&m.ID, value)
	case "parent":
		return setText(&m.Parent, value)
	case "name":
		return setText(&m.Name, value)
	case "kind":
		return setText(&m.Kind, value)
	case "origin":
		return setText(&m.Origin, value)
	case "error":
		return setText(&m.Error, value)
	case "unforkable":
		return setText(&m.Unforkable, value)
	case "version":
		return setTo(&m.Version, value)
	case "input":
		return setTo(&m.Input, value)
	case "args":
		return setTo(&m.Args, value)
	case "kwargs":
		return setTo(&m.Kwargs, value)
	case "async":
		return setTo(&m.Async, value)
	case "cancelled":
		return setTo(&m.Cancelled, value)
	case "bystander":
		m.Bystander = new(bool)
		return setTo(m.Bystander, value)
	case "pid":
		return setTo(&m.PID, value)
	case "exit_code":
		return setTo(&m.ExitCode, value)
	case "after":
		m.After = new(int)
		return setTo(m.After, value)
	case "applied":
		m.Applied = new(bool)
		return setTo(m.Applied, value)
	case "identity":
		m.Identity = valueOf(value)
	case "key":
		m.Key = valueOf(value)
	case "result":
		m.Result = valueOf(value)
	case "turn":
		m.Turn = trace.Turn{Delivery: value.GetInt("delivery"), Copy: value.GetInt("copy"), Attempt: value.GetInt("attempt")}
	case "exception":
		m.Exception = &trace.Exception{Type: string(value.GetStringBytes("error_type")), Message: string(value.GetStringBytes("message"))}
	}
	return true
}

func setText(field *string, value *fastjson.Value) bool {
	*field = string(value.GetStringBytes())
	return value.Type() == fastjson.TypeString
}

func setTo[T any](field *T, value *fastjson.Value) (ok bool) {
	*field, ok = valueOf(value).(T)
	return ok
}

// valueOf returns a value as trace.Normalize would.
func valueOf(value *fastjson.Value) any {
	switch value.Type() {
	case fastjson.TypeString:
		return string(value.GetStringBytes())
	case fastjson.TypeTrue, fastjson.TypeFalse:
		return value.GetBool()
	case fastjson.TypeNumber:
		if whole, err := value.Int(); err == nil {
			return whole
		}
		if digits := value.MarshalTo(nil); json.Valid(digits) { // NaN is not, and becomes null
			return trace.Normalize(json.Number(digits))
		}
	case fastjson.TypeArray:
		list := make([]any, len(value.GetArray()))
		for i, item := range value.GetArray() {
			list[i] = valueOf(item)
		}
		return list
	case fastjson.TypeObject:
		fields := make(map[string]any, value.GetObject().Len())
		value.GetObject().Visit(func(name []byte, item *fastjson.Value) { fields[string(name)] = valueOf(item) })
		return fields
	}
	return nil
}
