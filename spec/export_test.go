package spec

import "encoding/json"

// MarshalJSON gives the value as it was written, for the frozen meaning of a sample.
func (t *Template) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"Source": t.spelt(func(e *Expr) string { return e.Source })})
}
