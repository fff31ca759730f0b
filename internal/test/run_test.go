package test_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
)

func TestAFixIsVerifiedAndCanBeUndone(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.task = assay.Task{Dir: testkit.Project(t, testkit.GoCalc()), Prompt: "Fix Add.", OnEvent: tr.task.OnEvent}
	model := scripted.New(
		scripted.Call("edit_file", scripted.Args{"path": "calc.go", "old_text": "a - b", "new_text": "a + b"}),
		shell("go test ./..."),
		scripted.Say("Add now adds."),
	)
	result := tr.run(model)

	assert.Equal(t, assay.StopDone, result.Stop)
	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.Contains(t, result.Reason, "TestAdd")
	assert.Equal(t, "Add now adds.", result.Claim)
	assert.Equal(t, []snapshot.Change{{Path: "calc.go", Kind: snapshot.Modified}}, result.Files)
	assert.Contains(t, result.Patch, "+\treturn a + b\n")
	assert.Contains(t, heard(t, model, "submit_plan"), "Languages: Go")
	assert.Contains(t, heard(t, model, "write_file"), "Tests: `go test ./...`")

	assert.Equal(t, assay.EventStarted, tr.events[0].Kind)
	assert.Same(t, result, tr.events[len(tr.events)-1].Result)
	for _, event := range tr.events {
		assert.Equal(t, result.RunID, event.RunID)
	}

	tr.restore(result)
	assert.Equal(t, testkit.GoCalc()["calc.go"], tr.read("calc.go"))
}

func (tr *trial) restore(result *assay.Result) {
	tr.t.Helper()
	store, err := snapshot.Open(tr.state)
	require.NoError(tr.t, err)
	before, err := store.Load(tr.task.Dir, result.Snapshot)
	require.NoError(tr.t, err)
	_, err = before.Restore(tr.t.Context())
	require.NoError(tr.t, err)
}

func TestTheClaimIsNoEvidence(t *testing.T) {
	t.Parallel()
	result := newTrial(t).run(scripted.New(scripted.Say("Fixed, and all checks pass.")))
	assert.Equal(t, assay.StopDone, result.Stop)
	assert.Equal(t, verify.Failed, result.Verdict)
}

func TestAResultInJSONHasNoNullList(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.task.Accept = nil
	encoded, err := json.Marshal(tr.run(scripted.New()))
	require.NoError(t, err)
	assert.NotContains(t, strings.ReplaceAll(string(encoded), `"usd":null`, ""), "null")
	assert.Contains(t, string(encoded), `"schema":"assay.result/v1"`)
}

func TestWhatCannotStartTouchesNothing(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*trial){
		"no folder is named":      func(tr *trial) { tr.task.Dir = "" },
		"there is no folder":      func(tr *trial) { tr.task.Dir += "-missing" },
		"task is empty":           func(tr *trial) { tr.task.Prompt = " \n" },
		"the limit is 1048576":    func(tr *trial) { tr.task.Prompt = strings.Repeat("x", 1<<20+1) },
		"cannot be negative":      func(tr *trial) { tr.task.Budget.Tokens = -1 },
		`no kind "teleport"`:      func(tr *trial) { tr.task.Plan = []assay.Step{{Kind: "teleport", Goal: "Go."}} },
		"needs the price":         func(tr *trial) { tr.task.Budget.USD = 1 },
		"must be image/png":       func(tr *trial) { tr.task.Images = []providers.Image{{MediaType: "text/html", Data: []byte("x")}} },
		"command is empty":        func(tr *trial) { tr.task.Accept = []string{" "} },
		"run did not start":       func(tr *trial) { tr.opts = append(tr.opts, assay.WithSnapshotBounds(0, 1)) },
		`switch off "coder"`:      func(tr *trial) { tr.opts = append(tr.opts, assay.WithoutRoles(assay.Coder)) },
		`change the role "poet"`:  func(tr *trial) { tr.opts = append(tr.opts, assay.WithRole(assay.Profile{Name: "poet"})) },
		"repairs cannot be":       func(tr *trial) { tr.opts = append(tr.opts, assay.WithRepairs(-1)) },
		`two tools are named "gr`: func(tr *trial) { tr.opts = append(tr.opts, assay.WithTools(echoTool("grep"))) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			tr, model := newTrial(t), scripted.New(fix())
			spoil(tr)
			result, err := tr.try(t.Context(), model)
			require.ErrorContains(t, err, want)
			assert.Nil(t, result)
			assert.Empty(t, model.Requests())
		})
	}
}

func TestSetUpBelongsToTheBaseAndIsUndoneWithTheRest(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	testkit.Write(t, tr.task.Dir, testkit.Files{"version.txt": "0\n"})
	tr.task.Verify.Setup = []string{"echo 1 >> version.txt"}
	result := tr.run(scripted.New(fix()))
	assert.Equal(t, []snapshot.Change{{Path: "greeting.txt", Kind: snapshot.Modified}}, result.Files)
	tr.restore(result)
	assert.Equal(t, "0\n", tr.read("version.txt"))
}

func TestAFailedSetUpEndsTheRunBeforeAnyModelCall(t *testing.T) {
	t.Parallel()
	tr, model := newTrial(t), scripted.New()
	tr.task.Verify.Setup = []string{"echo no network; exit 3"}
	result, err := tr.try(t.Context(), model)
	require.ErrorContains(t, err, "no network")
	assert.Equal(t, assay.StopError, result.Stop)
	assert.Empty(t, model.Requests())
}

func TestAFileThatTheSnapshotSkippedIsSavedBeforeAToolWritesIt(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	testkit.Write(t, tr.task.Dir, testkit.Files{"node_modules/left/index.js": "patched by hand\n"})
	result := tr.run(scripted.New(scripted.Call("edit_file", scripted.Args{"path": "node_modules/left/index.js", "old_text": "hand", "new_text": "model"})))
	require.Equal(t, "patched by model\n", tr.read("node_modules/left/index.js"))
	tr.restore(result)
	assert.Equal(t, "patched by hand\n", tr.read("node_modules/left/index.js"))
}

func TestAStateFolderInsideTheProjectIsNoPartOfIt(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.state = filepath.Join(tr.task.Dir, ".state")
	model := scripted.New(scripted.Call("list_dir", scripted.Args{"path": ".state"}), fix())
	result := tr.run(model)
	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.Len(t, result.Files, 1)
	assert.True(t, tr.eventsOf(assay.EventToolEnded)[1].ToolResult.Failed)
}
