package draft

import (
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"agentidem/spec"
	"agentidem/trace"
)

// FuzzWhateverIsSeenMakesASpec covers the text that a program chooses: its paths, ids and tools.
func FuzzWhateverIsSeenMakesASpec(f *testing.F) {
	f.Add(uint8(1), "/v1/refunds", "/v1/charges/ch_1", "ch_1", `{"tools": [{"name": "refund", "input_schema": {"properties": {"n": {"type": "integer"}}}}]}`)
	f.Add(uint8(8), "/api/chat.postMessage", "/users/7/orders/a%20b", "${{ 1 }}", `{"tools": [{"function": {"name": "a: b", "parameters": {"enum": [{}]}}}]}`)
	f.Add(uint8(0), "/", "/no/yes/null", "010", `{"tools": [{"name": "run #", "parameters": {"properties": {"x": {"anyOf": [{"type": "array"}]}}}}]}`)
	f.Add(uint8(0), "a", "users/1", "\x7f\u0085\ufffe", ``)
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	f.Fuzz(func(t *testing.T, method uint8, first, second, word, modelRequest string) {
		if word == "" || !utf8.ValidString(word) || strings.ContainsRune(word, 0) {
			return
		}
		d := &Draft{program: Program{Command: []string{"agent", word}, Dir: "."}, Trace: &trace.Trace{}}
		d.addService(service{urlEnv: "API_URL"})
		d.addService(service{model: true})
		for i, path := range []string{first, second} {
			d.services[0].observe(&trace.Operation{
				Name: unknown(d.services[0]), Boundary: trace.HTTP, Input: map[string]any{"id": word},
				Details: map[string]any{"method": methods[(int(method)>>(3*i))%len(methods)], "path": "/" + path, "status": http.StatusNotFound},
			}, true)
		}
		request, _ := trace.ParseValue([]byte(modelRequest))
		fields, _ := request.(map[string]any)
		d.tools = toolsOffered(fields)
		for _, stage := range []stage{watching, overhearing, final} {
			if _, err := spec.Parse("draft.yaml", []byte(d.text(stage))); err != nil {
				t.Fatalf("%v\n%s", err, d.text(stage))
			}
		}
	})
}

func TestAPathsIDsBecomeParameters(t *testing.T) {
	for _, c := range [][3]string{
		{"GET", "/v1/charges/ch_1", "/v1/charges/{id}"},
		{"PUT", "/users/ann", "/users/{id}"},
		{"GET", "/users/search", "/users/search"},
		{"POST", "/2024-06-01/orders/7/refunds/", "/2024-06-01/orders/{id2}/refunds"},
	} {
		if got := pattern(c[0], c[1]); got != c[2] {
			t.Errorf("%s %s gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
