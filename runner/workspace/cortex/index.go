package cortex

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"agentidem/runner/workspace/internal/capsule"
	"agentidem/runner/workspace/internal/tree"
)

// An Embedder lets a search match by meaning.
type Embedder struct {
	// Model tells this embedder's saved vectors from another's.
	Model string
	// Embed returns a vector for each text.
	Embed func(ctx context.Context, texts []string) ([][]float32, error)
}

const indexVersion = 1

// An index is only a cache. It is keyed by the hash of what was embedded, so it
// holds no text, and no vector can stand for a run that has gone or changed.
type index struct {
	SchemaVersion int                  `json:"schema_version"`
	Model         string               `json:"model"`
	Vectors       map[string][]float32 `json:"vectors"`
}

func (m *Memory) indexFile() string {
	return filepath.Join(m.workspace.Root(), tree.StoreName, "embeddings.json")
}

func keyOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Index embeds every episode afresh, and saves the vectors so that a search has
// only its query to embed. A failure leaves the old index as it was.
func (m *Memory) Index(ctx context.Context, embedder *Embedder) error {
	if len(m.Episodes) == 0 {
		return nil
	}
	ix := &index{indexVersion, embedder.Model, map[string][]float32{}}
	if err := ix.add(ctx, embedder, m.texts()); err != nil {
		return err
	}
	data, err := json.Marshal(ix)
	if err != nil {
		return err
	}
	return renameio.WriteFile(m.indexFile(), data, 0o600)
}

func (m *Memory) texts() (texts []string) {
	for _, e := range m.Episodes {
		texts = append(texts, e.text())
	}
	return texts
}

// add embeds the texts that have no vector yet.
func (ix *index) add(ctx context.Context, e *Embedder, texts []string) error {
	missing := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool { return ix.Vectors[keyOf(text)] != nil })
	if len(missing) == 0 {
		return nil
	}
	vectors, err := e.Embed(ctx, missing)
	switch {
	case err != nil:
		return err
	case len(vectors) != len(missing):
		return fmt.Errorf("model %q gave %d vectors for %d texts", e.Model, len(vectors), len(missing))
	case slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }):
		return fmt.Errorf("the vectors of model %q are empty, or differ in length", e.Model)
	}
	for i, text := range missing {
		ix.Vectors[keyOf(text)] = vectors[i]
	}
	return nil
}

// readIndex returns the saved vectors of a model, of which there may be none.
func (m *Memory) readIndex(model string) (*index, error) {
	var ix index
	err := capsule.ReadJSON(m.indexFile(), &ix)
	switch {
	case ix.SchemaVersion > indexVersion:
		return nil, fmt.Errorf("%s has format version %d, and this release reads %d: upgrade agentidem", m.indexFile(), ix.SchemaVersion, indexVersion)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf(`%w; "agentidem workspace cortex memory index" rebuilds it`, err)
	case ix.Model != model || ix.Vectors == nil:
		ix.Vectors = map[string][]float32{}
	}
	return &ix, nil
}

// similarities compares a query with each episode. Those that the index lacks
// are embedded now, so that all are scored alike.
func (m *Memory) similarities(ctx context.Context, query string, e *Embedder) (similarities []float64, err error) {
	if len(m.Episodes) == 0 {
		return nil, nil
	}
	ix, err := m.readIndex(e.Model)
	if err != nil {
		return nil, err
	}
	texts := m.texts()
	if err := ix.add(ctx, e, append(texts, query)); err != nil {
		return nil, err
	}
	asked := ix.Vectors[keyOf(query)]
	for _, text := range texts {
		known := ix.Vectors[keyOf(text)]
		if len(known) != len(asked) {
			return nil, fmt.Errorf(`the vectors of model %q have both %d and %d dimensions; "agentidem workspace cortex memory index" rebuilds the index`, e.Model, len(known), len(asked))
		}
		similarities = append(similarities, cosine(asked, known))
	}
	return similarities, nil
}

// cosine counts opposite vectors as unrelated.
func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	if ab <= 0 {
		return 0
	}
	return ab / math.Sqrt(aa*bb)
}
