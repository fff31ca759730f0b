package test_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
)

const greeterInterface = "sh greet.sh NAME prints: Hello, NAME"

func newOpenTrial(t *testing.T, opts ...assay.Option) *trial {
	t.Helper()
	tr := newTrial(t, opts...)
	tr.task.Dir, tr.task.Prompt, tr.task.Accept = testkit.Project(t, nil), "Write a greeter.", nil
	return tr
}

func fixesInterface(submit, text string) scripted.Reply {
	return scripted.For(submit, scripted.Call("fix_interface", scripted.Args{"interface": text}))
}

func greeterContract() scripted.Reply {
	return scripted.Call("submit_contract", scripted.Args{"command": "sh zebra_test.sh", "files": []scripted.Args{
		{"path": "zebra_test.sh", "content": `test "$(sh greet.sh Zebra)" = "Hello, Zebra"`},
	}})
}

func writeGreeter() scripted.Reply { return shell(`echo 'echo "Hello, $1"' > greet.sh`) }

func TestThePlannerFixesAnOpenInterfaceAndAContractFollows(t *testing.T) {
	t.Parallel()
	none := scripted.Call("submit_contract", scripted.Args{"command": "", "files": []scripted.Args{}})
	model := scripted.New(none, fixesInterface("submit_plan", greeterInterface), plan(scripted.Args{"kind": "code", "goal": "Use okapi."}), greeterContract(), writeGreeter())
	result := newOpenTrial(t).run(model)

	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.False(t, offers(asked(model, "submit_contract")[0], "fix_interface"), "that is left to the planner")
	assert.Contains(t, heard(t, model, "submit_contract"), greeterInterface)
	assert.NotContains(t, heard(t, model, "submit_contract"), "okapi")
	assert.Contains(t, heard(t, model, "write_file"), greeterInterface)
	assert.NotContains(t, heard(t, model, "write_file"), "Zebra")
}

func TestWithNoPlannerTheWriterFixesTheInterfaceAndThatOutlastsAnInterruption(t *testing.T) {
	t.Parallel()
	tr := newOpenTrial(t, assay.WithPipeline(assay.WriteContract(), assay.DoSteps(), assay.Judge()))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.task.ID, tr.task.OnEvent = "greeter", func(event assay.Event) {
		if event.Kind == assay.EventStepStarted {
			cancel()
		}
	}
	model := scripted.New(fixesInterface("submit_contract", strings.Repeat("x", 4001)), fixesInterface("submit_contract", greeterInterface), greeterContract())
	_, err := tr.try(ctx, model)
	require.ErrorIs(t, err, context.Canceled)
	assert.Contains(t, heard(t, model, "submit_contract"), "1 to 4000 bytes, and this one has 4001")

	model = scripted.New(writeGreeter())
	result := tr.run(model)
	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.Contains(t, heard(t, model, "write_file"), greeterInterface)
}

func TestThePlannerCannotMoveTheInterfaceUnderAContract(t *testing.T) {
	t.Parallel()
	model := scripted.New(greeterContract())
	newOpenTrial(t, assay.WithRepairs(0)).run(model)
	assert.False(t, offers(asked(model, "submit_plan")[0], "fix_interface"))
}

func TestTheInterfaceSurvivesTheShorteningOfAHistory(t *testing.T) {
	t.Parallel()
	fixing := assay.NewStage("fix", func(_ context.Context, run *assay.Run) error {
		run.SetInterface(greeterInterface)
		return nil
	})
	tr := newOpenTrial(t, assay.WithPipeline(fixing, assay.DoSteps()))
	var talk []scripted.Reply
	for _, letter := range "abcdefgh" {
		talk = append(talk, shell("true "+strings.Repeat(string(letter), 4000)))
	}
	model := narrow(t, 8000, 1<<20, func() (string, error) { return "Ran commands.", nil }, talk...)
	tr.run(model)
	last := heard(t, model.Provider, "write_file")
	assert.Contains(t, last, "Ran commands.")
	assert.Contains(t, last, greeterInterface)
}
