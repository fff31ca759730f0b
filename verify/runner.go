package verify

import (
	"cmp"
	"context"
	"io/fs"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/verify/sandbox"
)

// A Suite is a command that runs some of the project's tests.
type Suite struct {
	Dir     string // relative to the project; empty for its root
	Command string
}

// A Runner teaches the verdict a test runner that it does not know.
type Runner interface {
	// Suites finds the runner's test suites in a project.
	Suites(project fs.FS) ([]Suite, error)
	// Run runs one of those suites in a scratch copy, with any result cache off. An error means
	// that there are no results to go by.
	Run(ctx context.Context, scratch *sandbox.Workspace, suite Suite) ([]Test, error)
	// Examines reports whether a file is one of the runner's tests, fixtures or settings, and so
	// must be put back as it was before the change.
	Examines(path string) bool
}

// A Test is one result from a Runner.
type Test struct {
	Group  string // its package or file
	Name   string // empty for the group itself, when that is [StatusBroken]
	Status Status
	Output string
}

// A testRunner is all that the verdict asks of the built-in runners, and of a host's.
type testRunner interface {
	suites(project fs.FS) ([]runners.Suite, error)
	// run runs a check's command in the scratch copy, within its time limit.
	run(ctx context.Context, c *check) (runners.Recording, sandbox.Exit, error)
}

// testRunners are in order: a later one takes over a suite that an earlier one has found too.
func (h *harness) testRunners() []testRunner {
	all := []testRunner{builtInRunners{h}}
	for _, runner := range h.opts.Runners {
		all = append(all, hostRunner{h, runner})
	}
	return all
}

// runTests runs a check that is a command or a suite, whoever's runner it has.
func (h *harness) runTests(ctx context.Context, c *check) (*result, error) {
	start, used := time.Now(), h.clock.used
	recording, exit, err := c.runner.run(ctx, c)
	if err != nil {
		return nil, err
	}
	found := h.resultOf(c, recording, exit)
	found.Took, found.unlinted = time.Since(start), h.recorder.SkippedLinter()
	found.processor = cmp.Or(h.clock.used-used, found.Took)
	h.clock.used = used + found.processor
	for i := range c.trials {
		trial, err := h.recorder.Trial(runners.Named(c.suite.Runner), i)
		if err != nil {
			return nil, err
		}
		found.trials = append(found.trials, h.resultOf(c, trial, sandbox.Exit{}))
	}
	return found, nil
}

func (h *harness) resultOf(c *check, recording runners.Recording, exit sandbox.Exit) *result {
	shown := strings.NewReplacer(h.copy.Dir()+"/", "", cmp.Or(h.alsoAt, h.copy.Dir())+"/", "").Replace
	found := &result{
		Code: exit.Code, TimedOut: exit.TimedOut, times: recording.Took, testing: recording.Testing,
		Output:        clip.Middle(shown(exit.Output), maxOutput),
		RunnerStarted: len(recording.Runners) > 0,
		WantsTests:    len(recording.Runners) > 0 || len(c.command.Runners) > 0 || c.suite.Runner != "",
	}
	for _, test := range recording.Tests {
		status := Status(test.Status)
		if test.Status == runners.Unfinished {
			if status = StatusFailed; exit.TimedOut {
				status = StatusTimedOut
			}
		}
		found.add(testID{test.Runner, test.Group, test.Name, test.Repeat}, status, shown(test.Output))
	}
	if c.isSuite && !found.WantsTests && exit.Code != exitNotFound {
		// A suite whose runner is unknown is one test, which its exit status decides.
		found.add(testID{Group: c.suite.Dir, Name: quoted(c.suite.Command)}, found.status(), found.Output)
	}
	return found
}

// arming returns c for a tree with probes or a fault in it.
func (c *check) arming(number int) *check {
	armed := c.withoutLinters()
	armed.armed, armed.hasSwitches = number, true
	return armed
}

