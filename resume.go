package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/filter/glob"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot"
)

// takeUp counts what earlier attempts have spent, if the task may go on under their ID.
func (j *job) takeUp(earlier *past, kind runKind) error {
	j.events.secrets.Stored = slices.Concat([]string{earlier.Task.Prompt}, earlier.latest.Accept, earlier.latest.Checks, earlier.latest.Superseded)
	for _, event := range earlier.Events {
		if event.Kind == EventModelReplied && event.Usage != nil {
			j.meter.add(event.Role, *event.Usage)
		}
	}
	j.meter.settle(charge{Tokens: earlier.MostTokens, USD: earlier.MostUSD})
	return j.mayContinue(earlier, kind)
}

func (j *job) mayContinue(earlier *past, kind runKind) error {
	switch id, commit := j.task.ID, strings.ToLower(j.task.Commit); {
	case earlier.ReadOnly:
		return fmt.Errorf("the ID %q belongs to a question or a review, which cannot be resumed", id)
	case earlier.Conversation && kind != conversationRun:
		return fmt.Errorf("the ID %q belongs to a conversation", id)
	case !earlier.Conversation && kind != taskRun, j.events.secrets.AsStored(j.task.Prompt) != earlier.Task.Prompt:
		return fmt.Errorf("the ID %q belongs to another task: %q", id, clip.Line(earlier.Task.Prompt, maxLabel))
	case earlier.Task.Commit != "" && j.task.Commit == "":
		return fmt.Errorf("the run %q works in a copy of a commit, and cannot go on in the folder itself", id)
	case earlier.Task.Commit == "" && j.task.Commit != "":
		return fmt.Errorf("the run %q works in the folder itself, and cannot go on in a copy of a commit", id)
	case earlier.Task.Base == "" && j.task.Base != "":
		return fmt.Errorf("the run %q began without a base: use another ID", id)
	case gitread.IsHash(commit) && len(commit) == len(earlier.Task.Commit) && commit != earlier.Task.Commit:
		return fmt.Errorf("the run %q is of the commit %s: use another ID", id, earlier.Task.Commit)
	}
	return nil
}

// save writes a checkpoint. What it covers is not done again if the run is resumed.
func (r *Run) save(ctx context.Context) error {
	j := r.job
	if j.events.trunk != nil {
		return j.events.broken() // a candidate is not resumed
	}
	ctx = context.WithoutCancel(ctx)
	next := checkpoint{milestones: r.done, Steps: map[int]StepReport{}, Live: j.liveStatuses()}
	for i, step := range j.steps {
		if saved, ok := r.saved.Steps[i]; !ok || saved.Status != step.Status || saved.Note != step.Note || r.replanned {
			next.Steps[i] = step
		}
	}
	if r.replanned {
		next.Count, r.replanned = len(j.steps), false
	}
	for _, news := range j.notes.journal[len(r.saved.Journal):] {
		next.Journal = append(next.Journal, news.text)
	}
	more := verbatim{Place: new(j.dir.Place())}
	if contract := j.checks.Contract; contract != nil && contract != r.saved.contract {
		more.Contract = storeContract(contract)
	}
	changes, err := j.dir.Changes(ctx)
	if err == nil {
		more.Files, err = r.saved.work.Checkpoint(ctx, j.dir.Path(), j.dir.Base(), changes)
	}
	if err != nil {
		return fmt.Errorf("saving the run's progress: %w", err)
	}
	r.saved.add(next, more)
	r.saved.contract = j.checks.Contract
	return j.events.record(entry{Checkpoint: &next, Verbatim: more})
}

// resumeFrom takes up a run where its ledger ends.
func (r *Run) resumeFrom(earlier *past) (warnings []string, err error) {
	r.saved, r.done = earlier.progress, earlier.milestones
	r.acted = slices.ContainsFunc(earlier.Events, func(event Event) bool {
		return event.Candidate == 0 && (event.Kind == EventStepStarted || event.Kind == EventStageStarted && !onlyPrepares(event.Text))
	})
	if lost := except(earlier.latest.stages(), stageNames(r.job.task.Pipeline)); len(lost) > 0 {
		return nil, fmt.Errorf("the run %q has the stage %q, which the pipeline now lacks: resume it with its own, or use another ID", r.job.task.ID, lost[0])
	}
	for _, text := range earlier.Journal {
		r.Note(text)
	}
	hosts, planned := slices.Concat(r.job.task.Plan, r.job.task.Finally), len(earlier.Steps)-earlier.Added
	for i := range len(earlier.Steps) {
		step := earlier.Steps[i]
		// The host's steps end the first plan, and its own copy of them is not redacted.
		if own := i - (planned - len(hosts)); own >= 0 && i < planned && hosts[own].Kind == step.Kind {
			step.Step = hosts[own]
		}
		if !step.Status.ended() {
			if warning := step.dropRedacted(); warning != "" {
				warnings = append(warnings, fmt.Sprintf("the ledger left a secret out of step %d, so %s", i+1, warning))
			}
			if err := r.opts.kinds.checkStep(step.Step); err != nil {
				return nil, fmt.Errorf("step %d of the run %q: %w", i+1, r.job.task.ID, err)
			}
		}
		r.job.steps = append(r.job.steps, step)
	}
	return warnings, nil
}

