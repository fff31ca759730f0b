package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/workdir"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// RunTask takes a snapshot of the task's folder, has the stages of the pipeline do the task there, and judges the
// change. See [Task.ID] for resuming.
//
// If the run cannot start, there is only an error, and the folder is untouched. Otherwise there is
// always a Result, and beside it an error only if ctx ended or Stop is [StopError]. A run that is
// cancelled or out of time skips the verdict, and still has its patch.
func (a *Agent) RunTask(ctx context.Context, task Task) (*Result, error) {
	if len(task.Pipeline) == 0 {
		task.Pipeline = a.tasks.pipeline
	}
	if err := a.checkTask(task); err != nil {
		return nil, err
	}
	j, earlier, err := a.newJob(ctx, task, a.team, taskRun)
	if err != nil {
		return nil, err
	}
	defer j.close()
	var took time.Duration
	if earlier != nil {
		if earlier.Result != nil && earlier.Result.Stop.Final() {
			if result, err := j.recall(ctx, earlier); !errors.Is(err, errElsewhere) {
				return result, err
			}
		}
		took = earlier.took
	}
	r := newRun(j, &a.tasks)
	if err := r.start(ctx, earlier); err != nil {
		return nil, err
	}
	ctx, cancel := task.Budget.limitTime(ctx, took)
	defer cancel()
	err = r.prepare(ctx, earlier)
	if err == nil {
		err = r.doPipeline(ctx)
	}
	report, end := r.conclude(ctx, err)
	draft := Result{Report: *report, Claim: r.done.Claim, Candidates: r.done.Candidates}
	draft.Title = titleOf(j.events.secrets.Redactor.Text(cmp.Or(r.done.Title, task.Prompt)))
	draft.Findings = append(slices.Clip(draft.Findings), r.done.Objections...)
	return j.finish(ctx, draft, end)
}

// A Run is one task on its way through the pipeline, as each [Stage] sees it. The built-in stages use nothing
// but its methods. It is not safe for concurrent use, and is valid until the stage returns.
//
// An error from a method that takes a context may mean that the run must end, because the model gave up or the
// budget is spent. Return it, wrapped or not.
type Run struct {
	job     *job
	opts    *taskOptions
	workers map[string]*session // by profile name

	done      milestones
	saved     progress // as much as the ledger has
	replanned bool     // steps that the ledger has were replaced
	ready     bool     // the folder is set up, and has all the work that the ledger has

	within     string         // the stages that are under way, as the start of a key
	seen       map[string]int // how often each stage has been reached in this attempt
	acted      bool           // a stage that may change the project has begun, in this attempt or an earlier one
	hostStages int            // how many of the host's are under way
	followed   *StepReport    // the step that the stages under way follow
	last       *judgement     // nil until there is a verdict
}

func newRun(j *job, opts *taskOptions) *Run {
	return &Run{job: j, opts: opts, workers: map[string]*session{}, saved: newProgress(), seen: map[string]int{}}
}

// start finds the run its folder and opens the ledger. If it fails, the folder is untouched.
func (r *Run) start(ctx context.Context, earlier *past) (err error) {
	j := r.job
	var warnings []string
	commit := j.task.Commit
	if earlier != nil {
		if warnings, err = r.resumeFrom(earlier); err != nil {
			return err
		}
		commit = earlier.Task.Commit
	}
	if commit != "" {
		j.dir, err = workdir.AtCommit(ctx, j.config, j.task.Dir, commit)
	} else if j.dir, err = workdir.Lock(j.config, j.task.Dir); err == nil {
		if earlier == nil {
			err = j.dir.Start(ctx, j.saveResources(ctx))
		} else {
			err = j.dir.Resume(ctx, j.task.ID, earlier.place)
		}
	}
	if err != nil {
		return err
	}
	return j.begin(taskRun, earlier == nil, warnings)
}

