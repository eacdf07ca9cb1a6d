package assertions

import (
	"maps"
	"slices"

	"agentidem/trace"
)

// NotJudged lists what a trace holds that the checks leave out, with the reasons.
func (j *Judge) NotJudged(t *trace.Trace) (omissions []Omission) {
	// Only names matter here, so the ledger is spared the identities.
	brief := &ledger{Trace: t, rule: j.rule, byName: map[string]*account{}}
	marks, ignored := map[string]bool{}, map[string]bool{}
	for i := range t.Operations {
		switch op := &t.Operations[i]; {
		case op.Kind == trace.Ignored && !ignored[op.Name]:
			ignored[op.Name] = true
			omissions = append(omissions, Omission{op.Name, "its kind is ignored"})
		case op.Kind == trace.Write:
			brief.enter(i)
			marks[op.Name] = op.Boundary == trace.Function
		}
	}
	for _, a := range brief.accounts {
		if !a.encloses && !j.norm.encloses(a.name) {
			omissions = append(omissions, j.omissionsOf(a, t)...)
		} else if marks[a.name] {
			omissions = append(omissions, Omission{a.name, "the writes that it makes to a service are judged in its place"})
		}
	}
	if j.norm == nil {
		return append(omissions, j.omissionsWithoutBaseline()...)
	}
	return append(omissions, j.norm.files().omissions...)
}

func (j *Judge) omissionsOf(a *account, t *trace.Trace) (omissions []Omission) {
	switch {
	case a.guarantee == trace.NoGuarantee:
		return []Omission{{a.name, "its guarantee is none"}}
	case a.presumedIdempotent() && t.Workspace == nil && len(j.scenario.Assertions) == 0:
		return []Omission{{a.name, "it is taken to be idempotent, so its repeats are not counted: set its guarantee, or add a probe and an assertion"}}
	case a.guarantee == trace.Converges:
		keys := j.stateKeys(a, t.State)
		if len(keys) == 0 && t.Workspace == nil {
			return []Omission{{a.name, "it converges, but there is no state to compare: add a probe"}}
		}
		for _, key := range keys {
			if j.norm != nil && j.norm.tables[key] != nil && j.norm.tables[key]().bag.Opaque {
				omissions = append(omissions, Omission{"state." + key, "its values differ too much between clean runs to be compared"})
			}
		}
	case j.norm != nil && a.forbidsExtra() && j.norm.effects[a.name] != nil && !slices.Contains(j.norm.unsteady, a.name) && j.norm.effects[a.name]().Opaque:
		return []Omission{{a.name, "its effects are counted but not compared, as they differ too much between clean runs: give it an identity"}}
	}
	return omissions
}

func (j *Judge) omissionsWithoutBaseline() (omissions []Omission) {
	if len(j.clean) > 0 {
		return nil // the baseline failed, and that is reported
	}
	const reason = "there is no clean run to compare with"
	for _, code := range []string{ExtraWrite, WrongWrite, LostWrite, Stuck, StateDiffers} {
		omissions = append(omissions, Omission{code, reason})
	}
	for _, assertion := range j.scenario.Assertions {
		if needsBaseline(assertion) {
			omissions = append(omissions, Omission{assertion.Name, reason})
		}
	}
	return omissions
}

func (f *fileNorm) findOmissions() (omissions []Omission) {
	for _, path := range slices.Sorted(maps.Keys(f.steady)) {
		if len(omissions) < maxShown && contentVaries(f.steady[path]) {
			omissions = append(omissions, Omission{path, "its content differs between clean runs, so only its size is compared"})
		}
	}
	return omissions
}
