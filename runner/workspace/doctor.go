package workspace

import (
	"errors"
	"os/exec"
	"runtime"

	"agentidem/runner/internal/process"
	"agentidem/runner/workspace/internal/capsule"
	"agentidem/runner/workspace/internal/watch"
)

// A Diagnosis says what a run can and cannot do on this machine.
type Diagnosis struct {
	SchemaVersion int          `json:"schema_version"`
	Platform      string       `json:"platform"`
	Root          string       `json:"root"`
	Capabilities  []Capability `json:"capabilities"`
	Runs          int          `json:"runs"`
	StoreBytes    int64        `json:"store_bytes"`
}

// A Capability is one thing that a command might do, and what becomes of it.
type Capability struct {
	Name string `json:"name"`
	// Level is prevented, observed, available or unavailable.
	Level  string `json:"level"`
	Detail string `json:"detail"`
}

// Doctor tries out what a run relies on.
func (w *Workspace) Doctor() (*Diagnosis, error) {
	_, tableErr := process.Table()
	_, portsErr := watch.ListListeners()
	srt, srtErr := exec.LookPath("srt")
	detached := "detached ones too"
	if runtime.GOOS != "linux" {
		detached = "unless they detach before they are seen"
	}
	d := &Diagnosis{SchemaVersion: schemaVersion, Platform: runtime.GOOS + "/" + runtime.GOARCH, Root: w.root, Capabilities: []Capability{
		{"denied_command", "prevented", "a denied program is not launched; what a script or an agent starts is not judged"},
		{"file_changes", "observed", "inside the root, after the command has ended; they can then be rolled back"},
		probed(Capability{"processes", "observed", "descendants are listed, and stopped at the end, " + detached}, tableErr),
		probed(Capability{"listening_ports", "observed", "TCP listeners of the whole machine, before and after"}, portsErr),
		{"outside_the_root", "unavailable", "reads, network traffic and writes outside the root are neither seen nor prevented"},
		probed(Capability{"sandbox", "available", "--runtime srt uses " + srt + ", which prevents what its own settings say"}, srtErr),
	}}
	s, err := w.open(capsule.Open)
	if errors.Is(err, capsule.ErrNoStore) {
		return d, nil
	} else if err != nil {
		return nil, err
	}
	defer s.Close()
	runs, err := s.history(capsule.Runs)
	if err != nil {
		return nil, err
	}
	d.Runs = len(runs)
	d.StoreBytes, err = s.Size()
	return d, err
}

func probed(c Capability, err error) Capability {
	if missing, ok := errors.AsType[*exec.Error](err); ok {
		c.Level, c.Detail = "unavailable", missing.Name+" is not on PATH"
	} else if err != nil {
		c.Level, c.Detail = "unavailable", err.Error()
	}
	return c
}
