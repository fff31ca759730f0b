package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot/internal/gitstore"
	"github.com/assay/assay/snapshot/internal/pack"
)

// Restored is the outcome of a restore. Its lists of paths are sorted.
type Restored struct {
	// Undo is the ID of the snapshot that undoes the restore.
	Undo string `json:"undo"`
	// Restored are the files, links and folders that were put back, or removed because the snapshot
	// knows that they did not exist.
	Restored []string `json:"restored"`
	// Kept are the files and links that were added since the snapshot and have been left in place.
	Kept []string `json:"kept"`
	// Left are the files and links that someone else has changed, and that [RestoreOptions.RunOnly] has left so.
	Left []string `json:"left"`
	// Damaged are the files that could not be put back, because the store's copy is damaged.
	Damaged []string `json:"damaged"`
	// History is what git repositories had lost and have got back. HistoryLeft is what they still lack.
	History     []Loss `json:"history"`
	HistoryLeft []Loss `json:"history_left"`
}

// RestoreOptions steer [Snapshot.RestoreWith].
type RestoreOptions struct {
	// RunOnly takes back only what the run changed that began with this snapshot. A path comes back as it was before
	// the run first changed it. It makes no difference unless [Snapshot.KnowsRun].
	RunOnly bool
	// RemoveAdded also removes what that run added, or if it is not known, all that was added since.
	// Skipped folders stay.
	RemoveAdded bool
}

// Restore puts the project back as the snapshot has it: content, modes, links and folders, and the history that its
// git repositories have lost. What has not changed is not touched. What was added since is kept unless it is in
// the way, and so are commits.
//
// First it takes a snapshot of kind [Undo] that holds everything that it will overwrite or remove. If that fails,
// or ctx ends by then, nothing is changed. Should the file system fail after that, the error names the undo
// snapshot. If the store is damaged or some history cannot be put back, the rest is restored, and there is a
// result beside the error.
func (s *Snapshot) Restore(ctx context.Context) (*Restored, error) {
	return s.RestoreWith(ctx, RestoreOptions{})
}

// RestoreWith is [Snapshot.Restore] with options.
func (s *Snapshot) RestoreWith(ctx context.Context, opts RestoreOptions) (*Restored, error) {
	return s.restore(ctx, func() (*request, error) { return s.request(ctx, opts) })
}

// KnowsRun reports whether a [Tracker] has recorded what a run changed since this snapshot. It has not while that
// run is at work, or if it was killed.
func (s *Snapshot) KnowsRun() bool {
	current, err := s.project.readRecord(s.record.name)
	return err == nil && current.Ending.isCurrent()
}

// A request is what a restore is to bring back.
type request struct {
	known       map[string]*entry // every earlier state that there is
	wanted      map[string]*entry // those that are to come back
	history     func(Loss) bool   // nil for none
	removeAdded bool              // whatever known lacks
	runOnly     bool
	damage      error // why known is incomplete
}

func (s *Snapshot) request(ctx context.Context, opts RestoreOptions) (*request, error) {
	current, err := s.project.readRecord(s.record.name)
	if err != nil {
		return nil, err
	}
	asked := &request{damage: s.damage, history: func(Loss) bool { return true }}
	read := func(pages []pack.Hash) map[string]*entry {
		entries, err := readPages(s.blobs, pages)
		if err != nil {
			entries, asked.damage = salvagePages(s.blobs, pages), err
		}
		return indexByPath(entries)
	}
	preserved := read(current.Preserved)
	asked.known = maps.Clone(preserved)
	maps.Copy(asked.known, read(current.Beside))
	maps.Copy(asked.known, s.byPath())
	asked.wanted = maps.Clone(asked.known)
	if ended := current.Ending; ended.isCurrent() && (opts.RunOnly || opts.RemoveAdded) {
		if asked.runOnly = opts.RunOnly; asked.runOnly {
			asked.wanted, asked.history = preserved, s.lostByRun(ctx, ended)
		}
		asked.addTouched(read(ended.Touched), opts.RemoveAdded)
	} else {
		asked.removeAdded = opts.RemoveAdded && !current.Partial
	}
	if opts.RemoveAdded && asked.damage != nil {
		return nil, fmt.Errorf("what was added cannot be told: %w", asked.damage)
	}
	asked.addFolders(newProber(s.project.root, nil))
	return asked, nil
}

func (r *request) addTouched(touched map[string]*entry, removeAdded bool) {
	for name, was := range touched {
		if was.exists() && r.runOnly || was.absent && removeAdded && (r.runOnly || r.wanted[name] == nil) {
			r.wanted[name] = was
		}
	}
}

// addFolders asks for the folders that lead to what is wanted, where they are missing.
func (r *request) addFolders(probe prober) {
	for _, e := range slices.Collect(maps.Values(r.wanted)) {
		for dir := range ancestors(e.Path) {
			if e.absent || r.wanted[dir].isDir() {
				continue
			}
			if now, _ := probe.look(dir); now.isDir() {
				delete(r.wanted, dir)
			} else if r.wanted[dir] = r.known[dir]; !r.known[dir].isDir() {
				r.wanted[dir] = &entry{Entry: walk.Entry{Path: dir, Mode: fs.ModeDir | 0o755, UID: e.UID, GID: e.GID}}
			}
		}
	}
}

