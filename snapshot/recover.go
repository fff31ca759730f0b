package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/snapshot/internal/gitstore"
)

// RestoreHistory is [Snapshot.Restore] for only some losses, as [Snapshot.LostHistory] reports them, and no files.
func (s *Snapshot) RestoreHistory(ctx context.Context, losses []Loss) (*Restored, error) {
	return s.restore(ctx, func() (*request, error) {
		return &request{history: onlyLosses(keysOf(losses))}, nil
	})
}

func keysOf(losses []Loss) (keys []lossKey) {
	for _, loss := range losses {
		keys = append(keys, loss.key())
	}
	return keys
}

// onlyLosses chooses some losses. Damage hides a repository's other losses, so if it is among them but has been
// mended since, those are chosen that can come back without changing what is there.
func onlyLosses(keys []lossKey) func(Loss) bool {
	return func(loss Loss) bool {
		has := func(ref rawPath) bool { return slices.Contains(keys, lossKey{rawPath(loss.Repository), ref}) }
		return has(rawPath(loss.Ref)) || has(lostAnything) || has("") && loss.isAdditive()
	}
}

// A recovery puts back the chosen losses of one repository. It removes no object and no ref.
type recovery struct {
	*examination
	chosen func(Loss) bool
	root   *os.Root
	done   []Loss
}

// recoverHistory goes on past what fails. It returns the losses that it made good, and the others.
func (s *Snapshot) recoverHistory(ctx context.Context, r repository, chosen func(Loss) bool) (done, left []Loss, err error) {
	x, err := s.examine(ctx, r)
	v := &recovery{examination: x, chosen: chosen}
	defer func() { v.close() }()
	if err == nil && slices.ContainsFunc(x.losses, chosen) {
		err = v.run(ctx)
	}
	return v.done, slices.DeleteFunc(v.losses, func(l Loss) bool { return slices.Contains(keysOf(v.done), l.key()) }), err
}

func (v *recovery) run(ctx context.Context) (err error) {
	if err := os.MkdirAll(v.dir, 0o777); err != nil {
		return err
	}
	if v.root, err = os.OpenRoot(v.dir); err != nil {
		return err
	}
	defer v.root.Close()
	first, failure := v.losses[0], v.putObjects(ctx)
	worktrees, err := v.putWorktrees()
	failure = cmp.Or(failure, err)
	// Only with its objects and files back can git tell whether the refs are garbled, and what became of each.
	for range 2 {
		if v.isDamaged() {
			failure = cmp.Or(failure, v.putFiles(ctx))
		}
		v.close()
		if v.examination, err = v.snapshot.examine(ctx, v.repository); err != nil {
			return errors.Join(failure, err)
		}
		if v.isDamaged() {
			continue
		}
		if first.Kind == RepositoryDamaged {
			v.done, v.chosen = append(v.done, first), func(Loss) bool { return true }
		}
		if first.Kind == RepositoryDamaged && v.Gap != "" {
			failure = errors.Join(failure, fmt.Errorf("the snapshot lacks some of it: %s", v.Gap))
		}
		for _, loss := range worktrees {
			if !slices.Contains(v.losses, loss) {
				v.done = append(v.done, loss)
			}
		}
		return errors.Join(failure, v.putRefs(ctx), v.putHeads(ctx), v.putStaged(), v.putSettings())
	}
	return cmp.Or(failure, errors.New("it lacks something that is newer than the snapshot; see what with git fsck"))
}

func (x *examination) isDamaged() bool {
	return len(x.losses) > 0 && x.losses[0].Kind == RepositoryDamaged
}

// putObjects puts a pack's index back last, since that is what makes git use the pack.
func (v *recovery) putObjects(ctx context.Context) error {
	failure := v.root.MkdirAll("objects", 0o777)
	for _, indexes := range []bool{false, true} {
		for _, o := range v.gone {
			if (path.Ext(o.Path) == ".idx") == indexes && ctx.Err() == nil {
				failure = cmp.Or(failure, v.putObject(o))
			}
		}
	}
	return cmp.Or(ctx.Err(), failure)
}

