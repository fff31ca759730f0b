//go:build unix

package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify/sandbox"
)

func searchable(t *testing.T) project {
	t.Helper()
	p := newProject(t, testkit.Files{
		".gitignore": "\uFEFFout/\r\n", "main.go": "package main\r\n// Needle\r\n", "src/a.go": "needle\n", "src/deep/b.py": "\n\tneedle\n",
		"src/wide.txt": "\xff\xfen\x00e\x00e\x00d\x00l\x00e\x00", "src/blob": "needle\x00\x00", "out/gen.go": "needle\n",
		"node_modules/x/i.js": "needle\n", "env/pyvenv.cfg": "needle\n", ".git/config": "needle\n", "state/f": "needle\n",
	})
	p.shell("mkdir empty; mkfifo pipe; ln -s . loop")
	return p
}

func TestList(t *testing.T) {
	t.Parallel()
	p := searchable(t)
	assert.Equal(t, ".git/\n.gitignore\nempty/\nenv/\nloop -> .\nmain.go\nnode_modules/\nout/\npipe\nsrc/", answer(p, tools.List, tools.ListArgs{}))
	assert.Equal(t, "[empty folder]", answer(p, tools.List, tools.ListArgs{Path: "empty/"}))
	assert.Contains(t, complaint(p, tools.List, tools.ListArgs{Path: "main.go"}), "use read_file")
	assert.Contains(t, complaint(p, tools.List, tools.ListArgs{Path: "missing"}), "does not exist")
	testkit.Write(t, p.dir, testkit.Files{"empty/a\nb": ""})
	assert.Equal(t, `"a\nb"`, answer(p, tools.List, tools.ListArgs{Path: "empty"}))
}

func TestGlob(t *testing.T) {
	t.Parallel()
	p := searchable(t)
	for pattern, want := range map[string]string{
		"*.go":                  "main.go",
		"./*.go":                "main.go",
		"**/*.{go,js,cfg}":      "main.go\nsrc/a.go",
		"src/**":                "src/a.go\nsrc/deep/b.py\nsrc/wide.txt",
		"src/blob":              "src/blob",
		"out/*.go":              "out/gen.go",
		"node_modules/**/*.js":  "node_modules/x/i.js",
		p.dir + "/src/*/[a-c]*": "src/deep/b.py",
	} {
		assert.Equal(t, want, answer(p, tools.Glob, tools.GlobArgs{Pattern: pattern}), pattern)
	}
	assert.Contains(t, answer(p, tools.Glob, tools.GlobArgs{Pattern: "missing/*"}), "no files match")
	for pattern, why := range map[string]string{"": "not a glob", "[": "not a glob", strings.Repeat("{a,b}", 30): "at most"} {
		assert.Contains(t, complaint(p, tools.Glob, tools.GlobArgs{Pattern: pattern}), why)
	}
}

func TestGrep(t *testing.T) {
	t.Parallel()
	p := searchable(t)
	for in, want := range map[tools.GrepArgs]string{
		{Pattern: "needle"}:                                 "src/a.go:1:needle\nsrc/deep/b.py:2:\tneedle\nsrc/wide.txt:1:needle",
		{Pattern: "(?i)needle$", Glob: "*.go"}:              "main.go:2:// Needle\nsrc/a.go:1:needle",
		{Pattern: "needle", Path: "src", Glob: "deep/*.py"}: "src/deep/b.py:2:\tneedle",
		{Pattern: "^pack", Path: "main.go"}:                 "main.go:1:package main",
		{Pattern: "needle", Path: "out"}:                    "out/gen.go:1:needle",
	} {
		assert.Equal(t, want, answer(p, tools.Grep, in))
	}
	assert.Contains(t, answer(p, tools.Grep, tools.GrepArgs{Pattern: "x", Path: "pipe"}), "no matches")
	for in, why := range map[tools.GrepArgs]string{
		{}: "pattern must have", {Pattern: "f("}: `put \ before`, {Pattern: "x", Glob: "["}: "not a glob", {Pattern: "x", Path: "missing"}: "does not exist",
	} {
		assert.Contains(t, complaint(p, tools.Grep, in), why)
	}
}

func TestSearchIgnoresWhatGitDoes(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	files := testkit.Files{".gitignore": "# note\n*.log\n!keep.log\n/top\nbuild/\ndoc/**\n!doc/index\na/**/z\n\\#hash\n", "sub/.gitignore": "!*.log\n/local\n"}
	for name := range strings.FieldsSeq("x.log keep.log sub/x.log top sub/top build/x sub/build doc/x doc/index a/z a/b/z a/y #hash local sub/local") {
		files[name] = ""
	}
	p := newProject(t, files)
	assert.ElementsMatch(t, strings.Fields(p.shell("git init -q .; git ls-files --others --exclude-standard")),
		strings.Fields(answer(p, tools.Glob, tools.GlobArgs{Pattern: "**"})))
}

func TestSearchAsksGitWhatIgnoreFilesCannotTell(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	files := testkit.Files{".gitignore": "bulk/\n", "app/.gitignore": "lib/\n*.gen\n", "app/.ignore": "dull\n"}
	for name := range strings.FieldsSeq("a dull bulk/b web/lib/tracked web/lib/built kept.gen other.gen") {
		files["app/"+name] = "needle\n"
	}
	top := newProject(t, files)
	top.shell("git init -q .; git add -f app/web/lib/tracked app/kept.gen app/dull")
	ws, err := sandbox.Open(top.dir+"/app", sandbox.Options{Policy: sandbox.Policy{AllowUnconfined: true}})
	require.NoError(t, err)
	defer ws.Close()
	p := project{t: t, ws: ws}
	assert.Equal(t, ".gitignore\n.ignore\na\nkept.gen\nweb/lib/tracked", answer(p, tools.Glob, tools.GlobArgs{Pattern: "**"}))
	assert.Equal(t, "web/lib/tracked:1:needle", answer(p, tools.Grep, tools.GrepArgs{Pattern: "needle", Path: "web"}))
	assert.Equal(t, "bulk/b:1:needle", answer(p, tools.Grep, tools.GrepArgs{Pattern: "needle", Path: "bulk"}))
	assert.Equal(t, "web/lib/built\nweb/lib/tracked", answer(p, tools.Glob, tools.GlobArgs{Pattern: "web/lib/*"}))

	top.shell("echo app/ > .gitignore; git rm -rqf --cached .")
	assert.Equal(t, "a:1:needle\nbulk/b:1:needle", answer(p, tools.Grep, tools.GrepArgs{Pattern: "needle"}), "the repository ignores all of the project")
}

func TestSearchesSayWhatTheyLeftOut(t *testing.T) {
	t.Parallel()
	padding := strings.Repeat("é", 5000)
	files := testkit.Files{"wide": padding + "needle" + padding, "huge": strings.Repeat("needle\n", 2_500_000)}
	for i := range 501 {
		files[fmt.Sprint("many/", i)] = "x\n"
	}
	p := newProject(t, files)
	assert.Contains(t, answer(p, tools.List, tools.ListArgs{Path: "many"}), "[500 of 501 entries")
	assert.Contains(t, answer(p, tools.Glob, tools.GlobArgs{Pattern: "many/*"}), "[only the first 500 files")
	assert.Contains(t, answer(p, tools.Grep, tools.GrepArgs{Pattern: "x"}), "[only the first 200 matches")
	assert.Regexp(t, `^wide:1:\.\.\.é+needleé+ \[.* cut\]\n\[not searched: 1 file,`, answer(p, tools.Grep, tools.GrepArgs{Pattern: "needle"}))
}
