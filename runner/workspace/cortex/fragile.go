package cortex

import (
	"cmp"
	"maps"
	"slices"

	"agentidem/spec/policy"
)

// A FragilePath counts the runs whose change to a path got each decision.
type FragilePath struct {
	Path   string `json:"path"`
	Deny   int    `json:"deny"`
	Review int    `json:"review"`
}

// FragilePaths lists the paths with a change that was not allowed. Denials rank
// first, since a policy may well ask for review of the files most worked on.
func (m *Memory) FragilePaths() []FragilePath {
	byPath := map[string]FragilePath{}
	for _, e := range m.Episodes {
		for _, c := range e.changes {
			f := byPath[c.path]
			switch f.Path = c.path; c.decision {
			case policy.Deny:
				f.Deny++
			case policy.Review:
				f.Review++
			default:
				continue
			}
			byPath[c.path] = f
		}
	}
	fragile := slices.AppendSeq([]FragilePath{}, maps.Values(byPath))
	slices.SortFunc(fragile, func(a, b FragilePath) int {
		return cmp.Or(b.Deny-a.Deny, b.Review-a.Review, cmp.Compare(a.Path, b.Path))
	})
	return fragile
}
