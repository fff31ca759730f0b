package test_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// A corrector corrects so many plans, and approves the next.
type corrector struct {
	times int
	plans []string
}

func (c *corrector) Approve(_ context.Context, proposal sandbox.Proposal) (sandbox.Decision, error) {
	if c.plans = append(c.plans, proposal.Summary); len(c.plans) > c.times {
		return sandbox.Decision{Approved: true}, nil
	}
	return sandbox.Decision{Correction: "Say hello, not hallo."}, nil
}

func codeStep(goal string) scripted.Args { return scripted.Args{"kind": "code", "goal": goal} }

func wanting(word string) scripted.Reply {
	return scripted.Call("submit_contract", scripted.Args{"command": "sh c.sh", "files": []scripted.Args{{"path": "c.sh", "content": "grep -qx " + word + " greeting.txt"}}})
}

func TestACorrectionReplacesThePlanAndMendsTheContract(t *testing.T) {
	t.Parallel()
	user := &corrector{times: 1}
	tr := newTrial(t, assay.WithApprover(user))
	tr.task.Accept = nil
	model := scripted.New(wanting("hallo"), plan(codeStep("Write hallo."), codeStep("Rest.")), plan(codeStep("Write hello.")), wanting("hello"), fix())
	result := tr.run(model)

	assert.Equal(t, []string{"The plan:\n1. [code] Write hallo.\n2. [code] Rest.", "The plan:\n1. [code] Write hello."}, user.plans)
	require.Len(t, result.Steps, 1)
	assert.True(t, result.Contract.Met)
	assert.Contains(t, heard(t, model, "submit_contract"), "grep -qx hallo")
	assert.NotContains(t, heard(t, model, "write_file"), "grep -qx")
	for _, role := range []string{"submit_contract", "submit_plan", "write_file", "submit_review"} {
		assert.Contains(t, heard(t, model, role), "Say hello, not hallo.")
	}
}

func TestACorrectedPlanIsTheOneThatResumes(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithApprover(&corrector{times: 1}))
	tr.task.ID, tr.task.Finally = "corrected", []assay.Step{{Kind: "command", Goal: "Last.", Command: "true"}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.task.OnEvent = func(event assay.Event) {
		if event.Kind == assay.EventStageStarted && event.Text == "steps" {
			cancel()
		}
	}
	_, err := tr.try(ctx, scripted.New(plan(codeStep("Old."), codeStep("Older."), codeStep("Oldest.")), plan(codeStep("New."))))
	require.ErrorIs(t, err, context.Canceled)
	steps := tr.run(scripted.New(fix())).Steps
	require.Len(t, steps, 2)
	assert.Equal(t, "New. Last.", steps[0].Goal+" "+steps[1].Goal)
}

func TestACorrectionFromBeforeAnInterruptionStillMendsTheContract(t *testing.T) {
	t.Parallel()
	user := &corrector{times: 1}
	tr := newTrial(t, assay.WithApprover(user))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.task.ID, tr.task.Accept = "corrected", nil
	tr.task.OnEvent = func(event assay.Event) {
		if event.Kind == assay.EventPlanned && len(user.plans) > 0 {
			cancel()
		}
	}
	_, err := tr.try(ctx, scripted.New(wanting("hallo"), plan(codeStep("Write hallo.")), plan(codeStep("Write hello."))))
	require.ErrorIs(t, err, context.Canceled)
	assert.True(t, tr.run(scripted.New(wanting("hello"), fix())).Contract.Met)
}

func TestWithNoPlannerTheWorkerGetsTheCorrection(t *testing.T) {
	t.Parallel()
	user, model := &corrector{times: 1}, scripted.New(fix())
	result := newTrial(t, assay.WithApprover(user), assay.WithPipeline(assay.QuickPipeline()...)).run(model)
	assert.Equal(t, verify.Verified, result.Verdict)
	assert.Contains(t, user.plans[1], "With your correction: Say hello")
	assert.Contains(t, heard(t, model, "write_file"), "Say hello, not hallo.")
	assert.Empty(t, asked(model, "submit_plan"))
}

func TestCorrectionsHaveAnEnd(t *testing.T) {
	t.Parallel()
	user := &corrector{times: 100}
	result := newTrial(t, assay.WithApprover(user), assay.WithPipeline(assay.ApprovePlan(), assay.DoSteps())).run(scripted.New(fix()))
	assert.Equal(t, assay.StopDenied, result.Stop)
	assert.Len(t, user.plans, 11)
	assert.Empty(t, result.Files)
}
