package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/scratch"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
)

// A Candidate is one attempt at a change.
type Candidate struct {
	Name  string
	Patch string // anything that [Read] takes
}

// A Result is a candidate with its verdict.
type Result struct {
	Name string
	// Report is nil if the patch does not apply, and Err then says why.
	Report *verify.Report
	Err    error
}

// Options steer [Validate]. The zero value is ready to use.
type Options struct {
	// Verify says what each verdict checks. Its checks and OnProgress are called from several goroutines.
	Verify verify.Options
	// Repro is a command that shows the fault. If it fails on the base, it is an acceptance check. If not, it is
	// left out, and each report says so.
	Repro string
	// Parallel is how many candidates are judged at once. The default is half the processors.
	Parallel int
	// OnResult is told of each result as it comes, one at a time.
	OnResult func(Result)
}

// Validate judges each candidate in a copy of its own, and returns the results in the candidates' order. The checks
// run on the base only once. The snapshot's folder must still exist, and is only read. An error means that the
// judging itself failed or was cancelled.
func Validate(ctx context.Context, base *snapshot.Snapshot, candidates []Candidate, opts Options) ([]Result, error) {
	v, err := newValidator(ctx, base, opts)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(candidates))
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(opts.Parallel, max(runtime.GOMAXPROCS(0)/2, 1)))
	for i, candidate := range candidates {
		group.Go(func() (err error) {
			if results[i], err = v.validate(ctx, candidate); err != nil {
				return fmt.Errorf("judging %q: %w", candidate.Name, err)
			}
			if opts.OnResult != nil {
				reporting.Lock()
				defer reporting.Unlock()
				opts.OnResult(results[i])
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

type validator struct {
	base       *snapshot.Snapshot
	baseline   verify.Base
	opts       verify.Options
	notChecked []string
}

func newValidator(ctx context.Context, base *snapshot.Snapshot, opts Options) (*validator, error) {
	switch {
	case base == nil:
		return nil, verify.ErrNoBase
	case opts.Parallel < 0:
		return nil, errors.New("the number of candidates to judge at once cannot be negative")
	}
	store, err := snapshot.Open(opts.Verify.StateDir)
	if err = cmp.Or(err, opts.Verify.Validate()); err != nil {
		return nil, err
	}
	v := &validator{base: base, baseline: verify.SharedSnapshot(base), opts: opts.Verify}
	v.opts.StateDir = store.Dir()
	if opts.Repro != "" {
		err = v.admitRepro(ctx, opts.Repro)
	}
	return v, err
}

// admitRepro asks for the verdict on no change at all, which runs nothing but the command, and keeps its result for the candidates.
func (v *validator) admitRepro(ctx context.Context, command string) error {
	alone := v.opts
	alone.Accept, alone.Checks, alone.Live, alone.Guards, alone.Contract = []string{command}, nil, nil, nil, nil
	report, err := v.judge(ctx, &Change{}, alone)
	if err != nil {
		return fmt.Errorf("running the reproduction: %w", err)
	}
	if slices.ContainsFunc(report.Evidence, func(e verify.Evidence) bool {
		return e.Source == verify.SourceAcceptance && (e.Before == verify.StatusFailed || e.Before == verify.StatusBroken || e.Before == verify.StatusTimedOut)
	}) {
		v.opts.Accept = append(slices.Clip(v.opts.Accept), command)
	} else {
		v.notChecked = []string{fmt.Sprintf("The reproduction `%s` does not fail on the base, so it was left out.", clip.Line(command, 100))}
	}
	return nil
}

func (v *validator) validate(ctx context.Context, candidate Candidate) (Result, error) {
	result := Result{Name: candidate.Name}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	var change *Change
	if change, result.Err = v.check(candidate.Patch); result.Err != nil {
		return result, nil //nolint:nilerr // that is the candidate's result
	}
	report, err := v.judge(ctx, change, v.opts)
	if _, refused := errors.AsType[unwritable](err); refused && ctx.Err() == nil {
		result.Err = err
		return result, nil
	}
	if err != nil {
		return result, err
	}
	report.NotChecked = append(report.NotChecked, v.notChecked...)
	result.Report = report
	return result, nil
}

// check leaves syntax to the tests, which know it better than any grammar.
func (v *validator) check(text string) (*Change, error) {
	patch, err := Read(text)
	if err != nil {
		return nil, err
	}
	change, err := patch.Check(v.base.FS(), nil)
	if err != nil {
		return nil, err
	}
	for _, f := range change.files {
		for _, skipped := range v.base.Skipped {
			if strings.HasPrefix(f.path+"/", skipped.Path+"/") {
				return nil, fmt.Errorf("%q cannot be judged, since snapshots leave out %s (%s)", f.path, skipped.Path, skipped.Reason)
			}
		}
	}
	return change, nil
}

// unwritable marks a change that the file system would not take, which says nothing of other candidates.
type unwritable struct{ error }

func (v *validator) judge(ctx context.Context, change *Change, opts verify.Options) (*verify.Report, error) {
	slot, dir, err := scratch.LayOut(ctx, opts.StateDir, scratch.Original{Dir: v.base.Dir, Base: v.base.FS()})
	if err != nil {
		return nil, err
	}
	defer slot.Release() //nolint:errcheck // the next claim sweeps up what is left
	if err := change.applyToScratch(ctx, dir); err != nil {
		return nil, unwritable{err}
	}
	return verify.Change(ctx, v.baseline, dir, opts)
}
