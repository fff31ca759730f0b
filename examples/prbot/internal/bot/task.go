package bot

import (
	"context"
	"errors"
	"fmt"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/forge"
	"github.com/assay/assay/verify"
)

const branchPrefix = "assay/"

// beginTask does not answer someone without write access, who could otherwise make the bot write at will.
func (h *handler) beginTask(ctx context.Context) error {
	allowed, err := h.mayWrite(ctx, h.Request.Author)
	switch {
	case err != nil:
		return err
	case !allowed:
		h.log.Info("ignoring a command from someone without write access", "author", h.Request.Author)
		return nil
	case h.Request.Prompt == "":
		return h.conclude(notShown, "Not run: write what to do after the command.")
	case h.bot.Model == nil && h.bot.Fleet == nil:
		return h.conclude(notShown, "Not run: this bot has no model.")
	}
	refusal, err := h.pinStart(ctx)
	if err != nil {
		return err
	}
	if refusal != "" {
		return h.conclude(notShown, "Not run: "+refusal)
	}
	return h.start(ctx, "Under way, from "+h.Progress.Head+".")
}

// pinStart fixes the commit that the task starts from, and the branch that its pull request is for.
func (h *handler) pinStart(ctx context.Context) (refusal string, err error) {
	if h.Request.OnIssue {
		h.Progress.Base, h.Progress.Head, err = h.repo.Resolve(ctx, "")
		return "", err
	}
	pull, err := h.pull(ctx)
	switch {
	case err != nil:
		return "", err
	case !isOpen(pull):
		return "the pull request is closed.", nil
	case isFromFork(pull):
		return "it would put a fork's commits on a branch here, where CI has the repository's secrets.", nil
	}
	h.Progress.Base, h.Progress.Head = pull.GetHead().GetRef(), pull.GetHead().GetSHA()
	return "", nil
}

func (h *handler) branch() string {
	return fmt.Sprintf("%s%d-%d", branchPrefix, h.Number, h.Request.Comment)
}

// task resumes from the job's ledger, so an attempt pays for nothing that an earlier one finished.
func (h *handler) task(ctx context.Context) error {
	if h.bot.Fleet != nil {
		return h.handOff(ctx)
	}
	checkout, err := h.repo.Checkout(ctx, h.Progress.Head, "")
	if err != nil {
		return err
	}
	defer h.discard(checkout)
	agent, err := h.agent()
	if err != nil {
		return err
	}
	result, err := agent.RunTask(ctx, assay.Task{
		ID: fmt.Sprint("comment-", h.Request.Comment), Dir: checkout.Dir, Commit: checkout.Commit,
		Prompt: h.Request.Prompt, Verify: h.bot.checks(h.Request.Prompt), Budget: h.bot.Budget,
	})
	if err != nil {
		return err
	}
	result.Project = h.Repo
	if shortfall := h.shortfall(result); shortfall != "" {
		h.Progress.Report = result.Markdown()
		return h.conclude(notShown, shortfall)
	}
	number, err := h.deliver(ctx, checkout, result)
	if errors.Is(err, forge.ErrRefused) {
		result.Findings = append([]verify.Finding{{By: "prbot", Message: err.Error()}}, result.Findings...)
		h.Progress.Report = result.Markdown()
		return h.conclude(notShown, "No pull request: the change could not be delivered.")
	}
	if err != nil {
		return err
	}
	return h.concludeWithDraft(number)
}

func (h *handler) shortfall(result *assay.Result) string {
	switch {
	case result.Stop != assay.StopDone:
		return fmt.Sprintf("No pull request: the run ended as `%s`.", result.Stop)
	case !h.bot.Require.MetBy(&result.Report):
		return fmt.Sprintf("No pull request: the verdict is `%s`, and it takes `%s`.", result.Verdict, h.bot.Require)
	}
	return ""
}

func (h *handler) concludeWithDraft(number int) error {
	return h.conclude(passed, fmt.Sprintf("Opened #%d as a draft, with the evidence.", number))
}

// concludeTask ends a task as the arguments say, unless it has got as far as its pull request after all.
func (h *handler) concludeTask(ctx context.Context, conclusion, line string) error {
	draft, err := h.repo.PullFrom(ctx, h.branch())
	switch {
	case err != nil:
		return err
	case draft != nil:
		return h.concludeWithDraft(draft.GetNumber())
	}
	return h.conclude(conclusion, line)
}

// deliver returns the number of the draft pull request.
func (h *handler) deliver(ctx context.Context, checkout *forge.Checkout, result *assay.Result) (int, error) {
	if err := h.stillCurrent(ctx); err != nil {
		return 0, err
	}
	commit, err := checkout.Deliver(ctx, forge.Delivery{Branch: h.branch(), Title: result.Title, Report: &result.Report})
	if err != nil {
		return 0, err
	}
	draft, err := h.repo.OpenDraft(ctx, forge.Draft{
		Branch: h.branch(), Commit: commit, Base: h.Progress.Base, Title: result.Title,
		Body: fmt.Sprintf("Asked for in #%d.\n\n%s", h.Number, result.Markdown()),
	})
	return draft.GetNumber(), err
}
