package test_test

import (
	"context"
	"errors"
	"strings"
	"sync"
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

type echoArgs struct {
	Text string `json:"text"`
}

func echoTool(name string) assay.Tool {
	return assay.NewTool(name, "Echoes.", func(_ context.Context, _ *sandbox.Workspace, in echoArgs) (string, error) {
		if in.Text == "panic" {
			panic("asked to")
		}
		return "echo " + in.Text, nil
	})
}

func TestABadCallIsAnswered(t *testing.T) {
	t.Parallel()
	model := scripted.New(scripted.Together(
		scripted.Call("teleport", nil),
		scripted.Call("echo", scripted.Args{"text": 7}),
		scripted.Call("echo", scripted.Args{"text": "panic"}),
		scripted.Call("echo", scripted.Args{"text": strings.Repeat("x", 500_000)}),
	), fix())
	tr := newTrial(t, assay.WithTools(echoTool("echo")))
	result := tr.run(&standIn{Provider: model, model: providers.Model{ContextWindow: 1_000_000}})
	assert.Equal(t, verify.Verified, result.Verdict)
	answers := asked(model, "write_file")[1].Messages[2].Results
	assert.Contains(t, answers[0].Text, `there is no tool "teleport"`)
	assert.Contains(t, answers[1].Text, "text")
	assert.Contains(t, answers[2].Text, "panic: asked to")
	assert.Less(t, len(answers[3].Text), 120_000)
}

func TestReadsRunTogetherAndWritesInOrder(t *testing.T) {
	t.Parallel()
	var arrived sync.WaitGroup
	arrived.Add(2)
	meet := assay.NewTool("meet", "Waits for another call.", func(context.Context, *sandbox.Workspace, struct{}) (string, error) {
		arrived.Done()
		arrived.Wait()
		return "met", nil
	})
	meet.ReadOnly = true
	reply := scripted.Together(scripted.Call("meet", nil), scripted.Call("meet", nil), edit("hullo", "hallo"), edit("hallo", "hello"))
	assert.Equal(t, verify.Verified, newTrial(t, assay.WithTools(meet)).run(scripted.New(reply)).Verdict)
}

func TestAnUnusableReplyRunsNothingAndIsAskedForAgain(t *testing.T) {
	t.Parallel()
	spoil := edit("hullo", "spoilt")
	for fault, reply := range map[string]scripted.Reply{
		"cut off":        {Calls: spoil.Calls, Cut: true},
		"not valid JSON": {Calls: append([]providers.ToolCall{{Name: "list_dir", Args: `{"path":`}}, spoil.Calls...)},
		"empty":          {},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			model := scripted.New(reply, fix())
			assert.Equal(t, verify.Verified, newTrial(t).run(model).Verdict)
			assert.Contains(t, heard(t, model, "write_file"), fault)
		})
	}
}

func TestACallWrittenAsTextRunsOnlyIfItStandsAlone(t *testing.T) {
	t.Parallel()
	call := `{"name": "edit_file", "arguments": ` + fix().Calls[0].Args + `}`
	for text, want := range map[string]string{
		"<tool_call>\n" + call + "\n</tool_call>":    "hello\n",
		"```json\n" + call + "\n```":                 "hello\n",
		"One could call\n```json\n" + call + "\n```": "hullo\n",
	} {
		tr := newTrial(t)
		tr.run(scripted.New(scripted.Say(text)))
		assert.Equal(t, want, tr.read("greeting.txt"), text)
	}
}

func TestEachRoleHasItsOwnToolsAndSettings(t *testing.T) {
	t.Parallel()
	reserved := echoTool("publish")
	reserved.Reserved = true
	tr, model := newTrial(t,
		assay.WithTools(reserved),
		assay.WithSettings(providers.Settings{Temperature: new(0.0), Effort: "low"}),
		assay.WithRole(assay.Profile{Name: assay.Tester, Tools: []string{"publish"}, Settings: providers.Settings{Effort: "high"}}),
	), scripted.New(fix())
	tr.task.Plan = []assay.Step{{Kind: "code", Goal: "Mend."}, {Kind: "test", Goal: "Cover."}}
	tr.task.Images = []providers.Image{{MediaType: "image/png", Data: []byte("png")}}
	tr.run(model)

	coder, tester := asked(model, "write_file")[0], asked(model, "publish")[0]
	assert.False(t, offers(coder, "publish"))
	assert.Len(t, tester.Tools, 1)
	assert.Equal(t, providers.Settings{Temperature: new(0.0), Effort: "low"}, coder.Settings)
	assert.Equal(t, providers.Settings{Temperature: new(0.0), Effort: "high"}, tester.Settings)
	assert.Equal(t, tr.task.Images, coder.Messages[0].Images)
}

func TestTextArrivesAsEventsStreamedOrNot(t *testing.T) {
	t.Parallel()
	for pieces, tr := range map[int]*trial{3: newTrial(t), 1: newTrial(t, assay.WithoutStreaming())} {
		tr.run(scripted.New(fix(), scripted.Say("It is spelled.")))
		assert.Len(t, tr.eventsOf(assay.EventText), pieces)
	}
}

type retriever func(assay.Query) ([]assay.Hit, error)

func (r retriever) Retrieve(_ context.Context, query assay.Query) ([]assay.Hit, error) {
	return r(query)
}

func TestInstructionsAndHitsReachTheModelOnce(t *testing.T) {
	t.Parallel()
	tr, model := newTrial(t, assay.WithRetriever(retriever(func(query assay.Query) ([]assay.Hit, error) {
		return []assay.Hit{
			{Path: "huge.md", Text: strings.Repeat("x", 5*query.MaxTokens)},
			{Path: "style.md", Text: "Be brief."},
			{Path: "more.md", Text: "Advice for <" + query.Purpose + ">"},
		}, nil
	}))), scripted.New(fix())
	testkit.Write(t, tr.task.Dir, testkit.Files{"AGENTS.md": "\xff\xfeF\x00r\x00u\x00i\x00t\x00.\x00"})
	tr.run(model)
	prompt := heard(t, model, "write_file")
	assert.Contains(t, prompt, "Fruit.")
	assert.Equal(t, 1, strings.Count(prompt, "Be brief."))
	assert.NotContains(t, prompt, "huge.md")
	assert.Contains(t, prompt, "Advice for <code>")
	assert.Contains(t, heard(t, model, "submit_review"), "Advice for <review>")
}

func TestThoseWhoPrepareTheWorkGetOnlyTheFirstHits(t *testing.T) {
	t.Parallel()
	tr, model := newTrial(t, assay.WithRetriever(retriever(func(assay.Query) ([]assay.Hit, error) {
		return []assay.Hit{{Path: "best.md", Text: strings.Repeat("a", 2000)}, {Path: "next.md", Text: "b"}}, nil
	}))), scripted.New(fix())
	tr.run(model)
	assert.Regexp(t, `(?s)best\.md.*next\.md`, heard(t, model, "write_file"))
	assert.Contains(t, heard(t, model, "submit_plan"), "best.md")
	assert.NotContains(t, heard(t, model, "submit_plan"), "next.md")
}

func TestARetrieverThatFailsCostsOneWarning(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithRetriever(retriever(func(assay.Query) ([]assay.Hit, error) { return nil, errors.New("index offline") })))
	require.Equal(t, verify.Verified, tr.run(scripted.New(fix())).Verdict)
	assert.Equal(t, "going on without retrieval: index offline", tr.warnings())
}
