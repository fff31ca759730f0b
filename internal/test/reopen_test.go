package test_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

func TestAConversationIsReopenedWithItsHistoryCostBaseAndUndo(t *testing.T) {
	t.Parallel()
	tr := named(t)
	chat, say := tr.converse(scripted.New(fix(), scripted.Say("Mended."), scripted.Say("Forget this."), shell("touch loud"), scripted.Say("Louder.")))
	say("Mend the greeting.")
	say("An aside.")
	_, err := chat.Undo(t.Context())
	require.NoError(t, err)
	spent := say("Now shout it.").Usage
	_, err = chat.Verify(t.Context())
	require.NoError(t, err)
	require.NoError(t, chat.Close())
	testkit.Write(t, tr.task.Dir, testkit.Files{"mine.txt": "the user's\n"})

	model := scripted.New(scripted.Say("I remember."), scripted.Say("Only the first."))
	chat, say = tr.converse(model)
	assert.Equal(t, tr.task.ID, chat.ID())
	assert.Greater(t, say("What did we do?").Usage.InputTokens, spent.InputTokens)
	recalled := told(model.Requests()[0])
	for _, words := range []string{"Mend the greeting.", "Now shout it.", "The verdict is verified"} {
		assert.Equal(t, 1, strings.Count(recalled, words), words)
	}
	assert.NotContains(t, recalled, "An aside.")
	assert.NotContains(t, recalled, "cut off")

	for range 2 {
		_, err = chat.Undo(t.Context())
		require.NoError(t, err)
	}
	assert.NoFileExists(t, filepath.Join(tr.task.Dir, "loud"))
	assert.Equal(t, "the user's\n", tr.read("mine.txt"))
	say("And now?")
	assert.NotContains(t, told(model.Requests()[1]), "shout")
	judged, err := chat.Verify(t.Context())
	require.NoError(t, err)
	assert.Equal(t, verify.Verified, judged.Verdict)

	record, err := assay.ReadRun(t.Context(), tr.ledger(), chat.ID())
	require.NoError(t, err)
	assert.True(t, record.Conversation)
}

func TestReopeningLeavesTheFolderAsTheUserHasIt(t *testing.T) {
	t.Parallel()
	tr := named(t)
	chat, say := tr.converse(scripted.New(fix(), scripted.Say("Mended.")))
	say("Mend the greeting.")
	require.NoError(t, chat.Close())
	testkit.Write(t, tr.task.Dir, testkit.Files{"greeting.txt": "hullo\n"})

	tr.converse(scripted.New())
	assert.Equal(t, "hullo\n", tr.read("greeting.txt"))
}

// cutLedger ends before the first line that holds a text, as if the process had been killed there.
type cutLedger struct {
	assay.Ledger
	before string
}

func (l cutLedger) Read(ctx context.Context, id string) ([][]byte, error) {
	lines, err := l.Ledger.Read(ctx, id)
	return lines[:slices.IndexFunc(lines, func(line []byte) bool { return bytes.Contains(line, []byte(l.before)) })], err
}

func TestATurnThatWasKilledIsMentionedAndNotUndoneBlindly(t *testing.T) {
	t.Parallel()
	tr := named(t)
	chat, say := tr.converse(scripted.New(fix(), scripted.Say("Mended.")))
	say("Mend the greeting.")
	require.NoError(t, chat.Close())

	tr.opts = append(tr.opts, assay.WithLedger(cutLedger{tr.ledger(), "Mended."}))
	model := scripted.New(scripted.Say("I will look."))
	chat, say = tr.converse(model)
	_, err := chat.Undo(t.Context())
	require.ErrorContains(t, err, "cut off")
	assert.Equal(t, "hello\n", tr.read("greeting.txt"))
	say("Go on.")
	assert.Contains(t, told(model.Requests()[0]), "In it the user said:\nMend the greeting.")
}

