package boundary

import (
	"errors"
	"fmt"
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
