package assay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
)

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

// Checks returns what the verdict measures from and its options, for such calls as [verify.FirstFailing] on the Workspace's folder.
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

// KeepContract returns the stage that calls [Run.KeepContract]. Put it last, since the workers could read the tests from then on.
func KeepContract() Stage {
	return builtin(stageKeep, func(ctx context.Context, run *Run) error { return run.KeepContract(ctx) })
}

// KeepContract adds the files of a contract that is met to the project, as tests of its own. The project is judged again with
// them, and they are removed, with a warning, if that ends worse. A file that the change has already, with the same content, stays.
func (r *Run) KeepContract(ctx context.Context) error {
	without := func(why string) error {
		r.job.events.warning("no tests from the task are added to the project, since " + why)
		return r.takeOutContract(ctx)
	}
	if r.job.checks.Contract == nil {
		return without("there is no contract")
	}
	if err := r.takeOutContract(ctx); err != nil { // an attempt that was cut short may have left some of it
		return err
	}
	before, err := r.Verdict(ctx)
	if err != nil {
		return err
	}
	if before.Contract == nil || !before.Contract.Met {
		return without("the contract is not met")
	}
	files := r.job.checks.Contract.Files
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), r.hasContractFile)
	for _, name := range names {
		if _, err := fs.Lstat(r.Workspace().FS(), path.Clean(name)); err == nil {
			return without("the project now has its own " + name)
		}
	}
	r.done.Keeping = names
	if err := r.save(ctx); err != nil || len(names) == 0 {
		return err
	}
	r.job.events.progress("Adding the tests from the task: " + clip.List(names, maxListed))
	for _, name := range names {
		if err := r.Workspace().WriteFile(ctx, name, []byte(files[name])); err != nil {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return without(name + " cannot be written: " + err.Error())
		}
	}
	switch after, err := r.Verdict(ctx); {
	case err != nil:
		return err
	case isWorse(after, before):
		return without("the verdict is worse with them: " + after.Reason)
	}
	r.done.Keeping = nil
	return nil
}

// isWorse bears the gap self_tested, which tests that come with a change always risk.
func isWorse(after, before *verify.Report) bool {
	isNew := func(gap verify.Gap) bool { return gap != verify.GapSelfTested && !slices.Contains(before.Gaps, gap) }
	return after.Verdict < before.Verdict || slices.ContainsFunc(after.Gaps, isNew)
}

// hasContractFile reports whether the project has a file of the contract, with just that content.
func (r *Run) hasContractFile(name string) bool {
	content, err := fs.ReadFile(r.Workspace().FS(), path.Clean(name))
	return err == nil && string(content) == r.job.checks.Contract.Files[name]
}

// takeOutContract removes the files that [Run.KeepContract] has added on trial, unless someone has changed them since.
func (r *Run) takeOutContract(ctx context.Context) error {
	for _, name := range r.done.Keeping {
		if r.hasContractFile(name) {
			if err := r.Workspace().Remove(ctx, name); err != nil {
				return err
			}
		}
	}
	r.done.Keeping = nil
	return nil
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
