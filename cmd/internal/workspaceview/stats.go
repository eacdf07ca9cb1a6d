package workspaceview

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"agentidem/runner/workspace"
	"agentidem/runner/workspace/cortex"
)

const maxFragilePaths = 5

// Stats sum a memory up, under the names that AgentDiff's JSON has.
type Stats struct {
	TotalEpisodes       int                  `json:"total_episodes"`
	DamagedRuns         []string             `json:"damaged_runs"`
	Outcomes            map[string]int       `json:"outcomes"`
	Statuses            map[string]int       `json:"statuses"`
	FragilePathsTracked int                  `json:"fragile_paths_tracked"`
	FragilePaths        []cortex.FragilePath `json:"fragile_paths"`
	TopFragilePaths     [][2]any             `json:"top_fragile_paths"`
	// A capsule knows an agent only by its program, which is the key of these two.
	ModelStats        map[string]programStats `json:"model_stats"`
	ModelsBenchmarked []string                `json:"models_benchmarked"`
}

type programStats struct {
	TotalRuns      int     `json:"total_runs"`
	CleanRuns      int     `json:"clean_runs"`
	AvgBlastRadius float64 `json:"avg_blast_radius"`
	points         int
}

// StatsOf counts outcomes and fragile paths.
func StatsOf(m *cortex.Memory) *Stats {
	fragile := m.FragilePaths()
	s := &Stats{
		TotalEpisodes: len(m.Episodes), DamagedRuns: m.Damaged, Outcomes: map[string]int{}, Statuses: map[string]int{},
		FragilePathsTracked: len(fragile), FragilePaths: fragile[:min(len(fragile), maxFragilePaths)],
		TopFragilePaths: [][2]any{}, ModelStats: map[string]programStats{},
	}
	for _, f := range s.FragilePaths {
		s.TopFragilePaths = append(s.TopFragilePaths, [2]any{f.Path, f.Deny + f.Review})
	}
	for _, e := range m.Episodes {
		s.Outcomes[e.Outcome]++
		s.Statuses[string(e.Status)]++
		p := s.ModelStats[e.Program]
		if p.TotalRuns++; e.Status == workspace.StatusPassed {
			p.CleanRuns++
		}
		p.points += e.BlastRadius
		p.AvgBlastRadius = math.Round(10*float64(p.points)/float64(p.TotalRuns)) / 10
		s.ModelStats[e.Program] = p
	}
	s.ModelsBenchmarked = append([]string{}, slices.Sorted(maps.Keys(s.ModelStats))...)
	return s
}

// Stats prints outcomes and fragile paths.
func (v View) Stats(s *Stats) {
	v.line("%s in memory", count(s.TotalEpisodes, "run", "runs"))
	if s.TotalEpisodes == 0 {
		return
	}
	v.list([][]string{{"Outcomes", tally(s.Outcomes)}, {"Statuses", tally(s.Statuses)}})
	if len(s.FragilePaths) > 0 {
		rows := [][]string{{"Fragile path", "Denied", "For review"}}
		for _, f := range s.FragilePaths {
			rows = append(rows, []string{f.Path, fmt.Sprint(f.Deny), fmt.Sprint(f.Review)})
		}
		v.list(rows)
	}
	if more := s.FragilePathsTracked - len(s.FragilePaths); more > 0 {
		v.line("  and %d more", more)
	}
	rows := [][]string{{"Program", "Runs", "Passed", "Mean blast radius"}}
	for _, name := range s.ModelsBenchmarked {
		p := s.ModelStats[name]
		rows = append(rows, []string{name, fmt.Sprint(p.TotalRuns), fmt.Sprint(p.CleanRuns), fmt.Sprint(p.AvgBlastRadius)})
	}
	v.list(rows)
}

func tally(counts map[string]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[key], strings.ToLower(key)))
	}
	return strings.Join(parts, ", ")
}
