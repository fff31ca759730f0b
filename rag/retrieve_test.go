package rag_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/rag"
)

// retriever returns the way to ask about a project with some files.
func retriever(t *testing.T, content files) func(assay.Query) []assay.Hit {
	t.Helper()
	index, dir := openIndex(t, rag.Options{}), testkit.Project(t, content)
	return func(query assay.Query) []assay.Hit {
		query.Dir = dir
		return must(index.Retrieve(t.Context(), query))
	}
}

// steps returns the body of a long function, in which line n is "step(n)".
func steps(first, last int) string {
	var body strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&body, "    step(%d)\n", n)
	}
	return body.String()
}

func spans(hits []assay.Hit) (all []string) {
	for _, hit := range hits {
		if hit.StartLine > 0 {
			all = append(all, fmt.Sprintf("%s:%d-%d", hit.Path, hit.StartLine, hit.EndLine))
		}
	}
	return all
}

func TestALineThatTheTextGivesComesFirst(t *testing.T) {
	t.Parallel()
	content := maps.Clone(shop)
	content["jobs/nightly.py"] = "def run():\n" + steps(2, 900)
	content["bin/nightly"] = "#!/usr/bin/python\ndef main():\n" + steps(3, 900)
	retrieve := retriever(t, content)
	for place, want := range map[string]string{
		"jobs/nightly.py:700":                                                 "jobs/nightly.py",
		"nightly.py:700:12: unused":                                           "jobs/nightly.py",
		"line 700 of `jobs/nightly.py`":                                       "jobs/nightly.py",
		"jobs/nightly.py (line 700)":                                          "jobs/nightly.py",
		"jobs/nightly.py, lines 560-700":                                      "jobs/nightly.py",
		`C:\src\jobs\nightly.py(700,3)`:                                       "jobs/nightly.py",
		"\n    at run (/srv/jobs/nightly.py:700:3)":                           "jobs/nightly.py",
		"https://example.com/o/r/blob/main/jobs/nightly.py#L560-L700":         "jobs/nightly.py",
		"\n  File \"/srv/jobs/nightly.py\", line 31, in run\n    step(700)\n": "jobs/nightly.py", // of another version
		"bin/nightly:700":                                                     "bin/nightly",
	} {
		hits := retrieve(assay.Query{Text: "Overdue invoices get the wrong late fee, see " + place})
		require.Greater(t, len(hits), 1, place)
		assert.Equal(t, []string{want, want}, []string{hits[0].Path, hits[1].Path}, place)
		assert.Regexp(t, `^\d\tdef \w+\(\):$`, hits[0].Text, place)
		assert.Contains(t, hits[1].Text, "\n700\t    step(700)\n", place)
		assert.Contains(t, hits[1].Text, " ends at line 900]", place)
	}
	assert.NotEmpty(t, retrieve(assay.Query{Text: "late_fee is wrong at shop/fees.py:5-9999999 and shop/fees.py:9999"}))
}

func TestTheInnermostFramesComeFirst(t *testing.T) {
	t.Parallel()
	content, python, golang := files{}, "Traceback (most recent call last):\n", "panic: oops\n"
	for i := range 6 {
		content[fmt.Sprintf("m%d.py", i)] = "def f(): pass\n"
		content[fmt.Sprintf("m%d.go", i)] = "package m; func f() {}\n"
		python += fmt.Sprintf("E   File \"/srv/m%d.py\", line 1, in f\n", i)
		golang += fmt.Sprintf("m.f()\n\t/srv/m%d.go:1 +0x1d\n", i)
	}
	retrieve := retriever(t, content)
	assert.Equal(t, []string{"m5.py:1-1", "m4.py:1-1", "m3.py:1-1"}, spans(retrieve(assay.Query{Text: python}))[:3])
	assert.Equal(t, []string{"m0.go:1-1", "m1.go:1-1", "m2.go:1-1"}, spans(retrieve(assay.Query{Text: golang}))[:3])
}

