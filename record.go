package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/filter/glob"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
)

// A Record is a run as a Ledger has it, with secrets redacted.
type Record struct {
	// Task holds what can be stored of the task: not its Images, Pipeline, Approver or OnEvent, and of Verify only Superseded.
	// Its Dir is where it last ran, and its Commit and Base are hashes.
	Task Task
	// Pipeline holds the names of the last attempt's stages, with those within them, if the ledger has them.
	Pipeline []string
	// Events holds those of all attempts. The pieces of each reply's text are joined.
	Events []Event
	// Result is that of the last attempt, or nil if that is still going on or was killed.
	Result *Result
	// Answer is set beside the Result of a question.
	Answer *Answer
	// MostTokens and MostUSD are the most that all attempts under a strict Budget can have cost, with the calls
	// that got no reply.
	MostTokens int
	MostUSD    float64
	// ReadOnly marks a question or a review, which cannot be resumed.
	ReadOnly bool
	// Conversation marks one that [Agent.Converse] reopens.
	Conversation bool
}

// ReadRun returns the run with an ID, or an error that wraps [ErrNoRun].
func ReadRun(ctx context.Context, from Ledger, id string) (*Record, error) {
	past, err := readPast(ctx, from, id)
	if err != nil {
		return nil, err
	}
	if past == nil {
		return nil, fmt.Errorf("%w: %q", ErrNoRun, id)
	}
	return &past.Record, nil
}

// ErrRedacted means that a run cannot go on from its [Record] alone, because part of its task held a secret.
var ErrRedacted = errors.New("the ledger left a secret out of the task")

// Continue returns the task that goes on with a stored run, for [Agent.RunTask] or [Agent.Converse]. It is now, with
// the run's ID, and with what the run had wherever now has nothing: its Dir, Prompt, Commit, Base, Edit, Plan, Finally
// and each limit of its Budget. No check is lost: the run's Accept and Verify.Superseded are added to those of now.
//
// A prompt, check or step that held a secret must be given again in now, or the error wraps [ErrRedacted].
func (r *Record) Continue(now Task) (Task, error) {
	was := r.Task
	if r.ReadOnly {
		return Task{}, fmt.Errorf("%s is a question or a review, which cannot be resumed", was.ID)
	}
	if err := was.checkGivenAgain(now); err != nil {
		return Task{}, err
	}
	now.ID, now.Dir, now.Prompt, now.Commit = was.ID, cmp.Or(now.Dir, was.Dir), cmp.Or(now.Prompt, was.Prompt), cmp.Or(now.Commit, was.Commit)
	now.Base = cmp.Or(now.Base, was.Base)
	now.Edit, now.Plan, now.Finally = orStored(now.Edit, was.Edit), orStored(now.Plan, was.Plan), orStored(now.Finally, was.Finally)
	now.Accept = append(notAmong(was.Accept, now.Accept), now.Accept...)
	now.Verify.Superseded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(was.Verify.Superseded, now.Verify.Superseded))))
	now.Budget = Budget{
		Turns: cmp.Or(now.Budget.Turns, was.Budget.Turns), Tokens: cmp.Or(now.Budget.Tokens, was.Budget.Tokens),
		USD: cmp.Or(now.Budget.USD, was.Budget.USD), Time: cmp.Or(now.Budget.Time, was.Budget.Time),
		Strict: now.Budget.Strict || was.Budget.Strict,
	}
	return now, nil
}

// checkGivenAgain reports whether now is the stored task t, and has all that the ledger redacted of it.
func (t Task) checkGivenAgain(now Task) error {
	redacted := func(text string) bool { return strings.Contains(text, secret.Mark) }
	redactedStep := func(s Step) bool { return redacted(s.Kind + s.Goal + s.Command + s.Verify + string(s.Args)) }
	kept := notAmong(t.Accept, now.Accept)
	switch check := slices.IndexFunc(kept, redacted); {
	case now.Prompt != "" && !secret.CouldBe(t.Prompt, now.Prompt):
		return fmt.Errorf("the ID %s belongs to another task", t.ID)
	case now.Prompt == "" && redacted(t.Prompt):
		return fmt.Errorf("%w: give its prompt again", ErrRedacted)
	case check >= 0:
		return fmt.Errorf("%w: give the check %q again", ErrRedacted, kept[check])
	case len(now.Plan) == 0 && slices.ContainsFunc(t.Plan, redactedStep), len(now.Finally) == 0 && slices.ContainsFunc(t.Finally, redactedStep):
		return fmt.Errorf("%w: give its steps again", ErrRedacted)
	}
	return nil
}

