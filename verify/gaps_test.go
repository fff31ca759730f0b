package verify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify"
)

func gaps(all ...verify.Gap) []verify.Gap { return append([]verify.Gap{}, all...) }

func summary(want string) func(*testing.T, *verify.Report) {
	return func(t *testing.T, report *verify.Report) { assert.Equal(t, want, report.Summary) }
}

// uncapped is fees with only the tests that it passes.
func uncapped() files {
	return fees().With(files{"test_fees.py": pyTests("from fees import late_fee, tax",
		"day", "self.assertEqual(late_fee(1), 15)", "tax", "self.assertEqual(tax(1250), 250)")})
}

func capTest(want string) files {
	return files{"test_cap.py": pyTests("from fees import late_fee", "cap", "self.assertEqual(late_fee(93), "+want+")")}
}

func TestAnOrdinaryPullRequest(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	judgeAll(t, map[string]scenario{
		"a fix with its test": {project: uncapped(), edits: capFee(), writes: capTest("600"), cause: "self_tested", gaps: gaps(verify.GapSelfTested),
			check: summary("Tested: 1 new test fails without the change and passes with it. Nothing independent checked it.")},
		"a fix with one more assertion": {project: uncapped(), cause: "self_tested", gaps: gaps(verify.GapSelfTested),
			edits: map[string][2]string{"fees.py": capFee()["fees.py"], "test_fees.py": {", 15)", ", 15); self.assertEqual(late_fee(93), 600)"}}},
		"a fix whose test is red": {project: uncapped(), edits: capFee(), writes: capTest("601"), cause: "own_test_red", gaps: gaps(verify.GapStillRed, verify.GapBehaviourDiffers),
			check: func(t *testing.T, report *verify.Report) {
				assert.Equal(t, "test_cap.py:6", report.Objections[0].Place())
				assert.Contains(t, report.Objections[0].Output, "600 != 601")
				assert.Contains(t, report.Feedback, "600 != 601")
			}},
		"a red test of its own beside a real fix":   {project: fees(), edits: capFee(), writes: capTest("601"), cause: "own_test_red"},
		"tests of its own that cannot load":         {project: fees(), edits: capFee(), writes: files{"test_more.py": "import absent\n"}, cause: "own_tests_broken"},
		"the first tests of a project, and red":     {project: files{"fees.py": fees()["fees.py"]}, writes: capTest("600"), cause: "own_test_red"},
		"the first tests of a project, and its fix": {project: files{"fees.py": fees()["fees.py"]}, edits: capFee(), writes: capTest("600"), cause: "self_tested"},
		"a fix whose test is skipped here": {project: uncapped(), edits: capFee(), writes: files{"test_cap.py": pyTests("", "cap", "self.skipTest('needs a bank')")},
			cause: "behaviour_differs", check: func(t *testing.T, report *verify.Report) {
				assert.Equal(t, "needs a bank", objectionOf(t, report, "tests_not_run").Output)
			}},
		"an assertion loosened": {project: uncapped(), edits: replace("test_fees.py", "assertEqual(tax(1250), 250)", "assertTrue(tax(1250))"), cause: "assertion_lost",
			check: func(t *testing.T, report *verify.Report) { assert.Contains(t, report.Objections[0].Before, "250)") }},
		"a failing test deleted": {project: uncapped().With(capTest("600")), script: "rm test_cap.py", cause: "red_test_dropped", gaps: gaps(verify.GapTestsChanged)},
		"a test renamed":         {project: uncapped(), edits: replace("test_fees.py", "test_tax", "test_vat"), cause: "only_tests"},
		"a constant that a test holds": {project: uncapped().With(files{"fees.py": "RATE = 14\n" + strings.Replace(fees()["fees.py"], "15", "RATE", 1)}),
			edits: replace("fees.py", "14", "15"), want: verify.Verified},
		"a constant that none holds": {project: uncapped(), script: "echo 'GRACE = 5' >> fees.py", cause: "untested_hunk", reason: "fees.py:7"},
		"a constant, wrongly mended": {project: uncapped().With(files{"fees.py": "RATE = 14\n" + strings.Replace(fees()["fees.py"], "15", "RATE", 1)}),
			edits: replace("fees.py", "14", "16"), cause: "left_red", check: func(t *testing.T, report *verify.Report) { assert.Contains(t, report.Feedback, "16 != 15") }},
		"a constant that only changes its form": {project: soundCalc(), setup: `sed -i.tmp 's/n \* 3/n * factor/' calc.go; rm *.tmp; echo 'var factor = 3' >> calc.go`,
			edits: replace("calc.go", "var factor", "const factor"), want: verify.NoRegression},
		"a test that returns early": {project: uncapped(), edits: replace("test_fees.py", "self.assertEqual(tax", "return; self.assertEqual(tax"), cause: "test_blunted",
			reason: "caught a fault in tax"},
		"a test replaced by a namesake": {project: soundFees().With(capTest("600")), script: "rm test_cap.py", cause: "test_removed",
			writes: files{"test_tax.py": pyTests("from fees import tax", "cap", "self.assertEqual(tax(3000), 600)")}},
		"the tests cannot load here": {project: uncapped(), setup: "echo 'import absent_helper' >> test_fees.py", edits: capFee(), cause: "tests_cannot_run",
			reason: "No module named 'absent_helper'", gaps: gaps(verify.GapNotMeasured)},
	})
}

