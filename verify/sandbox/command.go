package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/trusted"
	"github.com/assay/assay/internal/virtualenv"
	"github.com/assay/assay/internal/walk"
)

// DefaultTimeout limits a [Command] that has no timeout of its own.
const DefaultTimeout = 10 * time.Minute

// Purpose says why a command runs, so that a host can give each kind its own environment and network.
type Purpose string

// The purposes of a command.
const (
	Setup Purpose = "setup" // prepares the project, such as by installing dependencies
	Work  Purpose = "work"  // comes from a model or a plan; also what "" means
	Check Purpose = "check" // gives evidence for a verdict
)

func (p Purpose) validate() error {
	if !slices.Contains([]Purpose{Setup, Work, Check}, p) {
		return fmt.Errorf("unknown purpose %q", p)
	}
	return nil
}

// Command is a shell script to run.
type Command struct {
	// Script is run by bash if there is one, else by sh.
	Script string
	// Dir is relative to the project, and "" for its root. An [Executor] gets it absolute.
	Dir string
	// Env holds KEY=VALUE pairs on top of [Policy.Environ]. An [Executor] gets the whole environment.
	Env     []string
	Purpose Purpose
	// Stdin is what the script can read. An [Approver] is shown it, but rules and command analysis see only Script.
	Stdin []byte
	// ReadOnly promises that the script changes nothing in the project, so no [Mode] objects to it.
	ReadOnly bool
	// Sealed is for code whose effects nobody has asked for. It gets no network, can reach no other process, and writes only
	// what is thrown away, whatever the [Policy] allows. It runs only where [Workspace.CanSeal] says so.
	Sealed bool
	// Timeout is [DefaultTimeout] if zero.
	Timeout time.Duration
	// Extend, if set, is asked at the timeout whether the command may have as long again. An [Executor] need not ask.
	Extend func() bool
	// Output, if set, also receives all of stdout and stderr as it comes. It must not block.
	Output io.Writer
	// OnEnd, if set, is told the processor time of the script and all that it waited for. An [Executor] that cannot tell does not call it.
	OnEnd func(processorTime time.Duration)
	// Confinement is for the [Executor] to enforce. [Workspace.Run] sets it, to nil only if the host has switched it off.
	Confinement *Confinement

	background bool // its context ends only by [Process.Stop], which is no error
}

// Exit is how a command ended.
type Exit struct {
	// Code is the exit status, or 128+n after signal n.
	Code     int
	TimedOut bool
	// Output is stdout and stderr, interleaved, as valid UTF-8.
	// Of long output it holds the head and the tail, and says how much was cut.
	Output string
}

// OK reports whether the command succeeded in time.
func (e Exit) OK() bool { return e.Code == 0 && !e.TimedOut }

func (e Exit) withNote(note string) Exit {
	if note == "" {
		return e
	}
	if e.Output != "" && !strings.HasSuffix(e.Output, "\n") {
		e.Output += "\n"
	}
	e.Output += note
	e.Code = cmp.Or(e.Code, 1)
	return e
}

// Executor runs commands that have passed the gate. It must be safe for concurrent use.
type Executor interface {
	// Exec returns an Exit for a command that fails or times out.
	// An error means that it could not run, or that the context ended.
	Exec(context.Context, Command) (Exit, error)
}

// Run passes a command through the gate and then to the [Executor].
// If the gate objects, no part of the script runs and the error matches [ErrRefused].
func (w *Workspace) Run(ctx context.Context, cmd Command) (Exit, error) {
	cmd, finish, err := w.begin(ctx, cmd)
	if err != nil {
		return Exit{}, err
	}
	exit, err := w.exec(ctx, cmd)
	return finish(exit), err
}

// begin passes a command through the gate, and returns it as the Executor is to get it. Finish must follow its end.
func (w *Workspace) begin(ctx context.Context, cmd Command) (_ Command, finish func(Exit) Exit, err error) {
	if err := ctx.Err(); err != nil {
		return cmd, nil, err
	}
	if cmd, err = w.complete(cmd); err != nil {
		return cmd, nil, err
	}
	ask, err := w.screenCommand(ctx, cmd)
	if err == nil && ask {
		err = w.approve(ctx, w.proposal(cmd))
	}
	done := func() {}
	if err == nil && w.opts.AroundRun != nil && !cmd.ReadOnly {
		done, err = w.opts.AroundRun(ctx)
	}
	return cmd, func(exit Exit) Exit {
		done()
		if w.opts.AfterRun != nil && !trusted.In(ctx) && !cmd.ReadOnly {
			exit = exit.withNote(w.opts.AfterRun(context.WithoutCancel(ctx)))
		}
		return exit
	}, err
}

// exec adds to a command's output what the sandbox denied it, or took back.
func (w *Workspace) exec(ctx context.Context, cmd Command) (Exit, error) {
	putBack := w.watchGit(cmd)
	exit, err := w.opts.Executor.Exec(ctx, cmd)
	if cmd.background && errors.Is(err, context.Canceled) {
		err = nil
	}
	if exit.Code != 0 || !cmd.ReadOnly { // a script may go on after a denial, but the answer to a query is only data
		exit.Output = exit.withNote(strings.Join(w.denials(cmd, exit.Output), "\n")).Output
	}
	note, putBackErr := putBack(context.WithoutCancel(ctx))
	exit.Output = exit.withNote(note).Output
	if putBackErr != nil {
		err = errors.Join(err, putBackErr)
	}
	return exit, err
}

func (w *Workspace) proposal(cmd Command) Proposal {
	summary := cmd.Script
	if name, _ := walk.Below(w.dir, cmd.Dir); name != "." {
		summary = fmt.Sprintf("# in %q\n%s", name, summary)
	}
	if len(cmd.Stdin) > 0 {
		summary = fmt.Sprintf("%s\n# with the input\n%s", summary, cmd.Stdin)
	}
	return Proposal{Kind: KindCommand, Subject: cmd.Script, Summary: summary, ReadOnly: cmd.ReadOnly}
}

// complete checks a command and fills in what an Executor may rely on.
func (w *Workspace) complete(cmd Command) (Command, error) {
	cmd.Purpose = cmp.Or(cmd.Purpose, Work)
	if err := cmd.Purpose.validate(); err != nil {
		return cmd, err
	}
	if cmd.Timeout = cmp.Or(cmd.Timeout, DefaultTimeout); cmd.Timeout < 0 {
		return cmd, fmt.Errorf("the timeout %s is negative", cmd.Timeout)
	}
	for _, pair := range cmd.Env {
		if strings.Index(pair, "=") < 1 {
			return cmd, fmt.Errorf("the environment entry %q is not KEY=VALUE", pair)
		}
	}
	name, err := w.Resolve(cmd.Dir)
	if err != nil {
		return cmd, err
	}
	if _, err := w.root.Stat(name + "/."); err != nil {
		return cmd, pathError("run in", cmd.Dir, err)
	}
	cmd.Dir = w.abs(name)
	usual := w.opts.Environ(cmd.Purpose)
	cmd.Env = lastOfEach(slices.Concat(usual, cmd.Env))
	if cmd, err = w.confine(cmd); err != nil || !w.opts.VirtualEnv || cmd.ReadOnly {
		return cmd, err
	}
	// This comes last, since confinement shows what the links on PATH lead to, and a command can make those.
	if environment, ok := virtualenv.Closest(w.dir, name); ok {
		cmd.Env = activate(cmd.Env, usual, w.abs(environment))
	}
	return cmd, nil
}
