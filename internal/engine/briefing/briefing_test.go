package briefing_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/engine/briefing"
	"github.com/assay/assay/verify"
)

type files map[string]string

func survey(t *testing.T, contents files, suites ...verify.Suite) (project *briefing.Project, warnings []string) {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range contents {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			tree[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	project, err := briefing.Survey(tree, t.TempDir(), briefing.Options{Suites: suites, Window: 8000, Warn: func(text string) { warnings = append(warnings, text) }})
	require.NoError(t, err)
	return project, warnings
}

func TestInstructionsThatCannotBeReadAreNamed(t *testing.T) {
	project, warnings := survey(t, files{
		"AGENTS.md":                  "Be brief.\nSay caf\xe9.\n",
		".assay/memory.md":           "a\x00b\x00",
		".assay/skills/ok/SKILL.md":  "\xef\xbb\xbf---\ndescription: Café.\n---\n",
		".assay/skills/old/SKILL.md": "---\ndescription: Caf\xe9.\n---\n",
	})
	assert.Equal(t, "Be brief.\nSay caf\uFFFD.", project.Instructions)
	assert.Equal(t, []string{
		"AGENTS.md is read only in part: line 2 is not UTF-8: save the file as UTF-8",
		".assay/memory.md is left out: line 1 has a NUL byte, which is not text: save the file as UTF-8",
		".assay/skills/old/SKILL.md is read only in part: line 2 is not UTF-8: save the file as UTF-8",
	}, warnings)
}

func TestWhatIsCutOrDroppedIsNamed(t *testing.T) {
	contents := files{"AGENTS.md": "-> ../elsewhere.md", "CLAUDE.md": strings.Repeat("x", 1001)}
	for i := range 31 {
		contents[fmt.Sprintf("p%02d/AGENTS.md", i)], contents[fmt.Sprintf(".claude/skills/s%02d/SKILL.md", i)] = "Be brief.", "Ship."
	}
	project, warnings := survey(t, contents)
	assert.Contains(t, project.Instructions, "1 bytes left out")
	assert.Len(t, project.Skills, 30)
	assert.Len(t, project.MoreInstructions, 30)
	assert.Equal(t, []string{
		"AGENTS.md is left out: it is a link to no file of the project",
		"CLAUDE.md has 1001 bytes, and the model gets only the first and the last 500: shorten it",
		"the model is told of 30 skills, and not of .claude/skills/s30/SKILL.md",
		"the model is told of the instructions of 30 folders, and not of p30/AGENTS.md",
	}, warnings)
}

func TestClaudesFileStandsInFolderByFolder(t *testing.T) {
	project, _ := survey(t, files{"CLAUDE.md": "Rivers.", "a/CLAUDE.md": "A.", "b/CLAUDE.md": "B.", "b/AGENTS.md": "B."})
	assert.Equal(t, "CLAUDE.md: Rivers.", project.InstructionsFile+": "+project.Instructions)
	assert.Equal(t, []string{"a/CLAUDE.md", "b/AGENTS.md"}, project.MoreInstructions)

	project, _ = survey(t, files{"CLAUDE.md": "Rivers.", "AGENTS.md": "Hills."})
	assert.Equal(t, "AGENTS.md: Hills.", project.InstructionsFile+": "+project.Instructions)
}

func TestAFrameworkIsWhatTheProductNeeds(t *testing.T) {
	for want, contents := range map[string]files{
		"": {
			"testing/plugins/requirements.txt": "django==5\n", "docs/requirements.txt": "flask\n", "examples/web/package.json": `{"dependencies": {"react": "1"}}`,
			"pyproject.toml": "[project]\nname = 'click'\nclassifiers = ['Framework :: Django']\n[project.optional-dependencies]\ndev = ['numpy']\n",
			"package.json":   `{"name": "express", "keywords": ["vue"], "devDependencies": {"fastify": "1"}}`,
			"go.mod":         "module github.com/go-chi/chi\nrequire gorm.io/gorm v1.0.0 // indirect\n", "requirements.txt": "requests # unlike django\n",
		},
		"flask":      {"pyproject.toml": "[project]\ndependencies = ['Flask[async]>=3']\n"},
		"django":     {"server/pyproject.toml": "[tool.poetry.dependencies]\nDjango = {version = '5'}\n"},
		"sqlalchemy": {"setup.py": "setup(keywords='django', install_requires=['a[b]', 'SQLAlchemy'], tests_require=['flask'])"},
		"angular":    {"package.json": `{"dependencies": {"@angular/core": "1"}}`},
		"cobra":      {"go.mod": "module m\nrequire github.com/spf13/cobra v1.0.0\n"},
		"serde":      {"Cargo.toml": "[dependencies]\nserde = '1'\n[dev-dependencies]\ntokio = '1'\n"},
	} {
		project, _ := survey(t, contents)
		assert.Equal(t, want, strings.Join(project.Frameworks, " "))
	}
}

func TestEachSuiteSaysHowOneFileIsRun(t *testing.T) {
	const pyTest, jsTest = "def test_a(): pass\n", "it('a', () => {})\n"
	python := files{"tests/test_a.py": pyTest, "tests/unit/test_b.py": pyTest}
	node := func(script string) files {
		return files{"package.json": `{"scripts": {"test": "` + script + `"}}`, "test/_a.js": jsTest, "test/a.js": "", "test/b.js": jsTest, "test/env/index.js": ""}
	}
	for _, c := range []struct {
		contents    files
		given, want string
	}{
		{python, "", "python3 -m pytest tests/test_a.py"},
		{python, "TZ=UTC pytest -x --cov tests tests/unit", "TZ=UTC pytest -x --cov tests tests/unit/test_b.py"},
		{python, "make check", ""},
		{files{"go.mod": "module m\n", "a/a_test.go": "package a\n"}, "go test -race ./...", "go test -race ./a"},
		{node("jest"), "", "npm test -- test/b.js"},
		{node("xo && ava && tsd"), "", "npx ava test/b.js"},
		{node("xo && A=1 mocha --require test/env --check-leaks test/"), "", "A=1 npx mocha --require test/env --check-leaks test/b.js"},
		{node("node --test 'test/**/*.js'"), "", "node --test test/b.js"},
		{files{"Cargo.toml": "[package]\nname = 'a'\n", "tests/wide.rs": "#[test]\nfn a() {}\n"}, "", "cargo test --test wide"},
		{files{"build.gradle": "", "src/test/java/a/FeeTest.java": "@Test"}, "", "gradle test --continue --tests FeeTest"},
	} {
		var given []verify.Suite
		if c.given != "" {
			given = []verify.Suite{{Command: c.given}}
		}
		project, _ := survey(t, c.contents, given...)
		require.Len(t, project.Suites, 1, c.want)
		assert.Equal(t, c.want, project.Suites[0].OneFile)
		assert.Contains(t, project.Suites[0].Command, c.given)
	}
}

func TestAnExcerptLosesWhatWasSentBefore(t *testing.T) {
	lines := func(from, to int) briefing.Excerpt {
		return briefing.Excerpt{Path: "a", StartLine: from, EndLine: to, Text: strings.Join(strings.Fields("a b c d e f")[from-1:to], "\n")}
	}
	outline := briefing.Excerpt{Path: "a", StartLine: 1, EndLine: 6, Text: "a\nd"}
	edited := briefing.Excerpt{Path: "a", StartLine: 1, EndLine: 2, Text: "a\nB"}
	elsewhere := briefing.Excerpt{Path: "other", StartLine: 1, EndLine: 2, Text: "a\nb"}
	after := func(e briefing.Excerpt, earlier ...briefing.Excerpt) []briefing.Excerpt { return e.Without(earlier) }

	assert.Empty(t, after(lines(2, 5), lines(1, 3), lines(4, 6)))
	assert.Empty(t, after(outline, lines(1, 6)))
	assert.Equal(t, []briefing.Excerpt{lines(1, 2), lines(5, 6)}, after(lines(1, 6), lines(3, 4)))
	assert.Equal(t, []briefing.Excerpt{lines(1, 2)}, after(lines(1, 2), outline, edited, elsewhere))

	numbered := briefing.Excerpt{Path: "a", StartLine: 1, EndLine: 9, Text: "1\ta\n2\tb\n…\n9\ti"}
	assert.Equal(t, []briefing.Excerpt{{Path: "a", StartLine: 2, EndLine: 2, Text: "2\tb"}},
		after(numbered, briefing.Excerpt{Path: "a", StartLine: 1, EndLine: 9, Text: "1\ta\n…\n9\ti"}))
}
