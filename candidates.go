package assay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/workdir"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/patch"
	"github.com/assay/assay/verify/sandbox"
)

// maxCandidates bounds the copies of a project that are worked on at once.
const maxCandidates = 16

// CandidateOptions asks for several candidates for each task.
type CandidateOptions struct {
	N int // from 2 to 16
	// Models are given to the candidates' workers in turn. With none, all have the usual one.
	Models []providers.Provider
	// FirstVerified ends the others as soon as one is verified.
	FirstVerified bool
}

// A Candidate is one of several tries at a task, and how it ended.
type Candidate struct {
	Model   string            `json:"model"` // empty for an external agent
	Stop    Stop              `json:"stop"`
	Verdict verify.Verdict    `json:"verdict"`
	Reason  string            `json:"reason"`
	Files   []snapshot.Change `json:"files"`
	// Votes is how many candidates made the same change as this one or answer as it does, itself included. It is 0 if
	// [patch.Vote] excluded it, as when it failed, changed nothing or another has a better verdict.
	Votes int  `json:"votes"`
	Won   bool `json:"won"`
	// Patch is left out of JSON and of the ledger.
	Patch string `json:"-"`
}

var errOtherVerified = &halt{stop: StopCanceled, detail: "another candidate was verified first"}

// candidatesPart returns the stages that each candidate runs: from the first DoSteps to the next Judge, or to the
// end if none follows. From is -1 if there is no DoSteps.
func candidatesPart(stages []Stage) (from, to int) {
	from = -1
	for i, stage := range stages {
		switch ours, _ := stage.(builtinStage); {
		case from < 0 && ours.name == stageSteps:
			from = i
		case from >= 0 && ours.name == stageVerdict:
			return from, i + 1
		}
	}
	return from, len(stages)
}

// A candidateRun is a candidate that has ended.
type candidateRun struct {
	run      *Run
	report   *verify.Report
	end      *halt
	cutShort bool // a stage ended it, be that as done
}

// doAsCandidates has each candidate run the stages in a copy, and takes over the winner's work.
func (r *Run) doAsCandidates(ctx context.Context, stages []Stage) error {
	var early error // how the winner ended, if early: its change is in the project, so there is no second round
	err := r.once(ctx, "candidates", func(string) error {
		if changed := r.changedByStages(ctx); len(changed) > 0 {
			return fmt.Errorf("a stage before DoSteps has changed %s, which the candidates' copies would lack: do that in Verify.Setup, or later", clip.List(changed, maxListed))
		}
		all, removeCopies, err := r.runCandidates(ctx, stages)
		defer removeCopies()
		if err != nil {
			return err
		}
		winner, err := r.vote(ctx, all)
		if err != nil {
			return err
		}
		// With no winner, the first speaks for all, and the project stays as it is.
		speaker := all[max(winner, 0)]
		r.job.steps, r.done.Added, r.done.Claim = speaker.run.job.steps, speaker.run.done.Added, speaker.run.done.Claim
		if speaker.cutShort || speaker.end.stop != StopDone {
			early = speaker.end
		}
		if winner < 0 {
			return early
		}
		if err := r.job.dir.Apply(ctx, speaker.run.job.dir); err != nil {
			return fmt.Errorf("applying the change of candidate %d: %w", winner+1, err)
		}
		r.done.Candidates[winner].Won, r.done.Objections, r.done.Repairs, r.acted = true, speaker.run.done.Objections, speaker.run.done.Repairs, true
		r.done.AskedForTests, r.done.AskedAboutDifferences = speaker.run.done.AskedForTests, speaker.run.done.AskedAboutDifferences
		return nil
	})
	return cmp.Or(err, early)
}

// vote lists the candidates for the Result, and returns the index of the winner, or -1.
func (r *Run) vote(ctx context.Context, all []*candidateRun) (winner int, err error) {
	results := make([]patch.Result, len(all))
	r.done.Candidates = make([]Candidate, len(all))
	for i, c := range all {
		results[i].Report = c.report
		r.done.Candidates[i] = Candidate{Stop: c.end.stop, Verdict: c.report.Verdict, Reason: c.report.Reason, Files: c.report.Files, Patch: c.report.Patch}
		if r.opts.external == nil {
			r.done.Candidates[i].Model = c.run.job.team.modelOf(Coder).Model().Name
		}
	}
	if err := context.Cause(ctx); err != nil {
		return -1, err
	}
	tally := patch.Vote(r.job.dir.Base(), results)
	for _, group := range tally.Groups {
		for _, i := range group {
			r.done.Candidates[i].Votes = len(group)
		}
	}
	return tally.Winner, nil
}

// runCandidates runs them all at once. An error means that a copy could not be made. RemoveCopies must follow in any case.
func (r *Run) runCandidates(ctx context.Context, stages []Stage) (_ []*candidateRun, removeCopies func(), _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	approver := r.job.config.Approver
	if approver != nil {
		approver = &serialApprover{host: approver}
	}
	newCopy := r.job.dir.Copier(ctx)
	all, errs := make([]*candidateRun, r.opts.candidates.N), make([]error, r.opts.candidates.N)
	var group sync.WaitGroup
	for i := range all {
		run := r.newCandidate(i, approver)
		group.Go(func() {
			all[i], errs[i] = run.runInCopy(ctx, newCopy, stages)
			if errs[i] != nil {
				cancel(errs[i])
			} else if r.opts.candidates.FirstVerified && all[i].report.Verdict == verify.Verified {
				cancel(errOtherVerified)
			}
		})
	}
	group.Wait()
	removeCopies = func() {
		for _, ended := range all {
			if ended != nil {
				group.Go(ended.run.job.dir.Close)
			}
		}
		group.Wait()
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, removeCopies, fmt.Errorf("candidate %d: %w", i+1, errs[i])
	}
	return all, removeCopies, nil
}

// newCandidate returns a run that knows all that r does, and has the workers' model that is its turn.
func (r *Run) newCandidate(index int, approver sandbox.Approver) *Run {
	j := r.job.branch(index + 1)
	j.config.Approver = approver
	if models := r.opts.candidates.Models; len(models) > 0 {
		j.team.roles = maps.Clone(j.team.roles)
		for _, worker := range []string{Coder, Tester} {
			j.team.roles[worker] = Profile{Provider: models[index%len(models)]}.over(j.team.roles[worker])
		}
	}
	candidate := newRun(j, r.opts)
	candidate.ready, candidate.done = true, milestones{
		Added: r.done.Added, Objections: r.done.Objections, Repairs: r.done.Repairs,
		AskedForTests: r.done.AskedForTests, AskedAboutDifferences: r.done.AskedAboutDifferences,
	}
	return candidate
}

func (r *Run) runInCopy(ctx context.Context, newCopy func(context.Context, workdir.Config) (*workdir.Dir, error), stages []Stage) (*candidateRun, error) {
	lasting := context.WithoutCancel(ctx) // a candidate that is cut short must still be able to say so
	var err error
	if r.job.dir, err = newCopy(lasting, r.job.config); err != nil {
		return nil, err
	}
	workErr := r.Do(ctx, stages...)
	ended := &candidateRun{run: r, cutShort: workErr != nil}
	ended.report, ended.end = r.conclude(ctx, workErr)
	return ended, nil
}

// A serialApprover puts the candidates' proposals to the host one at a time.
type serialApprover struct {
	mu   sync.Mutex
	host sandbox.Approver
}

func (a *serialApprover) Approve(ctx context.Context, proposal sandbox.Proposal) (sandbox.Decision, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.host.Approve(ctx, proposal)
}
