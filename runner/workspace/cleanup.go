package workspace

import (
	"fmt"
	"time"

	"agentidem/runner/workspace/internal/capsule"
	"agentidem/runner/workspace/internal/watch"
)

// Cleanup stops the processes of a run that still live. Each gets the grace
// period between SIGTERM and SIGKILL.
func (w *Workspace) Cleanup(id string, grace time.Duration) (*Cleanup, error) {
	s, c, err := w.openRun(id)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	// An altered record could name any process on the machine.
	if v, err := verifySeal(c); err != nil {
		return nil, err
	} else if !v.OK {
		return nil, damaged(c, fmt.Errorf("%s: %s", v.Issues[0].Path, v.Issues[0].Reason))
	}
	var runtime Runtime
	if err := c.Read(capsule.Runtime, &runtime); err != nil {
		return nil, damaged(c, err)
	}
	var processes []watch.Process
	for _, p := range runtime.OwnedProcesses {
		processes = append(processes, watch.Process(p))
	}
	cleanup := cleanupOf(watch.Stop(processes, grace))
	_ = c.Write(capsule.CleanupResult, cleanup) // only for inspect to show
	return &cleanup, nil
}

var cleanupDetails = map[string]string{
	watch.Killed:       "it outlasted SIGTERM",
	watch.PIDReused:    "another process has its id now, and was left alone",
	watch.AccessDenied: "it belongs to another user",
	watch.StillRunning: "it outlasted SIGKILL",
}

func cleanupOf(outcomes []watch.Outcome) Cleanup {
	c := Cleanup{Outcomes: []CleanupOutcome{}}
	for _, o := range outcomes {
		if o.Action != watch.AlreadyExited && o.Action != watch.PIDReused {
			c.Targeted++
		}
		c.Outcomes = append(c.Outcomes, CleanupOutcome{Process(o.Process), o.Action, cleanupDetails[o.Action]})
	}
	return c
}

// Orphans counts the processes that could not be stopped.
func (c Cleanup) Orphans() (count int) {
	for _, o := range c.Outcomes {
		if o.Action == watch.AccessDenied || o.Action == watch.StillRunning {
			count++
		}
	}
	return count
}
