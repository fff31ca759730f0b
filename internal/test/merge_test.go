package test_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/engine/workdir"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
)

func TestTheTitleIsTheStartOfTheTask(t *testing.T) {
	t.Parallel()
	for prompt, want := range map[string]string{
		"\n---\n## Greet \x1b[2J@all, as in #12\n\nMore.":                            "Greet [2J@ all, as in # 12",
		"Spell the greeting right. " + strings.Repeat("It is wrong everywhere, ", 9): "Spell the greeting right.",
		strings.Repeat("héllo ", 30):                                                 strings.Repeat("héllo ", 10) + "héllo…",
	} {
		tr := newTrial(t, assay.WithPipeline(assay.DoSteps()))
		tr.task.Prompt, tr.task.Accept = prompt, nil
		assert.Equal(t, want, tr.run(scripted.New()).Title)
	}
}

func TestAResultSpeaksForTheWholeChange(t *testing.T) {
	t.Parallel()
	writer := assay.NewStage("docs", func(ctx context.Context, run *assay.Run) error {
		_, err := run.Work(ctx, assay.Profile{Name: "code_writer"}, "Look.")
		if err == nil {
			_, err = run.Work(ctx, assay.Profile{Name: "code_writer"}, "Write.")
		}
		return err
	})
	steps := []scripted.Args{{"kind": "code", "goal": "One."}, {"kind": "code", "goal": "Two."}}
	result := newTrial(t, assay.WithPipeline(assay.WritePlan(), assay.DoSteps(), assay.Judge(), writer)).run(scripted.New(
		scripted.Call("submit_plan", scripted.Args{"title": "Mend the\ngreeting", "steps": steps}),
		edit("hullo", "hallo"), scripted.Say("Changed a vowel."), scripted.Say("Read it again."),
		edit("hallo", "hello"), scripted.Say("It was the wrong one."),
		scripted.Say("I only looked."), shell("echo Hello. > README.md"), scripted.Say("Wrote a page."),
	))
	assert.Equal(t, "Mend the greeting", result.Title)
	assert.Equal(t, "Changed a vowel.\n\nRead it again.\n\nIt was the wrong one.\n\nWrote a page.", result.Claim)
}

func TestTheQuickPipelineKeepsAContractThatIsMet(t *testing.T) {
	t.Parallel()
	tr := feeTrial(t, assay.WithPipeline(append(assay.QuickPipeline(), assay.KeepContract())...))
	model := scripted.New(superseding("Test.test_fee"), setFee("30", "60"))
	result := tr.run(model)
	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.Equal(t, []string{"test_fees.py", "test_zebra.py"}, workdir.Paths(result.Files)[1:])
	assert.Contains(t, result.Patch, "+        self.assertEqual(fee(7), 210)")
	assert.Contains(t, heard(t, model, "submit_contract"), "They will stay in the project")
	assert.NotContains(t, heard(t, model, "write_file"), "zebra")
	assert.Empty(t, append(asked(model, "submit_plan"), asked(model, "submit_review")...))
}

func TestAContractIsNotKeptIfThatWouldDoHarm(t *testing.T) {
	t.Parallel()
	for why, spoil := range map[string]func(*assay.Task){
		"there is no contract":          func(task *assay.Task) { task.Verify.Contract = nil },
		"the contract is not met":       func(task *assay.Task) { task.Verify.Contract.Command = "false" },
		"check.sh cannot be written":    func(task *assay.Task) { task.Edit = []string{"greeting.txt", "a.sh"} },
		"the verdict is worse with the": func(task *assay.Task) { task.Accept = append(task.Accept, "test ! -e check.sh") },
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, assay.WithPipeline(assay.DoSteps(), assay.KeepContract()))
			tr.task.Verify.Contract = &verify.Contract{Files: map[string]string{"a.sh": "true", "check.sh": greeting}, Command: "sh check.sh"}
			spoil(&tr.task)
			result := tr.run(scripted.New(fix()))
			assert.Contains(t, tr.warnings(), why)
			assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
			assert.Len(t, result.Files, 1)
			assert.NoFileExists(t, filepath.Join(tr.task.Dir, "a.sh"))
		})
	}
}

func TestAWorkersFileThatIsAlsoTheContractsIsNeverRemoved(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{"unmet": "false", "worse": "sh check.sh"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, assay.WithPipeline(assay.DoSteps(), assay.KeepContract()))
			tr.task.Verify.Contract = &verify.Contract{Files: map[string]string{"__init__.py": "", "check.sh": greeting}, Command: command}
			tr.task.Accept = append(tr.task.Accept, "test ! -e check.sh")
			result := tr.run(scripted.New(fix(), shell("touch __init__.py")))
			assert.Equal(t, []string{"__init__.py", "greeting.txt"}, workdir.Paths(result.Files))
		})
	}
}

