//go:build unix

package tools_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/internal/test/testkit"
)

func TestRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, testkit.Files{"src/draft": "unsaved"})
	for command, want := range map[string]string{
		"true":          "exit status 0, no output",
		"cat src/draft": "exit status 0\nunsaved",
		`printf '\033[31mred\033[0m\r\n\000\377\a.'`: "exit status 0\nred\n\uFFFD.",
	} {
		assert.Equal(t, want, answer(p, tools.Run, tools.RunArgs{Command: command, TimeoutSeconds: 1 << 30}))
	}
	for in, why := range map[tools.RunArgs]string{
		{Command: "echo out; echo err >&2; exit 37"}:            "exit status 37\nout\nerr",
		{Command: "echo partial; sleep 600", TimeoutSeconds: 1}: "timed out and was stopped\npartial\n[the limit was 1s",
		{Command: "rm -r src"}:                                  "uncommitted work (src/draft)",
		{Command: " "}:                                          "command is empty",
		{Command: "true", TimeoutSeconds: -1}:                   "negative",
		{Command: "echo 'a"}:                                    "does not parse",
		{Command: "rm /" + strings.Repeat("x", 100_000)}:        "refused",
	} {
		assert.Contains(t, complaint(p, tools.Run, in), why)
	}
}

func TestFloodsAreBounded(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	for _, flood := range []string{"yes", "cat /dev/zero", "cat /dev/urandom", `yes "$(printf '\377')"`, `yes | tr '\n' '\r'`} {
		result := answer(p, tools.Run, tools.RunArgs{Command: "echo first; " + flood + " | head -c 1000000; echo last"})
		assert.Regexp(t, `(?s)^exit status 0\nfirst\n.*\[\.\.\. \d+ bytes .*last$`, result, flood)
	}
}

func TestGitStatusAndDiff(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	p := newProject(t, testkit.Files{"a": "one\n", "é's *": "one\n", "état": "one\n"})
	p.shell("git init -q .; git add a")
	assert.Contains(t, answer(p, tools.GitDiff, tools.GitDiffArgs{}), "+one", "before the first commit")

	p.shell(testkit.Commit)
	testkit.Write(t, p.dir, testkit.Files{"state/f": ""})
	assert.Regexp(t, `^## .*\n\[no changes\]$`, answer(p, tools.GitStatus, struct{}{}))
	assert.Contains(t, answer(p, tools.GitDiff, tools.GitDiffArgs{}), "no changes")

	testkit.Write(t, p.dir, testkit.Files{"a": "staged\n", "é's *": "unstaged\n", "new": ""})
	p.shell("git add a")
	assert.Regexp(t, `^## .*\nM  a\n M "é's \*"\n\?\? new$`, answer(p, tools.GitStatus, struct{}{}))
	assert.Regexp(t, `(?s)\+staged.*\+unstaged$`, answer(p, tools.GitDiff, tools.GitDiffArgs{}))
	assert.Regexp(t, `^diff --git a/é's[^+]*\+\+\+[^+]*\+1 @@\n-one\n\+unstaged$`, answer(p, tools.GitDiff, tools.GitDiffArgs{Path: "é's *"}))

	p.shell("seq 100000 > a")
	assert.Contains(t, answer(p, tools.GitDiff, tools.GitDiffArgs{}), "bytes left out")
}

func TestGitToolsStartNothingThatARepositoryConfigures(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	p := newProject(t, testkit.Files{"a": "one\n", ".gitattributes": "a filter=x diff=x\n"})
	p.shell(testkit.Commit + `; echo two > a; cp .git/index ../index
		for key in core.fsmonitor diff.external diff.x.textconv filter.x.clean; do git config $key 'touch started; :'; done`)
	assert.Contains(t, answer(p, tools.GitStatus, struct{}{}), " M a")
	assert.Contains(t, answer(p, tools.GitDiff, tools.GitDiffArgs{}), "+two")
	assert.NoFileExists(t, p.dir+"/started")
	assert.Equal(t, p.content("../index"), p.content(".git/index"))
}

func TestGitToolsWithoutARepository(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	p := newProject(t, nil)
	assert.Contains(t, complaint(p, tools.GitStatus, struct{}{}), "exit status 128")
	assert.Contains(t, complaint(p, tools.GitDiff, tools.GitDiffArgs{}), "exit status 128")
}