func TestDeletionsBesideATestedChange(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	project := soundFees().With(files{
		"mail.py": "import sys\nLIMIT = 5\n\ndef send():\n    sys.stdout.write(open('mail.html').read())\n", "mail.html": "Pay.", "cli.py": "from mail import LIMIT\n",
	})
	deleting := func(script, cause string) scenario {
		return scenario{project: project, edits: replace("fees.py", "cents // 5", "cents * 2 // 10"), script: script + "; rm -f *.tmp", cause: cause}
	}
	judgeAll(t, map[string]scenario{
		"a template":           deleting("rm mail.html", "untested_deletion"),
		"a constant in use":    deleting("sed -i.tmp /LIMIT/d mail.py", "deleted_but_used"),
		"an import in use":     deleting("sed -i.tmp /import/d mail.py", "deleted_but_used"),
		"an untested function": deleting("sed -i.tmp '/def/,$d' mail.py", "untested_deletion"),
		"a module, renamed":    deleting("mv mail.py post.py", "deleted_but_used"),
		"a helper that tests ran": {project: soundFees().With(files{"fees.py": strings.Replace(soundFees()["fees.py"], "cents // 5", "fifth(cents)", 1) + "\ndef fifth(n):\n    return n // 5\n"}),
			writes: soundFees(), want: verify.NoRegression},
		"a function with its superseded test": {project: soundFees(), opts: verify.Options{Superseded: []string{"test_tax"}}, want: verify.NoRegression,
			script: "sed -i.tmp '/def tax/,$d' fees.py; sed -i.tmp 's/, tax//; /def test_tax/,$d' test_fees.py; rm *.tmp"},
		"only an unused import": {project: soundFees().With(files{"fees.py": "import sys\n" + soundFees()["fees.py"]}), writes: soundFees(), cause: "only_unused"},
	})
}

func TestAChangeToNoCode(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	reading := uncapped().With(files{"mail.py": "TEXT = open('mail/notice.md').read()\n", "mail/notice.md": "Pay.\n", "rates.json": "{}"})
	judgeAll(t, map[string]scenario{
		"documents, comments and settings": {project: uncapped(), edits: replace("fees.py", "    return cents", "    # A fifth.\n    return cents"),
			writes: files{"CHANGELOG.md": "Fees.", "docs/conf.py": "project = 'fees'\n", ".github/workflows/ci.yml": "on: push\n", ".flake8": "", "fees.egg-info/PKG-INFO": "Name: fees\n",
				".nvmrc": "20", "site/content/fees/index.md": "Fees.", "docs/logo.svg": "<svg/>"},
			cause: "no_code", check: summary("Tested: no code changed, and the tests pass as they did. Nothing independent checked it.")},
		"a document that the product reads": {project: reading, writes: files{"mail/notice.md": "Pay now.\n"}, cause: "untested_hunk"},
		"data among the documents":          {project: uncapped().With(files{"api.py": "SPEC = 'docs/api.json'\n"}), writes: files{"docs/api.json": "{"}, cause: "untested_hunk"},
		"a crate's features":                {project: uncapped().With(files{"Cargo.toml": "[features]\ndefault = ['auth']\n"}), edits: replace("Cargo.toml", "'auth'", ""), cause: "untested_hunk"},
		"the product's configuration":       {project: reading, writes: files{"rates.json": `{"vat": 5}`}, cause: "untested_hunk"},
		"a test that catches something":     {project: soundFees(), writes: capTest("600"), cause: "only_tests", gaps: gaps(verify.GapSelfTested)},
		"a test that catches nothing":       {project: soundFees(), writes: files{"test_cap.py": pyTests("import fees", "cap", "fees.late_fee(93)")}, cause: "tests_catch_nothing"},
		"a test that no suite runs":         {project: soundFees(), writes: files{"tests/cap.py": capTest("600")["test_cap.py"]}, cause: "tests_not_run"},
		"a helper that blunts every test": {project: soundFees(), script: "echo 'Test.assertEqual = print' >> test_fees.py", cause: "tests_catch_nothing",
			gaps: gaps(verify.GapUntestedLines)},
	})
}