func (v *recovery) putObject(o object) error {
	temp := path.Join(path.Dir(o.Path), "tmp_"+rand.Text()) // git clears such files away
	if !o.linked {
		return v.put(o.entry, temp)
	}
	project := v.snapshot.project
	if err := cmp.Or(project.checkLinked(o.hash, o.Size), v.makeFolders(o.entry)); err != nil {
		return err
	}
	target := filepath.Join(v.dir, temp)
	if resolved, err := resolve(target); err == nil && resolved == target && os.Link(project.linkPath(o.hash), target) == nil {
		return v.root.Rename(temp, o.Path)
	}
	content, err := os.Open(project.linkPath(o.hash))
	if err != nil {
		return err
	}
	defer content.Close()
	return v.write(o.entry, temp, content)
}

// putFiles puts back what is missing of a damaged repository. Refs come back as files only if there are no others,
// for a loose ref would hide a newer packed one.
func (v *recovery) putFiles(ctx context.Context) error {
	hasRefs := slices.ContainsFunc(slices.Collect(maps.Values(v.live)), func(e *entry) bool {
		return e.isFile() && gitstore.HoldsRefs(e.Path) && (v.stored["reftable"] == nil || e.Path == "reftable/tables.list")
	})
	sameFormat := (v.stored["reftable"] == nil) == (v.live["reftable"] == nil)
	errs := []error{v.root.MkdirAll("refs", 0o777)}
	for _, name := range slices.Sorted(maps.Keys(v.stored)) {
		e, missing := v.stored[name], v.live[name] == nil
		switch {
		case v.garbled && (name == "packed-refs" || within(name, "reftable")),
			path.Base(name) == "HEAD" && decidesRefs(name) && !gitstore.HoldsRefs(name) && gitstore.Head(filepath.Join(v.dir, path.Dir(name))) == "":
			errs = append(errs, v.putFile(e))
		case name == "config" && v.replaced && sameFormat && !missing:
			errs = append(errs, v.replaceConfig(ctx, e))
		case missing && (!hasRefs || !gitstore.HoldsRefs(name)):
			errs = append(errs, v.putFile(e))
		}
	}
	for _, tree := range v.Worktrees {
		errs = append(errs, putPointer(tree))
	}
	return cmp.Or(errs...)
}

// replaceConfig keeps the other repository's settings beside the old ones.
func (v *recovery) replaceConfig(ctx context.Context, old *entry) error {
	if different, err := differing(ctx, v.dir, []pair{{old, v.live[old.Path]}}, true); err != nil || len(different) == 0 {
		return err
	}
	if err := v.root.Rename(old.Path, old.Path+".replaced"); err != nil {
		return err
	}
	return v.putFile(old)
}

// putPointer gives a linked worktree or a submodule its .git file back.
func putPointer(tree worktree) error {
	name := filepath.Join(string(tree.Top), ".git")
	if _, err := os.Lstat(name); err == nil || tree.Pointer == "" || tree.isGone() {
		return nil
	}
	if resolved, err := resolve(name); err != nil || resolved != name {
		return fmt.Errorf("%s has become a link, or cannot be reached", tree.Top)
	}
	return os.WriteFile(name, []byte(tree.Pointer), 0o644)
}

// putFile takes the same lock as git does.
func (v *recovery) putFile(e *entry) error {
	switch {
	case e == nil:
		return nil
	case e.isDir():
		return cmp.Or(v.makeFolders(e), v.makeFolder(e.Path, e))
	case e.isLink():
		return v.root.Symlink(e.Target, e.Path)
	}
	return v.put(e, e.Path+".lock")
}

func (v *recovery) put(e *entry, temp string) error {
	content, err := v.snapshot.blobs.Open(e.hash)
	if err != nil {
		return err
	}
	defer content.Close()
	return v.write(e, temp, content)
}

func (v *recovery) write(e *entry, temp string, content io.Reader) error {
	if err := v.makeFolders(e); err != nil {
		return err
	}
	if err := createFile(v.root, temp, e, content); err != nil {
		return err
	}
	return v.root.Rename(temp, e.Path)
}

func (v *recovery) makeFolders(of *entry) error {
	for dir := range ancestors(of.Path) {
		if err := v.makeFolder(dir, of); err != nil {
			return err
		}
	}
	return nil
}

func (v *recovery) makeFolder(name string, owner *entry) error {
	err := v.root.Mkdir(name, 0o777)
	if err == nil {
		setOwner(v.root, name, owner)
	} else if errors.Is(err, os.ErrExist) {
		return nil
	}
	return err
}

