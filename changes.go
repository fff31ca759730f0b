package assay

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

// preserve comes before a write. It saves a file that the snapshots skipped, or that has been changed since.
func (r *run) preserve(path string) error {
	r.writes.aimAt(path)
	for _, before := range slices.Compact([]*snapshot.Snapshot{r.undo, r.base, r.turn}) {
		if before == nil {
			continue
		}
		if err := before.Preserve(path); err != nil {
			return err
		}
	}
	if r.tracker == nil {
		return nil
	}
	return r.tracker.BeforeWrite(context.WithoutCancel(r.events.ctx), path)
}

func (r *run) wrote(diff string) {
	if path := r.writes.add(diff); r.tracker != nil {
		r.warnOfReplaced(r.tracker.AfterWrite(context.WithoutCancel(r.events.ctx), path))
	}
}

// act comes before anything runs that may change the project unseen. All that changes until done is the run's doing.
func (r *run) act(ctx context.Context) (done func(), err error) {
	if r.tracker == nil {
		return func() {}, nil
	}
	if err := r.tracker.Begin(ctx); err != nil {
		return nil, err
	}
	return func() { r.warnOfReplaced(r.tracker.End(context.WithoutCancel(ctx))) }, nil
}

// acting has do, which may be a host's code, change the project as the run.
func acting[T any](ctx context.Context, r *run, do func() (T, error)) (result T, err error) {
	done, err := r.act(ctx)
	if err != nil {
		return result, err
	}
	defer done()
	return do()
}

func (r *run) warnOfReplaced(replaced []snapshot.Replaced, err error) {
	if err != nil {
		r.events.warn("noting what the run changed", err)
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
		r.events.emit(Event{Kind: EventWarning, Text: text})
	}
}

// rest records what the run has changed, for a restore of only that, and warns of the history that it has lost.
func (r *run) rest(ctx context.Context) {
	if r.tracker == nil {
		return
	}
	lost, err := r.tracker.Rest(context.WithoutCancel(ctx))
	if err != nil {
		r.events.warn("noting what the run changed", err)
	}
	texts := map[string][]string{}
	for _, loss := range lost {
		if loss.Kind != snapshot.HeadSwitched {
			texts[loss.Snapshot] = append(texts[loss.Snapshot], loss.String())
		}
	}
	for _, id := range slices.Sorted(maps.Keys(texts)) {
		text := fmt.Sprintf("git history was lost during the run: %s; restoring snapshot %s brings it back", clip.List(texts[id], maxListed), id)
		r.events.emit(Event{Kind: EventWarning, Text: text})
	}
}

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
	l.diffs = append(l.diffs, clip.Middle(diff, maxToolResult))
	return l.path
}

// take returns what was added since it was last called.
func (l *writeLog) take() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	patch := strings.Join(l.diffs, "")
	l.diffs = nil
	return clip.Middle(patch, maxToolResult)
}

// usersFiles is what the gate keeps commands from destroying: the folder as the run found it, and in a
// conversation also what the user has added between turns.
type usersFiles struct{ run *run }

func (u usersFiles) Open(name string) (fs.File, error)      { return u.tree(name).Open(name) }
func (u usersFiles) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(u.tree(name), name) }
func (u usersFiles) ReadLink(name string) (string, error)   { return fs.ReadLink(u.tree(name), name) }

func (u usersFiles) tree(name string) fs.FS {
	r := u.run
	if _, err := fs.Lstat(r.undo.FS(), name); err != nil && r.turn != nil && !r.added[name] {
		return r.turn.FS()
	}
	return r.undo.FS()
}

// diff returns the change so far.
func (r *run) diff(ctx context.Context) ([]snapshot.Change, string, error) {
	comparison, err := r.base.Compare(ctx, r.workspace.Dir())
	if err != nil {
		return []snapshot.Change{}, "", fmt.Errorf("listing the changes: %w", err)
	}
	patch, err := r.base.Patch(ctx, r.workspace.Dir(), comparison.Changes)
	return comparison.Changes, patch, err
}

func (r *run) changedPaths(ctx context.Context) []string {
	if r.base == nil { // the run only reads
		return nil
	}
	comparison, err := r.base.Compare(ctx, r.workspace.Dir())
	if err != nil {
		return nil // the verdict will meet the same error, and report it
	}
	return pathsOf(comparison.Changes)
}

func pathsOf(changes []snapshot.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// state returns a value that changes when the project or a Resource does.
func (r *run) state(ctx context.Context) string {
	state := sha256.New()
	for _, path := range r.changedPaths(ctx) {
		fmt.Fprintln(state, path)
		if info, err := fs.Lstat(r.workspace.FS(), path); err == nil {
			fmt.Fprintln(state, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	for _, resource := range r.agent.resources {
		probed, err := resource.probe(ctx)
		fmt.Fprintln(state, probed, err)
	}
	return string(state.Sum(nil))
}

func (r *run) strays(changes []snapshot.Change) []snapshot.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c snapshot.Change) bool { return r.workspace.Editable(c.Path) })
}

// takeBackStrayChanges holds a command to [Task.Edit], since the gate cannot see into the programs that it starts.
func (r *run) takeBackStrayChanges(ctx context.Context) string {
	before := cmp.Or(r.turn, r.base) // what the user changed between turns is not the command's
	comparison, err := before.Compare(ctx, r.workspace.Dir())
	if err != nil {
		return "The command's changes could not be checked: " + err.Error()
	}
	strays := slices.DeleteFunc(r.strays(comparison.Changes), func(c snapshot.Change) bool {
		return r.tracker != nil && r.tracker.ByOthers(c.Path)
	})
	if len(strays) == 0 {
		return ""
	}
	what := "changes to " + clip.List(pathsOf(strays), maxListed) + ", which the task may not edit"
	reverted, err := acting(ctx, r, func() (*snapshot.Restored, error) { return before.Revert(ctx, strays) })
	if err != nil {
		return fmt.Sprintf("The command made %s, and they could not be taken back: %v", what, err)
	}
	r.events.emit(Event{Kind: EventWarning, Text: fmt.Sprintf("took back %s; snapshot %s has them", what, reverted.Undo)})
	return "The command's " + what + ", were taken back."
}
