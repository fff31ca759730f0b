package rag_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/rag"
)

// After any edits, an index answers as one does that reads the project for the first time.
func TestAnswersNeverLagBehindEdits(t *testing.T) {
	t.Parallel()
	for _, watch := range []bool{false, true} {
		t.Run(fmt.Sprint("watch=", watch), func(t *testing.T) {
			t.Parallel()
			dir := testkit.Project(t, shop)
			kept := openIndex(t, rag.Options{Watch: watch}).Project(dir, rag.Limits{})
			fresh := openIndex(t, rag.Options{NoCache: true}).Project(dir, rag.Limits{})
			random := rand.New(rand.NewPCG(1, 2))
			for range 40 {
				edit(t, dir, random)
				for range 1 + random.IntN(3) { // a watcher is quiet from the third question on
					require.Equal(t, must(fresh.Search(t.Context(), "step late fee")), must(kept.Search(t.Context(), "step late fee")))
				}
				require.Equal(t, must(fresh.References(t.Context(), "step1")), must(kept.References(t.Context(), "step1")))
			}
		})
	}
}

func edit(t *testing.T, dir string, random *rand.Rand) {
	t.Helper()
	folder := fmt.Sprintf("p%d", random.IntN(3))
	name := fmt.Sprintf("%s/m%d.py", folder, random.IntN(3))
	switch random.IntN(8) {
	case 0:
		require.NoError(t, os.RemoveAll(filepath.Join(dir, name)))
	case 1:
		require.NoError(t, os.RemoveAll(filepath.Join(dir, folder)))
	case 2:
		testkit.Write(t, dir, files{".gitignore": name})
	default:
		n, padding := random.IntN(3), strings.Repeat("# a comment on fees\n", 3000*random.IntN(2))
		testkit.Write(t, dir, files{name: fmt.Sprintf("from p%d.m%[1]d import step%[1]d\ndef step%d(): step%[1]d()\n%[3]s", n, random.IntN(3), padding)})
	}
}

func TestOnlyNewContentIsParsed(t *testing.T) {
	t.Parallel()
	var progress []rag.Progress
	index := openIndex(t, rag.Options{OnProgress: func(p rag.Progress) { progress = append(progress, p) }})
	update := func(dir string) [2]int {
		status := must(index.Project(dir, rag.Limits{}).Update(t.Context()))
		return [2]int{status.Parsed, status.Reused}
	}
	dir := testkit.Project(t, shop)
	assert.Equal(t, [2]int{len(shop), 0}, update(dir))
	assert.Equal(t, rag.Progress{Stage: "indexing", Done: len(shop), Total: len(shop)}, progress[len(progress)-1])
	testkit.Write(t, dir, shop)
	assert.Equal(t, [2]int{0, 0}, update(dir), "written again as they were")
	testkit.Write(t, dir, files{"shop/mail.py": "def other(): pass\n"})
	assert.Equal(t, [2]int{1, 0}, update(dir))
	assert.Equal(t, [2]int{0, len(shop)}, update(testkit.Project(t, shop)), "a fresh clone")
}

func stores(t *testing.T, state string) (found []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(state, func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".db") || strings.HasSuffix(name, ".sqlite") {
			found = append(found, name)
		}
		return err
	}))
	return found
}

func TestADamagedIndexIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(data []byte) []byte { return data[:len(data)/2] },
		"garbage":   func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) },
		"altered":   func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("fee"), []byte("fie")) },
	} {
		for i, which := range []string{"the project's store", "the shared store"} {
			t.Run(name+" "+which, func(t *testing.T) {
				t.Parallel()
				state, dir := t.TempDir(), testkit.Project(t, shop)
				ask := func() *rag.Answer {
					return must(openIndex(t, rag.Options{StateDir: state}).Project(dir, rag.Limits{}).References(t.Context(), "late_fee"))
				}
				want, store := ask(), stores(t, state)[i]
				require.NoError(t, os.WriteFile(store, damage(must(os.ReadFile(store))), 0o600))
				assert.Equal(t, want, ask())
				assert.Equal(t, want, ask())
			})
		}
	}
}

func TestSeveralIndexesShareAFolder(t *testing.T) {
	t.Parallel()
	state, dirs := t.TempDir(), []string{testkit.Project(t, shop), testkit.Project(t, shop)}
	var all sync.WaitGroup
	for i := range 6 {
		dir := dirs[i%2]
		project := openIndex(t, rag.Options{StateDir: state, Watch: i < 3}).Project(dir, rag.Limits{})
		all.Go(func() {
			for round := range 5 {
				name := fmt.Sprintf("work_%d_%d", i, round)
				if assert.NoError(t, os.WriteFile(filepath.Join(dir, name+".py"), []byte("def "+name+"(): pass\n"), 0o644)) {
					assert.Equal(t, []string{name + ".py"}, paths(must(project.Symbol(t.Context(), name))))
				}
			}
		})
	}
	all.Wait()
}

func TestWhatIsStored(t *testing.T) {
	t.Parallel()
	state, gone := t.TempDir(), testkit.Project(t, shop)
	must(openIndex(t, rag.Options{StateDir: state, NoCache: true}).Project(gone, rag.Limits{}).Update(t.Context()))
	assert.Empty(t, stores(t, state))

	index := openIndex(t, rag.Options{StateDir: state})
	must(index.Project(gone, rag.Limits{}).Update(t.Context()))
	require.NoError(t, os.RemoveAll(gone))
	must(index.Project(testkit.Project(t, shop), rag.Limits{}).Update(t.Context()))
	assert.Len(t, stores(t, state), 2, "the shared one, and none for the folder that has gone")
}