// prepare is what comes before any stage.
func (r *Run) prepare(ctx context.Context, earlier *past) error {
	if err := r.job.prepare(ctx, r.saved.work); err != nil {
		return err
	}
	r.ready = true
	if err := r.once(ctx, liveChecksKey, func(string) error { return r.job.measureLiveChecks(ctx) }); err != nil {
		return err
	}
	if err := r.job.brief(ctx); err != nil {
		return err
	}
	if earlier == nil || earlier.Result == nil || earlier.Result.Stop != StopNeedsInput {
		return nil
	}
	// With no answer to the question on which the last attempt ended, the work goes on, since the folder may hold one.
	if answer, err := r.job.answerTo(ctx, earlier.Result.StopDetail, nil); answer == "" {
		return err
	}
	return r.save(ctx)
}

func (r *Run) doPipeline(ctx context.Context) error {
	stages := r.job.task.Pipeline
	if r.opts.candidates.N > 0 {
		from, to := candidatesPart(stages)
		if err := r.Do(ctx, stages[:from]...); err != nil {
			return err
		}
		if err := r.doAsCandidates(ctx, stages[from:to]); err != nil {
			return err
		}
		stages = stages[to:]
	}
	err := r.Do(ctx, stages...)
	if task := r.job.task; err == nil && len(r.job.steps) == 0 && len(task.Plan)+len(task.Finally) > 0 {
		r.job.events.warning("the task's steps were not run, since no stage of the pipeline did them")
	}
	return err
}

// conclude returns the verdict on the final tree, and how the run ends now that its work has ended with workErr.
// Work that ended early is still judged, if there is any and there is time.
func (r *Run) conclude(ctx context.Context, workErr error) (*verify.Report, *halt) {
	end := endOf(ctx, workErr)
	if r.ready && workErr != nil {
		end = end.and(ctx, r.save(ctx))
	}
	if end.stop == StopDone {
		report, err := r.Verdict(ctx)
		if err == nil {
			return report, end
		}
		end, workErr = end.and(ctx, err), err
	}
	if r.isJudged(ctx) {
		return r.last.report, end
	}
	report, err := r.job.unjudged(context.WithoutCancel(ctx), endedEarly(end))
	if _, hopeless := errors.AsType[*verdictError](workErr); err == nil && !hopeless && r.ready && ctx.Err() == nil && len(report.Files) > 0 {
		var judged *verify.Report
		judged, err = r.Verdict(ctx)
		report = cmp.Or(judged, report)
	}
	return report, end.and(ctx, err)
}

// Do runs stages in order, until one returns an error. It passes over those that an earlier attempt has finished,
// which it knows by their names and the order in which they are reached.
func (r *Run) Do(ctx context.Context, stages ...Stage) error {
	if err := checkStages(stages); err != nil {
		return err
	}
	for _, stage := range stages {
		if err := r.once(ctx, stage.Name(), func(key string) error { return r.doStage(ctx, key, stage) }); err != nil {
			return err
		}
	}
	return nil
}

// once calls do and saves a checkpoint, unless the ledger has that one. The key of a second "lint" within "if" is "if/lint#2".
func (r *Run) once(ctx context.Context, name string, do func(key string) error) error {
	key := r.within + name
	if r.seen[key]++; r.seen[key] > 1 {
		key += "#" + strconv.Itoa(r.seen[key])
	}
	if slices.Contains(r.done.Stages, key) {
		return nil
	}
	if err := do(key); err != nil {
		return err
	}
	r.done.Stages = append(r.done.Stages, key)
	return r.save(ctx)
}

func (r *Run) doStage(ctx context.Context, key string, stage Stage) error {
	r.job.events.emit(Event{Kind: EventStageStarted, Text: key})
	if err := cmp.Or(context.Cause(ctx), r.job.events.broken()); err != nil {
		return err
	}
	defer func(outer string) { r.within = outer }(r.within)
	r.within = key + "/"
	run := func() error { return safely(func() error { return stage.Run(ctx, r) }) }
	_, ours := stage.(builtinStage)
	if r.acted = r.acted || !ours || !onlyPrepares(key); ours {
		return run()
	}
	r.hostStages++
	defer func() { r.hostStages-- }()
	if err := r.job.dir.Act(ctx, run); err != nil { // a host's code may write without the workspace
		return fmt.Errorf("the stage %s: %w", stage.Name(), err)
	}
	return nil
}

