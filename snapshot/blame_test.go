package snapshot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/snapshot"
)

const (
	withWorktree  = "echo .wt > .git/info/exclude; git worktree add -q .wt/x -b x"
	withRemote    = "git remote add origin /x; git update-ref refs/remotes/origin/main HEAD; git branch -qu origin/main; git branch -qu origin/main idea"
	withSubmodule = "git -c protocol.file.allow=always submodule -q add ./ deps/lib; git commit -qm lib; git -C deps/lib commit -qm unpushed --allow-empty; git commit -qam bump"
)

func (r trackedRun) takeBackRun() *snapshot.Restored {
	r.Helper()
	return r.takeBack(snapshot.RestoreOptions{RunOnly: true})
}

func TestWhatOthersDoWithGitDuringARunStays(t *testing.T) {
	for name, c := range map[string]struct {
		setup, theirs string
		last          bool
	}{
		"a checkout":             {"", "git checkout -qf idea", false},
		"after the last command": {"", "git checkout -qf idea", true},
		"another worktree":       {"git worktree add -q ../w idea", "git -C ../w reset -q --hard HEAD~", false},
		"a remote":               {"git remote add origin /x", "git remote remove origin", false},
		"a nested repository":    {"git init -q lib", "rm -rf lib", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepository(t, c.setup)
			r := f.startRun()
			r.command("git tag -d v1")
			f.git(c.theirs)
			const state = "git branch -v; git status -sb; git remote; ls"
			want := f.git(state)
			if !c.last {
				r.command("true")
			}
			assert.Len(t, r.rest(), 1)
			assert.Len(t, r.takeBackRun().HistoryLeft, 1)
			assert.Equal(t, want+"\nv1", f.git(state+"; git tag"))
		})
	}
}

func TestARefThatOthersMoveAfterTheRunStays(t *testing.T) {
	for name, c := range map[string]struct{ run, theirs string }{
		"HEAD":     {"git checkout -qf idea", "git checkout -q v1"},
		"a branch": {"git branch -qD idea", "git checkout -qfb idea v1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepository(t, "")
			r := f.startRun()
			r.command(c.run)
			r.rest()
			const state = "git branch -v; git ls-files -s"
			want := f.git(c.theirs + "; " + state)
			assert.Empty(t, r.takeBackRun().History)
			assert.Equal(t, want, f.git(state))
		})
	}
}

func TestALossThatOthersHaveMendedCanBeTheRuns(t *testing.T) {
	f := newRepository(t, "git reset -q --hard")
	want, r := f.history(), f.startRun()
	f.git("git checkout -q idea")
	r.command("true")
	f.git("git checkout -q main")
	r.command("git checkout -q idea")
	r.rest()
	r.takeBackRun()
	assert.Equal(t, want, f.history())
}

func TestALostWorktreeComesBackAlone(t *testing.T) {
	for name, c := range map[string]struct{ setup, damage, worktree string }{
		"a linked one": {withWorktree, "git worktree remove .wt/x", ".wt/x"},
		"its index":    {withWorktree, "rm .git/worktrees/x/index", ".wt/x"},
		"a submodule":  {withSubmodule + "; git commit -qm more --allow-empty", "git submodule -q deinit deps/lib", "deps/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepository(t, c.setup)
			state := "git submodule status; cd " + c.worktree + "; git status -sb; git rev-parse --show-toplevel HEAD"
			want, r := f.git(state), f.startRun()
			r.command(c.damage)
			assert.NotEmpty(t, r.rest())
			f.git("git reset -q --hard HEAD~; git branch -qD idea; echo mine > s; git add s; rm s")
			theirs := f.git("git for-each-ref; git ls-files -s")
			assert.Len(t, r.takeBackRun().HistoryLeft, 2)
			assert.Equal(t, theirs, f.git("git for-each-ref; git ls-files -s"))
			assert.Equal(t, want, f.git(state))
		})
	}
}

func TestUndoBringsBackWhatWasStaged(t *testing.T) {
	for name, damage := range map[string]string{
		"a sound repository": "true", "a broken one": "rm .git/config", "one that lacks objects": "git gc -q; rm .git/HEAD",
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepository(t, "")
			s := f.take()
			f.git("git reset -q --hard HEAD~; echo mine > s; git add s; rm s; " + damage)
			undo := f.restore(s.ID).Undo
			assert.Empty(t, f.git("git ls-files s"))
			redo := f.restore(undo).Undo
			assert.Equal(t, "mine", f.git("git show :s"))
			f.restore(redo)
			assert.Equal(t, "staged", f.git("git show :a"))
		})
	}
}

func TestASubmoduleThatIsNotCheckedOutComesBack(t *testing.T) {
	f := newRepository(t, withSubmodule+"; git submodule -q deinit deps/lib")
	r := f.startRun()
	r.command("rm -rf .git")
	assert.Len(t, r.rest(), 2)
	assert.Empty(t, r.takeBackRun().HistoryLeft)
	assert.Equal(t, "unpushed", f.git("git --git-dir .git/modules/deps/lib log -1 --format=%s"))
}

func TestRemovedSettingsComeBack(t *testing.T) {
	for damage, lost := range map[string]string{
		"git remote remove origin": "the remote origin was deleted", "git branch -qD idea": "the branch idea was deleted",
	} {
		t.Run(damage, func(t *testing.T) {
			f := newRepository(t, withRemote)
			r := f.startRun()
			f.git("git config x.mine yes")
			const state = "git config --local --list | sort; git for-each-ref"
			want := f.git(state)
			r.command(damage)
			r.rest()
			assert.Contains(t, f.lost(f.load(r.id)), lost)
			assert.Empty(t, r.takeBackRun().HistoryLeft)
			assert.Equal(t, want, f.git(state))
		})
	}
}
