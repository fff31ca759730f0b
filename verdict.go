package assay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// Judge returns the stage that asks for the verdict, and has the coder repair what it objects to while that helps.
// Then it calls [Run.ResolveDifferences] and [Run.AddTests]. A pipeline without it has no repairs, and still ends in a verdict.
func Judge() Stage {
	return builtin(stageVerdict, func(ctx context.Context, run *Run) error {
		for {
			if again, err := run.Repair(ctx); err != nil {
				return err
			} else if !again {
				break
			}
		}
		if err := run.ResolveDifferences(ctx); err != nil {
			return err
		}
		if err := run.AddTests(ctx); err != nil {
			return err
		}
		return run.ResolveDifferences(ctx) // the new tests may have brought the first ones to light
	})
}

// A judgement is a verdict, with the marks by which to tell that it still holds.
type judgement struct {
	report *verify.Report
	state  string
	acts   int64
}

// Verdict judges the project as it is now. It runs the checks again only if a file has changed since they last ran, or
// a command or a host's stage, plugin or tool has run: those can change what no snapshot sees, such as a dependency.
func (r *Run) Verdict(ctx context.Context) (*verify.Report, error) {
	if !r.isJudged(ctx) {
		r.last = nil
		report, err := r.job.verdict(ctx)
		if err != nil {
			return nil, err
		}
		r.last = &judgement{report: report, state: r.job.state(ctx), acts: r.job.dir.Acts()}
	}
	return copyOf(*r.last.report), nil
}

// copyOf keeps what a stage does to a report out of the verdict.
func copyOf(r verify.Report) *verify.Report {
	r.Gaps, r.Objections, r.Superseded = slices.Clone(r.Gaps), slices.Clone(r.Objections), slices.Clone(r.Superseded)
	r.Lines, r.Differences, r.Evidence = slices.Clone(r.Lines), slices.Clone(r.Differences), slices.Clone(r.Evidence)
	r.NotChecked, r.Findings, r.Files = slices.Clone(r.NotChecked), slices.Clone(r.Findings), slices.Clone(r.Files)
	if r.Contract != nil {
		r.Contract = new(*r.Contract)
		r.Contract.Files = maps.Clone(r.Contract.Files)
	}
	return &r
}

func (r *Run) isJudged(ctx context.Context) bool {
	if r.hostStages > 0 && len(r.job.checks.Live) > 0 {
		return false // its Go code may just have changed what those look at
	}
	return r.last != nil && r.last.acts == r.job.dir.Acts() && r.last.state == r.job.state(ctx) && ctx.Err() == nil
}

// Repair hands the coder what the verdict objects to, if it objects and [WithRepairs] leaves the run a round. It reports
// whether another round could help. The last round is for the model of [WithEscalation], if there is one.
func (r *Run) Repair(ctx context.Context) (again bool, err error) {
	if r.done.BeforeRound != nil {
		return false, nil // half a single round is not mended: [Run.giveRound] settles it
	}
	rounds := r.opts.repairs
	judged, err := r.Verdict(ctx)
	if err != nil || judged.Feedback == "" || r.done.Repairs >= rounds {
		return false, err
	}
	before := r.last
	r.job.events.progress(fmt.Sprintf("Repair %d of %d: %s", r.done.Repairs+1, rounds, judged.Reason))
	if err := r.askForRepair(ctx, judged); err != nil {
		return false, err
	}
	r.done.Repairs++
	if err := r.save(ctx); err != nil {
		return false, err
	}
	if _, err := r.Verdict(ctx); err != nil {
		return false, err
	}
	if after := r.last; after != before && (after.state != before.state || after.report.Reason != judged.Reason || len(r.job.checks.Live) > 0) {
		return true, nil
	}
	if r.opts.stronger == nil {
		return false, nil // a model that made no difference would say the same again
	}
	r.done.Repairs = max(r.done.Repairs, rounds-1) // on to the stronger one, unless that was it
	return true, nil
}

