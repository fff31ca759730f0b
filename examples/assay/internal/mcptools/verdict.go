package mcptools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/mcp"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

const maxListed = 50

// A judgement is a [verify.Report] in a size that suits a model.
type judgement struct {
	Verdict     string              `json:"verdict" jsonschema:"verified, no_regression, unverified or failed"`
	Reason      string              `json:"reason"`
	Tested      bool                `json:"tested" jsonschema:"all of the change is held by tests, whoever wrote them"`
	Gaps        []verify.Gap        `json:"gaps"`
	Objections  []verify.Objection  `json:"objections" jsonschema:"each gap, with its place and what would close it"`
	Differences []verify.Difference `json:"differences" jsonschema:"inputs on which the change answers otherwise than the base"`
	Feedback    string              `json:"feedback,omitempty" jsonschema:"what to mend, with the output of the checks"`
	Evidence    []verify.Evidence   `json:"evidence"`
	NotChecked  []string            `json:"not_checked"`
	Findings    []verify.Finding    `json:"findings"`
	Files       []snapshot.Change   `json:"files"`
	Notes       []string            `json:"notes" jsonschema:"what was cut"`
}

func judge(report *verify.Report) judgement {
	j := judgement{Verdict: report.Verdict.String(), Reason: report.Reason, Tested: report.Tested, Gaps: report.Gaps, Feedback: report.Feedback, Notes: []string{}}
	j.Objections = slices.Clone(shortened(&j.Notes, "objections", report.Objections))
	for i := range j.Objections {
		j.Objections[i].Output = "" // Feedback has what a change's author may see of it
	}
	j.Differences = shortened(&j.Notes, "differences", report.Differences)
	j.Evidence = shortened(&j.Notes, "evidence", report.Evidence)
	j.NotChecked = shortened(&j.Notes, "not_checked", report.NotChecked)
	j.Findings = shortened(&j.Notes, "findings", report.Findings)
	j.Files = shortened(&j.Notes, "files", report.Files)
	return j
}

func shortened[T any](notes *[]string, name string, list []T) []T {
	if len(list) <= maxListed {
		return list
	}
	*notes = append(*notes, fmt.Sprintf("%s: %d more are past the limit of %d", name, len(list)-maxListed, maxListed))
	return list[:maxListed]
}

func (j judgement) String() string {
	lines := []string{j.Verdict + ": " + j.Reason, fmt.Sprint("tested: ", j.Tested)}
	report := verify.Report{Objections: j.Objections, Differences: j.Differences}
	for _, o := range j.Objections {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint("gap ", o.Gap, ": ", o.Place(), " ", o.Message, " ", o.Remedy)), " "))
		for _, d := range report.DifferencesBeside(o) {
			lines = append(lines, d.Exact())
		}
	}
	for _, d := range report.OtherDifferences() {
		lines = append(lines, "differs at "+cmp.Or(d.Place(), "the task's example")+": "+d.Exact())
	}
	for _, file := range j.Files {
		lines = append(lines, fmt.Sprintf("%s %s", file.Kind, file.Path))
	}
	for _, e := range j.Evidence {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s: %s before, %s after. %s", e.Source, e.Name, cmp.Or(e.Before, "not run"), e.After, e.Note)))
	}
	for _, what := range j.NotChecked {
		lines = append(lines, "not checked: "+what)
	}
	for _, finding := range j.Findings {
		lines = append(lines, finding.String())
	}
	for _, note := range j.Notes {
		lines = append(lines, "["+note+"]")
	}
	return strings.TrimSpace(strings.Join(append(lines, j.Feedback), "\n"))
}

type verifyArgs struct {
	Base string `json:"base,omitempty" jsonschema:"the git revision from before the change, by default HEAD; or the word snapshot, for the latest assay snapshot"`
}

// Verify returns the tool that judges the change in a root. The caller chooses no check, since one
// that a change's author chose would be no evidence.
func Verify(change func(ctx context.Context, root, base string) (*verify.Report, error)) mcp.TypedTool {
	return mcp.NewTypedTool("verify",
		"Judge the project's change by running its tests, as they were before the change, without and with it. They run in scratch copies, "+
			"and may take minutes. Call it before you say that you are done, and report its verdict as it is. Tests that you add can make it tested, and never verified.",
		func(ctx context.Context, ws *sandbox.Workspace, in verifyArgs) (judgement, error) {
			report, err := change(ctx, ws.Dir(), cmp.Or(in.Base, "HEAD"))
			if err != nil {
				return judgement{}, err
			}
			return judge(report), nil
		})
}

// An outcome is an [assay.Result] in a size that suits a model.
type outcome struct {
	Stop       string `json:"stop" jsonschema:"how the run ended: done, or why not"`
	StopDetail string `json:"stop_detail,omitempty"`
	judgement
	Title    string      `json:"title" jsonschema:"names the change, for a commit or a pull request"`
	Claim    string      `json:"claim" jsonschema:"the working model's own account, which is no evidence"`
	RunID    string      `json:"run_id"`
	Snapshot string      `json:"snapshot" jsonschema:"give it to assay restore to take the change back"`
	Usage    assay.Usage `json:"usage"`
}

func (o outcome) String() string {
	return fmt.Sprintf("stop: %s\n%s\nThe model's claim, which is no evidence: %s\nTo take it back: assay restore %s",
		strings.TrimSpace(o.Stop+" "+o.StopDetail), o.judgement, o.Claim, o.Snapshot)
}

type taskArgs struct {
	Task string   `json:"task" jsonschema:"all that the worker needs to know; it does not see your conversation"`
	Edit []string `json:"edit,omitempty" jsonschema:"globs such as src/** for all that may change; by default anything"`
}

// RunTask returns the tool that has run carry out a task, of which it sets Dir, Prompt, Edit and OnEvent.
func RunTask(run func(context.Context, assay.Task) (*assay.Result, error)) mcp.TypedTool {
	return mcp.NewTypedTool("run_task",
		"Hand a coding task to assay's own model, which changes the project's files in place, and get the verdict on that change. "+
			"It costs money and may take many minutes. Edit nothing meanwhile. A snapshot is taken first; cancelling keeps what has been changed.",
		func(ctx context.Context, ws *sandbox.Workspace, in taskArgs) (outcome, error) {
			result, err := run(ctx, assay.Task{Dir: ws.Dir(), Prompt: in.Task, Edit: in.Edit, OnEvent: func(event assay.Event) { relay(ctx, event) }})
			if result == nil {
				return outcome{}, err
			}
			if err != nil {
				result.StopDetail = err.Error()
			}
			return outcome{
				Stop: string(result.Stop), StopDetail: result.StopDetail, judgement: judge(&result.Report),
				Title: result.Title, Claim: result.Claim, RunID: result.RunID, Snapshot: result.Snapshot, Usage: result.Usage,
			}, nil
		})
}

func relay(ctx context.Context, event assay.Event) {
	switch event.Kind {
	case assay.EventStarted:
		if event.Text != "" {
			mcp.Progress(ctx, "Took snapshot "+event.Text+" for the run "+event.RunID)
		}
	case assay.EventProgress, assay.EventWarning:
		mcp.Progress(ctx, event.Text)
	case assay.EventStepStarted:
		mcp.Progress(ctx, "Step: "+event.Step.Goal)
	case assay.EventToolCalled:
		mcp.Progress(ctx, event.Role+" calls "+event.ToolCall.Name)
	}
}
