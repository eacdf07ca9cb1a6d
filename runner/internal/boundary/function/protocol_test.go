package function

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/valyala/fastjson"

	"agentidem/trace"
)

var refused = map[string]string{
	``:                                  "not one JSON object",
	`[]`:                                "not one JSON object",
	`{"type":"end"} {"type":"end"}`:     "not one JSON object",
	`{"type":"begin","kind":"write"}`:   `needs a "name"`,
	`{"type":"begin","name":"a"}`:       "read or write",
	`{"type":"begin","input":[1]}`:      `"input" cannot be a JSON array`,
	`{"type":"end","applied":"no"}`:     `"applied" cannot be a JSON string`,
	`{"type":7,"version":2}`:            "upgrade agentidem",
	`{"a":` + strings.Repeat("[", 9999): "nested at most 300",
}

func TestBadLinesAreRefused(t *testing.T) {
	for line, want := range refused {
		if _, err := parse([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", line, err, want)
		}
	}
}

func TestLinesHaveALimitAndAnEnd(t *testing.T) {
	read := func(text string) (int, error) {
		line, err := readLine(bufio.NewReader(strings.NewReader(text)))
		return len(line), err
	}
	long := strings.Repeat("x", maxMessage-1)
	if n, err := read(long + "\n"); n != maxMessage || err != nil {
		t.Errorf("at the limit: %d bytes, %v", n, err)
	}
	if _, err := read(long + "x\n"); !errors.Is(err, errTooLong) {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := read(`{"type":"end"}`); !errors.Is(err, io.EOF) {
		t.Errorf("with no newline: %v", err)
	}
}

func TestABatchGivesOnlyWholeLinesThatWereNotSent(t *testing.T) {
	batch, err := newBatchFile(filepath.Join(t.TempDir(), "batch"))
	if err != nil {
		t.Fatal(err)
	}
	defer batch.Close()
	const lines = `{"id":"sent"}` + "\n" + `{"id":"unsent"}` + "\n" + `{"id":"cut`
	if _, err := batch.WriteAt(append(binary.LittleEndian.AppendUint64(nil, 5), lines...), 0); err != nil {
		t.Fatal(err)
	}
	if unsent, err := batch.take(6); err != nil || len(unsent) != 1 || string(unsent[0]) != `{"id":"unsent"}`+"\n" {
		t.Errorf("got %v, %v", unsent, err)
	}
	if unsent, err := batch.take(0); err != nil || len(unsent) != 0 {
		t.Errorf("the next worker would find %v, %v", unsent, err)
	}
}

func TestCallsThatRepeatAreParsedOnce(t *testing.T) {
	var parser noticeParser
	first, _ := parser.parse([]byte(`7.1 1000 {"type":"end","result":1}`))
	again, _ := parser.parse([]byte(`8.1 2000 {"type":"end","result":1}`))
	if again.message != first.message || again.callID != "8.1" || again.at.UnixMicro() != 2 {
		t.Errorf("got %+v after %+v", again, first)
	}
	if other, _ := parser.parse([]byte(`8.2 3000 {"type":"end","result":2}`)); other.Result != 2 {
		t.Errorf("got %+v", other.message)
	}
	for _, cut := range []string{"\n", "8.3", "8.3 40", `8.3 4000 {"type":"end"`} {
		if _, err := parser.parse([]byte(cut)); err == nil {
			t.Errorf("%q was taken for a whole line", cut)
		}
	}
}

func FuzzParse(f *testing.F) {
	for line := range refused {
		f.Add([]byte(line))
	}
	f.Add([]byte(`{"type":"begin","name":"a","kind":"read","args":[],"input":{"n":[1.0,2.5,1e3,-0,12345678901234567890]},"key":"é\n"}`))
	f.Add([]byte(`{"type":"end","result":[NaN,1-2,007,{"a":null}],"later":true}` + "\r\n"))
	f.Add([]byte(`7.1 1000 {"type":"end","applied":false,"cancelled":true,"result":["\ud83d\ude00","\ud800",1e999,0.1]}`))
	f.Add([]byte(`{"type":"ended","turn":{"copy":2},"exit_code":1,"exception":{"error_type":"E"},"after":3}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var parser noticeParser
		m, err := parser.parse(line)
		if again, againErr := parser.parse(line); (err == nil) != (againErr == nil) || err == nil && !reflect.DeepEqual(m, again) {
			t.Fatalf("the second time it gives %+v, %v", again, againErr)
		}
		if err != nil {
			return
		}
		op := m.operation()
		op.Result = m.Result
		if _, err := json.Marshal(op); err != nil {
			t.Fatalf("it cannot go in a trace: %v", err)
		}
		if values := []any{m.Input, m.Key, m.Result}; trace.Canonical(values) != trace.Canonical(trace.Normalize(trace.Clone(values))) {
			t.Fatalf("%v is not normalised", values)
		}
		// The two parsers mend broken text in different ways.
		if want, err := trace.ParseValue(line); err == nil && !strings.Contains(trace.Text(want), "\ufffd") {
			if got := valueOf(fastjson.MustParseBytes(line)); !reflect.DeepEqual(got, want) {
				t.Fatalf("got %#v, and encoding/json gives %#v", got, want)
			}
		}
	})
}
