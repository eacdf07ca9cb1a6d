package main

import (
	"errors"
	"strings"

	"agentidem/cmd/internal/workspaceview"
	"agentidem/runner/workspace/cortex"
)

type cortexCmd struct {
	Advise cortexAdviseCmd `cmd:"" help:"Say what to revert after a run, how, and which rules it broke."`
	Memory struct {
		Stats  cortexStatsCmd  `cmd:"" help:"Count the outcomes, and name the paths that keep being denied."`
		Search cortexSearchCmd `cmd:"" help:"Find past runs by their task or their paths."`
		Index  cortexIndexCmd  `cmd:"" help:"Embed the runs, for a search by meaning."`
	} `cmd:"" help:"Sum up or search the recorded runs."`
	Skill struct {
		Generate cortexGenerateCmd `cmd:"" help:"Write a Markdown card from a run's paths, policy and kind of project."`
		List     cortexSkillsCmd   `cmd:"" help:"List the cards."`
	} `cmd:"" help:"Write or list skill cards."`
	Context struct {
		Pack cortexPackCmd `cmd:"" help:"Print the policy, cards, fragile paths and runs that bear on a task."`
	} `cmd:"" help:"Print what an agent should know before a task."`
	Agent struct {
		Ask cortexAskCmd `cmd:"" help:"Send a task and its context pack to one provider."`
	} `cmd:"" help:"Ask a model about a task."`
}

func (cortexCmd) Help() string {
	return `Example:

	agentidem workspace cortex advise latest
	agentidem workspace cortex context pack --task "Retry failed refunds"`
}

// notes prints beside a result, so that standard output holds only the result.
func (f projectFlags) notes(in *invocation) workspaceview.View {
	return workspaceview.View{Out: in.stderr, Root: f.Root}
}

// showText prints a text, or else the fields that JSON has in its place.
func (f projectFlags) showText(in *invocation, text string, fields map[string]any) error {
	return show(in, f, fields, func(v workspaceview.View, _ map[string]any) { v.Text(text) }, exitPassed)
}

type cortexAdviseCmd struct {
	runArgument
	projectFlags
}

func (cortexAdviseCmd) Help() string {
	return `Changes nothing: it prints the rollback command for you to run.

Example:

	agentidem workspace cortex advise latest`
}

func (c *cortexAdviseCmd) Run(in *invocation) error {
	w, err := c.open()
	if err != nil {
		return err
	}
	advice, err := cortex.Advise(in.ctx, w, c.ID)
	if err != nil {
		return err
	}
	return show(in, c.projectFlags, advice, workspaceview.View.Advice, exitPassed)
}

type cortexGenerateCmd struct {
	runArgument
	projectFlags
	Title string `placeholder:"TEXT" help:"The card's title, which also names its file (default: the run's task)."`
}

func (cortexGenerateCmd) Help() string {
	return `Example:

	agentidem workspace cortex skill generate latest --title "Add a migration"`
}

func (c *cortexGenerateCmd) Run(in *invocation) error {
	w, err := c.open()
	if err != nil {
		return err
	}
	skill, err := cortex.GenerateSkill(w, c.ID, c.Title)
	if err != nil {
		return err
	}
	return show(in, c.projectFlags, skill, workspaceview.View.Skill, exitPassed)
}

type cortexSkillsCmd struct{ projectFlags }

func (cortexSkillsCmd) Help() string {
	return "Example:\n\n\tagentidem workspace cortex skill list"
}

func (c *cortexSkillsCmd) Run(in *invocation) error {
	w, err := c.open()
	if err != nil {
		return err
	}
	skills, unreadable, err := cortex.Skills(w)
	if err != nil {
		return err
	}
	for _, card := range unreadable {
		c.notes(in).Note("%s is left out: %s", card.Path, card.Reason)
	}
	return show(in, c.projectFlags, skills, workspaceview.View.Skills, exitPassed)
}

var errNoTask = errors.New("the task is empty: say what the agent is to do")

type cortexPackCmd struct {
	projectFlags
	Task string `required:"" placeholder:"TEXT" help:"What the agent is about to do."`
}

func (cortexPackCmd) Help() string {
	return `Example:

	agentidem workspace cortex context pack --task "Retry failed refunds"`
}

func (c *cortexPackCmd) Run(in *invocation) error {
	const maxMemories = 4
	if strings.TrimSpace(c.Task) == "" {
		return errNoTask
	}
	memory, err := c.memory(in)
	if err != nil {
		return err
	}
	pack, err := memory.Pack(in.ctx, c.Task, maxMemories, nil)
	if err != nil {
		return err
	}
	return c.showText(in, pack, map[string]any{"task": cortex.Redact(c.Task), "context_pack": pack})
}
