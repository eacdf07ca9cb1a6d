package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"agentidem/cmd/internal/workspaceview"
	"agentidem/spec/policy"
)

type workspacePolicyCmd struct {
	Init     policyInitCmd     `cmd:"" help:"Write a commented policy to start from."`
	Validate policyValidateCmd `cmd:"" help:"Check a policy, and warn of patterns that can never match."`
	Explain  policyExplainCmd  `cmd:"" help:"Show the decision on a path or a command, and its rule."`
}

func (workspacePolicyCmd) Help() string {
	return "Example:\n\n\tagentidem workspace policy init\n\tagentidem workspace policy explain .env"
}

type policyInitCmd struct {
	Output string `default:"agentdiff.yaml" placeholder:"FILE" help:"Where to write it."`
	Force  bool   `help:"Replace the file if it exists."`
}

func (policyInitCmd) Help() string {
	return "Example:\n\n\tagentidem workspace policy init --output strict.yaml"
}

func (c *policyInitCmd) Run(in *invocation) error {
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if c.Force {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC | syscall.O_NOFOLLOW
	}
	// Of the two names, this one wins, and would quietly put the template in place of the user's rules.
	if other := strings.TrimSuffix(c.Output, "yaml") + "yml"; filepath.Base(c.Output) == policy.FileName {
		if _, err := os.Lstat(other); err == nil {
			return fmt.Errorf("%s already exists, and %s would take its place: edit it, or name another file with --output", other, c.Output)
		}
	}
	if err := os.MkdirAll(filepath.Dir(c.Output), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(c.Output, flags, 0o666)
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s already exists; --force replaces it", c.Output)
	case errors.Is(err, syscall.ELOOP):
		return fmt.Errorf("%s is a symlink; remove it first", c.Output)
	case err != nil:
		return err
	}
	_, err = file.WriteString(policy.Template)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Fprintf(in.stdout, "Wrote %s. Edit allow_write to name the folders that an agent may change.\n", c.Output)
	return nil
}

type policyValidateCmd struct {
	File   string `arg:"" optional:"" help:"The policy (default: agentdiff.yaml)."`
	Policy string `placeholder:"FILE" help:"The same, as a flag."`
}

func (policyValidateCmd) Help() string {
	return "Exits 2 if the policy has a mistake.\n\nExample:\n\n\tagentidem workspace policy validate --policy strict.yaml"
}

func (c *policyValidateCmd) Run(in *invocation) error {
	if c.File != "" && c.Policy != "" {
		return errors.New("two policies are named: give one at a time")
	}
	p, err := loadPolicy(in, cmp.Or(c.File, c.Policy), ".")
	if err != nil {
		return err
	}
	if p.File == "" {
		return fmt.Errorf(`there is no %s here: name a file with --policy, or write one with "agentidem workspace policy init"`, policy.FileName)
	}
	fmt.Fprintf(in.stdout, "%s is a valid policy (version %d)\n", p.File, p.Version)
	return nil
}

type policyExplainCmd struct {
	Path string `arg:"" optional:"" help:"A path relative to the root."`
	projectFlags
	Command bool   `help:"Explain the command after -- instead."`
	Policy  string `placeholder:"FILE" help:"The policy (default: agentdiff.yaml in the root, or the built-in one)."`
}

func (policyExplainCmd) Help() string {
	return "Example:\n\n\tagentidem workspace policy explain src/app.py\n\tagentidem workspace policy explain --command -- env rm -r src"
}

func (c *policyExplainCmd) Run(in *invocation) error {
	p, err := loadPolicy(in, c.Policy, c.Root)
	if err != nil {
		return err
	}
	var decision policy.Decision
	words := in.argv
	if c.Path != "" {
		words = append([]string{c.Path}, words...)
	}
	switch {
	case c.Command:
		decision, err = p.DecideCommand(words)
	case len(words) == 1:
		decision, err = p.DecidePath(strings.TrimPrefix(words[0], "./")) // as a shell completes it
	default:
		err = errors.New("name one path to explain, or add --command for a command")
	}
	if err != nil {
		return err
	}
	return show(in, c.projectFlags, decision, func(v workspaceview.View, d policy.Decision) { v.Decision(d, p) }, exitPassed)
}
