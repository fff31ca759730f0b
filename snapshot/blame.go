package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/assay/assay/snapshot/internal/gitstore"
)

// A blame tells the history that a run has lost from what others have dropped meanwhile. A loss belongs to whoever
// was at work when it first showed, for as long as it lasts.
type blame struct {
	stamp   string    // of the repositories as they were last examined
	owed    bool      // the run has acted since then
	earlier []lossKey // the run's, as of when it last rested
	caused  []lossKey // the run's since then
	excused []lossKey // those of others, and all that were there when the run last went on

	at    map[lossKey]string // where the refs last were
	moved []movedRef
}

// A movedRef is a ref that has lost something, and where the run left it.
type movedRef struct {
	lossKey
	To rawPath `json:"to"`
}

// lostByRun chooses a run's losses, except where that would move a ref that someone else has moved since.
func (s *Snapshot) lostByRun(ctx context.Context, ended *ending) func(Loss) bool {
	var at map[lossKey]string
	if len(ended.Moved) > 0 {
		_, at, _ = s.lostHistory(ctx) // the recovery will meet the same error, and report it
	}
	return func(loss Loss) bool {
		now, known := at[loss.key()]
		movedSince := known && slices.ContainsFunc(ended.Moved, func(m movedRef) bool { return m.lossKey == loss.key() && string(m.To) != now })
		return onlyLosses(ended.Lost)(loss) && (loss.isAdditive() || !movedSince)
	}
}

// assign gives the losses that are new to the run or to others.
func (b *blame) assign(ctx context.Context, s *Snapshot, stamp string, acting bool) {
	lost, at, err := s.lostHistory(ctx) // Rest will meet the same error, and report it
	if b.owed = b.owed || acting; ctx.Err() != nil {
		return
	}
	now := keysOf(lost)
	if err == nil && !slices.ContainsFunc(lost, func(l Loss) bool { return l.Kind == RepositoryDamaged }) { // else some are hidden
		mended := func(key lossKey) bool { return key.Ref != "" && key.Ref != lostAnything && !slices.Contains(now, key) }
		b.earlier, b.caused, b.excused = slices.DeleteFunc(b.earlier, mended), slices.DeleteFunc(b.caused, mended), slices.DeleteFunc(b.excused, mended)
	}
	b.excused = slices.DeleteFunc(b.excused, func(key lossKey) bool { return err == nil && key.Ref == "" && !slices.Contains(now, key) })
	for _, key := range now {
		if was, known := b.at[key]; b.owed && (!known || was != at[key]) {
			b.moved = append(slices.DeleteFunc(b.moved, func(m movedRef) bool { return m.lossKey == key }), movedRef{key, rawPath(at[key])})
		}
		switch {
		case slices.Contains(b.caused, key), slices.Contains(b.excused, key):
		case b.owed:
			b.caused = append(b.caused, key)
		default:
			b.excused = append(b.excused, key)
		}
	}
	b.stamp, b.at, b.owed = stamp, at, false
}

// stampHistory returns a value that changes when a ref in one of the snapshot's repositories does, and one that also
// changes with whatever else they can lose.
func (s *Snapshot) stampHistory(ctx context.Context) (refs, whole string) {
	ofRefs, ofRest := sha256.New(), sha256.New()
	for _, r := range s.record.Repositories {
		files, _ := gitstore.Files(ctx, string(r.Dir)) // one that cannot be listed has no refs to save
		for _, e := range files {
			switch {
			case e.Mode.IsRegular() && decidesRefs(e.Path):
				fmt.Fprintln(ofRefs, e.Path, e.Size, e.ModTime, e.Inode)
			case e.Path == "config":
				fmt.Fprintln(ofRest, e.Path, e.Size, e.ModTime, e.Inode)
			default:
				fmt.Fprintln(ofRest, e.Path)
			}
		}
		folders, _ := gitstore.ObjectFolders(string(r.Dir))
		for _, e := range folders {
			fmt.Fprintln(ofRest, e.Path, e.ModTime)
		}
		for _, tree := range r.Worktrees {
			_, found := gitstore.At(string(tree.Top))
			fmt.Fprintln(ofRest, found)
		}
	}
	refs = string(ofRefs.Sum(nil))
	return refs, refs + string(ofRest.Sum(nil))
}