func (s *Snapshot) restore(ctx context.Context, ask func() (*request, error)) (*Restored, error) {
	unlock, err := s.project.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	id := s.record.name.id
	p, result, err := s.prepare(ctx, ask)
	if err != nil {
		return nil, fmt.Errorf("cannot restore snapshot %s, and nothing was changed: %w", id, err)
	}
	if err := s.apply(p); err != nil {
		return nil, fmt.Errorf("snapshot %s is partly restored (restore it again to finish, or %s to go back): %w", id, result.Undo, err)
	}
	if err := errors.Join(p.damage, s.restoreHistory(ctx, p.history, result)); err != nil {
		return result, fmt.Errorf("snapshot %s is only partly restored: %w", id, err)
	}
	return result, nil
}

// maxNamed bounds the paths in a message.
const maxNamed = 5

func (s *Snapshot) prepare(ctx context.Context, ask func() (*request, error)) (*plan, *Restored, error) {
	root := s.project.root
	if resolved, err := resolve(root); err != nil || resolved != root {
		return nil, nil, fmt.Errorf("%s has become a link, or cannot be reached", root)
	}
	asked, err := ask()
	if err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, nil, err
	}
	p, damaged, err := s.planAroundDamage(ctx, asked)
	if err != nil {
		return nil, nil, err
	}
	result := &Restored{
		Restored: p.restored(), Kept: []string{}, Left: []string{}, Damaged: slices.AppendSeq([]string{}, maps.Keys(damaged)),
		History: []Loss{}, HistoryLeft: []Loss{},
	}
	if !s.record.Partial && p.known != nil && p.damage == nil {
		result.Kept = p.kept()
	}
	if slices.Sort(result.Damaged); len(damaged) > 0 {
		p.damage = errors.Join(p.damage, fmt.Errorf("%s could not be put back: %w", clip.List(result.Damaged, maxNamed), damaged[result.Damaged[0]]))
	}
	if p.runOnly {
		if result.Left, err = p.left(ctx, damaged); err != nil {
			return nil, nil, err
		}
	}
	undo, err := s.takeUndo(ctx, p)
	if err != nil {
		return nil, nil, fmt.Errorf("saving what it would replace: %w", err)
	}
	result.Undo = undo.ID
	return p, result, ctx.Err()
}

// takeUndo stores what the plan replaces and the absence of what it creates. Of a repository it stores no objects,
// since a restore removes none.
func (s *Snapshot) takeUndo(ctx context.Context, p *plan) (*Snapshot, error) {
	limits := s.record.Bounds.widened()
	if err := limits.check(sortedEntries(p.doomed)); err != nil {
		return nil, err
	}
	d, err := s.project.newDraft(Undo, limits)
	if err != nil {
		return nil, err
	}
	defer d.writer.Abort()
	d.record.Partial = true
	if err := secure(ctx, s.project.root, d.writer, slices.Collect(maps.Values(p.doomed))); err != nil {
		return nil, err
	}
	for _, r := range s.record.Repositories {
		if err := s.saveRepository(ctx, d, r, p.history); err != nil {
			return nil, err
		}
	}
	listed, unlisted := p.replaced()
	return d.publish(&listing{entries: listed, skipped: p.live.skipped}, unlisted)
}

// saveRepository adds a repository to an undo snapshot if it has a chosen loss. If its refs are unreadable or may
// lead nowhere, nobody can want them back, and only what is staged is saved.
func (s *Snapshot) saveRepository(ctx context.Context, d *draft, r repository, chosen func(Loss) bool) error {
	if chosen == nil {
		return nil
	}
	x, _ := s.examine(ctx, r) // the recovery will meet the same error, and report it
	defer x.close()
	if !slices.ContainsFunc(x.losses, chosen) {
		return nil
	}
	now, list := repository{Dir: r.Dir, Worktrees: x.markReindexed(ctx, chosen)}, gitstore.Files
	if x.garbled || x.isBroken() && (len(x.gone) > 0 || !gitstore.HasFolders(x.dir)) {
		list = gitstore.Indexes
	}
	if err := d.storeRefs(ctx, &now, repository{}, list); err != nil && !isSourceError(err) {
		return err
	}
	d.record.Repositories = append(d.record.Repositories, now)
	return nil
}

// restoreHistory comes after the files, which give a nested repository its folder back.
func (s *Snapshot) restoreHistory(ctx context.Context, chosen func(Loss) bool, result *Restored) error {
	if chosen == nil {
		return nil
	}
	var errs []error
	for _, r := range s.record.Repositories {
		done, left, err := s.recoverHistory(ctx, r, chosen)
		result.History, result.HistoryLeft = append(result.History, done...), append(result.HistoryLeft, left...)
		if err != nil {
			errs = append(errs, fmt.Errorf("the history in %s: %w", r.Dir, err))
		}
	}
	return errors.Join(errs...)
}
