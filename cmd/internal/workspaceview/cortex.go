package workspaceview

import (
	"cmp"
	"fmt"
	"strings"

	"agentidem/cmd/internal/report"
	"agentidem/runner/workspace/cortex"
)

// Text prints Markdown or a model's answer. A harmless line is left exactly as
// it is, with its tabs and the invisible joiners that some scripts spell with.
func (v View) Text(text string) {
	harmless := strings.NewReplacer("\t", "", "\u200c", "", "\u200d", "")
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if rest := strings.TrimRight(harmless.Replace(line), " "); report.PrintableLines(rest) == rest {
			fmt.Fprintln(v.Out, line)
		} else {
			v.line("%s", line)
		}
	}
}

// Note prints a remark beside a result.
func (v View) Note(format string, args ...any) { v.line("agentidem: "+format, args...) }

// MemoryGaps says what a memory lacks.
func (v View) MemoryGaps(m *cortex.Memory) {
	for _, id := range m.Damaged {
		v.Note("run %s is damaged, and is left out; to see why: %s", id, v.command("verify", id))
	}
	if len(m.Episodes)+len(m.Damaged) == 0 {
		v.Note(`no runs are recorded here, so the memory is empty; "%s -- COMMAND" records one`, v.command("run"))
	}
}

// Hits prints the matches of a search, and why each is one.
func (v View) Hits(hits []cortex.Hit) {
	if len(hits) == 0 {
		v.line("No run matches.")
	}
	for _, hit := range hits {
		e := hit.Episode
		v.line("%.3f  %s  %s  %s", hit.Score, e.RunID, e.Status, shorten(cmp.Or(e.Task, "(no task)"), briefLineWidth))
		v.line("       %s", strings.Join(hit.Reasons, "; "))
	}
}

// Advice prints what to do about a run.
func (v View) Advice(a *cortex.Advice) {
	v.line("%s  %s, blast radius %d  run %s", a.Status, a.RunStatus, a.BlastRadiusScore, a.RunID)
	label := "Revert"
	if a.RolledBack {
		label = "Reverted"
	}
	var files, conflicts [][]string
	for _, path := range a.FilesToRevert {
		files = append(files, []string{label, path})
	}
	for _, c := range a.Conflicts {
		conflicts = append(conflicts, []string{"Cannot restore", c.Path + ": " + c.Reason})
	}
	v.list(files)
	v.list(conflicts)
	if a.RecoveryCommand != "" && !a.RolledBack {
		v.list([][]string{{a.RecoveryCommand}})
	}
	v.line("")
	v.line("%s", a.RepairDirective)
}

// Skill says where a new card is.
func (v View) Skill(s *cortex.Skill) {
	v.line("Wrote %s from run %s (%s)", s.File(), s.RunID, s.Status)
}

// Skills lists the cards.
func (v View) Skills(skills []cortex.Skill) {
	if len(skills) == 0 {
		v.line("No skill cards. To make one: %s", v.command("cortex", "skill", "generate", "latest"))
	}
	var rows [][]string
	for _, s := range skills {
		rows = append(rows, []string{s.File(), string(s.Status), shorten(s.Title, briefLineWidth)})
	}
	v.table(rows)
}
