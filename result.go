package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay/assay/internal/engine/loop"
	"github.com/assay/assay/internal/report"
	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/branch"
)

// A Result is the end of a run. Stop says how it ended, and the Report's Verdict what agreed with
// it: a run that is done may still have failed.
type Result struct {
	verify.Report
	Stop Stop `json:"stop"`
	// StopDetail says why the run ended early. It is empty if Stop is [StopDone].
	StopDetail string `json:"stop_detail"`
	// Title names a task's change in at most 72 characters, fit for a commit or a pull request as [branch.Subject] makes it.
	// It is the planner's, or else the start of the task.
	Title string `json:"title,omitempty"`
	// Claim is the model's own account of its work: what it said after each step and each repair, in order. It is not evidence.
	Claim string       `json:"claim"`
	Steps []StepReport `json:"steps"`
	Usage Usage        `json:"usage"`
	// UsageByRole splits Usage by the name of the [Profile] that made the calls.
	UsageByRole map[string]Usage `json:"usage_by_role"`
	// Candidates holds those of [WithCandidates], in the order of [Event.Candidate].
	Candidates []Candidate `json:"candidates,omitempty"`
	// Recalled marks the stored result of a run that had already finished. Its verdict is about the folder as it was then.
	Recalled bool `json:"recalled,omitempty"`
}

// titleOf makes a title of the first line of text that says something, and cuts a long one after a sentence or a word.
func titleOf(text string) string {
	const limit = 72
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); strings.Trim(line, "#-=*`~ ") == "" {
			continue
		}
		if marks, heading, ok := strings.Cut(line, " "); ok && strings.Trim(marks, "#") == "" {
			line = heading
		}
		title := branch.Subject(line)
		if start, isCut := strings.CutSuffix(title, "…"); isCut && len([]rune(title)) == limit {
			if end := strings.LastIndex(start, ". "); end > limit/4 {
				return start[:end+1]
			} else if end := strings.LastIndex(start, " "); end > limit/2 {
				return start[:end] + "…"
			}
		}
		return title
	}
	return branch.Subject("")
}

// Stop says how a run ended.
type Stop string

// The ways in which a run can end.
const (
	StopDone       Stop = "done"        // the pipeline ran to its end
	StopGaveUp     Stop = "gave_up"     // the model says that the task cannot be done
	StopNeedsInput Stop = "needs_input" // nobody could answer the model's question, which is the StopDetail
	StopDenied     Stop = "denied"      // the plan was not approved
	StopStepFailed Stop = "step_failed" // see [EndIfStepFailed]
	StopTurnLimit  Stop = "turn_limit"  // see Budget.Turns
	StopBudget     Stop = "budget"      // see Budget.Tokens and Budget.USD
	StopTimeout    Stop = "timeout"     // see Budget.Time
	StopStalled    Stop = "stalled"     // the model kept repeating a failing call on an unchanged tree
	StopCanceled   Stop = "canceled"    // the context was cancelled
	StopError      Stop = "error"       // see the error beside the Result
)

// Final reports whether a run that ended so has had its last word. Any other can be resumed; see [Task.ID].
func (s Stop) Final() bool {
	return slices.Contains([]Stop{StopDone, StopGaveUp, StopDenied, StopStepFailed}, s)
}

// A StepReport is a step with what became of it.
type StepReport struct {
	Step
	Status StepStatus `json:"status"`
	Note   string     `json:"note"`
}

// StepStatus is how far a step got. It has no weight in the verdict.
type StepStatus string

// What can become of a step.
const (
	StepPending     StepStatus = "pending"     // not reached
	StepUnfinished  StepStatus = "unfinished"  // under way, or under way when the run ended
	StepDone        StepStatus = "done"        // it ran, and has no Verify command
	StepConfirmed   StepStatus = "confirmed"   // its Verify command passed
	StepUnconfirmed StepStatus = "unconfirmed" // its Verify command kept failing, or the reviewer still objects
	StepFailed      StepStatus = "failed"      // it failed again after one recovery
)

func (s StepStatus) ended() bool { return s != StepPending && s != StepUnfinished }

// Markdown returns the result as a comment for a pull request, in at most 60,100 bytes. What a model,
// a test or the repository wrote stays text: it cannot link, mention anyone or start a bot's command.
func (r *Result) Markdown() string { return report.Markdown(&r.Report, r.page()) }

// HTML returns the result and its diff as one page that loads nothing and runs no script.
func (r *Result) HTML() string { return report.HTML(&r.Report, r.page()) }

// SARIF is [verify.Report.SARIF] with paths from the project's folder.
func (r *Result) SARIF() string {
	return r.Report.SARIF(verify.SARIFOptions{EndedEarly: r.Stop != StopDone})
}