// withoutLinters returns c for a tree that was altered on purpose, whose style is nobody's concern.
func (c *check) withoutLinters() *check {
	unlinted := *c
	unlinted.skipsLinters = true
	return &unlinted
}

// builtInRunners are those of [runners.Table]. They act as one, since a command can start several.
type builtInRunners struct{ h *harness }

func (b builtInRunners) suites(project fs.FS) ([]runners.Suite, error) {
	suites, err := runners.Discover(project, b.h.dir)
	if err == nil && len(b.h.opts.Suites) > 0 {
		suites = b.h.selected(suites)
	}
	return suites, err
}

func (b builtInRunners) run(ctx context.Context, c *check) (runners.Recording, sandbox.Exit, error) {
	h := b.h
	hooks, err := h.recorder.Start(h.installs.activate(h.opts.Policy.Environ(sandbox.Check)))
	if err != nil {
		return runners.Recording{}, sandbox.Exit{}, err
	}
	if c.failsFast {
		hooks = append(hooks, runners.FailFast)
	}
	if c.skipsLinters {
		hooks = append(hooks, runners.SkipLinters)
	}
	if c.skipsLinters && c.armed != runners.ArmProbes { // it has no objection to probes, and so needs no run of its own
		hooks = append(hooks, runners.SkipVet)
	}
	if len(c.skipped) > 0 {
		hooks = append(hooks, runners.SkipInGo(c.skipped))
	}
	if c.hasSwitches {
		hooks = append(hooks, runners.Scopes)
	}
	lean, err := h.recorder.CompileOnly(c.compiled)
	if err != nil {
		return runners.Recording{}, sandbox.Exit{}, err
	}
	hooks = append(hooks, lean...)
	if len(c.trials) > 0 {
		plan, err := h.recorder.PlanTrials(c.trials)
		if err != nil {
			return runners.Recording{}, sandbox.Exit{}, err
		}
		hooks = append(hooks, plan)
	}
	progress := h.followTests()
	defer progress.stop()
	exit, err := h.workspace.Run(ctx, sandbox.Command{
		Script: runners.Hooked(h.inCopy(c.suite.Command)), Dir: c.suite.Dir, Env: hooks, Purpose: sandbox.Check, Timeout: c.timeout,
		Extend: func() bool { return h.mayExtend && c.timeout == defaultCheckTimeout && progress.deservesMore() },
		OnEnd:  func(processorTime time.Duration) { h.clock.used += processorTime },
	})
	if err != nil {
		return runners.Recording{}, sandbox.Exit{}, err
	}
	recording, err := h.recorder.Finish()
	return recording, exit, err
}

// hostRunner is a host's Runner. It has no name, and no row in the table.
type hostRunner struct {
	h    *harness
	host Runner
}

func (r hostRunner) suites(project fs.FS) ([]runners.Suite, error) {
	found, err := r.host.Suites(project)
	suites := make([]runners.Suite, len(found))
	for i, suite := range found {
		suites[i] = runners.Suite{Dir: suite.Dir, Command: suite.Command}
	}
	return suites, err
}

func (r hostRunner) run(ctx context.Context, c *check) (runners.Recording, sandbox.Exit, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	tests, err := r.host.Run(ctx, r.h.workspace, Suite{Dir: c.suite.Dir, Command: c.suite.Command})
	exit := sandbox.Exit{TimedOut: ctx.Err() != nil}
	if err != nil && !exit.TimedOut {
		return runners.Recording{}, exit, err
	}
	recording, before := runners.Recording{Runners: []string{""}}, map[testID]int{}
	for _, test := range tests {
		id := testID{Group: test.Group, Name: test.Name}
		recording.Tests = append(recording.Tests, runners.Test{
			Group: id.Group, Name: id.Name, Repeat: before[id], Status: runners.Status(test.Status), Output: clip.Middle(test.Output, maxOutput),
		})
		if id.Name != "" {
			before[id]++
		}
	}
	return recording, exit, nil
}
