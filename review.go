package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay/internal/engine/answer"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/workdir"
	"github.com/assay/assay/verify"
)

// ReviewChange returns the stage in which the [Reviewer] reads the diff, and the Differences of [Run.Verdict].
// The coder may answer its objections once, and the diff is then read again. Objections that stand
// are among the Result's Findings, and have no weight in the verdict.
func ReviewChange() Stage { return builtin(stageReview, reviewChange) }

func reviewChange(ctx context.Context, run *Run) error {
	reviewer, ok := run.Role(Reviewer)
	if !ok {
		return nil
	}
	files, patch, err := run.Diff(ctx)
	if err != nil {
		return err
	}
	run.Retrieve(ctx, "review", strings.Join(workdir.Paths(files), "\n"))
	objections, err := askReviewer(ctx, run, reviewer, patch)
	if len(objections) == 0 || err != nil {
		return err
	}
	if _, err := run.Work(ctx, Profile{Name: Coder}, prompts.Render("objections", objections)); err != nil {
		return err
	}
	_, answered, err := run.Diff(ctx)
	if err == nil && answered != patch {
		objections, err = askReviewer(ctx, run, reviewer, answered)
	}
	if len(objections) == 0 || err != nil {
		return err
	}
	for i, step := range run.Steps() {
		if (step.Kind == kindCode || step.Kind == kindTest) && step.Status.ended() && step.Status != StepFailed {
			run.SetStatus(i, StepUnconfirmed, "The reviewer still objects.")
		}
	}
	return nil
}

// askReviewer sets the run's findings, and returns them unless the reviewer approves.
func askReviewer(ctx context.Context, run *Run, reviewer Profile, patch string) (objections []verify.Finding, err error) {
	run.SetFindings(Reviewer, nil)
	if patch == "" {
		return nil, nil
	}
	judged, err := run.Verdict(ctx)
	if err != nil {
		return nil, err
	}
	run.Emit(Event{Text: "Reviewing"})
	submit := submitReview(func(approved bool, findings []verify.Finding) error {
		if run.SetFindings(Reviewer, findings); !approved {
			objections = findings
		}
		return nil
	})
	err = run.Consult(ctx, reviewer, prompts.Render("review", quotePatch(patch, run.Window()))+differencesToReview(judged, run.Window()), submit)
	return objections, err
}

// differencesToReview returns what follows the diff in a reviewer's prompt. That is all that it hears of the verdict.
func differencesToReview(judged *verify.Report, window int) string {
	if len(judged.Differences) == 0 {
		return ""
	}
	return "\n\n" + prompts.Render("review_differences", quoteDifferences(judged.Differences, window))
}

type reviewArgs struct {
	Approved bool `json:"approved"`
	Findings []struct {
		Path    string `json:"path,omitempty"`
		Line    int    `json:"line,omitempty"`
		Message string `json:"message"`
	} `json:"findings,omitempty"`
}

func submitReview(take func(approved bool, findings []verify.Finding) error) Tool {
	return submitTool("submit_review", "Hand in the review.", func(in reviewArgs) error {
		if !in.Approved && len(in.Findings) == 0 {
			return errors.New("a review that does not approve needs a finding")
		}
		var findings []verify.Finding
		for _, f := range in.Findings {
			findings = append(findings, verify.Finding{By: Reviewer, Path: f.Path, Line: max(f.Line, 0), Message: f.Message})
		}
		return take(in.Approved, findings)
	})
}

const maxFindings = 100

// A Change is how a folder differs from a git revision, whoever made it so.
type Change struct {
	ID   string // as [Question.ID]
	Dir  string // the project, which is only read
	Base string // as for [verify.Revision]
	// Intent says what the change is meant to do, as a pull request's description does. It is optional. The contract is written
	// from it, so whoever wrote it decides what can verify the change: if that is a stranger, switch the [ContractWriter] off.
	Intent string
	// Verify adds checks and sets their limits. Its StateDir, Policy and OnProgress must be zero: the Agent's apply.
	Verify  verify.Options
	Budget  Budget
	OnEvent func(Event) // as [Task.OnEvent]
}

// Review judges a change as [verify.Change] does, and has the [Reviewer] read it. Each of the Result's Findings by the
// reviewer is on a line that the diff shows; a remark that is not is in NotChecked. None has any weight in the verdict.
//
// Given an Intent, the [ContractWriter] first writes tests from it and the base, by the rules of [WriteContract], and
// never sees the change. If it fails, the review goes on without them.
//
// Review changes nothing and holds no lock. Its errors are as those of [Agent.Ask].
func (a *Agent) Review(ctx context.Context, change Change) (*Result, error) {
	if strings.TrimSpace(change.Base) == "" {
		return nil, errors.New("a review needs the git revision from before the change")
	}
	task := Task{
		ID: change.ID, Dir: change.Dir, Prompt: prompts.Render("change", change),
		Verify: change.Verify, Budget: change.Budget, OnEvent: change.OnEvent,
	}
	ctx, cancel := task.Budget.limitTime(ctx, 0)
	defer cancel()
	j, err := a.newReading(ctx, task, a.team.roles[Reviewer].over(builtinRoles()[Reviewer]))
	if err != nil {
		return nil, err
	}
	defer j.close()
	if _, err := j.resolve(ctx, change.Base); err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", verify.ErrNoBase, err))
	}
	if err := j.beginReading(); err != nil {
		return nil, err
	}
	j.checks.SetupDone, j.checks.Task = false, cmp.Or(change.Verify.Task, change.Intent) // with no work to do, the set-up runs in the verdict's copies
	base := verify.Revision(change.Base)
	var unwritten error
	if writer, ok := a.team.roles[ContractWriter]; ok {
		unwritten = writeBlindContract(ctx, j, writer, base, cmp.Or(change.Intent, change.Verify.Task))
	}
	report, err := verify.Change(ctx, base, j.dir.Path(), j.checks)
	if err == nil && unwritten != nil {
		j.events.warn("going on without the contract", unwritten)
		report.NotChecked = append(report.NotChecked, "No tests were written from the task, because their writer could not finish.")
	}
	if err == nil && report.Patch != "" {
		err = addReview(ctx, j, report)
	}
	report = cmp.Or(report, blankReport("Nothing was checked, because the review ended early."))
	return j.finish(ctx, Result{Report: *report}, endOf(ctx, err))
}

