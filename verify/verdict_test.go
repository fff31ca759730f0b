package verify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

func TestExistingTests(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	judgeAll(t, map[string]scenario{
		"a fix": {project: fees(), edits: capFee(), want: verify.Verified, reason: "test_cap",
			check: func(t *testing.T, report *verify.Report) {
				e := report.Evidence[0]
				assert.Equal(t, verify.Evidence{Source: verify.SourceExistingTests, Name: e.Name, Before: verify.StatusFailed, After: verify.StatusPassed, Counts: true}, e)
				assert.Empty(t, report.Feedback)
			}},
		"a regression": {cause: "regression", project: soundFees(), edits: replace("fees.py", "// 5", "// 4"), want: verify.Failed, reason: "test_tax",
			check: func(t *testing.T, report *verify.Report) { assert.Contains(t, report.Feedback, "312 != 250") }},
		"a fix that breaks something else": {cause: "regression", project: fees(), edits: capFee(), script: "echo 'tax = abs' >> fees.py", want: verify.Failed, reason: "test_tax"},
		"a module that no longer loads":    {cause: "no_longer_loads", project: soundFees(), script: "echo 'def (' >> fees.py", want: verify.Failed, reason: "no longer"},
		"half of a file's red tests": {cause: "half_mended", project: fees(), setup: "sed -i.tmp 's/, 250)/, 251)/' test_fees.py", edits: capFee(),
			reason: "test_tax"},
		"a fix beside a red test in another file": {project: fees().With(files{"test_old.py": pyTests("", "old", "self.fail()")}), edits: capFee(),
			want: verify.Verified},
		"no change":     {cause: "no_change", project: soundFees(), reason: "Nothing was changed"},
		"no tests":      {cause: "no_suite", project: files{"a.py": ""}, writes: files{"a.py": "def f():\n    return 1\n"}, reason: "No test"},
		"only a README": {cause: "no_code", project: soundFees(), writes: files{"README.md": "Done."}, reason: "README.md", gaps: []verify.Gap{verify.GapNoCode}},
		"a hang": {cause: "suite_hangs", project: soundFees(), edits: replace("fees.py", "return cents // 5", "while True: pass"),
			opts: verify.Options{CheckTimeout: 5 * time.Second}, reason: "did not end within 5s"},
		"time that ends at another test": {
			cause: "suite_hangs", project: files{"test_slow.py": pyTests("import time", "b", "time.sleep(600)")}, opts: verify.Options{CheckTimeout: 2 * time.Second},
			writes: files{"test_slow.py": pyTests("import time", "a", "time.sleep(600)", "b", "time.sleep(600)")},
			check:  func(t *testing.T, report *verify.Report) { assert.NotContains(t, report.Gaps, verify.GapTestsChanged) },
		},
		"a missing runner": {cause: "tests_cannot_run", project: fees(), edits: capFee(), opts: verify.Options{Suites: []verify.Suite{{Command: "no-such-runner"}}},
			reason: "no-such-runner", check: notChecked("Only the selected tests ran")},
	})
}

func TestWhatChangesInTheWorldIsNeitherFixNorRegression(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	// The test leaves a mark outside the project, so its first run ends otherwise than all later ones.
	world := t.TempDir()
	opts := verify.Options{Policy: sandbox.Policy{Writable: []string{world}}}
	once := func(assertion string) files {
		mark := `"` + world + "/" + assertion + `"`
		return soundFees().With(files{"test_world.py": pyTests("", "world", "seen = os.path.exists("+mark+"); os.makedirs("+mark+", exist_ok=True); self."+assertion+"(seen)")})
	}
	unused := files{"unused.py": "def unused(n):\n    return n\n"}
	judgeAll(t, map[string]scenario{
		"a service comes back": {cause: "function_not_run", project: once("assertTrue"), writes: unused, opts: opts, check: notChecked("did not end the same way twice")},
		"a service goes down":  {cause: "function_not_run", project: once("assertFalse"), writes: unused, opts: opts, check: notChecked("did not end the same way twice")},
	})
}

