package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot/internal/gitstore"
)

func (w worktree) isGone() bool {
	_, err := os.Lstat(string(w.Top))
	return walk.Gone(err)
}

// compareWorktrees finds those that git no longer knows or that lack their index, and an index that a restore replaced.
func (x *examination) compareWorktrees(ctx context.Context) error {
	for _, tree := range x.Worktrees {
		index := tree.file("index")
		_, found := gitstore.At(string(tree.Top))
		switch was, now := x.stored[index], x.live[index]; {
		case x.stored[tree.file("HEAD")] != nil && (!found && x.isCheckedOut(tree) || x.lacks(index)):
			x.lose(tree, lostWorktree, RefDeleted)
		case tree.Reindexed != "" && was.isFile() && now.isFile():
			different, err := differing(ctx, x.dir, []pair{{was, now}}, true)
			if err = cmp.Or(err, x.readStates(ctx)); err != nil {
				return err
			}
			if _, switched := x.lossOf(tree, "HEAD"); !switched && len(different) > 0 && x.now.commit(x.now.heads[tree]) == tree.Reindexed {
				x.lose(tree, lostIndex, RefRewritten)
			}
		}
	}
	return nil
}

func (x *examination) lossOf(tree worktree, ref string) (Loss, bool) {
	for _, loss := range x.losses {
		if loss.Ref == ref && loss.Repository == x.snapshot.nameOf(tree) {
			return loss, true
		}
	}
	return Loss{}, false
}

// markReindexed returns the worktrees as the snapshot is to have them that undoes a recovery of the chosen losses.
func (x *examination) markReindexed(ctx context.Context, chosen func(Loss) bool) []worktree {
	if x.isDamaged() {
		_ = x.readStates(ctx) // the stored refs are read first, and only they are needed
	}
	isChosen := func(in worktree, ref string) bool { loss, lost := x.lossOf(in, ref); return lost && chosen(loss) }
	trees := slices.Clone(x.Worktrees)
	for i, tree := range x.Worktrees {
		switch head := x.was.heads[tree]; {
		case isChosen(tree, lostIndex):
		case x.isDamaged(), isChosen(tree, "HEAD"), isChosen(x.Worktrees[0], head):
			trees[i].Reindexed = x.was.commit(head)
		default:
			trees[i].Reindexed = ""
		}
	}
	return trees
}

// putWorktrees puts back what is missing of the chosen worktrees whose folders exist, and returns their losses.
func (v *recovery) putWorktrees() (tried []Loss, failure error) {
	for _, tree := range v.Worktrees {
		loss, lost := v.lossOf(tree, lostWorktree)
		if !lost || !v.chosen(loss) || tree.isGone() {
			continue
		}
		own, errs := string(tree.Own), []error{}
		for _, name := range slices.Sorted(maps.Keys(v.stored)) {
			garbled := name == tree.file("HEAD") && gitstore.Head(filepath.Join(v.dir, own)) == ""
			if own != "." && within(name, own) && (v.lacks(name) || garbled) {
				errs = append(errs, v.putFile(v.stored[name]))
			}
		}
		if own == "." && v.lacks("index") {
			errs = append(errs, v.putIndex(tree))
		}
		tried, failure = append(tried, loss), cmp.Or(failure, cmp.Or(errs...), putPointer(tree))
	}
	return tried, failure
}

// putStaged puts back the indexes that a restore has replaced.
func (v *recovery) putStaged() error {
	var errs []error
	for _, tree := range v.Worktrees {
		if loss, lost := v.lossOf(tree, lostIndex); lost && v.chosen(loss) {
			if err := v.putIndex(tree); err != nil {
				errs = append(errs, err)
			} else {
				v.done = append(v.done, loss)
			}
		}
	}
	return errors.Join(errs...)
}
