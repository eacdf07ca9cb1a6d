package main

import (
	"errors"
	"strings"
	"time"

	"agentidem/cmd/internal/provider"
)

type cortexAskCmd struct {
	projectFlags
	Task               string `required:"" placeholder:"TEXT" help:"What to ask."`
	Provider           string `required:"" placeholder:"NAME" help:"openai-api, anthropic-api, ollama-api, codex-cli, claude-cli or ollama-cli."`
	Model              string `placeholder:"MODEL" help:"The model. Ollama needs one."`
	APIKeyEnv          string `name:"api-key-env" placeholder:"VARIABLE" help:"The variable that holds the key (default: OPENAI_API_KEY or ANTHROPIC_API_KEY)."`
	Endpoint           string `placeholder:"URL" help:"The API's address, in place of the provider's own."`
	Executable         string `placeholder:"PROGRAM" help:"The CLI's program, in place of codex, claude or ollama."`
	PreviousResponseID string `name:"previous-response-id" placeholder:"ID" help:"Continue from this response of openai-api."`
	NoMemory           bool   `help:"Send the task without the context pack."`
	MaxMemories        int    `default:"4" placeholder:"N" help:"How many related runs the pack may have (default: 4)."`
	embeddingFlags
	Timeout seconds `default:"300" placeholder:"SECONDS" help:"How long to wait for the answer (default: 300)."`
}

func (cortexAskCmd) Help() string {
	return `Makes one request, with no retry and no fallback. A CLI is run in its read-only
mode. "agentidem workspace cortex context pack" shows what is sent with the task.

Example:

	agentidem workspace cortex agent ask --provider claude-cli --task "Plan the retry of failed refunds"`
}

func (c *cortexAskCmd) Run(in *invocation) error {
	if strings.TrimSpace(c.Task) == "" {
		return errNoTask
	}
	if c.MaxMemories < 0 {
		return errors.New("--max-memories must not be negative")
	}
	w, err := c.open()
	if err != nil {
		return err
	}
	client, err := provider.New(c.Provider, provider.Config{
		Model: c.Model, Endpoint: c.Endpoint, APIKeyEnv: c.APIKeyEnv, PreviousResponseID: c.PreviousResponseID,
		Executable: c.Executable, Dir: w.Root(), Timeout: time.Duration(c.Timeout),
	})
	if err != nil {
		return err
	}
	task := client.Hide(c.Task)
	pack, err := c.pack(in, task)
	if err != nil {
		return err
	}
	reply, err := client.Ask(in.ctx, pack, task)
	if err != nil {
		return err
	}
	if task != c.Task {
		c.notes(in).Note("part of the task looked like a secret, and was sent as <redacted>")
	}
	if reply.Truncated {
		c.notes(in).Note("the model was stopped before it had finished its answer")
	}
	return c.showText(in, reply.Text, map[string]any{"response": reply, "memory_enabled": !c.NoMemory, "task_redacted": task != c.Task})
}

func (c *cortexAskCmd) pack(in *invocation, task string) (string, error) {
	if c.NoMemory {
		return "", nil
	}
	memory, err := c.memory(in)
	if err != nil {
		return "", err
	}
	return memory.Pack(in.ctx, task, c.MaxMemories, c.embedder(c.Timeout))
}
