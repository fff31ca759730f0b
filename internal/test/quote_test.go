package test_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
)

func TestAQuoteThatIdentifiesNothingIsNoCitation(t *testing.T) {
	t.Parallel()
	dir := testkit.Project(t, testkit.Files{"a.js": "run((a, b) => {\n  if (a) return a - b;\n  return 0;\n});\n", "VERSION": "1.2\n"})
	cite := func(path string, first, last int, quote string) assay.Citation {
		return assay.Citation{Kind: "file", Path: path, StartLine: first, EndLine: last, Quote: quote}
	}
	good := []assay.Citation{cite("a.js", 1, 4, "a - b"), cite("a.js", 1, 4, "return 0"), cite("VERSION", 1, 1, "1.2")}
	short := []assay.Citation{cite("a.js", 2, 2, "b"), cite("a.js", 1, 4, "return"), cite("a.js", 4, 4, "});"), cite("VERSION", 1, 1, "2")}
	reply := claiming(append(short, good...)...)
	model := inOrder(reply, reply)

	answer := answerTo(t, assay.Question{Dir: dir, Text: "What does it do?"}, model)

	assert.Equal(t, good, cited(answer))
	assert.Len(t, answer.OpenQuestions, len(short))
	assert.Contains(t, heard(t, model.Provider, "submit_answer"), "too short to identify anything")
}