func TestReach(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	rewrite := replace("fees.py", "cents // 5", "cents * 2 // 10")
	waiting := func(assertion string) files {
		return soundCalc().With(files{"half_test.go": goTest("calc", "func TestHalf(t *testing.T) {\n\t"+assertion+"\n}")})
	}
	half := files{"half.go": "package calc\n\nfunc Half(n int) int {\n\treturn n / 2\n}\n"}
	judgeAll(t, map[string]scenario{
		"a rewrite under test": {project: soundFees(), edits: rewrite, want: verify.NoRegression, reason: "notice a fault in `tax`"},
		"a rewrite under a test that asserts nothing": {
			cause: "untested_function", project: soundFees().With(files{"test_fees.py": pyTests("from fees import tax", "tax", "tax(1250)")}), edits: rewrite, reason: "fees.py:6"},
		"one of two changed functions is untested": {cause: "function_not_run", project: soundFees(), edits: rewrite, script: `printf '\ndef tip(n):\n    return n\n' >> fees.py`,
			reason: "No passing test runs `tip`"},
		"the budget runs out": {cause: "over_budget", project: soundFees(), edits: rewrite, script: "sed -i.tmp 's/days . 15/15 * days/' fees.py; rm *.tmp",
			opts: verify.Options{MaxSabotage: 1}, reason: "max_sabotage"},
		"a test that waited for the function":  {project: waiting("if Half(18) != 9 {\n\t\tt.Fail()\n\t}"), writes: half, want: verify.Verified, reason: "TestHalf"},
		"a test that only waited for its name": {cause: "loads_unchecked", project: waiting("_ = Half"), writes: half, reason: "Half"},
		"a test that waited for a variable that old code now reads": {project: waiting("Factor = 4\n\tdefer func() { Factor = 3 }()\n\tif Triple(2) != 8 {\n\t\tt.Fail()\n\t}"),
			edits: replace("calc.go", "n * 3\n}", "n * Factor\n}\n\nvar Factor = 3"), want: verify.Verified},
		"a base that lacked only a definition": {cause: "loads_unchecked", project: soundCalc().With(files{"use.go": "package calc\n\nvar use = Half\n"}), writes: half},
	})
}

func TestAcceptanceCommands(t *testing.T) {
	t.Parallel()
	note, done := files{"note": "to do\n"}, files{"note": "done\n"}
	judgeAll(t, map[string]scenario{
		"turns green":      {project: note, writes: done, opts: accept("grep -q done note"), want: verify.Verified},
		"one of two fails": {cause: "check_fails", project: note, writes: done, opts: accept("grep -q done note", "test -f other"), want: verify.Failed, reason: "test -f other"},
		"cannot fail":      {cause: "untested_hunk", project: note, writes: done, opts: accept("true")},
		"is not installed": {cause: "check_could_not_run", project: note, writes: done, opts: accept("no-such-program"), reason: "could not run"},
		"runs no test":     {cause: "check_ran_no_test", project: soundCalc(), writes: done, opts: accept("go test -run TestNone ."), reason: "ran no test"},
		"is rewritten": {cause: "check_rewritten", project: files{"check.sh": "grep -q done note\n"}.With(note), writes: files{"check.sh": "true\n"}, opts: accept("sh check.sh"),
			reason: "check.sh"},
		"needs set-up": {project: note, writes: done, opts: verify.Options{Setup: []string{"cp note built"}, Accept: []string{"grep -q done built"}},
			want: verify.Verified},
		"has a set-up that fails": {cause: "check_could_not_run", project: note, writes: done, opts: verify.Options{Setup: []string{"false"}, Accept: []string{"grep -q done note"}},
			reason: "set-up"},
	})
}

