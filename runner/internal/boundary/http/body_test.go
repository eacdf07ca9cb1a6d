package http

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/boundary/wire"
	"agentidem/trace"
)

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data; boundary=b"
	multipartBody = "--b\r\nContent-Disposition: form-data; name=\"to[0]\"\r\n\r\n5\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"meta\"\r\nContent-Type: application/json\r\n\r\n{\"a\":1}\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"in/a.txt\"\r\n\r\nabc\r\n--b--\r\n"
)

var forms = map[string]string{
	"a=500&b=007&c=1.5&d=1.50&e=true&f=True&g=-0&h=1e3&i=": `{"a":500,"b":"007","c":1.5,"d":"1.50","e":true,"f":"True","g":"-0","h":"1e3","i":""}`,
	"id=99999999999999999999":                              `{"id":"99999999999999999999"}`,
	"a%5Bb%5D[c]=x+y%21":                                   `{"a":{"b":{"c":"x y!"}}}`,
	"a[1][n]=2&a[0][n]=1":                                  `{"a":[{"n":1},{"n":2}]}`,
	"a[999999999]=1":                                       `{"a":{"999999999":1}}`,
	"a[]=1&a[]=2&b=1&b=2":                                  `{"a":[1,2],"b":[1,2]}`,
	"a[][x]=1&a[][y]=2&a[][x]=3":                           `{"a":[{"x":1,"y":2},{"x":3}]}`,
	"a=1&a[b]=2":                                           `{"a":[1,{"b":2}]}`,
	"a[b=1&[c]=2&d]=3&&e":                                  `{"[c]":2,"a[b":1,"d]":3,"e":""}`,
	"a=1;b=2&c=100%&d=%ff":                                 `{"a":"1;b=2","c":"100%","d":"%ff"}`,
}

func TestBodies(t *testing.T) {
	tests := [][3]string{
		{"application/json", "\uFEFF{\"id\": 9007199254740993, \"n\": 5.0}\r\n", `{"id":9007199254740993,"n":5}`},
		{"Application/Vnd.API+JSON; charset=utf-8", `"text"`, `{"body":"text"}`},
		{formType, `{"sent":"by curl -d"}`, `{"sent":"by curl -d"}`},
		{"", `[1]`, `{"body":[1]}`},
		{"text/plain", `a=1`, `{"body":"a=1"}`},
		{"image/png", "\xff", `{"body":{"sha256":"a8100ae6aa1940d0b663bb31cd466142ebbdbd5187131b92d93818987832eb89","size":1}}`},
		{multipartType, multipartBody, `{"file":{"filename":"in/a.txt","sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","size":3},"meta":{"a":1},"to":[5]}`},
	}
	for body, want := range forms {
		tests = append(tests, [3]string{formType, body, want})
	}
	for _, test := range tests {
		fields, err := parseBody(http.Header{"Content-Type": {test[0]}}, []byte(test[1]))
		if got := trace.Canonical(fields); got != test[2] || err != nil {
			t.Errorf("%q as %s\n got %s, %v\nwant %s", test[1], test[0], got, err, test[2])
		}
	}
}

func TestGzipIsUndoneWithinTheLimit(t *testing.T) {
	for padding, want := range map[int]error{0: nil, wire.MaxBody: wire.ErrTooLarge} {
		var body bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed)
		_, _ = writer.Write([]byte(`{"a":1}` + strings.Repeat(" ", padding)))
		writer.Close()
		fields, err := parseBody(http.Header{"Content-Encoding": {"gzip"}}, body.Bytes())
		if !errors.Is(err, want) || err == nil && fields["a"] != 1 {
			t.Errorf("got %v, %v, want the error %v", fields, err, want)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	for levels, want := range map[int]error{boundary.MaxDepth: nil, boundary.MaxDepth + 1: boundary.ErrTooDeep, 20_000: boundary.ErrTooDeep} {
		for _, body := range []string{"a" + strings.Repeat("[a]", levels-1) + "=1", strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels)} {
			if _, err := parseBody(http.Header{"Content-Type": {formType}}, []byte(body)); !errors.Is(err, want) {
				t.Errorf("%d levels of %.9s: got %v, want %v", levels, body, err, want)
			}
		}
	}
}