func (r *Run) askForRepair(ctx context.Context, judged *verify.Report) error {
	coder, prompt := Profile{Name: Coder}, prompts.Render("repair", r.job.withHints(ctx, judged.Feedback))
	if unasked := unexpected(judged); len(unasked) > 0 {
		prompt += "\n\n" + prompts.Render("repair_differences", quoteDifferences(unasked, r.Window()))
	}
	if isLast := r.done.Repairs+1 == r.opts.repairs; isLast && r.opts.stronger != nil {
		coder.Provider, prompt = r.opts.stronger, prompts.Render("escalate", quotePatch(judged.Patch, r.Window()))+"\n\n"+prompt
	}
	account, err := r.Work(ctx, coder, prompt)
	r.done.Claim = cmp.Or(account, r.done.Claim)
	return err
}

// ResolveDifferences gives the coder one round for the functions that now answer otherwise although nothing shows that they
// are meant to: it mends the code, or adds a test that states the new behaviour. The rules are those of [Run.AddTests].
func (r *Run) ResolveDifferences(ctx context.Context) error {
	return r.giveRound(ctx, roundForDifferences, &r.done.AskedAboutDifferences, func(judged *verify.Report) (progress, prompt string) {
		unasked := unexpected(judged)
		if len(unasked) == 0 {
			return "", ""
		}
		return "Asking about what now answers otherwise: " + clip.List(differing(judged), maxListed), prompts.Render("resolve_differences", quoteDifferences(unasked, r.Window()))
	})
}

// AddTests gives the coder one round to add tests for the changed lines that no test runs, if the verdict has nothing
// else to mend. A run has one such round, which counts as one of [WithRepairs]. It is taken back if it leaves the
// verdict worse or is cut short. The run goes on even then, unless its context has ended or there is an error.
func (r *Run) AddTests(ctx context.Context) error {
	return r.giveRound(ctx, roundForTests, &r.done.AskedForTests, func(judged *verify.Report) (progress, prompt string) {
		places := placesToTest(judged)
		if len(places) == 0 {
			return "", ""
		}
		return "Asking for tests that run " + clip.List(places, maxListed), prompts.Render("add_tests", places)
	})
}

// A round is one that the coder gets once in a run, and that is taken back if it does harm. It completes "the round for".
type round string

const (
	roundForTests       round = "tests"
	roundForDifferences round = "differences"
)

