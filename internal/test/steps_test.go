package test_test

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

func statuses(result *assay.Result) []assay.StepStatus {
	var all []assay.StepStatus
	for _, step := range result.Steps {
		all = append(all, step.Status)
	}
	return all
}

func TestAMalformedPlanIsAskedForAgainWithTheReason(t *testing.T) {
	t.Parallel()
	model := scripted.New(
		plan(scripted.Args{"kind": "teleport", "goal": "Leave."}),
		plan(scripted.Args{"kind": "command", "goal": "Mend it.", "command": "echo hello >> greeting.txt", "verify": greeting}),
	)
	result := newTrial(t).run(model)
	assert.Contains(t, heard(t, model, "submit_plan"), `there is no kind "teleport"; the kinds are code, test, command`)
	assert.Equal(t, []assay.StepStatus{assay.StepConfirmed}, statuses(result))
}

func TestAPlannerThatNeverPlansCostsOnlyAWarning(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	result := tr.run(scripted.New(plan(), plan(), plan(), fix()))
	assert.Equal(t, verify.Verified, result.Verdict)
	assert.Contains(t, tr.warnings(), "going on without the planner")
}

func TestTheHostsPlanReplacesThePlannerAndFinallyFollows(t *testing.T) {
	t.Parallel()
	tr, model := newTrial(t), scripted.New(fix())
	tr.task.Plan = []assay.Step{{Kind: "command", Goal: "Look.", Command: "echo seen by the plan"}, {Kind: "code", Goal: "Mend."}}
	tr.task.Finally = []assay.Step{{Kind: "command", Goal: "Copy.", Command: "cp greeting.txt copy.txt"}}
	tr.run(model)
	assert.Empty(t, asked(model, "submit_plan"))
	assert.Contains(t, heard(t, model, "write_file"), "Step 1 is done. seen by the plan")
	assert.Equal(t, "hello\n", tr.read("copy.txt"))
}

func TestAGateSteersTheWorkAndNeverTheVerdict(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.task.Plan = []assay.Step{{Kind: "code", Goal: "Mend.", Verify: greeting}, {Kind: "test", Goal: "Cover.", Verify: "echo try >> tries; false"}}
	result := tr.run(scripted.New(scripted.Say("Nothing to do."), fix()))
	assert.Equal(t, []assay.StepStatus{assay.StepConfirmed, assay.StepUnconfirmed}, statuses(result))
	assert.Equal(t, "try\ntry\ntry\n", tr.read("tries"))
	assert.Equal(t, verify.Verified, result.Verdict)
}

func TestAFailedCommandGetsOneRecovery(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithRepairs(0), assay.WithErrorHints(func(context.Context, string, string) string { return "Make the folder." }))
	tr.task.Plan = []assay.Step{{Kind: "command", Goal: "Mark.", Command: "touch made/mark"}, {Kind: "command", Goal: "Fail.", Command: "echo try >> tries; false"}}
	model := scripted.New(shell("mkdir made"))
	result := tr.run(model)
	assert.Equal(t, []assay.StepStatus{assay.StepDone, assay.StepFailed}, statuses(result))
	assert.Equal(t, "try\ntry\n", tr.read("tries"))
	assert.Contains(t, heard(t, model, "write_file"), "Make the folder.")
}

func TestAPlansCommandsPassTheGate(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	result := tr.run(scripted.New(plan(scripted.Args{"kind": "command", "goal": "Start clean.", "command": "rm -rf ./*"})))
	assert.Equal(t, []assay.StepStatus{assay.StepFailed}, statuses(result))
	assert.Equal(t, "hullo\n", tr.read("greeting.txt"))
}

type stamp struct {
	run func(context.Context, *assay.StepInput) error
}

