package cortex

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestNoSecretLeavesTheCapsule(t *testing.T) {
	p, s := newProject(t, rules), &model{}
	const key = "sk-proj-Q7vK2mXw9LpR4tZs"
	task := "deploy with " + key + " and " + secretInEnvironment
	id := p.run(task, `echo file-contents > .env; touch "src/$2" "$2"`, "bare-argument", key)
	embedder := &Embedder{"tiny", s.embed}
	m := p.memory()
	if err := m.Index(t.Context(), embedder); err != nil {
		t.Fatal(err)
	}
	skill := must(GenerateSkill(p.Workspace, id, task))
	hits := must(m.Search(t.Context(), task, 1, embedder))
	requests := s.took()
	equal(t, len(requests), 2)
	for _, text := range append(requests, p.pack(task), skill.File(), p.read(skill.File()), asJSON(hits), p.advise(id).RepairDirective) {
		contains(t, text, "deploy")
		lacks(t, strings.ToLower(text), strings.ToLower(key[8:]), secretInEnvironment, "file-contents", "bare-argument")
	}
	lacks(t, asJSON(m.FragilePaths()), key)
}

func render(markdown string) string {
	var page bytes.Buffer
	_ = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page)
	return page.String()
}

var codeOrComment = regexp.MustCompile(`<code>[^<]*</code>|<!--[^>]*-->`)

const markup = "``x` --> <img src=MARK> [MARK](MARK)\n\n# MARK\r- MARK \x1b[2J\u202e`"

func TestTasksAndPathsStayText(t *testing.T) {
	p := newProject(t, rules)
	id := p.run(markup, `touch -- "$1" "src/$1"`, markup)
	card := p.read(must(GenerateSkill(p.Workspace, id, "")).File())
	// A card's name and triggers are in lower case, and hold no markup.
	for _, markdown := range []string{card, p.pack(markup), p.advise(id).RepairDirective} {
		contains(t, markdown, "MARK")
		lacks(t, codeOrComment.ReplaceAllString(render(markdown), ""), "MARK", "<img")
		lacks(t, markdown, "\x1b", "\r")
	}
}

func FuzzCodeIsOneSpan(f *testing.F) {
	for _, seed := range []string{markup, "", " ", "`", "a\\", "\xff\x00", strings.Repeat("`", 600)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		equal(t, codeOrComment.ReplaceAllString(render("a "+code(text)+" b"), ""), "<p>a  b</p>\n")
	})
}
