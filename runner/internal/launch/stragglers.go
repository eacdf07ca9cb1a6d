package launch

import (
	"time"

	"agentidem/runner/internal/fault"
)

// A child that outlives the target, as after "curl … &", may still have a write to make.
const stragglerGrace = time.Second

// EndStragglers gives the processes that a target left behind a moment to end,
// and warns if they had to be killed.
func EndStragglers(gate *fault.Gate, tree interface{ Settle(time.Duration) bool }) {
	if tree.Settle(stragglerGrace) {
		gate.Warnf("the target left processes running, which were killed %s after it ended: wait for them if they have work to do", stragglerGrace)
	}
}