func TestAContractThatWasLeftByAnInterruptionIsStillTakenOut(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithPipeline(assay.DoSteps(), assay.KeepContract()))
	tr.task.Verify.Contract = &verify.Contract{Files: map[string]string{"check.sh": greeting}, Command: "sh check.sh"}
	tr.task.ID, tr.task.Accept = "keep", append(tr.task.Accept, "test ! -e check.sh")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.task.OnEvent = func(assay.Event) {
		if _, err := os.Stat(filepath.Join(tr.task.Dir, "check.sh")); err == nil {
			cancel()
		}
	}
	_, err := tr.try(ctx, scripted.New(fix()))
	require.ErrorIs(t, err, context.Canceled)
	require.FileExists(t, filepath.Join(tr.task.Dir, "check.sh"))
	assert.Equal(t, []string{"greeting.txt"}, workdir.Paths(tr.run(scripted.New()).Files))
}

// onBranch returns a trial whose project has parted from main, which has moved on since.
func onBranch(t *testing.T) *trial {
	t.Helper()
	tr := newTrial(t)
	testkit.Shell(t, tr.task.Dir, "echo same > touched.txt; "+testkit.Commit+`; git branch -M main; git checkout -qb topic
		echo Danube > river.txt; git add -A; git commit -qm 'Add a river'
		git checkout -q main; echo Alps > hill.txt; git add -A; git commit -qm 'Add a hill'; git checkout -q topic
		echo draft > loose.txt; touch -t 200101010000 touched.txt`)
	tr.task.ID, tr.task.Base = "branch", "main"
	return tr
}

func TestEveryRoleIsToldWhatChangedSinceTheBase(t *testing.T) {
	t.Parallel()
	tr := onBranch(t)
	model := scripted.New(scripted.Call("git_diff", scripted.Args{"base": "main"}), scripted.Call("git_log", scripted.Args{"base": "main"}),
		scripted.Call("git_diff", scripted.Args{"base": "--output=x"}), fix())
	result := tr.run(model)
	assert.Len(t, result.Files, 1, "the verdict is on the run's own change")
	for _, role := range []string{"submit_plan", "write_file", "submit_review"} {
		_, since, _ := strings.Cut(heard(t, model, role), "# What has changed since")
		assert.Regexp(t, `(?s)Add a river\n.*- A river.txt\n- \? loose.txt\n.*\+Danube`, since)
		assert.NotRegexp(t, "hill|touched", since)
	}
	ended := tr.eventsOf(assay.EventToolEnded)[1:]
	assert.Contains(t, ended[0].ToolResult.Text, "+Danube")
	assert.Regexp(t, `^\w+ [\d-]+ Add a river\n$`, ended[1].ToolResult.Text)
	assert.Contains(t, ended[2].ToolResult.Text, `no commit "--output=x"`)
}

func TestRetrievalStartsFromTheLinesThatABranchChanged(t *testing.T) {
	t.Parallel()
	var queries []assay.Query
	tr := newTrial(t, assay.WithRetriever(retrieverFunc(func(query assay.Query) []assay.Hit {
		queries = append(queries, query)
		return nil
	})))
	testkit.Shell(t, tr.task.Dir, "seq 20 > n.txt; echo x > gone.txt; "+testkit.Commit+`
		seq 20 | sed '3s/$/x/;9,10s/$/x/;16d' > n.txt; rm gone.txt`)
	tr.task.Base = "HEAD"
	tr.run(scripted.New(fix()))
	require.Len(t, queries, 3)
	for _, query := range queries {
		assert.Contains(t, query.Text, tr.task.Prompt+"\nn.txt:3-3\nn.txt:9-10\nn.txt:15-15\ngone.txt\nn.txt")
		assert.LessOrEqual(t, query.MaxTokens, 1000)
	}
}

func TestARunInACopyKeepsItsFirstBase(t *testing.T) {
	t.Parallel()
	tr := onBranch(t)
	tr.task.Commit, tr.task.Budget.Tokens = "HEAD", 1
	require.Equal(t, assay.StopBudget, tr.run(scripted.New()).Stop)
	testkit.Shell(t, tr.task.Dir, "git branch -f main topic")
	tr.task.Budget.Tokens = 0
	model := scripted.New(fix())
	tr.run(model)
	assert.Contains(t, heard(t, model, "write_file"), "- A river.txt\n")
}

func TestAResumedRunDoesNotPassOffItsWorkAsTheBranchs(t *testing.T) {
	t.Parallel()
	tr := onBranch(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.task.OnEvent = func(event assay.Event) {
		if event.Kind == assay.EventStepEnded {
			cancel()
		}
	}
	_, err := tr.try(ctx, scripted.New(fix()))
	require.ErrorIs(t, err, context.Canceled)
	model := scripted.New()
	tr.run(model)
	assert.Contains(t, heard(t, model, "submit_review"), "but for the work on the task so far in greeting.txt.")
}

func TestABaseThatIsNoneStartsNoRun(t *testing.T) {
	t.Parallel()
	tr := onBranch(t)
	testkit.Shell(t, tr.task.Dir, `git tag apart "$(git commit-tree -m apart 'HEAD^{tree}')"`)
	for base, want := range map[string]string{"nowhere": "has no commit", "--all": "has no commit", "$(touch x)": "has no commit", "apart": "no commit in common"} {
		tr.task.Base = base
		result, err := tr.try(t.Context(), scripted.New())
		require.ErrorIs(t, err, verify.ErrNoBase)
		require.ErrorContains(t, err, want)
		assert.Nil(t, result)
	}
}
