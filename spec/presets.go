package spec

import (
	"fmt"
	"slices"
	"strings"

	"agentidem/spec/internal/document"
	"agentidem/spec/internal/format"
	"agentidem/trace"
)

// presets are the first so many kinds of fault.
var presets = map[string][]string{format.Standard: trace.FaultKinds()[:5], format.Thorough: trace.FaultKinds()[:9]}

func defaultFaults() []Schedule { return []Schedule{{expand(format.Standard, Fault{})}} }

// expand gives the faults that a kind or a preset stands for, with their defaults.
func expand(name string, options Fault) Step {
	kinds, isPreset := presets[name]
	if !isPreset {
		kinds = []string{name}
	}
	var step Step
	for _, kind := range kinds {
		fault := options
		fault.Kind, fault.FromPreset = kind, isPreset
		as, times := []trace.Failure(nil), []trace.Times{1}
		switch kind {
		case trace.FailBefore, trace.LostAck:
			// An SDK's own retries hide a single failure from the agent's code.
			as, times = []trace.Failure{{Mode: trace.Reset}, {Status: 500}}, []trace.Times{1, 5}
		case trace.LateCommit:
			as = []trace.Failure{{Mode: trace.Reset}}
		case trace.DuplicateDelivery, trace.Reorder:
			if isPreset { // its options pick operations, and these faults strike none
				fault = Fault{Kind: kind, FromPreset: true, Position: options.Position}
			}
		}
		if fault.As == nil {
			fault.As = as
		}
		if fault.Times == nil {
			fault.Times = times
		}
		step = append(step, &fault)
	}
	return step
}

func faultNames() []string {
	return append(trace.FaultKinds(), format.Standard, format.Thorough)
}

// UseFaults replaces the scenario's faults with the named kinds and presets.
// A kind that the spec lists outside a schedule keeps the options it has there.
func (s *Scenario) UseFaults(names []string) error {
	var faults []Schedule
	for _, written := range strings.Split(strings.Join(names, ","), ",") {
		name := document.Fold(written)
		if name == "" {
			continue
		}
		if !slices.Contains(faultNames(), name) {
			return fmt.Errorf("unknown fault %q: %s", written, document.DidYouMean(name, faultNames()))
		}
		var step Step
		for _, fault := range expand(name, Fault{}) {
			step = append(step, s.configured(fault)...)
		}
		faults = append(faults, Schedule{step})
	}
	if len(faults) == 0 {
		return fmt.Errorf("no fault is named: %s", document.DidYouMean("", faultNames()))
	}
	s.Faults = faults
	return nil
}

// configured returns the spec's own entries for a fault's kind, or else the fault.
func (s *Scenario) configured(plain *Fault) Step {
	var step Step
	for _, schedule := range s.Faults {
		for _, fault := range slices.Concat(schedule...) {
			if len(schedule) == 1 && fault.Kind == plain.Kind {
				own := *fault
				own.FromPreset = own.FromPreset && plain.FromPreset
				step = append(step, &own)
			}
		}
	}
	if step == nil {
		return Step{plain}
	}
	return step
}
