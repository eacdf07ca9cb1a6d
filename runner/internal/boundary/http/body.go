package http

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"unicode/utf8"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/boundary/wire"
)

// Longer text that has no fields is recorded by its digest.
const longestOpaqueText = 64 << 10

// parseBody returns the fields of a request's body. One that has none is the field "body".
func parseBody(header http.Header, body []byte) (map[string]any, error) {
	if len(body) == 0 {
		return nil, nil
	}
	body, isPlain, err := decompress(header, body)
	if err != nil {
		return nil, err
	}
	mediaType, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	switch {
	case !isPlain:
		return map[string]any{"body": digest(body)}, nil
	case strings.HasPrefix(mediaType, "multipart/"):
		return parseMultipart(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]))
	}
	// curl -d and urllib call any body a form, and fetch calls it text.
	value, err := boundary.ParseJSON(body)
	fields, isMap := value.(map[string]any)
	_, isList := value.([]any)
	switch {
	case isMap:
		return fields, nil
	case boundary.IsPastLimit(err), err != nil && isJSON(mediaType):
		return nil, err
	case isList || isJSON(mediaType):
		return map[string]any{"body": value}, nil
	case mediaType == "application/x-www-form-urlencoded":
		return parseForm(string(body))
	}
	return map[string]any{"body": opaque(body)}, nil
}

// decompress undoes a Content-Encoding. A body in one that it cannot undo stays as it is.
func decompress(header http.Header, body []byte) (_ []byte, isPlain bool, err error) {
	var reader io.Reader
	switch strings.ToLower(header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		reader, err = gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		reader, err = zlib.NewReader(bytes.NewReader(body))
	case "br", "zstd", "snappy":
		return body, false, nil
	default: // some clients put a charset here
		return body, true, nil
	}
	if err == nil {
		body, err = wire.ReadAll(reader)
	}
	return body, err == nil, err
}

func isJSON(mediaType string) bool {
	return mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}

func parseMultipart(parts *multipart.Reader) (map[string]any, error) {
	fields := new(form)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a body that broke off
			return fields.values(), nil
		}
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		// Part.FileName drops the folders, by which two uploads may differ.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		name, filename := cmp.Or(asText(disposition["name"]), "parts[]"), asText(disposition["filename"])
		if err := fields.add(name, partValue(part, filename, content)); err != nil {
			return nil, err
		}
	}
}

func partValue(part *multipart.Part, filename string, content []byte) any {
	if filename != "" {
		file := digest(content)
		file["filename"] = filename
		return file
	}
	if mediaType, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type")); isJSON(mediaType) {
		if value, err := boundary.ParseJSON(content); err == nil {
			return value
		}
	}
	if !utf8.Valid(content) {
		return digest(content)
	}
	return boundary.Typed(string(content))
}

// opaque returns content with no known structure as a value that equals only the same content.
func opaque(content []byte) any {
	if len(content) <= longestOpaqueText && utf8.Valid(content) {
		return string(content)
	}
	return digest(content)
}

func digest(content []byte) map[string]any {
	return map[string]any{"size": len(content), "sha256": fmt.Sprintf("%x", sha256.Sum256(content))}
}