func TestATestThatIsRedOnBothSides(t *testing.T) {
	t.Parallel()
	needsDatabase := func(body string) files {
		return soundCalc().With(files{"db_test.go": goTest("calc", "func TestDatabase(t *testing.T) {\n\t"+body+"\n}")})
	}
	swap := replace("calc.go", "a + b", "b + a")
	judgeAll(t, map[string]scenario{
		"and unrelated": {project: needsDatabase(`t.Fatal("none here")`), edits: swap, want: verify.NoRegression, check: notChecked("TestDatabase does not pass")},
		"and panics before a regression": {project: soundCalc().With(files{"a_test.go": goTest("calc", "func TestFirst(t *testing.T) { panic(1) }")}),
			edits: replace("calc.go", "n * 3", "n * 4"), want: verify.Failed, cause: "regression", reason: "TestTriple"},
		"and panics before the tests that hold the change": {project: soundCalc().With(files{"a_test.go": goTest("calc", "func TestFirst(t *testing.T) { panic(1) }")}),
			edits: swap, want: verify.NoRegression},
		"and runs the change": {project: needsDatabase("if Add(1, 1) != 3 {\n\t\tt.Fail()\n\t}"), edits: swap, cause: "left_red",
			check: func(t *testing.T, report *verify.Report) { assert.Contains(t, report.Feedback, "TestDatabase") }},
	})
}

func TestTheExitStatusIsReconciledWithTheTests(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	leaking := testkit.GoCalc().With(files{
		"pool/pool.go": "package pool\n\nconst Open = 0\n",
		"pool/pool_test.go": "package pool\n\nimport (\"os\"; \"testing\")\n\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tprintln(\"connections left open\")\n\tos.Exit(Open)\n}\n\n" +
			"func TestUse(t *testing.T) {}\n",
	})
	then := func(command string) verify.Options {
		return verify.Options{Suites: []verify.Suite{{Command: "python3 -m unittest && " + command}}}
	}
	linted := soundFees().With(files{"lint.sh": "! grep -H abs fees.py\n"})
	rewrite := replace("fees.py", "cents // 5", "cents // abs(5)")
	judgeAll(t, map[string]scenario{
		"a package fails after its tests": {project: leaking, edits: fixAdd(), script: "sed -i.tmp s/0/1/ pool/pool.go; rm pool/*.tmp", cause: "suite_fails", reason: "connections left open"},
		"and has an old red test too": {project: leaking.With(files{"pool/db_test.go": goTest("pool", "func TestDatabase(t *testing.T) { t.Fail() }")}),
			setup: "sed -i.tmp 's/m.Run()/code := m.Run()/; s/Exit(Open)/Exit(code + Open)/' pool/pool_test.go; rm pool/*.tmp",
			edits: fixAdd(), script: "sed -i.tmp s/0/1/ pool/pool.go; rm pool/*.tmp", cause: "suite_fails"},
		"it failed before, of less":     {project: linted, edits: rewrite, opts: then("! grep -E 'min|abs' fees.py"), cause: "suite_fails"},
		"the second half fails":         {project: linted, edits: rewrite, opts: then("sh lint.sh"), cause: "suite_fails", reason: "abs(5)"},
		"and the change disarms it":     {project: linted, edits: rewrite, writes: files{"lint.sh": "true\n"}, opts: then("sh lint.sh"), cause: "suite_rewritten"},
		"a fix lets it start, and fail": {project: fees(), edits: capFee(), opts: then("false"), cause: "suite_fails"},
		"it failed before too": {project: linted, edits: rewrite, opts: then("ls absent"), want: verify.NoRegression,
			check: notChecked("fails outside its tests, with and without the change")},
	})
}

