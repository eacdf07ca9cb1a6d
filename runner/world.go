package runner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"time"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/fault"
	"agentidem/runner/internal/redact"
	"agentidem/spec"
)

// A short timeout for the target must not cut a setup or a probe off.
const leastChoreTimeout = time.Minute

// world is all that surrounds the target in one case: its folder, its
// variables and its services. Nothing of it outlives the case.
type world struct {
	suite *suite
	// shared is the world as the target's launcher sees it. Each service gets a copy.
	shared   *boundary.World
	secrets  *redact.Redactor
	sessions []boundary.Session
	// workDir is where the target runs, unless it has a dir of its own.
	workDir string
	// workspace is nil unless the spec has one.
	workspace *caseWorkspace

	environ  []string
	prefixes []boundary.Prefix
}

func newWorld(s *suite, slot *boundary.Slot, gate *fault.Gate) *world {
	w := &world{suite: s, secrets: redact.New(s.secrets), workDir: s.scenario.Dir}
	w.secrets.Spare(s.asserted.text)
	w.shared = &boundary.World{
		Slot: slot, Gate: gate, SpecDir: s.scenario.Dir, Environ: w.environWith,
		AddSecret: w.secrets.Found, Redact: w.secrets.Text, Asserted: s.asserted.words,
		Operations: s.scenario.Operations,
		Scope: spec.Scope{
			Matrix: s.report.Matrix, Env: s.session.env, Dir: slot.CaseDir(), Bin: s.bin,
			Services: map[string]spec.ServiceInfo{},
		},
	}
	w.environ = append(slices.Clip(s.session.environ), "AGENTIDEM_DIR="+slot.CaseDir())
	w.secrets.Replace(slot.Keeper.Dir(), "<tmp>")
	w.secrets.Replace(slot.CaseDir(), "<dir>")
	w.secrets.Replace(s.bin, "<bin>")
	return w
}

// open makes the world ready for the first delivery.
func (w *world) open(ctx context.Context) error {
	if err := errors.Join(emptyFolder(w.shared.CaseDir()), w.copyWorkspace()); err != nil {
		return err
	}
	for _, each := range w.suite.services {
		if err := w.locate(each); err != nil {
			return fmt.Errorf("service %s: %w", each.name, err)
		}
	}
	if err := errors.Join(w.pickPort(&w.shared.Scope), nameSecrets(w.secrets, w.suite.scenario, &w.shared.Scope)); err != nil {
		return err
	}
	for _, each := range w.suite.services {
		own := *w.shared
		if err := w.pickPort(&own.Scope); err != nil {
			return err
		}
		session, err := each.Open(ctx, &own)
		if err != nil {
			return fmt.Errorf("service %s: %w", each.name, err)
		}
		w.sessions = append(w.sessions, session)
	}
	if setup := w.suite.scenario.Setup; len(setup) > 0 {
		if _, err := w.runChore(ctx, "setup", setup); err != nil {
			return err
		}
	}
	return w.watchWorkspace(ctx)
}

func emptyFolder(dir string) error {
	// Most cases leave it as it was, and making it anew takes a tenth of a short one.
	if info, err := os.Lstat(dir); err == nil && info.Mode() == os.ModeDir|0o700 {
		if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
			return nil
		}
	}
	// What cannot be removed now, as it is read-only, goes with the keeper's folder.
	if os.RemoveAll(dir) != nil {
		if err := os.Rename(dir, fmt.Sprint(dir, time.Now().UnixNano())); err != nil {
			return err
		}
	}
	return os.Mkdir(dir, 0o700)
}

func (w *world) locate(each service) error {
	address, err := each.Locate(w.shared.Slot)
	if err != nil {
		return err
	}
	w.shared.Scope.Services[each.name] = address.ServiceInfo
	w.environ = appendVariables(w.environ, address.Env)
	for _, name := range each.urlEnv {
		w.environ = append(w.environ, name+"="+address.URL)
	}
	w.prefixes = append(w.prefixes, address.Prefixes...)
	if parsed, err := url.Parse(address.URL); err == nil && parsed.Port() != "" {
		w.secrets.Replace(parsed.Host, "<"+each.name+">")
	}
	return nil
}

func (w *world) pickPort(scope *spec.Scope) (err error) {
	if w.suite.usesPort {
		scope.Port, err = w.shared.Keeper.FreePort()
		for _, host := range []string{"127.0.0.1", "localhost"} {
			w.secrets.Replace(fmt.Sprint(host, ":", scope.Port), host+":<port>")
		}
	}
	return err
}

func (w *world) runChore(ctx context.Context, role string, command spec.Command) (string, error) {
	timeout := max(w.suite.target.Timeout, leastChoreTimeout)
	return chore{role, command, w.shared.SpecDir, w.environWith(nil), timeout}.run(ctx, w.shared.Keeper, &w.shared.Scope)
}

// drain returns when all that the target sent before it ended has taken effect.
func (w *world) drain() {
	for _, session := range w.sessions {
		session.Drain()
	}
	w.shared.Gate.Settle(w.suite.target.Timeout)
}

func (w *world) close() error {
	var errs []error
	for _, session := range slices.Backward(w.sessions) {
		errs = append(errs, session.Close())
	}
	return errors.Join(errs...)
}
