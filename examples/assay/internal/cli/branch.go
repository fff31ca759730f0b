package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/screen"
	"github.com/assay/assay/verify/branch"
)

// A delivery is the branch that a run has made.
type delivery struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
	Parent string `json:"parent"`
}

// prepareBranch turns a task to a copy of HEAD if --branch is given, after refusing all that is sure to fail at the end.
func (r *runner) prepareBranch(cmd *cobra.Command, task *assay.Task) error {
	if !cmd.Flags().Changed("branch") {
		if task.Commit != "" {
			return fmt.Errorf("the run %s began with --branch: name the branch again", task.ID)
		}
		return nil
	}
	if err := branch.CheckStart(cmd.Context(), r.dir, r.branch); err != nil {
		return err
	}
	paths, err := branch.Uncommitted(cmd.Context(), r.dir)
	if len(paths) > 0 {
		r.log.Warn(fmt.Sprintf("the run works on the last commit, so it leaves out what is uncommitted: %s, such as %s", screen.Count(len(paths), "path"), paths[0]))
	}
	task.Commit = "HEAD"
	return err
}

// deliver commits the change of a run that is done, whatever its verdict. If it makes no branch, it says why.
func (r *runner) deliver(ctx context.Context, result *assay.Result) *delivery {
	if result.Stop != assay.StopDone {
		r.log.Warn("no branch was made, because the run is not done")
		return nil
	}
	made, err := r.commit(context.WithoutCancel(ctx), result)
	if err == nil {
		return made
	}
	r.log.Fail(fmt.Errorf("no branch was made: %w", err))
	if !errors.Is(err, branch.ErrEmpty) {
		r.log.Say("To get the change: assay runs resume --branch OTHER --patch FILE -- %s", shellWord(result.RunID))
	}
	if r.status == exitOK || !errors.Is(err, branch.ErrEmpty) {
		r.status = exitFailed
	}
	return nil
}

func (r *runner) commit(ctx context.Context, result *assay.Result) (*delivery, error) {
	record, err := r.findRun(ctx, []string{result.RunID}) // HEAD may have moved since the run began
	if err != nil {
		return nil, err
	}
	parent := record.Task.Commit
	commit, err := branch.Commit(ctx, r.dir, branch.Change{Parent: parent, Title: result.Title, Report: &result.Report})
	if err != nil {
		return nil, err
	}
	return &delivery{Name: r.branch, Commit: commit, Parent: parent}, branch.Create(ctx, r.dir, r.branch, commit)
}
