// Package provider puts one question to one model, over its API or through its CLI.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentidem/runner/workspace/cortex"
)

const (
	maxReplyBytes = 64 << 20
	// shortestKey keeps a stand-in key such as "x" from being found in ordinary text.
	shortestKey = 8
)

var errTooLong = fmt.Errorf("the reply is longer than %d MiB", maxReplyBytes>>20)

// Config says how to reach a provider. Each field is one of the command's flags.
type Config struct {
	Model, Endpoint, APIKeyEnv, PreviousResponseID string
	Executable, Dir                                string
	Timeout                                        time.Duration
}

// A Reply is a provider's answer.
type Reply struct {
	Text     string `json:"text"`
	Provider string `json:"provider"`
	// Model is empty where a CLI chose it.
	Model string `json:"model"`
	// ID is nil, and Usage is empty, where the provider gives none.
	ID    *string        `json:"response_id"`
	Usage map[string]any `json:"usage"`
	// Truncated is true if the model was stopped before it had finished.
	Truncated bool `json:"truncated"`
}

// A Client is a provider whose settings have been checked.
type Client struct {
	config    Config
	name, key string
	send      func(ctx context.Context, system, task string) (Reply, error)
}

var aliases = map[string]string{"codex-api": "openai-api", "claude-api": "anthropic-api"}

// New checks all that can be checked without contacting the provider.
func New(name string, config Config) (*Client, error) {
	name = strings.ToLower(name)
	c := &Client{config: config, name: cmp.Or(aliases[name], name)}
	var err error
	switch api, cli := apis[c.name], clis[c.name]; {
	case api == nil && cli == nil:
		names := slices.Concat(slices.Sorted(maps.Keys(apis)), slices.Sorted(maps.Keys(clis)))
		return nil, fmt.Errorf("there is no provider %q: choose one of %s", name, strings.Join(names, ", "))
	case config.PreviousResponseID != "" && c.name != "openai-api":
		err = errors.New("only openai-api takes --previous-response-id")
	case config.Model == "" && strings.HasPrefix(c.name, "ollama-"):
		err = errors.New(`name a model with --model; "ollama list" shows those that you have`)
	case api != nil:
		err = c.useAPI(api)
	default:
		err = c.useCLI(cli)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.name, err)
	}
	return c, nil
}

const instructions = "Answer the task for this software project. Change no file: your answer is read first, and acted on later."

// Ask sends one request, with no retry. The context pack may be empty. A reply
// without text is an error.
func (c *Client) Ask(ctx context.Context, pack, task string) (reply Reply, err error) {
	system := strings.TrimSpace(instructions + "\n\n" + c.withoutKey(pack))
	err = c.attempt(ctx, func(ctx context.Context) error {
		if reply, err = c.send(ctx, system, task); err != nil || strings.TrimSpace(reply.Text) != "" {
			return err
		} else if reply.Truncated {
			return errors.New("the reply is empty: the model was stopped before it wrote any text")
		}
		return errors.New("the reply is empty")
	})
	reply.Text, reply.Provider, reply.Model = c.withoutKey(reply.Text), c.name, cmp.Or(reply.Model, c.config.Model)
	if reply.Usage == nil {
		reply.Usage = map[string]any{}
	}
	return reply, err
}

// attempt keeps to the timeout, and names the provider in any error.
func (c *Client) attempt(ctx context.Context, request func(context.Context) error) error {
	if timeout := c.config.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out with no answer after %v; --timeout allows more", timeout))
		defer cancel()
	}
	if err := request(ctx); err != nil {
		return fmt.Errorf("%s: %w", c.name, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// withoutKey hides the key in a text, whatever the name of its variable.
func (c *Client) withoutKey(text string) string {
	if len(c.key) < shortestKey {
		return text
	}
	return strings.ReplaceAll(text, c.key, "<redacted>")
}

// Hide hides the key and every other secret in a text.
func (c *Client) Hide(text string) string { return cortex.Redact(c.withoutKey(text)) }

// quote makes a provider's own words fit for an error message.
func (c *Client) quote(text string) string {
	return fmt.Sprintf("%.500q", strings.TrimSpace(c.Hide(text)))
}