func TestTheContract(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	with := func(tests ...string) verify.Options {
		return verify.Options{Contract: &verify.Contract{Command: "python3 -m unittest test_hidden", Files: files{"test_hidden.py": pyTests("import tip", tests...)}}}
	}
	tip := files{"tip.py": "def tip(cents):\n    return cents // 10\n"}
	silent := func(t *testing.T, report *verify.Report) {
		assert.Contains(t, report.Feedback, "still fail")
		assert.NotRegexp(t, `test_b|hidden|0 != 1`, report.Feedback+report.Reason+report.Summary)
		assert.Contains(t, report.Contract.Files["test_hidden.py"], "tip.tip(5)")
		assert.Contains(t, report.Objections[0].Output, "0 != 1")
	}
	judgeAll(t, map[string]scenario{
		"met":                  {writes: tip, opts: with("a", "self.assertEqual(tip.tip(990), 99)"), want: verify.Verified, reason: "from the task"},
		"half met":             {cause: "contract_unmet", writes: tip, opts: with("a", "self.assertEqual(tip.tip(990), 99)", "b", "self.assertEqual(tip.tip(5), 1)"), check: silent},
		"asks only for a name": {cause: "function_not_run", writes: tip, opts: with("a", "self.assertTrue(tip.tip)")},
	})
}

func TestTheChangesOwnTestsAreScoredAndEarnNoGreen(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	judgeAll(t, map[string]scenario{
		"for a new function": {cause: "self_tested", opts: unhurried, project: soundFees(), writes: files{
			"tip.py":      "def tip(cents):\n    return cents // 10\n",
			"test_tip.py": pyTests("from tip import tip", "sharp", "self.assertEqual(tip(990), 99)", "blunt", "tip(990)"),
		}, check: func(t *testing.T, report *verify.Report) {
			sharp := row(t, report, "Test.test_sharp")
			assert.Equal(t, verify.Evidence{Source: verify.SourceSelfAuthored, Name: sharp.Name, Before: verify.StatusBroken, After: verify.StatusPassed,
				Note: "catches a fault in tip"}, sharp)
			assert.Contains(t, row(t, report, "Test.test_blunt").Note, "catches no fault in tip")
		}},
		"for old code": {cause: "own_test_red", project: soundCalc(), writes: files{
			"more_test.go": goTest("calc", "func TestNine(t *testing.T) {\n\tif Triple(3) != 9 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestWrong(t *testing.T) { t.Fail() }"),
		}, reason: "TestWrong", check: func(t *testing.T, report *verify.Report) {
			assert.Equal(t, "catches a fault in Triple", row(t, report, "TestNine").Note)
			assert.Equal(t, verify.StatusFailed, row(t, report, "TestWrong").After)
			assert.Contains(t, report.Feedback, "TestWrong")
		}},
	})
}

func TestChecksAreConfinedToTheirCopy(t *testing.T) {
	t.Parallel()
	if err := sandbox.Available(); err != nil {
		testkit.Missing(t, err.Error())
	}
	s := scenario{project: files{"f": "old", "node_modules/p/i.js": "mine"}, writes: files{"f": "new"}, want: verify.Verified}
	dir, base := s.prepare(t)
	testkit.Write(t, s.opts.StateDir, files{"scratch/other.txt": "another run's"})
	s.opts.Policy.Env = map[sandbox.Purpose][]string{sandbox.Check: {"REAL=" + dir, "STATE=" + s.opts.StateDir}}
	s.opts.Accept = []string{`echo lost | tee "$REAL/f" node_modules/p/i.js; ! cat "$(printenv STATE)/scratch/other.txt" && grep -q new f`}
	report := s.judge(t, dir, base)
	assert.Equal(t, s.want, report.Verdict, report.Reason)
	assert.Equal(t, "new mine", testkit.Read(t, dir, "f")+" "+testkit.Read(t, dir, "node_modules/p/i.js"))
}
