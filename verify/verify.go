package verify

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/runid"
)

// maxTask bounds what a Report quotes of the task.
const maxTask = 300

// Change judges the difference between base and the folder dir, which it only reads. A check that
// fails or cannot run is in the Report; an error means that no verdict could be reached. If dir is edited
// meanwhile, the change is neither green nor tested. If ctx ends while checks run, its error comes with a
// Report of what is known, which is neither.
func Change(ctx context.Context, base Base, dir string, opts Options) (*Report, error) {
	h, err := openHarness(ctx, base, dir, opts)
	if err != nil {
		return nil, err
	}
	defer h.close()
	j := &judge{harness: h}
	for _, rule := range []func(context.Context) error{
		j.findParts, j.guards, j.tampering, j.editedPackages,
		j.measure, j.rebuildSuperseded, j.measureContract, j.supersede,
		j.changedDependencies, j.uninstalledPackages, j.undeclaredPackages,
		j.acceptance, j.existingTests, j.ownTests, j.weighContract, j.redTests, j.lostAssertions,
		j.ignoredFiles, j.reach, j.weakenedTests, j.listOwnTests,
		j.findDifferences, j.editsMeanwhile,
	} {
		if err = rule(ctx); ctx.Err() != nil || errors.Is(err, errOutOfTime) {
			j.cutShort(ctx.Err() != nil)
			err = ctx.Err()
			break
		} else if err != nil {
			return nil, err
		}
	}
	report := j.report()
	report.RunID, report.Files, report.Patch = runid.New(), h.change.listed, h.change.patch
	opening, _, _ := strings.Cut(strings.TrimSpace(opts.Task), "\n\n")
	report.Project, report.Base, report.Task = filepath.Base(h.dir), h.baseName, redacted(clip.Line(opening, maxTask))
	if base.snapshot != nil {
		report.Snapshot = base.snapshot.ID
	}
	return report, err
}

func (j *judge) cutShort(wasInterrupted bool) {
	f := facts{detail: j.clock.limit().Round(time.Second).String(), output: strings.Join(j.known, "\n")}
	if wasInterrupted {
		j.object(interrupted(f))
	} else {
		j.object(outOfTime(f))
	}
}

// FirstFailing names the first acceptance check that fails on base, or returns "". It runs no other check, and what
// it measures is kept for [Change].
func FirstFailing(ctx context.Context, base Base, dir string, opts Options) (string, error) {
	opts.AffectedOnly = false // there is no change yet to go by
	h, err := openHarness(ctx, base, dir, opts)
	if err != nil {
		return "", err
	}
	defer h.close()
	for _, c := range h.checks {
		if !c.accepts {
			continue
		}
		if before, _, err := h.runOnBase(ctx, c); err != nil {
			return "", err
		} else if before.status().red() {
			return c.name, nil
		}
	}
	return "", nil
}
