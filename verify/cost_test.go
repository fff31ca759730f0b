package verify_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// runsOf returns a verdict, and what it said that it was running.
func runsOf(t *testing.T, s scenario) (*verify.Report, []string) {
	t.Helper()
	var runs []string
	s.opts.OnProgress = func(text string) {
		if strings.HasPrefix(text, "Running ") {
			runs = append(runs, text)
		}
	}
	dir, base := s.prepare(t)
	return s.judge(t, dir, base), runs
}

func TestGoBuildsEachTreeAtThePathOfTheUsersOwnBuilds(t *testing.T) {
	t.Parallel()
	if m, _ := sandbox.InUse(); m.Name != "bubblewrap" {
		t.Skip("only bubblewrap can show a folder at another path")
	}
	const where = `package calc

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestPlace(t *testing.T) {
	_, file, _, _ := runtime.Caller(0)
	here, _ := os.Getwd()
	if want, _ := os.ReadFile("place"); filepath.Dir(file) != here || string(want) != here+"\n" {
		t.Fatal(file, here)
	}
	if out, err := exec.Command("git", "show", "HEAD:./go.mod").CombinedOutput(); err != nil {
		t.Fatal(string(out))
	}
	if err := os.WriteFile("litter", nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestOld(t *testing.T) {
	if _, file, _, _ := runtime.Caller(0); Add(2, 1) == 3 {
		t.Fatal("in", file)
	}
}
`
	project, setup := testkit.GoCalc().With(files{"place_test.go": where}), "pwd -P >place && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
	judgeAll(t, map[string]scenario{
		"a regression": {project: project, setup: setup, edits: fixAdd(), want: verify.Failed, cause: "regression", check: func(t *testing.T, report *verify.Report) {
			assert.Contains(t, report.Objections[0].Output, ": in place_test.go")
		}},
		"a fix": {
			project: project.With(files{"place_test.go": strings.Replace(where, "== 3", "== 9", 1)}), setup: setup, edits: fixAdd(), want: verify.Verified,
			check: func(t *testing.T, report *verify.Report) {
				assert.NotContains(t, strings.Join(report.NotChecked, "\n"), "TestPlace")
				assert.Equal(t, verify.LinePinned, report.Lines[0].State)
			},
		},
	})
}

func TestTheOnlyHunkIsNotUndoneToLearnWhatTheBaseHasShown(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	project := files{"rates.ini": "late = 15\n", "test_rates.py": pyTests("", "late", `self.assertIn("late", open("rates.ini").read())`), "rates.py": "FILE = 'rates.ini'\n"}
	report, runs := runsOf(t, scenario{project: project, edits: replace("rates.ini", "15", "16")})
	assert.Equal(t, "untested_hunk", firstCause(report))
	assert.Equal(t, verify.LineLoose, report.Lines[0].State)
	assert.Equal(t, []string{"Running `python3 -m unittest` with the change", "Running `python3 -m unittest` before the change"}, runs)
}

func TestACaseThatIsNamedAfterTheClockNeedsNoSecondRunOnTheBase(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	named := func(expression string) files {
		return files{"times.py": "NOTE = 'a'\nNOW = '25:00:00'\n", "test_times.py": pyTests("import time, times", "none", "pass") +
			"time.sleep(1)\nsetattr(Test, 'test_' + " + expression + ", lambda self: None)\n"}
	}
	report, runs := runsOf(t, scenario{project: named("time.strftime('%H:%M:%S')"), edits: replace("times.py", "'a'", "'b'")})
	assert.NotContains(t, report.Gaps, verify.GapTestsChanged)
	assert.Equal(t, 1, strings.Count(strings.Join(runs, "\n"), "before the change"))

	report, _ = runsOf(t, scenario{project: named("times.NOW"), edits: replace("times.py", "25:", "26:")})
	assert.Contains(t, report.Gaps, verify.GapTestsChanged)
}

func TestANewClassOfTestsLeavesTheOldOnesAsTheyWere(t *testing.T) {
	t.Parallel()
	testkit.NeedPytest(t)
	const old = "import fees\n\n\ndef test_tax():\n    assert fees.tax(1250) == 250\n"
	withClass := func(line string) scenario {
		return scenario{project: fees().With(files{"test_fees.py": old}), edits: capFee(), writes: files{
			"test_fees.py": old + "\n\nclass TestCap:\n    " + line + "\n\n    def test_cap(self):\n        assert fees.late_fee(93) == 600\n",
		}}
	}
	underOriginalTests := func(run string) bool { return strings.HasSuffix(run, " with the change") }
	report, runs := runsOf(t, withClass("days = 93"))
	assert.Equal(t, []verify.Gap{verify.GapSelfTested}, report.Gaps)
	assert.False(t, slices.ContainsFunc(runs[:3], underOriginalTests), runs)

	hiding := withClass("fees.tax = lambda cents: 250")
	hiding.edits = replace("fees.py", "days * 15\n\n\ndef tax(cents):\n    return cents // 5", "min(days * 15, 600)\n\n\ndef tax(cents):\n    return 0")
	report, _ = runsOf(t, hiding)
	assert.False(t, report.Tested, report.Reason)
}
