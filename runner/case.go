package runner

import (
	"context"
	"errors"
	"net"
	"time"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/fault"
	"agentidem/runner/internal/redact"
	"agentidem/trace"
)

// finishedCase is what one run leaves behind.
type finishedCase struct {
	course  *fault.Course
	secrets *redact.Redactor
	cost
}

// run is the life of one case, or of a clean run when planned is nil. Whatever
// goes wrong is in the trace.
func (s *suite) run(ctx context.Context, slot *boundary.Slot, planned *plannedCase) finishedCase {
	if planned == nil {
		planned = &plannedCase{}
	}
	started := time.Now()
	plan := fault.Plan{Faults: planned.faults, Operations: s.scenario.Operations, Hold: s.hold(planned.faults)}
	queue := newQueue(s, plan)
	if len(planned.next) > 0 && !s.session.options.Exhaustive && s.seesWholeWorld() {
		queue.folders = map[trace.Turn]string{}
	}
	gate, caseCtx := fault.NewGate(ctx, plan, queue)
	w := newWorld(s, slot, gate)

	err := w.open(caseCtx)
	if err == nil {
		err = queue.deliverAll(caseCtx, w)
	}
	gate.Close()
	state := map[string]any{}
	var files *trace.Workspace
	if err == nil && caseCtx.Err() == nil {
		files, err = w.changes(caseCtx)
	}
	if err == nil && caseCtx.Err() == nil {
		state, err = w.finalState(caseCtx)
	}
	if err = errors.Join(err, w.close()); err != nil {
		gate.Errorf("%v", err)
	}
	noteBlocked(gate, slot.Keeper.Blocked())

	course := gate.Course()
	course.Inputs, course.Folders = queue.inputs, queue.folders
	t := course.Trace
	t.Target, t.Spec, t.Matrix, t.Case = s.target.Name, s.scenario.File, s.report.Matrix, planned.id
	t.State, t.Workspace, t.Run = state, files, queue.summary()
	w.secrets.Trace(t)
	return finishedCase{course, w.secrets, cost{wall: time.Since(started), cpu: queue.cpu, held: course.Held}}
}

func noteBlocked(gate *fault.Gate, destinations []string) {
	for _, destination := range destinations {
		gate.NoteBlocked(destination)
		gate.Warnf("the closed network blocked %s; if the target should reach it, add: network: {allow: [%s]}", destination, allowEntry(destination))
	}
}

// allowEntry returns the item of network.allow that lets a destination through.
func allowEntry(destination string) string {
	host, port, err := net.SplitHostPort(destination)
	switch {
	case err != nil:
		return trace.Canonical(destination + ":443")
	case net.ParseIP(host).IsLoopback():
		return port
	}
	return trace.Canonical(destination)
}