func (v *recovery) putRefs(ctx context.Context) error {
	var errs []error
	for _, loss := range v.losses {
		if !strings.HasPrefix(loss.Ref, "refs/") || !v.chosen(loss) {
			continue
		}
		if err := v.putRef(ctx, &loss); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", describeRef(loss.Ref), err))
		} else {
			v.done = append(v.done, loss)
		}
	}
	return errors.Join(errs...)
}

func (v *recovery) putRef(ctx context.Context, loss *Loss) error {
	name := loss.Ref
	if name == gitstore.Stash {
		return v.putStashes(ctx)
	}
	taken := false // by a ref that makes a folder of its name, or the reverse
	for other := range v.now.refs {
		taken = taken || other != name && (within(other, name) || within(name, other))
	}
	if loss.Kind == RefRewritten || taken {
		loss.As = v.asideName(name)
		return v.set(ctx, loss.As, v.was.refs[name])
	}
	if log := "logs/" + name; v.live[log] == nil {
		_ = v.putFile(v.stored[log]) // the ref matters more than its log
	}
	return v.set(ctx, name, v.was.refs[name])
}

func (v *recovery) set(ctx context.Context, name string, to gitstore.Ref) error {
	if v.now.refs[name] == to {
		return nil
	}
	return v.setWithReason(ctx, name, to, "assay restore "+v.snapshot.record.name.id)
}

func (v *recovery) setWithReason(ctx context.Context, name string, to gitstore.Ref, reason string) error {
	if v.live["reftable"] == nil {
		if err := v.root.MkdirAll("logs", 0o777); err != nil { // the view only links to it
			return err
		}
	}
	err := v.view.Set(ctx, name, to, v.now.refs[name].Hash, reason)
	if err == nil {
		v.now.refs[name] = to
	}
	return err
}

// putStashes brings back the very list if nothing has been stashed since. Otherwise the dropped entries go on top.
func (v *recovery) putStashes(ctx context.Context) error {
	log, top := v.stored["logs/"+gitstore.Stash], v.now.refs[gitstore.Stash].Hash
	newer := func(s gitstore.Stashed) bool { return !hasStash(v.was.stashes, s.Hash) }
	if log != nil && v.live["reftable"] == nil && !slices.ContainsFunc(v.now.stashes, newer) && (top == "" || hasStash(v.was.stashes, top)) {
		if err := v.set(ctx, gitstore.Stash, v.was.refs[gitstore.Stash]); err != nil {
			return err
		}
		return v.putFile(log)
	}
	for _, stash := range v.droppedStashes() {
		if err := v.setWithReason(ctx, gitstore.Stash, gitstore.Ref{Hash: stash.Hash}, cmp.Or(stash.Message, "restored")); err != nil {
			return err
		}
	}
	return nil
}

// putHeads comes after the refs. A worktree whose HEAD is thereby back at its commit gets its index back too.
func (v *recovery) putHeads(ctx context.Context) error {
	var errs []error
	for _, tree := range v.Worktrees {
		was, now := v.was.heads[tree], v.now.heads[tree]
		moved := slices.ContainsFunc(v.done, func(l Loss) bool { return l.Ref == now && l.As == "" })
		i := slices.IndexFunc(v.losses, func(l Loss) bool { return l.Ref == "HEAD" && l.Repository == v.snapshot.nameOf(tree) && v.chosen(l) })
		if i >= 0 {
			loss, err := v.losses[i], error(nil)
			switch {
			case loss.Kind == RefRewritten:
				loss.As = v.asideName("HEAD")
				err = v.set(ctx, loss.As, gitstore.Ref{Hash: was})
			case v.now.commit(was) == v.was.commit(was):
				err, now, moved = v.putFile(v.stored[tree.file("HEAD")]), was, true
			default:
				continue // its branch has other commits now, so neither the index nor the files would fit it
			}
			if errs = append(errs, err); err != nil {
				continue
			}
			v.done = append(v.done, loss)
		}
		if moved && now == was && v.now.commit(now) == v.was.commit(was) {
			errs = append(errs, v.putIndex(tree))
		}
	}
	return errors.Join(errs...)
}

func (v *recovery) putIndex(tree worktree) error {
	for name, e := range v.stored {
		if shared, _ := path.Match("sharedindex.*", path.Base(name)); shared && v.live[name] == nil {
			if err := v.putFile(e); err != nil {
				return err
			}
		}
	}
	return v.putFile(v.stored[tree.file("index")])
}
