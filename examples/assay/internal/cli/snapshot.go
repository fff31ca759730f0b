package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay/snapshot"
)

const defaultKeep = 10

func (a *app) snapshotCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "snapshot", Short: "Save the project, to restore it or verify against it later", Args: atMost(0), RunE: a.takeSnapshot}
	list := &cobra.Command{Use: "list", Short: "List the project's snapshots, newest first", Args: atMost(0), RunE: a.listSnapshots}
	diff := &cobra.Command{Use: "diff [ID]", Short: "Show what has changed since a snapshot, by default the latest", Args: atMost(1), RunE: a.diffSnapshot}
	prune := &cobra.Command{Use: "prune", Short: "Remove the project's old snapshots", Args: atMost(0)}
	keep := prune.Flags().Int("keep", defaultKeep, "the `NUMBER` of newest snapshots to keep")
	gone := prune.Flags().Bool("gone", false, "instead remove all snapshots of every project whose folder no longer exists")
	prune.MarkFlagsMutuallyExclusive("keep", "gone")
	prune.RunE = func(cmd *cobra.Command, _ []string) error { return a.pruneSnapshots(cmd, *keep, *gone) }
	list.PersistentPreRunE, prune.PersistentPreRunE = a.prepareForGone, a.prepareForGone
	cmd.AddCommand(list, diff, prune)
	return cmd
}

// prepareForGone lets --dir name a folder that has gone, if it still has snapshots.
func (a *app) prepareForGone(cmd *cobra.Command, args []string) error {
	err := a.prepare(cmd, args)
	if _, missing := os.Stat(a.dir); !errors.Is(missing, fs.ErrNotExist) {
		return err
	}
	if store, openErr := snapshot.Open(""); openErr == nil {
		if infos, _ := store.List(a.dir); len(infos) > 0 {
			return nil
		}
	}
	return err
}

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [ID]",
		Short: "Put the project back as a snapshot has it",
		Long: `Takes back the latest run, and leaves alone the files that it never touched. With an ID, or if "assay snapshot"
came last, it puts back all that the snapshot has. Branches, tags and stashes that were lost come back too.
Commits made since are kept, and so are new files unless they are in the way. A restore can itself be undone.`,
		SuggestFor: []string{"undo", "revert", "rollback"},
		Args:       atMost(1),
		RunE:       a.restore,
	}
	cmd.Flags().Bool("resources", false, "also put back the state of MCP servers that have a snapshot setting")
	cmd.Flags().Bool("remove-added", false, "also remove the files that the run added, or without a run all new files")
	cmd.PersistentPreRunE = a.prepareForGone
	return cmd
}

func (a *app) takeSnapshot(cmd *cobra.Command, _ []string) error {
	cfg, err := a.settings(cmd)
	if err != nil {
		return err
	}
	store, err := snapshot.Open("")
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(oneAnswerGC)
	}
	progress := a.log.Progress("Taking a snapshot")
	taken, err := store.Take(cmd.Context(), a.dir, cfg.SnapshotBounds())
	progress.Stop()
	if err != nil {
		return err
	}
	a.saveResources(cmd.Context(), cfg, taken)
	for _, warning := range taken.Warnings() {
		a.log.Warn(warning)
	}
	return a.answer(taken.Info, func() { a.out.Snapshot(taken.Info) })
}

func (a *app) listSnapshots(*cobra.Command, []string) error {
	store, err := snapshot.Open("")
	if err != nil {
		return err
	}
	infos, err := store.List(a.dir)
	switch {
	case err != nil && len(infos) == 0:
		return err
	case err != nil:
		a.log.Warn(err.Error())
	case len(infos) == 0:
		a.log.Say(`This project has no snapshots. A run takes one, and so does "assay snapshot".`)
	}
	return a.answer(map[string][]snapshot.Info{"snapshots": infos}, func() { a.out.Snapshots(infos) })
}

func (a *app) diffSnapshot(cmd *cobra.Command, args []string) error {
	from, err := a.findSnapshot(args)
	if err != nil {
		return err
	}
	comparison, err := from.Compare(cmd.Context(), a.dir)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(struct {
			Snapshot string `json:"snapshot"`
			*snapshot.Comparison
		}{from.ID, comparison})
	}
	for _, path := range comparison.RemovedPackages {
		a.log.Warn("a package has gone: " + path)
	}
	for _, path := range comparison.AlteredExecutables {
		a.log.Warn("a dependency's program has changed or gone: " + path)
	}
	if len(comparison.Changes) == 0 {
		a.log.Say("No file has changed since snapshot %s.", from.ID)
		return nil
	}
	patch, err := from.Patch(cmd.Context(), a.dir, comparison.Changes)
	if err == nil {
		a.out.Patch(patch)
	}
	return err
}

func (a *app) pruneSnapshots(cmd *cobra.Command, keep int, gone bool) error {
	store, err := snapshot.Open("")
	if err != nil {
		return err
	}
	var pruned snapshot.Pruned
	if gone {
		pruned, err = store.PruneGone(cmd.Context())
	} else {
		pruned, err = store.Prune(cmd.Context(), a.dir, keep)
	}
	if err != nil {
		return err
	}
	return a.answer(pruned, func() { a.out.Pruned(pruned) })
}

// restore reads no settings without --resources, so that it still works when a run has broken them.
func (a *app) restore(cmd *cobra.Command, args []string) error {
	wanted, err := a.findSnapshot(args)
	if err != nil {
		return err
	}
	opts := snapshot.RestoreOptions{RunOnly: len(args) == 0}
	opts.RemoveAdded, _ = cmd.Flags().GetBool("remove-added") // "assay --restore" has no such flags
	if opts.RunOnly && wanted.Kind == snapshot.Run && !wanted.KnowsRun() {
		a.log.Warn("the run did not record what it changed, so all changes since its snapshot are taken back")
	}
	if resources, _ := cmd.Flags().GetBool("resources"); resources {
		return a.restoreWithResources(cmd, wanted, opts)
	}
	progress := a.log.Progress("Restoring")
	restored, err := wanted.RestoreWith(cmd.Context(), opts)
	progress.Stop()
	if err != nil {
		a.status = exitFailed
	}
	if restored == nil {
		return err
	}
	left := wanted.Attachments()
	if len(left) > 0 {
		a.log.Warn(fmt.Sprintf("the state of %s was not put back; for that, add --resources", strings.Join(left, ", ")))
	}
	return errors.Join(err, a.answer(struct {
		*snapshot.Restored
		ResourcesLeft []string `json:"resources_left"`
	}{restored, left}, func() { a.out.Restored(wanted.ID, restored, a.restoreLine(restored.Undo)) }))
}

// findSnapshot returns the snapshot that the only argument names, or with none the latest.
func (a *app) findSnapshot(args []string) (found *snapshot.Snapshot, err error) {
	store, err := snapshot.Open("")
	if err != nil {
		return nil, err
	}
	advice := `a run takes one, and so does "assay snapshot"`
	if len(args) == 0 {
		found, err = store.Latest(a.dir)
	} else {
		found, err = store.Load(a.dir, args[0])
		advice = `"assay snapshot list" shows their IDs`
	}
	if errors.Is(err, snapshot.ErrNotFound) {
		err = fmt.Errorf("there is %w: %s", err, advice)
	}
	return found, err
}