func (r *Result) page() *report.Run {
	run := &report.Run{Stop: string(r.Stop), StopDetail: r.StopDetail, Claim: r.Claim}
	for _, step := range r.Steps {
		run.Steps = append(run.Steps, report.Step{Kind: step.Kind, Goal: step.Goal, Status: string(step.Status)})
	}
	for _, c := range r.Candidates {
		run.Candidates = append(run.Candidates, report.Candidate{Model: c.Model, Verdict: c.Verdict.String(), Reason: c.Reason, Votes: c.Votes, Won: c.Won})
	}
	spent := func(who string, usage Usage) {
		run.Spent = append(run.Spent, report.Spending{Who: who, InputTokens: usage.InputTokens, CachedTokens: usage.CachedTokens, OutputTokens: usage.OutputTokens, USD: usage.USD})
	}
	for _, role := range slices.Sorted(maps.Keys(r.UsageByRole)) {
		spent(role, r.UsageByRole[role])
	}
	spent("total", r.Usage)
	return run
}

// End returns the error by which a [Stage] or a [StepPlugin] ends the run with that Stop and StopDetail. The work
// so far is still judged. Only [StopError] puts an error beside the Result.
func End(stop Stop, detail string) error {
	switch stop {
	case StopDone:
		return &halt{stop: stop}
	case StopError:
		return &halt{stop: stop, detail: detail, err: errors.New(detail)}
	default:
		return &halt{stop: stop, detail: detail}
	}
}

// A halt is an error that ends a run, with the Stop that it stands for.
type halt struct {
	stop   Stop
	detail string
	err    error // what RunTask returns; nil for an ending that is no error
}

func (h *halt) Error() string { return h.detail }

func (h *halt) Unwrap() error { return h.err }

// and returns how the run ends if err, which may be nil, comes on top of h.
func (h *halt) and(ctx context.Context, err error) *halt {
	if err == nil || errors.Is(h.err, err) {
		return h
	}
	return endOf(ctx, errors.Join(h.err, err))
}

// endOf says how err, which may be nil, ends a run. An ended context comes first, since whatever
// failed beside it probably failed because of it.
func endOf(ctx context.Context, err error) *halt {
	if err == nil {
		return &halt{stop: StopDone}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if known, ok := errors.AsType[*halt](err); ok {
		return known
	}
	if correction, ok := errors.AsType[*Correction](err); ok {
		return &halt{stop: StopDenied, detail: correction.Error()}
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return &halt{stop: StopTimeout, detail: "the context's deadline passed", err: ctx.Err()}
	case ctx.Err() != nil:
		return &halt{stop: StopCanceled, detail: "the run was cancelled", err: ctx.Err()}
	case errors.Is(err, loop.ErrTurnLimit):
		return &halt{stop: StopTurnLimit, detail: err.Error()}
	default:
		return &halt{stop: StopError, detail: err.Error(), err: err}
	}
}

// modelFailed reports whether err is a model's own failure to finish, which need not end the run.
func modelFailed(err error) bool {
	stop, _ := errors.AsType[*halt](err)
	return errors.Is(err, loop.ErrUnusable) || errors.Is(err, loop.ErrTurnLimit) || stop != nil && stop.stop == StopStalled
}

func endsRun(ctx context.Context, err error) bool {
	_, isHalt := errors.AsType[*halt](err)
	return isHalt || ctx.Err() != nil
}

// recoverAs, when deferred, turns a panic in a host's code into an error. That code may run on one of our
// goroutines, where the host could not recover, and one run must not take the others down.
func recoverAs(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v", value)
	}
}

// safely calls a host's code.
func safely(call func() error) (err error) {
	defer recoverAs(&err)
	return call()
}

// result completes what a job has to say with how it ended and what it spent, as people may see it.
func (j *job) result(result Result, end *halt) *Result {
	result.Stop, result.StopDetail, result.Steps = end.stop, end.detail, j.steps
	if end.stop == StopGaveUp {
		result.Claim = end.detail
	}
	result.Usage, result.UsageByRole = j.meter.read()
	result.RunID, result.Snapshot = j.task.ID, j.dir.UndoID()
	result.ShownPatch = cmp.Or(result.ShownPatch, result.Patch)
	_ = j.events.secrets.Scan(j.dir.Path()) // a limit has been told of before
	return secret.Redacted(j.events.secrets.Redactor, &result)
}

// finish ends the job's events with its Result.
func (j *job) finish(ctx context.Context, draft Result, end *halt) (*Result, error) {
	j.dir.Rest(ctx)
	end = end.and(ctx, j.events.broken())
	result := j.result(draft, end)
	j.events.finished(result)
	if worse := end.and(ctx, j.events.broken()); worse != end { // that event was the first to fail
		return j.result(draft, worse), worse.err
	}
	return result, j.events.secrets.Error(end.err)
}