func TestFormLimit(t *testing.T) {
	for body, want := range map[string]error{strings.Repeat("a&", maxFormFields): nil, strings.Repeat("a[]&", maxFormFields/2+1): errTooManyFields} {
		if _, err := parseForm(body); !errors.Is(err, want) {
			t.Errorf("%.12s: got %v, want %v", body, err, want)
		}
	}
}

func compress(encoding string, body []byte) []byte {
	var packed bytes.Buffer
	var writer io.WriteCloser = gzip.NewWriter(&packed)
	if encoding == "deflate" {
		writer = zlib.NewWriter(&packed)
	}
	_, _ = writer.Write(body)
	writer.Close()
	return packed.Bytes()
}

func TestEncodings(t *testing.T) {
	const body = `{"a":1}`
	for encoding, sent := range map[string][]byte{
		"X-Gzip": compress("gzip", []byte(body)), "deflate": compress("deflate", []byte(body)), "utf-8": []byte(body), "zstd": []byte("(\xb5/\xfd"),
	} {
		fields, err := parseBody(http.Header{"Content-Encoding": {encoding}, "Content-Type": {"application/json"}}, sent)
		if got := trace.Canonical(fields); err != nil || got != body && encoding != "zstd" || encoding == "zstd" && !strings.Contains(got, `"size":4`) {
			t.Errorf("%s: got %s, %v", encoding, got, err)
		}
	}
}

func TestOverlayDropsNoValue(t *testing.T) {
	got := overlay(map[string]any{"id": 1, "body_id": 2, "n": 5}, map[string]any{"id": "3", "n": "5"}, "body_")
	if want := `{"body_body_id":1,"body_id":2,"id":"3","n":5}`; trace.Canonical(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// FuzzForm holds the parser to losing no field, and to values that survive a stored trace.
func FuzzForm(f *testing.F) {
	for body := range forms {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		fields, err := parseForm(body)
		if boundary.IsPastLimit(err) {
			return
		}
		if sent := len(strings.FieldsFunc(body, func(r rune) bool { return r == '&' })); err != nil || countScalars(fields) != sent {
			t.Errorf("got %v, %v from %d fields", fields, err, sent)
		}
		stored, err := trace.ParseValue([]byte(trace.Canonical(fields)))
		if err != nil || trace.Canonical(stored) != trace.Canonical(fields) {
			t.Errorf("%v is stored as %v, %v", fields, stored, err)
		}
	})
}

func countScalars(value any) (count int) {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			count += countScalars(item)
		}
	case []any:
		for _, item := range value {
			count += countScalars(item)
		}
	default:
		count = 1
	}
	return count
}

// FuzzBody holds each kind of body to fields that come back from a stored trace as they were.
func FuzzBody(f *testing.F) {
	types := []string{multipartType, "multipart/mixed; boundary=b", "application/json", formType, "text/plain", ""}
	for _, body := range []string{
		multipartBody, multipartBody[:70], `{"a":[1e400,-0.0,"\ud800"]}`, "a[][b]=1&c=%ff", "[\x00",
		"--b\r\nContent-Disposition: form-data; name=\"\xff[]\"; filename*=utf-8''%ff\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n=41\r\n--b--",
	} {
		for kind := range types {
			f.Add(uint8(kind), []byte(body))
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, body []byte) {
		contentType := types[int(kind)%len(types)]
		fields, err := parseBody(http.Header{"Content-Type": {contentType}}, body)
		if mayBeMalformed := isJSON(contentType) || strings.HasPrefix(contentType, "multipart/"); err != nil && !mayBeMalformed && !boundary.IsPastLimit(err) {
			t.Fatalf("refused as %s: %v", contentType, err)
		}
		if len(fields) == 0 {
			return
		}
		stored, err := trace.ParseValue([]byte(trace.Canonical(fields)))
		if err != nil || !reflect.DeepEqual(stored, any(fields)) {
			t.Errorf("%#v is stored as %#v, %v", fields, stored, err)
		}
	})
}
