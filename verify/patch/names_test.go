package patch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/verify/patch"
)

const (
	changing = "@@ -1 +1 @@\n-1\n+2\n"
	adding   = "@@ -0,0 +1 @@\n+1\n"
)

func described(t *testing.T, text string) string {
	t.Helper()
	read, err := patch.Read(text)
	require.NoError(t, err, text)
	var blocks []string
	for _, block := range read {
		blocks = append(blocks, string(block.Action)+" "+block.Path)
	}
	return strings.Join(blocks, ", ")
}

func TestHeadersNameTheFileThatTheyMean(t *testing.T) {
	t.Parallel()
	const bothSides = "diff --git old/f new/f\n--- old/f\n+++ new/f\n" + changing
	for text, want := range map[string]string{
		"diff --git d/f d/f\n--- d/f\n+++ d/f\n" + changing:                                                                     "modify d/f",
		"diff --git a/f a/f\n--- a/f\n+++ a/f\n" + changing:                                                                     "modify a/f",
		"diff --git f f\nold mode 100644\nnew mode 100755\n":                                                                    "modify f",
		"diff --git d/f d/f\nnew file mode 100644\n--- /dev/null\n+++ d/f\n" + adding:                                           "create d/f",
		"diff --git d/f e/f\nrename from d/f\nrename to e/f\n--- d/f\n+++ e/f\n" + changing:                                     "rename e/f",
		"diff --git a/d/f b/d/f\n--- d/f\n+++ d/f\n" + changing:                                                                 "modify d/f",
		"diff --git a/f g b/f g\n--- a/f g   \n+++ b/f g   \n" + changing:                                                       "modify f g",
		bothSides + "diff --git new/g new/g\nnew file mode 100644\n":                                                            "modify f, create g",
		"--- old/f\n+++ new/f\n" + changing + "--- /dev/null\n+++ new/g\n" + adding:                                             "modify f, create g",
		"--- /tmp/saved\n+++ d/f\n" + changing:                                                                                  "modify d/f",
		"--- orig/d/f\n+++ d/f\n" + changing:                                                                                    "modify d/f",
		"--- d/f.orig\n+++ d/f\n" + changing:                                                                                    "modify d/f",
		"--- d/f\n+++ d/f.new\n" + changing:                                                                                     "modify d/f",
		"--- p/f\n+++ p.new/f\n" + changing:                                                                                     "modify f",
		"--- old/f  1970-01-01 01:00:00 +0100\n+++ new/f  2025-03-04 10:00:00 +0100\n" + adding:                                 "create f",
		"--- /dev/null\n+++ b/log 2025-03-04 10:00\t\n" + adding:                                                                "create log 2025-03-04 10:00",
		"diff --git a/f 2025-03-04 10:00 b/f 2025-03-04 10:00\n--- a/f 2025-03-04 10:00\n+++ b/f 2025-03-04 10:00\n" + changing: "modify f 2025-03-04 10:00",
	} {
		assert.Equal(t, want, described(t, text), text)
	}
	_, err := patch.Read("diff --git a/f b/f\n--- a/g\n+++ b/g\n" + changing)
	assert.ErrorContains(t, err, `its headers name different files: "f" and "a/g"`)
}

func TestADateAfterSpacesIsNoPartOfAName(t *testing.T) {
	t.Parallel()
	for _, date := range []string{
		"2025-03-04 10:00:00.000000000 +0000", "2025-03-04 10:00:00", "2025-03-04T10:00:00Z", "2025-03-04 10:00:00.123456+00:00",
		"Tue Mar  4 10:00:00 2025", "Tue Mar 04 10:00:00 2025 +0000", "4 Mar 2025 10:00:00 -0000    1.2", "(working copy)", "",
	} {
		assert.Equal(t, "create my notes (2)", described(t, "--- /dev/null "+date+"\n+++ b/my notes (2)    "+date+"\n"+adding))
	}
}

func TestAGarbledDiffIsToldWhy(t *testing.T) {
	t.Parallel()
	eachLine := func(text, start, end string) string {
		return start + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", end+start) + end
	}
	for _, diff := range []string{twoToSix, "diff --git a/n.txt b/n.txt\n" + twoToSix} {
		for text, reason := range map[string]string{
			eachLine(diff, "\x1b[1m", "\x1b[m\n"):                     "colour codes",
			eachLine(diff, "    ", "\n"):                              "indented",
			eachLine(diff, "> ", "\n"):                                "quoted",
			"n.txt\n```diff\n" + eachLine(diff, "  ", "\n") + "```\n": "indented",
			twoToSix + "And:\n" + eachLine(diff, "\t", "\n"):          "indented",
			eachLine(diff, "", "\r"):                                  "carriage return",
		} {
			_, err := patch.Read(text)
			require.ErrorContains(t, err, reason, "%q", text)
		}
	}
	quoted := eachLine(twoToSix, "    ", "\n")
	assert.Equal(t, "modify n.txt", described(t, "commit "+strings.Repeat("a", 40)+"\n\n"+quoted+"\n"+twoToSix))
	assert.Equal(t, "modify doc.md", described(t, replace("doc.md", "old\n", quoted)))
}