func orStored[T any](given, stored []T) []T {
	if len(given) > 0 {
		return given
	}
	return slices.Clone(stored)
}

// notAmong returns the stored commands that none of the given ones repeats.
func notAmong(stored, given []string) []string {
	return slices.DeleteFunc(slices.Clone(stored), func(command string) bool {
		return slices.ContainsFunc(given, func(text string) bool { return secret.CouldBe(command, text) })
	})
}

// Standing returns a conversation's events without its undos, and without the turns that those took back.
func (r *Record) Standing() []Event {
	var (
		standing []Event
		turns    []int // where each begins in standing
	)
	for _, event := range r.Events {
		if event.Kind == EventTurn {
			turns = append(turns, len(standing))
		}
		if event.Kind != EventUndone {
			standing = append(standing, event)
		} else if last := len(turns) - 1; last >= 0 {
			standing, turns = standing[:turns[last]], turns[:last]
		}
	}
	return standing
}

// Unfinished stands in a [RunSummary] for the Stop of a run that is under way or was killed. No Result has it.
const Unfinished Stop = "unfinished"

// A RunSummary is what a list shows of a run.
type RunSummary struct {
	ID        string         `json:"id"`
	Dir       string         `json:"dir"`
	Prompt    string         `json:"prompt"`
	Time      time.Time      `json:"time"` // of its last event
	Stop      Stop           `json:"stop"`
	Verdict   verify.Verdict `json:"verdict"`
	Tested    bool           `json:"tested"`
	Gaps      []verify.Gap   `json:"gaps,omitempty"`
	Resumable bool           `json:"resumable"`           // it is a task that did not finish
	ReadOnly  bool           `json:"read_only,omitempty"` // a question or a review
	Usage     Usage          `json:"usage"`               // of all attempts, even one that was killed
	// Conversation marks a conversation, whose Prompt is the first turn that still stands.
	Conversation bool `json:"conversation,omitempty"`
}

// Summary sums up the record.
func (r *Record) Summary() RunSummary {
	s := RunSummary{
		ID: r.Task.ID, Dir: r.Task.Dir, Prompt: r.Task.Prompt, Stop: Unfinished,
		Usage: Usage{USD: new(0.0)}, ReadOnly: r.ReadOnly, Conversation: r.Conversation,
	}
	for _, event := range r.Events {
		if s.Time = event.Time; event.Kind == EventModelReplied && event.Usage != nil {
			s.Usage = s.Usage.Add(*event.Usage)
		}
	}
	if r.Result != nil {
		s.Stop, s.Verdict, s.Tested, s.Gaps = r.Result.Stop, r.Result.Verdict, r.Result.Tested, r.Result.Gaps
	}
	s.Resumable = !s.Stop.Final() && !r.ReadOnly && !r.Conversation
	if r.Conversation {
		s.Prompt = firstPrompt(r.Standing())
	}
	return s
}

func firstPrompt(events []Event) string {
	for _, event := range events {
		if event.Kind == EventTurn {
			return event.Text
		}
	}
	return ""
}

// ListRuns sums up the runs in the folder dir, or for "" in any, the latest first. A run that is damaged, or in a
// newer format, hides no other: it gets an error in unreadable, whichever folder it was in.
func ListRuns(ctx context.Context, from Ledger, dir string) (runs []RunSummary, unreadable []error, err error) {
	if dir != "" {
		if dir, err = filepath.Abs(dir); err != nil {
			return nil, nil, err
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil { // a folder that has gone may still have runs
			dir = resolved
		}
	}
	ids, err := from.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	runs = []RunSummary{}
	for _, id := range ids {
		switch record, err := ReadRun(ctx, from, id); {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case errors.Is(err, ErrNoRun): // pruned in the meantime
		case err != nil:
			unreadable = append(unreadable, err)
		case dir == "" || record.Task.Dir == dir:
			runs = append(runs, record.Summary())
		}
	}
	slices.SortFunc(runs, func(a, b RunSummary) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID)) })
	return runs, unreadable, nil
}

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
