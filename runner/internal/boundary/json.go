package boundary

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"agentidem/trace"
)

// NewJSONDecoder reads data in place, and accepts what encoding/json does. That
// package goes over a text several times, which takes seconds for a large one.
func NewJSONDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// ParseJSON is trace.ParseValue for what a target or a real service sent. It may give a LimitError.
func ParseJSON(data []byte) (any, error) {
	p := jsonParser{Decoder: NewJSONDecoder(bytes.TrimPrefix(data, []byte("\uFEFF")))}
	value, err := p.value()
	if err != nil {
		return nil, err
	}
	if _, err := p.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the JSON value")
	}
	return value, nil
}

type jsonParser struct {
	*jsontext.Decoder
	values, objects int
}

func (p *jsonParser) value() (any, error) {
	token, err := p.ReadToken()
	p.values++
	switch {
	case err != nil:
		return nil, err
	case p.StackDepth() > MaxDepth:
		return nil, ErrTooDeep
	case p.values > maxJSONValues:
		return nil, errTooManyValues
	}
	switch token.Kind() {
	case '{':
		return p.object()
	case '[':
		return p.list()
	case '"':
		return token.String(), nil
	case '0':
		return trace.Normalize(json.Number(token.String())), nil
	case 'n':
		return nil, nil
	}
	return token.Bool(), nil
}

func (p *jsonParser) object() (any, error) {
	if p.objects++; p.objects > maxJSONObjects {
		return nil, errTooManyObjects
	}
	fields := map[string]any{}
	for {
		token, err := p.ReadToken()
		if err != nil || token.Kind() == '}' {
			return fields, err
		}
		name := token.String() // the next read ends the token
		if fields[name], err = p.value(); err != nil {
			return nil, err
		}
	}
}

func (p *jsonParser) list() (any, error) {
	items := []any{}
	for p.PeekKind() != ']' {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := p.ReadToken()
	return items, err
}
