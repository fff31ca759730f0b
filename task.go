package assay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// Bounds on a task. The largest context windows hold a few megabytes of text.
const (
	maxPrompt     = 1 << 20
	maxID         = 80
	maxImages     = 20
	maxImageBytes = 20 << 20
)

// A Task is a piece of work in a folder.
type Task struct {
	// ID names the run in the ledger, in at most 80 bytes; by default it is made up. The same ID again resumes a run
	// that was cut short, with its first base, its finished steps and what it has spent, in the same folder or in a
	// fresh copy of what it began on. If the run was done, gave up or was denied, its Result is returned and the
	// folder is left alone; see [Result.Recalled]. Another Prompt or another commit's full hash under the same ID is an
	// error, and so is a new check or guard for a run that has finished, or a folder that has lost its change: see [ErrChangeGone].
	// A fresh copy gets the change of a run that was done, and a verdict of its own.
	ID     string
	Dir    string // the project, which is changed in place unless there is a Commit
	Prompt string // what to do, in at most 1 MiB
	// Commit, if set, is a git revision. The run then works in a scratch copy of it, which has Dir's ignored files
	// and shares its dependency trees. Dir is only read, so there is no lock and no snapshot: the change is the
	// Result's Patch, without what git ignores. A run that resumes keeps its first commit. There can be no
	// [Resource] that is captured.
	Commit string
	// Base, if set, is a git revision, and the task is about what has changed since then. Every role is told of the commits, the
	// files and, if it is short, the diff. Where the revision and HEAD have diverged, their last common commit counts. The verdict
	// is still on the run's own change. A run that resumes keeps its first base.
	Base string
	// Images go with the prompt: at most 20, each a PNG, JPEG, GIF or WebP of at most 20 MiB.
	Images []providers.Image
	// Edit, if set, holds folders, files or globs such as "billing/*.go" for all that the run may change. What a command
	// changes elsewhere is taken back.
	Edit []string
	// Accept holds shell commands that must pass when the task is done. The model is told of them.
	// One of the form `mcp:SERVER__TOOL {json}` calls that tool instead, and passes if the call does.
	Accept []string
	// Pipeline, if set, is run in place of the Agent's. The ledger cannot store it, so give it again to resume.
	Pipeline []Stage
	// Plan, if set, is run in place of the planner's.
	Plan []Step
	// Finally holds steps that follow the plan's, whoever made it, even after one that failed. They are
	// not run if the run ends early.
	Finally []Step
	// Verify adds checks and sets their limits. Its Setup runs before the work, and what that changes is not in the
	// Result's Patch. It runs again only in the verdict's copies, if the change alters a dependency.
	// Its StateDir, Policy and OnProgress must be zero: the Agent's apply.
	Verify verify.Options
	Budget Budget
	// Approver, if set, is asked in place of the one from [WithApprover].
	Approver sandbox.Approver
	// OnEvent receives the run's events, one at a time. The run waits for it, and ends if it panics.
	OnEvent func(Event)
}

// checks returns Verify with Accept in it.
func (t Task) checks() verify.Options {
	checks := t.Verify
	checks.Accept = slices.Concat(t.Accept, checks.Accept)
	return checks
}

func checkPrompt(prompt string) error {
	if strings.TrimSpace(prompt) == "" {
		return errors.New("the task is empty: say what should be done")
	}
	return checkLength(prompt)
}

func checkLength(prompt string) error {
	if len(prompt) > maxPrompt {
		return fmt.Errorf("the task has %d bytes, and the limit is %d", len(prompt), maxPrompt)
	}
	return nil
}

// check covers what tasks, conversations, questions and reviews have in common.
func (t Task) check(policy sandbox.Policy) error {
	switch budget := t.Budget; {
	case t.Dir == "":
		return walk.ErrUnnamed
	case len(t.ID) > maxID || !utf8.ValidString(t.ID) || strings.ContainsFunc(t.ID, unicode.IsControl):
		return fmt.Errorf("a task's ID must be one line of text, of at most %d bytes", maxID)
	case budget.Turns < 0 || budget.Tokens < 0 || budget.Time < 0 || budget.USD < 0 || math.IsNaN(budget.USD) || math.IsInf(budget.USD, 0):
		return errors.New("a budget cannot be negative or infinite")
	case t.Verify.StateDir != "" || t.Verify.OnProgress != nil || !reflect.ValueOf(t.Verify.Policy).IsZero():
		return errors.New("the Agent sets Verify's StateDir, Policy and OnProgress: use WithStateDir, WithPolicy and OnEvent instead")
	}
	checks := t.checks()
	checks.Policy = policy
	return cmp.Or(checkLength(t.Prompt), checks.Validate(), checkImages(t.Images))
}

// checkTask covers what only [Agent.RunTask] has use for.
func (a *Agent) checkTask(task Task) error {
	switch budget := task.Budget; {
	case task.Commit != "" && slices.ContainsFunc(a.resources, func(r Resource) bool { return r.Capture != nil }):
		return errors.New("a run in a copy of a commit keeps no snapshot, so it cannot save the state of a resource")
	case a.tasks.external != nil && (budget.Tokens > 0 || budget.USD > 0 || len(task.Images) > 0):
		return errors.New("an external agent takes no images, and only its time can be limited")
	case a.tasks.candidates.N > 0 && (len(task.Verify.Live) > 0 || slices.ContainsFunc(task.checks().Accept, callsTool)):
		return errors.New("a live check cannot tell candidates apart, since they share what it looks at")
	}
	if err := a.tasks.kinds.check(slices.Concat(task.Plan, task.Finally)); err != nil {
		return fmt.Errorf("the task's plan: %w", err)
	}
	models := append([]providers.Provider{a.tasks.stronger}, a.tasks.candidates.Models...)
	return cmp.Or(checkPrompt(task.Prompt), a.tasks.checkPipeline(task.Pipeline), task.Budget.canPrice(models...))
}

