package workdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/ledger"
	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/git/revision"
	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/internal/scratch"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// An origin is what a run's copy stands in for: the tree that its change is judged from, and that
// tree's folder, which lends its dependencies and its repository.
type origin struct {
	tree     *snapshot.Snapshot
	baseline verify.Base
	commit   string   // that tree is of, if it is a commit's
	setUp    []string // the files that the set-up changed in a copy of that commit, but for those that git ignores
}

func newOrigin(tree *snapshot.Snapshot) *origin {
	return &origin{tree: tree, baseline: verify.SharedSnapshot(tree)}
}

// AtCommit returns a scratch copy of a git revision of the project at path, which is only read.
func AtCommit(ctx context.Context, config Config, path, rev string) (*Dir, error) {
	d := newDir(config)
	return d.unless(d.checkOut(ctx, path, rev))
}

func (d *Dir) checkOut(ctx context.Context, path, rev string) error {
	dir, err := walk.Root(path)
	if err != nil {
		return err
	}
	state := d.config.Store.Dir()
	slot, err := scratch.Claim(state)
	if err != nil {
		return err
	}
	d.keep(slot)
	tree, err := revision.Take(ctx, revision.Request{Project: dir, Revision: rev, StateDir: state, Work: slot.Path("revision"), Bounds: d.config.Bounds})
	if err != nil {
		return err
	}
	tree.Snapshot.Dir, tree.Snapshot.Skipped = dir, tree.Skipped // it was taken of a checkout, and speaks for the project
	from := newOrigin(tree.Snapshot)
	from.commit = tree.Commit
	return d.layOut(ctx, from, tree.Snapshot.FS())
}

// Copier returns a function that makes scratch copies of d's base, which is set up already, with dependency trees of their
// own. The function is safe for concurrent use, and the verdicts on its copies measure the base once for all that install nothing.
func (d *Dir) Copier(ctx context.Context) func(context.Context, Config) (*Dir, error) {
	from := cmp.Or(d.origin, newOrigin(d.base))
	lent := from.treesToCopy(ctx, d.config.Warn)
	newCopy := func(ctx context.Context, config Config, lent trees) (*Dir, error) {
		other := newDir(config)
		other.setUpDone, other.own.lent = true, lent
		return other.unless(other.layOut(ctx, from, d.base.FS()))
	}
	return func(ctx context.Context, config Config) (*Dir, error) {
		other, err := newCopy(ctx, config, lent)
		if errors.Is(err, errNotCopied) {
			config.Warn("the candidate cannot install into the project's dependency trees, since " + err.Error())
			return newCopy(ctx, config, nil)
		}
		return other, err
	}
}

// layOut gives d a copy of files to work in.
func (d *Dir) layOut(ctx context.Context, from *origin, files fs.FS) error {
	original := scratch.Original{Dir: from.tree.Dir, Base: files}
	for _, skipped := range from.tree.Skipped {
		switch _, isCopied := d.own.lent[skipped.Path]; {
		case skipped.Reason == snapshot.Dependencies && !isCopied:
			original.Dependencies = append(original.Dependencies, skipped.Path)
		case skipped.Reason == snapshot.Repository:
			original.Repositories = append(original.Repositories, skipped.Path)
		}
	}
	slot, dir, err := scratch.LayOut(ctx, d.config.Store.Dir(), original)
	if err != nil {
		return err
	}
	d.keep(slot)
	if err := d.own.receive(ctx, from.tree.Dir, dir); err != nil {
		return err
	}
	if from.commit != "" {
		if err := resetLentRepository(ctx, dir, slot.Path(""), from.commit); err != nil {
			return err
		}
	}
	if d.store, err = snapshot.Open(slot.Path("state")); err != nil {
		return err
	}
	if d.undo, err = d.takeSnapshot(ctx, dir, snapshot.Run); err != nil {
		return err
	}
	d.origin, d.base, d.gate = from, d.undo, d.gateOptions()
	d.gate.Protected, d.gate.Readable = []string{from.tree.Dir}, append(slices.Clip(d.gate.Readable), slot.Path("tree"))
	if err := d.redirectImports(slot.Path("hooks"), dir); err != nil {
		return err
	}
	return d.openGate(dir)
}

// redirectImports keeps the model's own tests from importing the project in place of the copy at dir.
func (d *Dir) redirectImports(hooks, dir string) error {
	recorder, err := runners.NewRecorder(hooks, d.origin.tree.Dir, dir)
	if err != nil {
		return err
	}
	env := map[sandbox.Purpose][]string{}
	for _, purpose := range []sandbox.Purpose{sandbox.Setup, sandbox.Work, sandbox.Check} {
		env[purpose] = append(slices.Clip(d.gate.Env[purpose]), recorder.Redirect(d.gate.Environ(purpose)))
	}
	d.gate.Env, d.gate.Readable = env, append(d.gate.Readable, hooks)
	return nil
}

