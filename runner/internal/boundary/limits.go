package boundary

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"agentidem/trace"
)

// A parsed value takes many times the memory of its text, so a size is not limit enough.
const (
	// MaxDepth bounds the nesting of a call's fields.
	MaxDepth       = 100
	maxJSONValues  = 2_000_000
	maxJSONObjects = 200_000
)

// LimitError says that input is past a limit, and so was not read.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// The limits that a parsed value can pass.
var (
	ErrTooDeep        = LimitError(fmt.Sprintf("its fields are nested deeper than the limit of %d levels", MaxDepth))
	errTooManyValues  = LimitError(fmt.Sprintf("it has more than the limit of %d JSON values", maxJSONValues))
	errTooManyObjects = LimitError(fmt.Sprintf("it has more than the limit of %d JSON objects", maxJSONObjects))
)

// IsPastLimit reports whether an error is a LimitError.
func IsPastLimit(err error) bool {
	_, is := errors.AsType[LimitError](err)
	return is
}

// ParseJSON reads one JSON value from a target or a real service, or gives a LimitError.
func ParseJSON(data []byte) (any, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if within, past := measureJSON(data); past != nil {
		// A log or an image may be full of brackets too.
		if err := json.NewDecoder(bytes.NewReader(within)).Decode(new(json.RawMessage)); errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, past
		}
		return nil, errors.New("it is not JSON")
	}
	return trace.ParseValue(data)
}

// measureJSON returns the first limit that data passes, if it is JSON, and what comes before that.
func measureJSON(data []byte) (within []byte, past error) {
	depth, values, objects, inString := 0, 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case inString:
		case c == ',':
			values++
		case c == '{':
			depth, values, objects = depth+1, values+1, objects+1
		case c == '[':
			depth, values = depth+1, values+1
		case c == '}' || c == ']':
			depth--
		}
		switch {
		case depth > MaxDepth:
			return data[:i], ErrTooDeep
		case values > maxJSONValues:
			return data[:i], errTooManyValues
		case objects > maxJSONObjects:
			return data[:i], errTooManyObjects
		}
	}
	return data, nil
}