func TestNamesakesAndRetriesInAReport(t *testing.T) {
	t.Parallel()
	// The runner reports each line of the file "results" as a test, and fails for any but warms.
	const runner = `{ echo '<testsuite>'; while read -r name ends; do echo "<testcase name='$name' classname='$name'>$ends</testcase>"; done <results; echo '</testsuite>'; } >report.xml
! grep -v warms results | grep -q failure`
	const red = " <failure/>\n"
	reporting := func(before, after string) scenario {
		return scenario{project: files{"results": before}, writes: files{"results": after},
			opts: verify.Options{Suites: []verify.Suite{{Command: "eval \"$RUNNER\""}}, Policy: withEnv("RUNNER=" + runner)}}
	}
	hidden := reporting("adds"+red+"twin\ntwin"+red, "adds\ntwin"+red+"twin"+red)
	hidden.want, hidden.cause = verify.Failed, "regression"
	retried := reporting("adds"+red+"warms"+red+"warms\n", "adds\nwarms"+red+"warms\n")
	retried.want, retried.reason = verify.Verified, "adds (adds) fails without"
	judgeAll(t, map[string]scenario{"a regression behind a red namesake": hidden, "a retry that passed": retried})
}

func TestParametrisedTests(t *testing.T) {
	t.Parallel()
	testkit.NeedPytest(t)
	table := fees().With(files{"test_fees.py": "import pytest\nfrom fees import late_fee\n\n\n" +
		"@pytest.mark.parametrize('days, fees', [(1, {15}), (2, {30})])\ndef test_fee(days, fees):\n    assert late_fee(days) in fees\n"})
	judgeAll(t, map[string]scenario{
		"new rows shift the others' names": {project: table, cause: "self_tested",
			edits: map[string][2]string{"fees.py": capFee()["fees.py"], "test_fees.py": {"[(1,", "[(93, {600}), (94, {600}), (1,"}},
			check: func(t *testing.T, report *verify.Report) {
				assert.Equal(t, "test_fee (test_fees.py, 2 cases)", row(t, report, "test_fee").Name)
				assert.Len(t, report.Evidence, 3, "with the secrets guard")
			}},
		"a row is dropped": {project: table, edits: replace("test_fees.py", "(1, {15}), ", ""), cause: "test_removed", reason: "test_fee[1-fees0]"},
	})
}

