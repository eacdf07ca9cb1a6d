package main

import (
	"errors"
	"fmt"
	"time"

	"agentidem/cmd/internal/provider"
	"agentidem/cmd/internal/workspaceview"
	"agentidem/runner/workspace/cortex"
)

// memory loads the project's memory, and says what it lacks.
func (f projectFlags) memory(in *invocation) (*cortex.Memory, error) {
	w, err := f.open()
	if err != nil {
		return nil, err
	}
	memory, err := cortex.Load(w)
	if err == nil {
		f.notes(in).MemoryGaps(memory)
	}
	return memory, err
}

type embeddingFlags struct {
	EmbeddingModel    string `and:"embedding" placeholder:"MODEL" help:"Also match by meaning, with this model."`
	EmbeddingEndpoint string `and:"embedding" placeholder:"URL" help:"The Ollama server that has that model. There is no default."`
}

func (f embeddingFlags) embedder(timeout seconds) *cortex.Embedder {
	const batchSize = 32
	if f.EmbeddingModel == "" {
		return nil
	}
	return provider.Embedder(provider.Config{Model: f.EmbeddingModel, Endpoint: f.EmbeddingEndpoint, Timeout: time.Duration(timeout)}, batchSize)
}

type cortexStatsCmd struct{ projectFlags }

func (cortexStatsCmd) Help() string {
	return "Example:\n\n\tagentidem workspace cortex memory stats"
}

func (c *cortexStatsCmd) Run(in *invocation) error {
	memory, err := c.memory(in)
	if err != nil {
		return err
	}
	return show(in, c.projectFlags, workspaceview.StatsOf(memory), workspaceview.View.Stats, exitPassed)
}

type cortexSearchCmd struct {
	Query string `arg:"" help:"Words of a task, or a path."`
	projectFlags
	Limit int `default:"5" placeholder:"N" help:"List the best N (default: 5)."`
	embeddingFlags
	Timeout seconds `default:"120" placeholder:"SECONDS" help:"How long to wait for each reply (default: 120)."`
}

func (cortexSearchCmd) Help() string {
	return `Example:

	agentidem workspace cortex memory search "refunds src/billing.py"`
}

func (c *cortexSearchCmd) Run(in *invocation) error {
	if c.Limit < 1 {
		return errors.New("--limit must be at least 1")
	}
	memory, err := c.memory(in)
	if err != nil {
		return err
	}
	hits, err := memory.Search(in.ctx, c.Query, c.Limit, c.embedder(c.Timeout))
	if err != nil {
		return err
	}
	return show(in, c.projectFlags, hits, workspaceview.View.Hits, exitPassed)
}

type cortexIndexCmd struct {
	projectFlags
	Endpoint  string  `required:"" placeholder:"URL" help:"An Ollama server, such as http://127.0.0.1:11434. It gets each run's task and paths."`
	Model     string  `default:"embeddinggemma" placeholder:"MODEL" help:"The embedding model (default: embeddinggemma)."`
	BatchSize int     `default:"32" placeholder:"N" help:"How many runs go in one request (default: 32)."`
	Timeout   seconds `default:"120" placeholder:"SECONDS" help:"How long to wait for each reply (default: 120)."`
}

func (cortexIndexCmd) Help() string {
	return "Example:\n\n\tagentidem workspace cortex memory index --endpoint http://127.0.0.1:11434"
}

func (c *cortexIndexCmd) Run(in *invocation) error {
	if c.BatchSize < 1 {
		return errors.New("--batch-size must be at least 1")
	}
	memory, err := c.memory(in)
	if err != nil {
		return err
	}
	embedder := provider.Embedder(provider.Config{Model: c.Model, Endpoint: c.Endpoint, Timeout: time.Duration(c.Timeout)}, c.BatchSize)
	if err := memory.Index(in.ctx, embedder); err != nil {
		return err
	}
	indexed := len(memory.Episodes)
	return c.showText(in, fmt.Sprintf("Runs indexed with %s: %d", c.Model, indexed), map[string]any{"indexed": indexed, "provider": "ollama", "model": c.Model})
}