// keep holds a slot until d is closed.
func (d *Dir) keep(slot *scratch.Slot) {
	d.releases = append(d.releases, func() { _ = slot.Release() }) // the next claim sweeps up what is left
}

// resetLentRepository makes the copy's own HEAD and index those of commit, so that git offers the model
// nothing that the user has only staged. Git looks for no repository from ceiling up.
func resetLentRepository(ctx context.Context, dir, ceiling, commit string) error {
	// This is assay's own use of git, on this machine, so the host's Executor has no part in it.
	ws, err := sandbox.Open(dir, sandbox.Options{Policy: sandbox.Policy{Unconfined: true}, Disposable: true})
	if err != nil {
		return err
	}
	defer ws.Close()
	const git = "git -c core.hooksPath=/dev/null -c core.splitIndex=false -c core.sparseCheckout=false "
	script := git + "update-ref --no-deref HEAD " + commit + " && " + git + "read-tree " + commit
	if _, err := tools.MustRun(ctx, ws, sandbox.Command{Script: script, Env: []string{"GIT_CEILING_DIRECTORIES=" + ceiling}}); err != nil {
		return fmt.Errorf("making a copy of the commit: %w", err)
	}
	return nil
}

// noteSetUp finds the files that the checks will have, and that the commit with the patch will lack.
func (d *Dir) noteSetUp(ctx context.Context) error {
	comparison, err := d.undo.Compare(ctx, d.Path())
	if err != nil {
		return err
	}
	changed := ledger.Work{}
	for _, change := range comparison.Changes {
		changed[change.Path] = ledger.File{}
	}
	d.dropIgnored(ctx, changed)
	d.origin.setUp = slices.Sorted(maps.Keys(changed))
	return nil
}

// dropIgnored takes out of work on a commit what no commit would hold, so that the verdict cannot rest on it.
func (d *Dir) dropIgnored(ctx context.Context, work ledger.Work) (ignored []string) {
	if d.origin.commit == "" {
		return nil
	}
	ignored = gitread.Ignored(ctx, d.Workspace, slices.Sorted(maps.Keys(work)))
	for _, name := range ignored {
		delete(work, name)
	}
	return ignored
}

// Work returns the whole change as files.
func (d *Dir) Work(ctx context.Context) (ledger.Work, error) {
	changes, err := d.Changes(ctx)
	if err != nil {
		return nil, err
	}
	work := ledger.Work{}
	files, err := work.News(d.Path(), changes)
	work.Add(files)
	return work, err
}

// Apply makes the change that was made in the copy winner, where each part of it has passed the gate, and installs what
// was installed there.
func (d *Dir) Apply(ctx context.Context, winner *Dir) error {
	work, err := winner.Work(ctx)
	if err != nil {
		return err
	}
	taken := slices.DeleteFunc(d.ChangedPaths(ctx), func(path string) bool { _, changes := work[path]; return !changes })
	if len(taken) > 0 {
		return errors.New("someone else has meanwhile changed " + clip.List(taken, maxListed))
	}
	return d.takeOver(ctx, winner, work)
}

// Baseline returns what the verdict measures from.
func (d *Dir) Baseline() verify.Base {
	if d.origin != nil {
		return d.origin.baseline
	}
	return verify.Snapshot(d.base)
}

// A Delivery is the work as the user will get it.
type Delivery struct {
	Path       string
	Base       verify.Base // that it is judged from
	NotChecked []string    // how it differs from what the model worked on
	Release    func()
}

// Deliver returns the folder to judge. Work in a copy is first carried over to a bare one, so that what is
// judged is what would be applied.
func (d *Dir) Deliver(ctx context.Context) (*Delivery, error) {
	if d.origin == nil {
		return &Delivery{Path: d.Path(), Base: d.Baseline(), Release: func() {}}, nil
	}
	work, err := d.Work(ctx)
	if err != nil {
		return nil, err
	}
	ignored := d.dropIgnored(ctx, work)
	slot, dir, err := scratch.LayOut(ctx, d.config.Store.Dir(), scratch.Original{Dir: d.origin.tree.Dir, Base: d.origin.tree.FS()})
	if err != nil {
		return nil, err
	}
	delivery := &Delivery{Path: dir, Release: func() { _ = slot.Release() }} // the next claim sweeps up what is left
	installed, err := d.deliverTrees(ctx, dir)
	if err == nil {
		err = work.Redo(dir, func(string) error { return nil })
	}
	if err != nil {
		delivery.Release()
		return nil, fmt.Errorf("copying the change: %w", err)
	}
	delivery.Base = d.Baseline().WithInstalled(installed)
	if len(ignored) > 0 {
		delivery.NotChecked = append(delivery.NotChecked, "What git ignores is left out of the change: "+clip.List(ignored, maxListed)+".")
	}
	if setUp := d.origin.setUp; len(setUp) > 0 {
		delivery.NotChecked = append(delivery.NotChecked, "The change was checked only after the set-up, whose own changes it leaves out: "+clip.List(setUp, maxListed)+".")
	}
	return delivery, nil
}