func TestAConversationOutlivesItsSnapshots(t *testing.T) {
	t.Parallel()
	tr := named(t)
	chat, say := tr.converse(scripted.New(fix(), scripted.Say("Mended.")))
	say("Mend the greeting.")
	require.NoError(t, chat.Close())
	require.NoError(t, os.RemoveAll(filepath.Join(tr.state, "snapshots")))

	var warnings []string
	tr.task.OnEvent = func(event assay.Event) {
		if event.Kind == assay.EventWarning {
			warnings = append(warnings, event.Text)
		}
	}
	chat, say = tr.converse(scripted.New(scripted.Say("Yes.")))
	assert.Contains(t, strings.Join(warnings, "\n"), "first snapshot is gone")
	_, err := chat.Undo(t.Context())
	require.ErrorContains(t, err, "can no longer be undone")
	assert.Empty(t, say("Still there?").Files)
}

func TestAConversationIsReopenedOnlyAsOneAndOnlyInItsFolder(t *testing.T) {
	t.Parallel()
	tr := named(t)
	chat, _ := tr.converse(scripted.New())
	require.NoError(t, chat.Close())
	agent, err := assay.New(scripted.New(), assay.WithStateDir(tr.state))
	require.NoError(t, err)

	_, err = agent.Converse(t.Context(), assay.Task{ID: chat.ID(), Dir: t.TempDir()})
	require.ErrorContains(t, err, "can be reopened only there")
	_, err = agent.RunTask(t.Context(), assay.Task{ID: chat.ID(), Dir: tr.task.Dir, Prompt: "Mend it."})
	assert.ErrorContains(t, err, "belongs to a conversation")
}

type ruling func(sandbox.Proposal) sandbox.Decision

func (decide ruling) Approve(_ context.Context, proposal sandbox.Proposal) (sandbox.Decision, error) {
	return decide(proposal), nil
}

func TestAnApprovedPlanLeadsOutOfPlanModeToWritesThatNameTheirCall(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	var (
		chat      *assay.Conversation
		proposals []sandbox.Proposal
		ended     []assay.Event
	)
	tr.opts = append(tr.opts, assay.WithApprover(ruling(func(sandbox.Proposal) sandbox.Decision { panic("the task has its own") })))
	tr.task.Approver = ruling(func(proposal sandbox.Proposal) sandbox.Decision {
		proposals = append(proposals, proposal)
		chat.SetMode(sandbox.Normal)
		return sandbox.Decision{Approved: true}
	})
	tr.task.OnEvent = func(event assay.Event) {
		if event.Kind == assay.EventToolEnded {
			ended = append(ended, event)
		}
	}
	model := scripted.New(scripted.Call("propose_plan", scripted.Args{"plan": "1. Spell it right."}), fix(), scripted.Say("Mended."))
	chat, say := tr.converse(model)
	chat.SetMode(sandbox.Plan)
	assert.Len(t, say("Mend it.").Files, 1)

	assert.Contains(t, told(model.Requests()[0]), "plan mode")
	require.Len(t, proposals, 2)
	require.Len(t, ended, 2)
	assert.Equal(t, sandbox.Proposal{Kind: sandbox.KindPlan, Summary: "1. Spell it right.", Correctable: true, CallID: ended[0].ToolCall.ID}, proposals[0])
	assert.Empty(t, ended[0].Patch)
	assert.Equal(t, ended[1].ToolCall.ID, proposals[1].CallID)
	assert.Contains(t, ended[1].Patch, "-hullo\n+hello\n")
}

func TestSpecialistsAreListedByName(t *testing.T) {
	t.Parallel()
	needConfinement(t)
	agent, err := assay.New(scripted.New(), assay.WithStateDir(t.TempDir()),
		assay.WithSpecialists(assay.Profile{Name: "archivist", Description: "keeps things", Prompt: "Keep."}))
	require.NoError(t, err)
	assert.Equal(t, "archivist", agent.Specialists()[0].Name)
	assert.Equal(t, "code_reviewer", agent.Specialists()[1].Name)
}