// giveRound gives it unless asked says that it has begun before, or request has no prompt for the verdict.
func (r *Run) giveRound(ctx context.Context, kind round, asked *bool, request func(*verify.Report) (progress, prompt string)) error {
	if r.done.BeforeRound != nil { // an earlier attempt was killed in a round
		if err := r.settleRound(ctx, ""); err != nil {
			return err
		}
	}
	if *asked || r.done.Repairs >= r.opts.repairs || r.job.config.Policy.Mode == sandbox.Plan {
		return nil
	}
	judged, err := r.Verdict(ctx)
	if err != nil || judged.Verdict == verify.Failed || judged.Feedback != "" {
		return err
	}
	progress, prompt := request(judged)
	if prompt == "" {
		return nil
	}
	mark, err := r.job.dir.Mark(ctx)
	if err != nil {
		return fmt.Errorf("taking a snapshot before the round for %s: %w", kind, err)
	}
	r.job.events.progress(progress)
	r.done.Repairs++
	*asked, r.done.BeforeRound = true, &fallback{
		Round: kind, Snapshot: mark, Verdict: judged.Verdict, Gaps: judged.Gaps, NotRun: countNotRun(judged), Differing: len(differing(judged)),
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	state := r.last.state
	account, err := r.askWorker(ctx, Profile{Name: Coder}, prompt)
	if err == nil {
		if r.job.state(ctx) == state {
			account = ""
		}
		if err = r.settleRound(ctx, account); r.done.BeforeRound == nil {
			return err
		}
	}
	end := endOf(ctx, err)
	r.takeBackRound(ctx, "it was cut short ("+string(end.stop)+")")
	if ctx.Err() == nil && (end.stop != StopError || modelFailed(err)) {
		return r.save(ctx)
	}
	r.done.Repairs--
	*asked = false // a run that is resumed gets the round anew
	return end
}

// maxPlacesToTest bounds what one round asks for.
const maxPlacesToTest = 50

// placesToTest gives only places: a report's sentences may name the contract's tests. No new test can run removed code.
func placesToTest(judged *verify.Report) (places []string) {
	for _, spot := range judged.Spots() {
		if spot.Start.State == verify.LineNotRun && !spot.Start.Removed && len(places) < maxPlacesToTest {
			places = append(places, spot.Place())
		}
	}
	return places
}

func countNotRun(report *verify.Report) (count int) {
	for _, line := range report.Lines {
		if line.State == verify.LineNotRun {
			count++
		}
	}
	return count
}

func unexpected(report *verify.Report) []verify.Difference {
	return slices.DeleteFunc(slices.Clone(report.Differences), func(d verify.Difference) bool { return d.Expected })
}

// differing returns the places of the functions that have a difference which is not expected.
func differing(report *verify.Report) (places []string) {
	for _, d := range unexpected(report) {
		if !slices.Contains(places, d.Place()) {
			places = append(places, d.Place())
		}
	}
	return places
}

// quoteDifferences lists as many as fit into their share of a context window of so many tokens, the unexpected ones first.
func quoteDifferences(differences []verify.Difference, window int) string {
	var list strings.Builder
	room, left := min(maxQuotedPatch/4, window*clip.BytesPerToken/8), len(differences)
	for _, expected := range []bool{false, true} {
		for _, d := range differences {
			if d.Expected == expected && list.Len() < room {
				list.WriteString(prompts.Render("difference", d) + "\n")
				left--
			}
		}
	}
	if left > 0 {
		fmt.Fprintf(&list, "- and %d more", left)
	}
	return strings.TrimSpace(list.String())
}

// A fallback is the work as it was before a round, and how it was judged.
type fallback struct {
	Round     round          `json:"round,omitempty"` // empty in a ledger from when there was only the one for tests
	Snapshot  string         `json:"snapshot"`
	Verdict   verify.Verdict `json:"verdict"`
	Gaps      []verify.Gap   `json:"gaps"`
	NotRun    int            `json:"not_run"`
	Differing int            `json:"differing,omitempty"`
}

// beats reports whether the work is now judged worse. Tests that come with a change always risk the gap self_tested.
// They also give new inputs, and a difference that those show was there before. Mending a difference is worth a line that no test runs.
func (f *fallback) beats(now *verify.Report) bool {
	if now.Verdict != f.Verdict {
		return now.Verdict < f.Verdict
	}
	borne, losesLines := []verify.Gap{verify.GapSelfTested, verify.GapBehaviourDiffers}, countNotRun(now) > f.NotRun
	if f.Round == roundForDifferences {
		switch count := len(differing(now)); {
		case count > f.Differing:
			return true
		case count < f.Differing:
			borne, losesLines = append(borne, verify.GapUntestedLines), false
		}
	}
	isNew := func(gap verify.Gap) bool { return !slices.Contains(borne, gap) && !slices.Contains(f.Gaps, gap) }
	return losesLines || slices.ContainsFunc(now.Gaps, isNew)
}

// settleRound keeps the round, with the coder's account of it, or takes it back.
func (r *Run) settleRound(ctx context.Context, account string) error {
	now, err := r.Verdict(ctx)
	if err != nil {
		return err
	}
	if r.done.BeforeRound.beats(now) {
		r.takeBackRound(ctx, "it made the verdict worse")
	} else {
		r.done.BeforeRound, r.done.Claim = nil, strings.TrimSpace(r.done.Claim+"\n\n"+account)
	}
	return r.save(ctx)
}

func (r *Run) takeBackRound(ctx context.Context, why string) {
	name := "the round for " + string(cmp.Or(r.done.BeforeRound.Round, roundForTests))
	undo, err := r.job.dir.TakeBack(context.WithoutCancel(ctx), r.done.BeforeRound.Snapshot)
	if r.done.BeforeRound = nil; err != nil {
		r.job.events.warn(name+" could not be taken back, though "+why, err)
		return
	}
	text := "took back " + name + ", since " + why
	if undo != "" {
		text += "; snapshot " + undo + " has it"
	}
	r.job.events.warning(text)
	r.Note(prompts.Render("taken_back", name))
}

// Checks returns what the verdict measures from and its options, for such calls as [verify.Failing] on the Workspace's folder.
func (r *Run) Checks() (verify.Base, verify.Options) { return r.job.dir.Baseline(), r.job.checks }

// ErrContractTooLate means that tests could have been fitted to a change, and so would vouch for nothing.
var ErrContractTooLate = errors.New("it was written after the project had changed")

// SetContract gives the verdict tests that the workers never see. An error says why they cannot serve: once a stage
// has changed the project, that is [ErrContractTooLate].
func (r *Run) SetContract(ctx context.Context, contract *verify.Contract) error {
	if len(r.changedByStages(ctx)) > 0 {
		return ErrContractTooLate
	}
	if err := contract.Validate(r.job.dir.Base()); err != nil {
		return err
	}
	r.job.checks.Contract, r.last = contract, nil
	return nil
}

// changedByStages returns the changed paths, unless no stage so far can have changed any.
func (r *Run) changedByStages(ctx context.Context) []string {
	if !r.acted {
		return nil
	}
	return r.job.dir.ChangedPaths(context.WithoutCancel(ctx))
}

// verdict has package verify judge the work as it would be delivered.
func (j *job) verdict(ctx context.Context) (*verify.Report, error) {
	j.events.progress("Verifying")
	delivery, err := j.dir.Deliver(ctx)
	if err != nil {
		return nil, &verdictError{err}
	}
	defer delivery.Release()
	report, err := verify.Change(ctx, delivery.Base, delivery.Path, j.checks)
	if err != nil {
		return nil, &verdictError{err}
	}
	report.NotChecked = append(report.NotChecked, delivery.NotChecked...)
	if report.Verdict == verify.Unverified && slices.Equal(report.Gaps, []verify.Gap{verify.GapNoCode}) {
		report.Tested, report.Summary = false, "Not tested: the run changed no code, so nothing shows that its task is done. Nothing independent vouches for it."
	}
	return report, nil
}

// A verdictError is a failure to reach any verdict.
type verdictError struct{ err error }

func (e *verdictError) Error() string { return "verifying the change: " + e.err.Error() }

func (e *verdictError) Unwrap() error { return e.err }

// unjudged reports the change without a verdict. There is a report even beside an error.
func (j *job) unjudged(ctx context.Context, reason string) (report *verify.Report, err error) {
	report = blankReport(reason)
	report.Files, report.Patch, err = j.dir.Diff(ctx)
	return report, err
}

func blankReport(reason string) *verify.Report {
	return &verify.Report{
		Schema: verify.Schema, Reason: reason, Summary: reason,
		Gaps: []verify.Gap{verify.GapNotMeasured}, Objections: []verify.Objection{}, Superseded: []verify.SupersededTest{},
		Lines: []verify.Line{}, Differences: []verify.Difference{},
		Evidence: []verify.Evidence{}, NotChecked: []string{}, Findings: []verify.Finding{}, Files: []snapshot.Change{},
	}
}

func endedEarly(end *halt) string {
	return fmt.Sprintf("Nothing was checked, because the run ended early (%s).", end.stop)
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
