package workdir

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/snapshot"
)

// maxDiff bounds the diff that is shown for one call of a tool.
const maxDiff = 100_000

// Changes lists how the folder differs from the base.
func (d *Dir) Changes(ctx context.Context) ([]snapshot.Change, error) {
	comparison, err := d.base.Compare(ctx, d.Path())
	if err != nil {
		return []snapshot.Change{}, fmt.Errorf("listing the changes: %w", err)
	}
	if d.origin == nil {
		return comparison.Changes, nil
	}
	borrowed := dependencyTrees(d.origin.tree.Skipped) // a copy may have had only a link to such a tree
	return slices.DeleteFunc(comparison.Changes, func(c snapshot.Change) bool { return slices.Contains(borrowed, c.Path) }), nil
}

// Diff returns the change so far, as a list and as a patch.
func (d *Dir) Diff(ctx context.Context) ([]snapshot.Change, string, error) {
	changes, err := d.Changes(ctx)
	if err != nil {
		return changes, "", err
	}
	patch, err := d.base.Patch(ctx, d.Path(), changes)
	return changes, patch, err
}

// ChangedPaths is [Dir.Changes] for a prompt, which can do without them: the verdict will meet the same error, and report it.
func (d *Dir) ChangedPaths(ctx context.Context) []string {
	if d.base == nil {
		return nil
	}
	changes, _ := d.Changes(ctx)
	return Paths(changes)
}

