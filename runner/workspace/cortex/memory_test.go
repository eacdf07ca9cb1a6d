package cortex

import (
	"context"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"agentidem/runner/workspace"
)

func tasksOf(hits []Hit) (tasks []string) {
	for _, hit := range hits {
		tasks = append(tasks, hit.Episode.Task)
	}
	return tasks
}

func TestSearchRanksByWordsPathsRecencyAndRisk(t *testing.T) {
	episode := func(task, outcome string, radius, days int, path string) Episode {
		return Episode{
			Task: task, Outcome: outcome, BlastRadius: radius, Timestamp: time.Now().AddDate(0, 0, -days),
			Paths: []string{path}, changes: []change{{path: path}},
		}
	}
	m := &Memory{Episodes: []Episode{
		episode("wreck the lot", "DENY", 100, 0, "x"),
		episode("cache new", allowed, 0, 0, "x"),
		episode("cache risky", "DENY", 60, 0, "x"),
		episode("cache old", allowed, 0, 90, "x"),
		episode("one", allowed, 0, 0, "data.go"),
		episode("Größe ändern.", allowed, 0, 400, "src/billing/a.go"),
	}}
	search := func(query string) []Hit { return must(m.Search(t.Context(), query, 10, nil)) }
	hits := search("the cache")
	equal(t, tasksOf(hits), []string{"cache risky", "cache new", "cache old"})
	if want := 0.67/math.Sqrt(3) + 0.12/math.E + 0.08*0.05; math.Abs(hits[2].Score-want) > 1e-4 {
		t.Errorf("score %v, want %v", hits[2].Score, want)
	}
	for _, query := range []string{"ÄNDERN", "billing"} {
		equal(t, tasksOf(search(query)), []string{"Größe ändern."})
	}
	contains(t, asJSON(search("Mend ./data.go.")[0].Reasons), "changed data.go")
	lacks(t, asJSON(search("metadata.go in a box")), "changed data.go", "changed x")
	equal(t, search("nothing alike"), []Hit{})
	_, err := m.Search(t.Context(), " ", 1, nil)
	fails(t, err, "query is empty")
}

func TestMemoryFollowsTheCapsules(t *testing.T) {
	p := newProject(t, rules)
	contains(t, p.pack("anything"), "Recorded runs: 0.", "`.env`, `keys/**`")

	p.run("notes", "echo 1 > NOTES")
	p.run("notes", "echo 2 > NOTES")
	denied := p.run("secrets", "echo 1 > .env")
	equal(t, p.memory().FragilePaths(), []FragilePath{{".env", 1, 0}, {"NOTES", 0, 2}})

	result := ".agentdiff/store/runs/" + denied + "/result.json"
	p.write(result, strings.ReplaceAll(p.read(result), `"deny"`, `"allow"`))
	equal(t, p.memory().Damaged, []string{denied})
	equal(t, p.memory().FragilePaths(), []FragilePath{{"NOTES", 0, 2}})
	contains(t, p.pack("secrets"), "1 with a damaged record")
	_, err := Advise(t.Context(), p.Workspace, denied)
	fails(t, err, "is damaged", "result.json", "workspace verify "+denied)
	_, err = GenerateSkill(p.Workspace, denied, "")
	fails(t, err, "is damaged")

	must(p.Prune(workspace.PruneOptions{IDs: []string{denied}}))
	equal(t, p.memory().Damaged, []string{})
}

// To this model, all texts about money mean the same.
type model struct{ texts []string }

func (m *model) embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	m.texts = append(m.texts, texts...)
	for _, text := range texts {
		if strings.Contains(text, "refund") || strings.Contains(text, "money") {
			vectors = append(vectors, []float32{3, 0})
		} else {
			vectors = append(vectors, []float32{0, 2})
		}
	}
	return vectors, nil
}

// took returns the texts that were embedded since it was last called.
func (m *model) took() (texts []string) {
	texts, m.texts = m.texts, nil
	return texts
}

func TestEmbeddings(t *testing.T) {
	p, s := newProject(t, rules), &model{}
	embedder := &Embedder{"tiny", s.embed}
	search := func() ([]Hit, error) { return p.memory().Search(t.Context(), "money", 5, embedder) }
	const file = ".agentdiff/embeddings.json"
	p.run("refund", "true")
	p.run("typo", "true")
	if err := p.memory().Index(t.Context(), embedder); err != nil {
		t.Fatal(err)
	}
	equal(t, len(s.took()), 2)
	frozen := string(must(os.ReadFile("testdata/embeddings-version1.json")))
	equal(t, p.read(file), frozen)

	hits := must(search())
	equal(t, tasksOf(hits), []string{"refund"})
	equal(t, math.Round(hits[0].Score*1e4), 5525) // 0.48 + 0.07 + 0.05 × 0.05
	equal(t, s.took(), []string{"money"})

	p.run("refund again", "true")
	equal(t, tasksOf(must(search())), []string{"refund again", "refund"})
	equal(t, len(s.took()), 2)
	embedder.Model = "another"
	must(search())
	equal(t, len(s.took()), 4)

	for want, vectors := range map[string][][]float32{"gave 1 vectors for 3": {{1}}, "empty": {{}, {}, {}}, "differ": {{1}, {1}, {1, 2}}} {
		unfit := func(context.Context, []string) ([][]float32, error) { return vectors, nil }
		fails(t, p.memory().Index(t.Context(), &Embedder{"tiny", unfit}), want)
	}
	equal(t, p.read(file), frozen)
	embedder.Model = "tiny"
	for text, want := range map[string]string{
		"{": "rebuilds it", `{"schema_version": 2}`: "upgrade", strings.ReplaceAll(frozen, "[3,0]", "[3]"): "dimensions",
	} {
		p.write(file, text)
		_, err := search()
		fails(t, err, want)
	}
}