// Task returns the task, with its ID and its Pipeline filled in.
func (r *Run) Task() Task { return r.job.task }

// Workspace returns the project. What is written through it can be undone, and what is run through it passes
// the same gate as the model's commands.
func (r *Run) Workspace() *sandbox.Workspace { return r.job.dir.Workspace }

// Diff returns the change so far, as [Result] has it in Files and Patch.
func (r *Run) Diff(ctx context.Context) (files []snapshot.Change, patch string, err error) {
	return r.job.dir.Diff(ctx)
}

// Emit adds the Text of an [EventWarning] to the run's stream, and that of any other as [EventProgress].
// The other kinds are the run's own, since budgets and resuming go by them.
func (r *Run) Emit(event Event) {
	if event.Kind != EventWarning {
		event.Kind = EventProgress
	}
	r.job.events.emit(Event{Kind: event.Kind, Text: event.Text})
}

// Note tells text to every model with its next prompt, also after the run is resumed.
func (r *Run) Note(text string) { r.job.notes.add(text, nil) }

// Retrieve notes what the [Retriever] finds for the task and for about. The purpose is that of [Query]. After one for
// "review", no model is given the earlier hits any more, since the code has changed.
func (r *Run) Retrieve(ctx context.Context, purpose, about string) {
	if purpose == "review" {
		r.job.notes.outdateHits()
	}
	r.job.noteRelevant(ctx, purpose, about)
}

// Window returns the smallest context window of any role, in tokens.
func (r *Run) Window() int { return r.job.team.window() }

// Role returns the profile of a built-in role, such as [Reviewer], and false if it is switched off.
func (r *Run) Role(name string) (Profile, bool) {
	profile, ok := r.job.team.roles[name]
	return profile, ok
}

// Work has the model do something, within the run's budget, and returns its last words. The model already knows
// the task and the plan. A Profile that only names a worker or a specialist continues that one's conversation;
// any other starts a new one. The words join the Result's Claim if they are a worker's, or if a file has changed.
func (r *Run) Work(ctx context.Context, profile Profile, prompt string) (string, error) {
	isWorker := profile.onlyNames() && slices.Contains([]string{"", Coder, Tester}, profile.Name)
	var before string
	if !isWorker {
		before = r.job.dir.State(ctx)
	}
	account, err := r.askWorker(ctx, profile, prompt)
	if err != nil {
		return "", endOf(ctx, err) // so that it ends the run through any plugin
	}
	if isWorker || r.job.dir.State(ctx) != before {
		r.addToClaim(account)
	}
	return account, nil
}

// maxClaim bounds the accounts of a run together.
const maxClaim = 30_000

// addToClaim adds a paragraph to the account of the whole change, unless that has it.
func (r *Run) addToClaim(account string) {
	if account = strings.TrimSpace(account); !strings.Contains("\n\n"+r.done.Claim+"\n\n", "\n\n"+account+"\n\n") {
		r.done.Claim = clip.Middle(strings.TrimSpace(r.done.Claim+"\n\n"+account), maxClaim)
	}
}

// SetTitle names the change in place of the start of the task; see [Result.Title]. A blank title changes nothing.
func (r *Run) SetTitle(title string) {
	r.done.Title = cmp.Or(clip.Line(title, maxNote), r.done.Title)
}

func (r *Run) askWorker(ctx context.Context, profile Profile, prompt string) (string, error) {
	lasting := profile.onlyNames()
	if r.opts.external != nil && lasting && (profile.Name == Coder || profile.Name == Tester) {
		return r.opts.external.ask(ctx, r.job, prompt)
	}
	profile, err := r.job.team.complete(profile)
	if err != nil {
		return "", err
	}
	worker := r.workers[profile.Name]
	if worker == nil || !lasting {
		if worker, err = r.job.newSession(profile, nil, nil); err != nil {
			return "", err
		}
	}
	if lasting {
		r.workers[profile.Name] = worker
	}
	return worker.ask(ctx, prompt, nil)
}