// Paths returns the path of each change.
func Paths(changes []snapshot.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// State returns a value that changes when a file does.
func (d *Dir) State(ctx context.Context) string {
	state := sha256.New()
	for _, path := range d.ChangedPaths(ctx) {
		fmt.Fprintln(state, path)
		if info, err := fs.Lstat(d.Workspace.FS(), path); err == nil {
			fmt.Fprintln(state, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return string(state.Sum(nil))
}

// Acts counts the writes, and the start and the end of all else that may have changed what [Dir.State] cannot see, such as a dependency tree.
func (d *Dir) Acts() int64 { return d.acts.Load() }

// Act runs code that may change the project without the Workspace. All that changes meanwhile is the run's doing.
func (d *Dir) Act(ctx context.Context, do func() error) error {
	done, err := d.beginAct(ctx)
	if err != nil {
		return err
	}
	defer done()
	return do()
}

func (d *Dir) beginAct(ctx context.Context) (done func(), err error) {
	if d.acts.Add(1); d.tracker == nil {
		return func() { d.acts.Add(1) }, nil
	}
	if err := d.tracker.Begin(ctx); err != nil {
		return nil, err
	}
	return func() {
		d.acts.Add(1)
		d.warnOfReplaced(d.tracker.End(context.WithoutCancel(ctx)))
	}, nil
}

// preserve comes before a write. It saves a file that the snapshots skipped, or that has been changed since.
func (d *Dir) preserve(path string) error {
	d.acts.Add(1)
	d.writes.aimAt(path)
	for _, before := range slices.Compact([]*snapshot.Snapshot{d.undo, d.base, d.turn}) {
		if before == nil {
			continue
		}
		if err := before.Preserve(path); err != nil {
			return err
		}
	}
	if d.tracker == nil {
		return nil
	}
	return d.tracker.BeforeWrite(context.Background(), path)
}

func (d *Dir) wrote(diff string) {
	if path := d.writes.add(diff); d.tracker != nil {
		d.warnOfReplaced(d.tracker.AfterWrite(context.Background(), path))
	}
}

func (d *Dir) warnOfReplaced(replaced []snapshot.Replaced, err error) {
	if err != nil {
		d.config.Warn("noting what the run changed: " + err.Error())
	}
	paths := map[string][]string{}
	for _, file := range replaced {
		paths[file.Snapshot] = append(paths[file.Snapshot], file.Path)
	}
	for _, id := range slices.Sorted(maps.Keys(paths)) {
		where := "snapshot " + id + " has that version"
		if id == "" {
			where = "that version was too large to keep, or could not be read"
		}
		text := fmt.Sprintf("the run changed or removed %s, which someone had saved meanwhile; %s", clip.List(paths[id], maxListed), where)
		d.config.Warn(text)
	}
}

// Rest records what the run has changed, for a restore of only that, and warns of the history that it has lost.
func (d *Dir) Rest(ctx context.Context) {
	if d.tracker == nil {
		return
	}
	lost, err := d.tracker.Rest(context.WithoutCancel(ctx))
	if err != nil {
		d.config.Warn("noting what the run changed: " + err.Error())
	}
	texts := map[string][]string{}
	for _, loss := range lost {
		if loss.Kind != snapshot.HeadSwitched {
			texts[loss.Snapshot] = append(texts[loss.Snapshot], loss.String())
		}
	}
	for _, id := range slices.Sorted(maps.Keys(texts)) {
		text := fmt.Sprintf("git history was lost during the run: %s; restoring snapshot %s brings it back", clip.List(texts[id], maxListed), id)
		d.config.Warn(text)
	}
}

// Written returns the diffs of the writes since it was last called.
func (d *Dir) Written() string { return d.writes.take() }

// A writeLog gathers the diffs of a run's writes, for the event of the call that made them.
// Calls that write never overlap, except that a delegate's lie within its parent's.
type writeLog struct {
	mu    sync.Mutex
	path  string // of the write under way
	diffs []string
}

func (l *writeLog) aimAt(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.path = path
}

// add returns the path that the diff is of.
func (l *writeLog) add(diff string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.diffs = append(l.diffs, clip.Middle(diff, maxDiff))
	return l.path
}

// take returns what was added since it was last called.
func (l *writeLog) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	patch := strings.Join(l.diffs, "")
	l.diffs = nil
	return clip.Middle(patch, maxDiff)
}

// usersFiles is what the gate keeps commands from destroying: the folder as the run found it, and in a
// conversation also what the user has added between turns.
type usersFiles struct{ dir *Dir }

func (u usersFiles) Open(name string) (fs.File, error) { return u.tree(name).Open(name) }

func (u usersFiles) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(u.tree(name), name) }

func (u usersFiles) ReadLink(name string) (string, error) { return fs.ReadLink(u.tree(name), name) }

func (u usersFiles) tree(name string) fs.FS {
	d := u.dir
	if _, err := fs.Lstat(d.undo.FS(), name); err != nil && d.turn != nil && !d.added[name] {
		return d.turn.FS()
	}
	return d.undo.FS()
}

// Strays returns those of the changes that [Config.Editable] does not allow.
func (d *Dir) Strays(changes []snapshot.Change) []snapshot.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c snapshot.Change) bool { return d.Workspace.Editable(c.Path) })
}

// takeBackStrayChanges holds a command to [Config.Editable], since the gate cannot see into the programs that it starts.
func (d *Dir) takeBackStrayChanges(ctx context.Context) string {
	before := cmp.Or(d.turn, d.base) // what the user changed between turns is not the command's
	comparison, err := before.Compare(ctx, d.Path())
	if err != nil {
		return "The command's changes could not be checked: " + err.Error()
	}
	strays := slices.DeleteFunc(d.Strays(comparison.Changes), func(c snapshot.Change) bool {
		return d.tracker != nil && d.tracker.ByOthers(c.Path)
	})
	if len(strays) == 0 {
		return ""
	}
	what := "changes to " + clip.List(Paths(strays), maxListed) + ", which the task may not edit"
	var reverted *snapshot.Restored
	err = d.Act(ctx, func() (err error) {
		reverted, err = before.Revert(ctx, strays)
		return err
	})
	if err != nil {
		return fmt.Sprintf("The command made %s, and they could not be taken back: %v", what, err)
	}
	d.config.Warn(fmt.Sprintf("took back %s; snapshot %s has them", what, reverted.Undo))
	return "The command's " + what + ", were taken back."
}