// writeBlindContract gives j's checks a contract for a change that exists already.
func writeBlindContract(ctx context.Context, j *job, writer Profile, base verify.Base, task string) error {
	if strings.TrimSpace(task) == "" || !mayWriteContract(j.checks) {
		return nil
	}
	view, err := verify.ViewBase(ctx, base, j.dir.Path(), j.checks)
	if err != nil {
		return err
	}
	defer view.Close()
	if !view.HasChange() {
		return nil
	}
	blind := j.blindJob(task, writer)
	if blind.dir, err = workdir.Browse(blind.config, view.Dir()); err != nil {
		return err
	}
	defer blind.dir.Close()
	run := newRun(blind, &taskOptions{})
	return unlessACheckFails(ctx, run, base, j.dir.Path(), j.checks, func(ctx context.Context) error {
		if err := blind.brief(ctx); err != nil {
			return err
		}
		var more []Tool
		if why := view.CanTry(); why != nil {
			j.events.warn("the contract's writer cannot try its tests, since a command could read the change", why)
		} else {
			more = append(more, tryTool("Run tests on a copy of the project before you hand them in. It has no network, no repository and no file that git ignores.", view.Try))
		}
		return askForContract(ctx, run, prompts.Text("contract"), func(contract *verify.Contract) error {
			err := contract.Validate(blind.dir.Workspace.FS())
			if err == nil {
				j.checks.Contract = contract
			}
			return err
		}, more...)
	})
}

// blindJob returns a job for the writer of task's contract, on j's budget and events. It has no folder yet, and is not closed.
// It has nothing that answers from beyond that folder: no git, no Retriever, no hints and no tool of the host's.
func (j *job) blindJob(task string, writer Profile) *job {
	blind := &job{task: j.task, team: j.team, config: j.config, events: j.events, meter: j.meter, toolless: j.toolless}
	blind.task.Prompt, blind.team.tools, blind.team.retriever, blind.team.hints = task, nil, nil, nil
	allowed := []string{}
	for _, tool := range writer.pick(blind.team.toolbox(nil, nil)) {
		if slices.Contains([]string{"read_file", "list_dir", "glob", "grep"}, tool.Spec.Name) {
			allowed = append(allowed, tool.Spec.Name)
		}
	}
	writer.Tools = allowed
	blind.team.roles = map[string]Profile{ContractWriter: writer}
	return blind
}

// addReview adds the reviewer's opinion to a report.
func addReview(ctx context.Context, j *job, report *verify.Report) error {
	diff, err := answer.ParseDiff(report.ShownPatch)
	if err != nil {
		return err
	}
	if err := j.brief(ctx); err != nil {
		return err
	}
	j.noteRelevant(ctx, "review", strings.Join(workdir.Paths(report.Files), "\n"))
	j.events.progress("Reviewing")
	shown := quotePatch(diff.String(), j.team.window())
	if len(shown) < len(strings.ToValidUTF8(diff.String(), "")) {
		report.NotChecked = append(report.NotChecked, "The diff is long, so the reviewer was shown only its start and its end.")
	}
	var (
		once     secondChance
		placed   []verify.Finding
		approved bool
		strays   []string
	)
	err = j.read(ctx, j.team.roles[Reviewer], submitReview(func(approves bool, findings []verify.Finding) error {
		if len(findings) > maxFindings {
			return fmt.Errorf("a review may have %d findings", maxFindings)
		}
		approved = approves
		placed, strays = placeFindings(diff, findings)
		return once.object(strays)
	}), prompts.Render("review_lines", shown)+differencesToReview(report, j.team.window()))
	if once.handedIn {
		opinion := verify.Evidence{Source: verify.SourceSelfAuthored, Name: "review", After: verify.StatusFailed, Note: "a model's opinion"}
		if approved {
			opinion.After = verify.StatusPassed
		}
		report.Findings = append(report.Findings, placed...)
		report.Evidence, report.NotChecked = append(report.Evidence, opinion), append(report.NotChecked, strays...)
	}
	return once.forgive(err)
}

func placeFindings(diff answer.Diff, findings []verify.Finding) (placed []verify.Finding, strays []string) {
	for _, finding := range findings {
		if name := path.Clean(finding.Path); diff.Shows(name, finding.Line) {
			finding.Path = name
			placed = append(placed, finding)
		} else {
			strays = append(strays, "A remark of the reviewer's is on no line of the diff: "+finding.String())
		}
	}
	return placed, strays
}