func checkImages(images []providers.Image) error {
	if len(images) > maxImages {
		return fmt.Errorf("the task has %d images, and the limit is %d", len(images), maxImages)
	}
	for i, image := range images {
		if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MediaType) {
			return fmt.Errorf("image %d is of the type %q, and must be image/png, image/jpeg, image/gif or image/webp", i+1, image.MediaType)
		}
		if size := len(image.Data); size == 0 || size > maxImageBytes {
			return fmt.Errorf("image %d has %d bytes, and must have 1 to %d", i+1, size, maxImageBytes)
		}
	}
	return nil
}

// verifyOptions returns the task's checks as the verdict takes them, with what an earlier attempt has measured or written.
func (j *job) verifyOptions(earlier *past) (verify.Options, error) {
	opts := j.task.checks()
	commands := opts.Accept
	opts.Accept, opts.Live, opts.Task = nil, slices.Clone(opts.Live), cmp.Or(opts.Task, j.task.Prompt)
	opts.StateDir, opts.Policy, opts.OnProgress = j.config.Store.Dir(), j.config.Policy, j.events.progress
	opts.SetupDone = j.task.Commit == "" // the verdict starts from a commit as it is, not from the copy that was set up
	if len(j.task.Edit) > 0 {
		opts.Guards = append(slices.Clip(opts.Guards), editGuard{j})
	}
	for _, command := range commands {
		switch call, err := j.toolCheck(command); {
		case err != nil:
			return opts, err
		case call == nil:
			opts.Accept = append(opts.Accept, command)
		default:
			opts.Live = append(opts.Live, liveCheck(command, call))
		}
	}
	if earlier != nil {
		opts.Contract = cmp.Or(opts.Contract, earlier.contract)
		for i, live := range opts.Live {
			opts.Live[i].Before = cmp.Or(live.Before, earlier.Live[hashOf(live.Name)])
		}
	}
	return opts, nil
}

// toolPrefix marks a step's check or an acceptance command that is the call of a tool: mcp:SERVER__TOOL {json}.
const toolPrefix = "mcp:"

func callsTool(command string) bool { return strings.HasPrefix(strings.TrimSpace(command), toolPrefix) }

// toolCheck returns a function that makes the call which command stands for, or nil if it is a shell command.
func (j *job) toolCheck(command string) (func(context.Context) error, error) {
	call, ok := strings.CutPrefix(strings.TrimSpace(command), toolPrefix)
	if !ok {
		return nil, nil
	}
	name, args, _ := strings.Cut(call, " ")
	if strings.TrimSpace(args) == "" {
		args = "{}"
	}
	tool, ok := toolNamed(j.team.tools, name)
	if !ok {
		return nil, fmt.Errorf("the check %q calls the tool %q, which is not on offer", clip.Line(command, maxLabel), name)
	}
	if !json.Valid([]byte(args)) {
		return nil, fmt.Errorf("the arguments of the check %q are not valid JSON", clip.Line(command, maxLabel))
	}
	return func(ctx context.Context) (err error) {
		defer recoverAs(&err)
		_, err = gated(tool).Run(ctx, j.dir.Workspace, json.RawMessage(args))
		return err
	}, nil
}

func liveCheck(name string, call func(context.Context) error) verify.LiveCheck {
	return verify.LiveCheck{Name: name, Run: func(ctx context.Context) (verify.Outcome, error) {
		switch err := call(ctx); {
		case err == nil:
			return verify.Outcome{Passed: true}, nil
		case errors.Is(err, sandbox.ErrRefused), errors.Is(err, ErrUnavailable):
			return verify.Outcome{}, err
		default:
			return verify.Outcome{Note: err.Error()}, nil
		}
	}}
}

// liveChecksKey stands among a checkpoint's stages once the live checks have been measured.
const liveChecksKey = "live"

// measureLiveChecks learns how each ends before the work. Only an answer that it gives twice is believed.
func (j *job) measureLiveChecks(ctx context.Context) error {
	for i, live := range j.checks.Live {
		if live.Before != "" {
			continue
		}
		j.events.progress("Running " + live.Name + " before the change")
		if first := j.statusOf(ctx, live); first == j.statusOf(ctx, live) {
			j.checks.Live[i].Before = first
		}
	}
	return context.Cause(ctx)
}

func (j *job) statusOf(ctx context.Context, live verify.LiveCheck) verify.Status {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(j.checks.CheckTimeout, sandbox.DefaultTimeout))
	defer cancel()
	var outcome verify.Outcome
	err := safely(func() (err error) {
		outcome, err = live.Run(ctx)
		return err
	})
	switch {
	case err != nil || ctx.Err() != nil:
		return verify.StatusMissing
	case outcome.Passed:
		return verify.StatusPassed
	default:
		return verify.StatusFailed
	}
}

// liveStatuses returns those measures for a checkpoint.
func (j *job) liveStatuses() map[string]verify.Status {
	statuses := map[string]verify.Status{}
	for _, live := range j.checks.Live {
		statuses[hashOf(live.Name)] = live.Before
	}
	return statuses
}

// editGuard is the verdict's own word on [Task.Edit], for what got past the workspace.
type editGuard struct{ job *job }

func (editGuard) Name() string { return "edit scope" }

func (g editGuard) Run(_ context.Context, in verify.Input) (verify.Outcome, error) {
	var findings []verify.Finding
	for _, stray := range g.job.dir.Strays(in.Changes) {
		findings = append(findings, verify.Finding{Path: stray.Path, Message: "the task may not edit this"})
	}
	return verify.Outcome{Passed: len(findings) == 0, Findings: findings}, nil
}