func TestASymbolThatTheTextNamesComesFirst(t *testing.T) {
	t.Parallel()
	retrieve := retriever(t, shop)
	const task = "The interest that is charged for each day overdue is wrong. Mend it in print_label and Invoice.describe."
	hits := retrieve(assay.Query{Text: task + "\n```\nsend_reminder(a, b)\n```"})
	assert.ElementsMatch(t, []assay.Hit{
		{Path: "shipping/label.py", StartLine: 1, EndLine: 2, Text: "1\tdef print_label(parcel):\n2\t    return parcel.address.upper()"},
		{Path: "shop/invoice.py", StartLine: 8, EndLine: 9, Text: "8\t    def describe(self):\n9\t        return \"an invoice\""},
	}, hits[:2])
	assert.Equal(t, "shop/mail.py:4-5", spans(retrieve(assay.Query{Text: task + "\nNow send_reminder.", Purpose: "code"}))[0], "a step's goal goes before its task")
}

func TestALongSymbolIsCutToWhatMatters(t *testing.T) {
	t.Parallel()
	doc := `    """Runs.` + strings.Repeat("\n    The refund is rounded, as this long text explains.", 98) + "\"\"\"\n"
	hits := retriever(t, files{"a.py": "def run():\n" + doc + steps(101, 499) + "    round(refund)\n" + steps(501, 900)})(assay.Query{Text: "the refund is not rounded"})
	require.Len(t, hits, 2)
	assert.Equal(t, "1\tdef run():\n[run ends at line 900]", hits[0].Text)
	assert.Contains(t, hits[1].Text, "500\t    round(refund)")
	assert.NotContains(t, hits[1].Text, "long text")
}

func TestALongFunctionGivesEachPlaceThatMatters(t *testing.T) {
	t.Parallel()
	code := "def run():\n" + steps(2, 199) + "    round(refund)\n" + steps(201, 699) + "    book(refund)\n" + steps(701, 900)
	hits := retriever(t, files{"a.py": code})(assay.Query{Text: "the refund is booked before it is rounded"})
	require.Len(t, hits, 3)
	assert.Contains(t, hits[1].Text, "200\t    round(refund)")
	assert.Contains(t, hits[2].Text, "700\t    book(refund)")
}

func TestAFunctionIsCutBetweenItsBlocks(t *testing.T) {
	t.Parallel()
	block := func(call string) string { return "\tif ok {\n" + strings.Repeat("\t\t"+call+"(1)\n", 12) + "\t}\n" }
	code := "package a\n\nfunc run() {\n" + strings.Repeat(block("step"), 20) + block("roundRefund") + strings.Repeat(block("step"), 20) + "}\n"
	hits := retriever(t, files{"a.go": code})(assay.Query{Text: "the refund is not rounded"})
	require.Len(t, hits, 2)
	assert.Regexp(t, `(?s)^\d+\t\tif ok \{\n.*roundRefund.*\n\d+\t\t\}$`, hits[1].Text)
	assert.Equal(t, 12, strings.Count(hits[1].Text, "roundRefund"))
}

func TestAStepGetsTheSamePiecesAsItsTask(t *testing.T) {
	t.Parallel()
	retrieve := retriever(t, files{"a.py": "def run():\n" + strings.Repeat("    round(refund)\n", 300)})
	const task = "the refund is not rounded"
	step := retrieve(assay.Query{Text: task + "\nRound it.", Purpose: "code", MaxTokens: 1000})
	briefing, shared := retrieve(assay.Query{Text: task}), 0
	for _, later := range step {
		for _, hit := range briefing {
			if isSignature := later.EndLine == 1; !isSignature && hit.StartLine <= later.EndLine && later.StartLine <= hit.EndLine {
				assert.Equal(t, hit, later, "a run drops only the hits that are equal")
				shared++
			}
		}
	}
	assert.Greater(t, shared, 1)
}

func TestANamedFunctionLosesItsLongDocumentation(t *testing.T) {
	t.Parallel()
	code := "package a\n\n" + strings.Repeat("// This text goes on and on and on.\n", 35) + "func lateFee() int {\n\treturn 1\n}\n"
	assert.Equal(t, []string{"a.go:38-40"}, spans(retriever(t, files{"a.go": code})(assay.Query{Text: "lateFee is wrong"})))
}