func (stamp) Spec() providers.ToolSpec {
	return providers.ToolSpec{Name: "stamp", Description: "Stamps a file.", Schema: json.RawMessage(
		`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}
}

func (s stamp) Run(ctx context.Context, in *assay.StepInput) (assay.StepResult, error) {
	return assay.StepResult{Summary: "Stamped."}, s.run(ctx, in)
}

func TestAPluginIsOfferedValidatedAndGivenTheModel(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithRepairs(0), assay.WithPlugins(stamp{func(ctx context.Context, in *assay.StepInput) error {
		var args struct{ Path string }
		motto, err := in.Work(ctx, assay.Profile{Name: "poet", Prompt: "You rhyme.", Tools: []string{}}, "A motto, please.")
		return errors.Join(err, json.Unmarshal(in.Step.Args, &args), in.Workspace.WriteFile(ctx, args.Path, []byte(motto)))
	}}))
	model := scripted.New(
		plan(scripted.Args{"kind": "stamp", "goal": "Stamp.", "args": scripted.Args{"path": 7}}),
		plan(scripted.Args{"kind": "stamp", "goal": "Stamp.", "args": scripted.Args{"path": "motto.txt"}}),
		scripted.Say("Green means seen."),
	)
	result := tr.run(model)
	assert.Contains(t, heard(t, model, "submit_plan"), "stamp: Stamps a file.")
	assert.Equal(t, "Green means seen.", tr.read("motto.txt"))
	assert.Equal(t, "Stamped.", result.Steps[0].Note)
	assert.Positive(t, result.UsageByRole["poet"].OutputTokens)
}

func TestAPanicInAPluginFailsItsStep(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithPlugins(stamp{func(context.Context, *assay.StepInput) error { panic("out of ink") }}))
	tr.task.Plan = []assay.Step{{Kind: "stamp", Goal: "Stamp.", Args: json.RawMessage(`{"path":"x"}`)}}
	result := tr.run(scripted.New())
	assert.Equal(t, assay.StepFailed, result.Steps[0].Status)
	assert.Contains(t, result.Steps[0].Note, "out of ink")
}

type approver func(sandbox.Proposal) sandbox.Decision

func (a approver) Approve(_ context.Context, proposal sandbox.Proposal) (sandbox.Decision, error) {
	return a(proposal), nil
}

func TestAPlanThatIsDeniedDoesNotRun(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithApprover(approver(func(proposal sandbox.Proposal) sandbox.Decision {
		assert.Contains(t, proposal.Summary, "run: touch ran")
		return sandbox.Decision{Reason: "not today"}
	})))
	result := tr.run(scripted.New(plan(scripted.Args{"kind": "command", "goal": "Mark.", "command": "touch ran"})))
	assert.Equal(t, assay.StopDenied, result.Stop)
	assert.Equal(t, "not today", result.StopDetail)
	assert.NoFileExists(t, filepath.Join(tr.task.Dir, "ran"))
}

func TestAReviewerIsHeardButCannotConvict(t *testing.T) {
	t.Parallel()
	objection := scripted.Call("submit_review", scripted.Args{"approved": false, "findings": []scripted.Args{{"path": "greeting.txt", "line": 1, "message": "Too plain."}}})
	model := scripted.New(fix(), objection)
	result := newTrial(t).run(model)
	assert.Contains(t, heard(t, model, "write_file"), "greeting.txt:1: Too plain.")
	assert.False(t, offers(asked(model, "submit_review")[0], "run_command"))
	assert.Equal(t, []assay.StepStatus{assay.StepUnconfirmed}, statuses(result))
	require.Len(t, result.Findings, 1)
	assert.Equal(t, verify.Verified, result.Verdict)
}

func TestRepairsAreBounded(t *testing.T) {
	t.Parallel()
	script := []scripted.Reply{edit("hullo", "hallo"), scripted.Say("1"), edit("hallo", "hollo"), scripted.Say("2"), edit("hollo", "hello"), scripted.Say("3")}
	assert.Equal(t, verify.Verified, newTrial(t).run(scripted.New(script...)).Verdict)

	result := newTrial(t, assay.WithRepairs(1)).run(scripted.New(script...))
	assert.Equal(t, verify.Failed, result.Verdict)
	assert.Equal(t, assay.StopDone, result.Stop)
}

func TestTheLastRepairEscalates(t *testing.T) {
	t.Parallel()
	stronger := scripted.New(edit("hallo", "hello"), scripted.Say("It was the vowel."))
	weaker := scripted.New(edit("hullo", "hallo"))
	result := newTrial(t, assay.WithEscalation(stronger), assay.WithRepairs(5)).run(weaker)
	assert.Equal(t, verify.Verified, result.Verdict)
	assert.Equal(t, "Done.\n\nIt was the vowel.", result.Claim)
	assert.Len(t, asked(weaker, "write_file"), 3, "a repair that changes nothing is not tried again")
	for _, want := range []string{"Spell the greeting right.", "+hallo", greeting} {
		assert.Contains(t, heard(t, stronger, "write_file"), want)
	}
}

func TestAContractEarnsAGreenAndStaysHidden(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.task.Accept = nil
	contract := scripted.Call("submit_contract", scripted.Args{"command": "go test ./...", "files": []scripted.Args{{
		"path": "zebra_test.go", "content": "package p\n\nimport \"testing\"\n\nfunc TestZebra(t *testing.T) {\n\tif Twice(4) != 8 {\n\t\tt.Fail()\n\t}\n}\n",
	}}})
	tr.task.Verify.Setup = []string{`printf 'module p\n\ngo 1.22\n' > go.mod`}
	model := scripted.New(contract, shell("grep -ri 'test[Z]' ."), scripted.Call("write_file", scripted.Args{
		"path": "p.go", "content": "package p\n\nfunc Twice(n int) int {\n\treturn n * 2\n}\n",
	}))
	result := tr.run(model)
	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.Equal(t, verify.SourceContract, result.Evidence[0].Source)
	assert.NotContains(t, heard(t, model, "write_file"), "Zebra")
	assert.NoFileExists(t, filepath.Join(tr.task.Dir, "zebra_test.go"))
}

func TestARepairThatOnlyInstallsADependencyIsJudgedAgain(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	testkit.Write(t, tr.task.Dir, testkit.Files{"node_modules/old/index.js": ""})
	tr.task.Accept = []string{greeting + " && test -d node_modules/new"}
	result := tr.run(scripted.New(fix(), scripted.Say("Mended."), shell("mkdir node_modules/new; touch node_modules/new/index.js")))
	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
}