// dropRedacted keeps a command from being run with a hole in it, and says what that costs.
func (s *Step) dropRedacted() (cost string) {
	if strings.Contains(s.Verify, secret.Mark) {
		s.Verify, cost = "", "it is not checked"
	}
	if strings.Contains(s.Kind+s.Command+string(s.Args), secret.Mark) {
		*s, cost = Step{Kind: kindCode, Goal: s.Goal, Verify: s.Verify}, "the model works from its goal"
	}
	return cost
}

// ErrChangeGone means that a run is done already, but that its folder has lost the change since. [ReadRun] has its Result and patch.
var ErrChangeGone = errors.New("no longer has its change")

// errElsewhere has a finished run resumed, which writes its change to a fresh copy of what it began on, and judges it there.
var errElsewhere = errors.New("the run was done in another folder")

// recall returns the result of a finished run, unless that would seem to answer for something that it was not held to.
func (j *job) recall(ctx context.Context, p *past) (*Result, error) {
	asked, had := attemptAt(j.task), slices.Concat(p.latest.Accept, p.latest.Checks)
	for _, check := range slices.Concat(asked.Accept, asked.Checks) {
		if check = j.events.secrets.AsStored(check); !slices.Contains(had, check) {
			return nil, fmt.Errorf("the run %q finished without the check %q: use another ID", j.task.ID, clip.Line(check, maxLabel))
		}
	}
	if gained := except(asked.Pipeline, p.latest.stages()); len(gained) > 0 {
		return nil, fmt.Errorf("the run %q finished without the stage %q: use another ID", j.task.ID, gained[0])
	}
	if p.latest.NoSecretsGuard && !asked.NoSecretsGuard {
		return nil, fmt.Errorf(`the run %q finished without the check "secrets": use another ID`, j.task.ID)
	}
	for _, test := range p.latest.Superseded {
		if !slices.ContainsFunc(asked.Superseded, func(name string) bool { return j.events.secrets.AsStored(name) == test }) {
			return nil, fmt.Errorf("the run %q finished with leave to change the test %q: give that again, or use another ID", j.task.ID, clip.Line(test, maxLabel))
		}
	}
	for _, file := range p.Result.Files {
		if len(j.task.Edit) > 0 && !glob.Match(file.Path, j.task.Edit...) && !slices.Equal(j.task.Edit, p.Task.Edit) {
			return nil, fmt.Errorf("the run %q finished with a change to %q, which may not be edited now: use another ID", j.task.ID, file.Path)
		}
	}
	if p.Result.Stop == StopDone && j.task.Commit == "" {
		if err := j.findChange(ctx, p); err != nil {
			return nil, err
		}
	}
	p.Result.Recalled, p.Result.Title = true, cmp.Or(p.Result.Title, titleOf(p.Task.Prompt)) // the run may be older than the field
	return p.Result, nil
}

// findChange returns an error unless the task's folder has the change of a finished run.
func (j *job) findChange(ctx context.Context, p *past) error {
	dir, err := walk.Root(j.task.Dir)
	if err != nil {
		return err
	}
	changed := sync.OnceValue(func() func(string) bool { return p.place.ChangedSince(ctx, j.config.Store, dir) })
	lacking, err := p.work.Lacking(dir, p.Result.Files, p.Result.Patch, func(name string) bool { return changed()(name) })
	if err = cmp.Or(ctx.Err(), err); err != nil || len(lacking) == 0 {
		return err
	}
	if _, err := j.config.Store.Load(dir, p.place.Undo); errors.Is(err, snapshot.ErrNotFound) {
		return errElsewhere
	}
	return fmt.Errorf("the run %q is done, but %s %w to %s: use another ID to do the task again", j.task.ID, dir, ErrChangeGone, clip.List(lacking, maxListed))
}

func attemptAt(task Task) *attempt {
	checks := task.checks()
	a := &attempt{Pipeline: stageNames(task.Pipeline), Accept: checks.Accept, Superseded: checks.Superseded, NoSecretsGuard: checks.NoSecretsGuard}
	for _, check := range slices.Concat(checks.Checks, checks.Guards) {
		a.Checks = append(a.Checks, check.Name())
	}
	for _, live := range checks.Live {
		a.Checks = append(a.Checks, live.Name)
	}
	for _, suite := range checks.Suites {
		a.Checks = append(a.Checks, fmt.Sprintf("%s in ./%s", suite.Command, suite.Dir))
	}
	return a
}

// stages returns the names of the attempt's stages. A ledger that has none is from before there were other pipelines.
func (a attempt) stages() []string {
	if len(a.Pipeline) == 0 {
		return stageNames(DefaultPipeline())
	}
	return a.Pipeline
}

func except(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