func TestAFrameGetsLessRoomThanAGivenLine(t *testing.T) {
	t.Parallel()
	retrieve := retriever(t, files{"a.py": "def run():\n" + steps(2, 150)})
	assert.Equal(t, "a.py:1-150", spans(retrieve(assay.Query{Text: "see a.py:90"}))[0])
	assert.Equal(t, "a.py:1-1", spans(retrieve(assay.Query{Text: `File "a.py", line 90, in run`}))[0])
}

func TestWhichSymbolIsLikeliest(t *testing.T) {
	t.Parallel()
	const body = "    round(refund, total)\n"
	for name, c := range map[string]struct{ code, text, want string }{
		"its name is in the first line": {
			"def ledger():\n" + body + "    voucher(a)\ndef voucher():\n" + body + "    print(abc)\n",
			"a voucher is wrong\nthe ledger rounds the total refund", "a.py:4-6",
		},
		"a function inside it has the words": {
			"def run():\n    step(1)\n    def inner():\n    " + body + "    step(2)\n", "the total refund is not rounded", "a.py:1-5",
		},
		"it is the top level": {
			"round(refund, total)\ndef run():\n" + body + "def rest():\n" + steps(5, 50), "the total refund is not rounded", "a.py:1-1",
		},
	} {
		assert.Equal(t, c.want, spans(retriever(t, files{"a.py": c.code})(assay.Query{Text: c.text}))[0], name)
	}
}

func TestRetrievalStopsWhereScoresFallOff(t *testing.T) {
	t.Parallel()
	retrieve := retriever(t, shop)
	assert.Equal(t, []string{"shipping/label.py:1-2"}, spans(retrieve(assay.Query{Text: "print the parcel's address on the label, not today"})))
	assert.Empty(t, retrieve(assay.Query{Text: "translate the manual"}))
}

func TestManyShortSymbolsThatScoreAlikeAreNotAllSent(t *testing.T) {
	t.Parallel()
	var code strings.Builder
	for i := range 30 {
		fmt.Fprintf(&code, "def variant%d():\n    round(refund, total)\n\n", i)
	}
	assert.Len(t, retriever(t, files{"a.py": code.String()})(assay.Query{Text: "the total refund is wrong when rounded"}), 6)
}

func TestTheContextKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	content, places := files{}, ""
	for i := range 20 {
		content[fmt.Sprintf("m%d.py", i)] = "def charge():\n" + strings.Repeat("    add_late_fee(1)\n", 500)
		places += fmt.Sprintf(" m%d.py:300", i)
	}
	retrieve := retriever(t, content)
	for _, c := range []struct {
		text               string
		asked, least, most int
	}{
		{"fix late fees", 0, 900, 1300}, {"fix late fees", 100_000, 900, 1300}, {"fix late fees", 500, 250, 500},
		{"fix" + places, 0, 1200, 4000}, {"fix" + places, 500, 250, 500}, {"fix" + places, 1, 0, 1},
	} {
		size := 0
		for _, hit := range retrieve(assay.Query{Text: c.text, MaxTokens: c.asked}) {
			size += len(hit.Path) + len(hit.Text)
		}
		assert.LessOrEqual(t, size, 4*c.most, c)
		assert.GreaterOrEqual(t, size, 4*c.least, c)
	}
}

func TestUsesCountThoseThatRestOnAName(t *testing.T) {
	t.Parallel()
	hits := retriever(t, files{
		"schema.py": "class Schema:\n    def load(self): pass\n    def loads(self): self.load()\n\nclass Field:\n    def load(self): pass\n",
		"app.py":    "users.load()\nbooks.load()\n",
	})(assay.Query{Text: "Schema.load is wrong"})
	assert.Equal(t, "Uses of Schema.load include:\nschema.py:3: def loads(self): self.load()\n[2 other lines with the name load may mean it too]", hits[len(hits)-1].Text)
}
