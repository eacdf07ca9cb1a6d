package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"agentidem/runner/workspace/cortex"
)

// httpClient follows no redirect, which would take the key and the pack to a
// host that nobody named.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (c *Client) useAPI(a *api) error {
	if c.config.Executable != "" {
		return errors.New("an API takes no --executable")
	}
	endpoint, err := endpointOf(cmp.Or(c.config.Endpoint, a.endpoint()), a.path)
	if err != nil {
		return err
	}
	header := http.Header{}
	maps.Copy(header, a.header)
	if variable := cmp.Or(c.config.APIKeyEnv, a.keyVariable); variable != "" {
		if c.key = strings.TrimSpace(os.Getenv(variable)); c.key == "" {
			return missingKey(variable)
		}
		header.Set("Authorization", "Bearer "+c.key)
	}
	c.config.Model = cmp.Or(c.config.Model, a.model)
	c.send = func(ctx context.Context, system, task string) (Reply, error) {
		var body response
		err := c.post(ctx, endpoint, header, a.request(c.config, system, task), &body)
		return body.reply(), err
	}
	return nil
}

func missingKey(variable string) error {
	if strings.Trim(variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") != "" { // it may be the key itself, so it is not repeated
		return errors.New("there is no API key in the variable that --api-key-env names: give the variable's name, not its value")
	}
	return fmt.Errorf("there is no API key in %s: set it, or name another variable with --api-key-env", variable)
}

// endpointOf gives a URL that stops short of the API's own path the rest of it.
func endpointOf(given, apiPath string) (*url.URL, error) {
	endpoint, err := url.Parse(given)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the endpoint must be a URL that starts with http:// or https://")
	}
	switch start := strings.TrimSuffix(endpoint.Path, "/"); {
	case strings.HasSuffix(start, path.Dir(apiPath)):
		endpoint.Path = start + "/" + path.Base(apiPath)
	case start == "":
		endpoint.Path = start + apiPath
	}
	return endpoint, nil
}

func (c *Client) post(ctx context.Context, endpoint *url.URL, header http.Header, body, into any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClient.Do(request)
	if err != nil {
		// The outer error has the whole URL, which may hold a credential.
		return fmt.Errorf("no answer from %s: %w", endpoint.Host, cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	data, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch status, complaint := response.StatusCode, complaintIn(data); {
	case status/100 == 3:
		return fmt.Errorf("%s answered %d, and a redirect is never followed: name the final URL as the endpoint", endpoint.Host, status)
	case err != nil:
		return fmt.Errorf("the reply from %s broke off: %w", endpoint.Host, err)
	case len(data) > maxReplyBytes:
		return errTooLong
	case status/100 != 2 || complaint != "":
		return fmt.Errorf("%s answered %d: %s", endpoint.Host, status, c.quote(cmp.Or(complaint, string(data))))
	case len(data) == 0:
		return errors.New("the reply is empty")
	case json.Unmarshal(data, into) != nil:
		return fmt.Errorf("the reply from %s is not this API's JSON: %s", endpoint.Host, c.quote(string(data)))
	}
	return nil
}

// complaintIn finds an error, which is a string for Ollama and an object for the others.
func complaintIn(data []byte) string {
	var body struct{ Error any }
	_ = json.Unmarshal(data, &body) // what is not JSON is quoted whole
	if object, ok := body.Error.(map[string]any); ok {
		body.Error = object["message"]
	}
	message, _ := body.Error.(string)
	return message
}

// Embedder returns a server with Ollama's API, which has no default address. It
// is sent at most batchSize texts at a time.
func Embedder(config Config, batchSize int) *cortex.Embedder {
	c := &Client{config: config, name: "embeddings"}
	return &cortex.Embedder{Model: config.Model, Embed: func(ctx context.Context, texts []string) (vectors [][]float32, err error) {
		endpoint, err := endpointOf(config.Endpoint, "/api/embed")
		if err != nil {
			return nil, err
		}
		for batch := range slices.Chunk(texts, batchSize) {
			var body struct{ Embeddings [][]float32 }
			if err := c.attempt(ctx, func(ctx context.Context) error {
				return c.post(ctx, endpoint, http.Header{}, object{"model": config.Model, "input": batch}, &body)
			}); err != nil {
				return nil, err
			}
			vectors = append(vectors, body.Embeddings...)
		}
		return vectors, nil
	}}
}