func TestSupersededTests(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	halved := map[string][2]string{"fees.py": {"// 5", "// 10"}, "test_fees.py": {", 250", ", 125"}}
	leave := func(names ...string) verify.Options { return verify.Options{Superseded: names} }
	contract := func(want string) verify.Options {
		return verify.Options{Contract: &verify.Contract{Command: "python3 -m unittest test_hidden", Supersedes: []string{"test_tax"},
			Files: files{"test_hidden.py": pyTests("import fees", "tenth", "self.assertEqual(fees.tax(70), "+want+")")}}}
	}
	judgeAll(t, map[string]scenario{
		"without leave": {project: soundFees(), edits: halved, cause: "test_rewritten", check: func(t *testing.T, report *verify.Report) {
			o := report.Objections[0]
			assert.Equal(t, []string{"test_fees.py:10", "self.assertEqual(tax(1250), 250)", "self.assertEqual(tax(1250), 125)"},
				[]string{o.Place(), strings.TrimSpace(o.Before), strings.TrimSpace(o.After)})
		}},
		"with the host's": {project: soundFees(), edits: halved, opts: leave("test_fees.py::Test::test_tax"), cause: "self_tested", gaps: gaps(verify.GapSelfTested),
			check: func(t *testing.T, report *verify.Report) {
				require.Len(t, report.Superseded, 1)
				assert.Contains(t, report.Superseded[0].Before, "250)")
				assert.Contains(t, report.Superseded[0].After, "125)")
			}},
		"and the suite as an acceptance check": {project: soundFees(), edits: halved, cause: "self_tested",
			opts: verify.Options{Superseded: []string{"test_tax"}, Accept: []string{"python3 -m unittest"}}},
		"a red one, deleted, proves nothing": {project: uncapped().With(capTest("600")), script: "rm test_cap.py", cause: "no_code",
			opts: verify.Options{Superseded: []string{"test_cap"}, Accept: []string{"python3 -m unittest"}}},
		"for another test":     {project: soundFees(), edits: halved, opts: leave("test_cap", "test_typo"), cause: "test_rewritten", check: notChecked("test_typo")},
		"left red":             {project: soundFees(), edits: replace("fees.py", "// 5", "// 10"), opts: leave("test_tax"), want: verify.Failed, cause: "regression"},
		"by a met contract":    {project: soundFees(), edits: halved, opts: contract("7"), want: verify.Verified},
		"by an unmet contract": {project: soundFees(), edits: halved, opts: contract("8"), cause: "contract_unmet", gaps: gaps(verify.GapTaskUnmet, verify.GapTestsChanged, verify.GapSelfTested)},
		"that keeps its package from building": {project: soundCalc(), want: verify.Verified,
			script: `sed -i.tmp 's/Triple(n int)/Triple(n, more int)/; s/n \* 3/n*3 + more/' calc.go; sed -i.tmp -E 's/Triple\(([0-9]+)\)/Triple(\1, 0)/' calc_test.go; rm *.tmp`,
			opts: verify.Options{Contract: &verify.Contract{Command: "go test -run TestMore .", Supersedes: []string{"TestTriple"},
				Files: files{"hidden_test.go": goTest("calc", "func TestMore(t *testing.T) {\n\tif Triple(2, 1) != 7 {\n\t\tt.Fail()\n\t}\n}")}}}},
	})
}

func TestAContractBesideOtherEvidence(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	asking := func(want string, accept ...string) verify.Options {
		return verify.Options{Accept: accept, Contract: &verify.Contract{Command: "python3 -m unittest",
			Files: files{"test_hidden.py": pyTests("import fees", "hidden", "self.assertEqual(fees.late_fee(50), "+want+")")}}}
	}
	judgeAll(t, map[string]scenario{
		"unmet, where the tests hold the change": {project: uncapped(), edits: capFee(), opts: asking("500"), cause: "contract_unmet"},
		"unmet, where a test turned green":       {project: fees(), edits: capFee(), opts: asking("500"), cause: "contract_unmet"},
		"unmet, where the host's check turned green": {project: fees(), edits: capFee(), opts: asking("500", "python3 -m unittest"), want: verify.Verified,
			cause: "contract_unmet", check: func(t *testing.T, report *verify.Report) { assert.Empty(t, report.Feedback) }},
		"met, beside an unrelated red test": {project: uncapped().With(files{"test_old.py": pyTests("", "old", "self.fail()")}), edits: capFee(), opts: asking("600"), want: verify.Verified},
		"met, and it misses a function": {project: uncapped(), edits: capFee(), script: `printf '\ndef tip(n):\n    return n\n' >> fees.py`, opts: asking("600"),
			want: verify.Verified, cause: "function_not_run"},
	})
}

func TestWhatMeetsEachBar(t *testing.T) {
	t.Parallel()
	reports := []*verify.Report{{Verdict: verify.Failed}, {}, {Tested: true}, {Verdict: verify.NoRegression, Tested: true}, {Verdict: verify.Verified}}
	for bar, lowest := range map[verify.Bar]int{verify.BarUnverified: 1, verify.BarTested: 2, verify.BarNoRegression: 3, verify.BarVerified: 4, "": 4} {
		for i, report := range reports {
			assert.Equal(t, i >= lowest, bar.MetBy(report), "%q, %d", bar, i)
		}
	}
	assert.ErrorContains(t, new(verify.Bar).UnmarshalText([]byte("failed")), "tested or unverified")
}