func TestACancelledUpdateLeavesTheIndexUsable(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	project := openIndex(t, rag.Options{OnProgress: func(rag.Progress) { cancel() }}).Project(testkit.Project(t, shop), rag.Limits{})
	_, err := project.Symbol(ctx, "late_fee")
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []string{"shop/fees.py"}, paths(must(project.Symbol(t.Context(), "late_fee"))))
}

func TestTheIdleIndexesOfAnotherVersionAreRemoved(t *testing.T) {
	t.Parallel()
	state := testkit.Project(t, files{"index/v0.1/a.db": "", "index/v0.2/a.db": "", "index/v0.2/a.db.lock": ""})
	longAgo := time.Now().AddDate(0, -2, 0)
	for _, name := range []string{"index/v0.1/a.db", "index/v0.2/a.db"} {
		require.NoError(t, os.Chtimes(filepath.Join(state, name), longAgo, longAgo))
	}
	must(openIndex(t, rag.Options{StateDir: state}).Project(testkit.Project(t, shop), rag.Limits{}).Update(t.Context()))
	assert.NoDirExists(t, filepath.Join(state, "index/v0.1"))
	assert.FileExists(t, filepath.Join(state, "index/v0.2/a.db"))
}

func TestIgnoreFilesWorkAsGitsDo(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	content := files{
		".gitignore":           "*.gen.py\n/top.py\nbuild/\nsub/deep/*.py\n!sub/deep/kept.py\n**/logs/**\n",
		"sub/.gitignore":       "\ufeff!own.gen.py\r\n/anchored.py\r\nx[0-9].py\r\n",
		"sub/build/.gitignore": "!a.py\n",
	}
	for name := range strings.FieldsSeq(`top.py sub/top.py sub/a.gen.py sub/own.gen.py sub/build/a.py sub/deep/a.py sub/deep/kept.py
		sub/anchored.py sub/more/anchored.py sub/x1.py sub/xa.py sub/logs/a.py sub/private.py`) {
		content[name] = "def twin(): pass\n"
	}
	dir := testkit.Project(t, content)
	testkit.Shell(t, dir, "git init -q && mkdir -p .git/info && echo private.py > .git/info/exclude")
	for _, start := range []string{dir, filepath.Join(dir, "sub")} {
		want := strings.Fields(testkit.Shell(t, start, "git ls-files --others --exclude-standard '*.py'"))
		assert.ElementsMatch(t, want, paths(must(openIndex(t, rag.Options{}).Project(start, rag.Limits{}).Symbol(t.Context(), "twin"))))
	}
}

func TestAwkwardFilesAreSkippedAndReported(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "mkfifo")
	project, dir := newProject(t, files{
		"binary.py":           "\x00\x01\x02",
		"bundle.js":           strings.Repeat("a();", 5000),
		"deep.py":             "x = " + strings.Repeat("(\n", 1000),
		"huge.py":             strings.Repeat("x = 1\n", 400_000),
		"node_modules/a/a.js": "function fine() {}\n",
		"broken.py":           "def fine(): pass\n\ndef (((\n",
		"broken.go":           "package a\n\nfunc fine() {}\n\nfunc (((\n",
		"empty.go":            "",
		"dos.py":              "\xef\xbb\xbf# caf\xe9\r\n\r\ndef fine(): pass\r\n",
		"wide.py":             "\xff\xfe" + strings.Join(strings.Split("\n\ndef fine(): pass\n", ""), "\x00") + "\x00",
	})
	testkit.Shell(t, dir, "ln -s . loop && mkfifo pipe.py")
	assert.Equal(t, []rag.Skipped{
		{"binary.py", "binary"}, {"bundle.js", "minified"}, {"deep.py", "too deeply nested"}, {"huge.py", "too large"},
		{"loop", "a link"}, {"pipe.py", "not a regular file"},
	}, must(project.Update(t.Context())).Skipped)
	found := must(project.Symbol(t.Context(), "fine"))
	assert.ElementsMatch(t, []string{"broken.go:3", "broken.py:1", "dos.py:3", "wide.py:3"},
		each(found, func(h rag.Hit) string { return fmt.Sprint(h.Path, ":", h.StartLine) }))
	assert.Equal(t, []string{"not indexed: binary.py (binary), bundle.js (minified) and 3 more"}, found.Notes)
	assert.Contains(t, must(project.Outline(t.Context(), "broken.py")).Notes[0], "syntax that the parser does not know")
}

func TestCloseWaitsForEveryCallAndLetsNoneIn(t *testing.T) {
	t.Parallel()
	var first, ended atomic.Bool
	inside, goOn := make(chan struct{}), make(chan struct{})
	index := openIndex(t, rag.Options{Watch: true, OnProgress: func(rag.Progress) {
		if !first.Swap(true) {
			close(inside)
			<-goOn
			ended.Store(true)
		}
	}})
	slow := index.Project(testkit.Project(t, files{"a.py": "a = 1\n"}), rag.Limits{})
	var calls sync.WaitGroup
	defer calls.Wait()
	calls.Go(func() { must(slow.Update(t.Context())) })
	<-inside
	other := index.Project(t.TempDir(), rag.Limits{})
	for range 10 { // more than stay in memory
		must(index.Project(t.TempDir(), rag.Limits{}).Update(t.Context()))
	}

	calls.Go(func() {
		assert.True(t, index.Close() == nil && ended.Load())
	})
	assert.Eventually(t, func() bool { _, err := other.Update(t.Context()); return err != nil }, time.Minute, time.Millisecond)
	close(goOn)
}