// Consult has a model work on prompt in a new conversation until a call of submit succeeds. It has the read-only
// tools of the profile, which may name a role or a specialist, and any more. A model that cannot manage that, or
// cannot call tools, is no error: a stage that must have the result checks that submit was called.
func (r *Run) Consult(ctx context.Context, role Profile, prompt string, submit Tool, more ...Tool) error {
	for _, tool := range append(slices.Clip(more), submit) {
		if err := tool.check(); err != nil {
			return err
		}
	}
	role = role.over(r.job.team.roles[role.Name]).over(r.job.team.specialists[role.Name])
	advisor, err := r.job.newSession(role, func(tools []Tool) []Tool {
		tools = slices.DeleteFunc(tools, func(tool Tool) bool {
			plannersQuestion := role.Name == Planner && tool.Spec.Name == toolAskUser
			return !tool.ReadOnly && !plannersQuestion
		})
		for _, tool := range more {
			tools = append(tools, gated(tool))
		}
		return tools
	}, &submit)
	if err == nil {
		_, err = advisor.ask(ctx, prompt, nil)
	}
	if modelFailed(err) {
		r.job.events.warn("going on without the "+strings.ReplaceAll(role.Name, "_", " "), err)
		return nil
	}
	if errors.Is(err, errNeedsTools) {
		return nil
	}
	return err
}

// A Correction is the error of [Run.Approve] when the Approver wants the plan changed. The models have been told of it.
type Correction struct{ Text string }

func (c *Correction) Error() string { return "the plan was to be corrected: " + c.Text }

// Approve puts a plan, in any words, to the Approver. Its error ends the run as [StopDenied], unless it is a [*Correction]
// that the stage handles. With no Approver every plan is approved, and in [sandbox.Plan] mode none.
func (r *Run) Approve(ctx context.Context, plan string) error {
	if err := r.refuseInPlanMode(); err != nil || r.job.config.Approver == nil {
		return err
	}
	decision, err := r.Workspace().Ask(ctx, sandbox.Proposal{Kind: sandbox.KindPlan, Summary: plan, Correctable: true})
	switch correction := strings.TrimSpace(decision.Correction); {
	case err != nil || decision.Approved:
		return err
	case correction == "":
		return End(StopDenied, cmp.Or(decision.Reason, "the plan was not approved"))
	case len(correction) > maxPrompt:
		return fmt.Errorf("the correction has %d bytes, and the limit is %d", len(correction), maxPrompt)
	default:
		r.Note(prompts.Render("corrected", correction))
		r.done.Corrected = true
		return &Correction{correction}
	}
}

// Corrected reports whether the Approver has corrected a plan, be that before the run was resumed.
func (r *Run) Corrected() bool { return r.done.Corrected }

// Replan is [Run.Plan] in place of the steps that have not begun. Once one has, the rest of the first plan stays too.
func (r *Run) Replan(steps ...Step) error {
	if err := r.opts.kinds.check(steps); err != nil {
		return err
	}
	kept := len(r.job.steps)
	for kept > 0 && r.job.steps[kept-1].Status == StepPending {
		kept--
	}
	first := len(r.job.steps) - r.done.Added
	if kept > 0 {
		kept = max(kept, first)
	}
	r.job.steps, r.done.Added, r.replanned = r.job.steps[:kept], max(kept-first, 0), true
	return r.Plan(steps...)
}

func (r *Run) refuseInPlanMode() error {
	if r.job.config.Policy.Mode == sandbox.Plan {
		return End(StopDenied, "in plan mode, the plan is not run")
	}
	return nil
}

// SetFindings sets the opinions of one author, such as [Reviewer], in place of that author's earlier ones. They follow
// the verdict's own among the Result's Findings, and have no weight in the verdict.
func (r *Run) SetFindings(by string, findings []verify.Finding) {
	r.done.Objections = slices.DeleteFunc(slices.Clone(r.done.Objections), func(f verify.Finding) bool { return f.By == by })
	for _, finding := range findings {
		finding.By = by
		r.done.Objections = append(r.done.Objections, finding)
	}
}
