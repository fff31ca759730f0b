package bot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/assay/assay/examples/worker/batch"
	"github.com/assay/assay/verify"
)

// A Fleet is assay's workers behind a Temporal server.
type Fleet struct {
	Client client.Client
	Queue  string
}

// batchID is the same for each attempt, which therefore finds the batch of the one before.
func (a *attempt) batchID() string {
	return fmt.Sprintf("prbot-%d-%.6x", a.Request.Comment, sha256.Sum256([]byte(a.Repo)))
}

// batchOf adds the operator's settings to a task.
func (c *Config) batchOf(task batch.Task) batch.Batch {
	task.Name, task.Setup, task.Accept, task.Require, task.Draft = "task", c.Setup, c.Accept, c.Require, true
	task.Superseded = supersededIn(task.Prompt)
	task.Minutes = int(math.Ceil(c.Budget.Time.Minutes()))
	return batch.Batch{Tasks: []batch.Task{task}, Budget: batch.Cost{Tokens: c.Budget.Tokens, USD: c.Budget.USD}}
}

// checkFleet finds the settings for which the workers would refuse every task.
func (c *Config) checkFleet() error {
	if c.Fleet == nil {
		return nil
	}
	if err := c.batchOf(batch.Task{Repo: "any/one", Prompt: "any"}).Validate(); err != nil {
		return fmt.Errorf("the workers cannot take these settings: %w", err)
	}
	return nil
}

// awaitBatch submits the task only if no earlier attempt has, which may have been under other settings.
func (a *attempt) awaitBatch(ctx context.Context) (*batch.Report, error) {
	fleet := a.bot.Fleet
	if report, err := batch.Wait(ctx, fleet.Client, a.batchID()); !isUnknown(err) {
		return report, err
	}
	task := batch.Task{Repo: a.Repo, Prompt: a.Request.Prompt, Base: a.Progress.Base, Commit: a.Progress.Head, Branch: a.branch()}
	if err := batch.Submit(ctx, fleet.Client, fleet.Queue, a.batchID(), a.bot.batchOf(task)); err != nil {
		return nil, err
	}
	a.log.Info("handed to the workers", "batch", a.batchID())
	return batch.Wait(ctx, fleet.Client, a.batchID())
}

// handOff has the fleet run and deliver the task. It goes on there while the bot is down.
func (a *attempt) handOff(ctx context.Context) error {
	report, err := a.awaitBatch(ctx)
	if err != nil {
		return err
	}
	outcome := report.Tasks[0]
	a.log.Info("the workers are done", "state", outcome.State, "reason", outcome.Reason, "run", outcome.RunID)
	if outcome.State == batch.Withheld {
		a.Progress.Report = (&verify.Report{Verdict: outcome.Verdict, Tested: outcome.Tested, Reason: outcome.Reason}).Markdown()
	}
	return a.concludeTask(ctx, notShown, fmt.Sprintf("No pull request: the workers' batch `%s` ended as `%s`.", a.batchID(), outcome.State))
}

// recall cancels what was handed off, if anything was.
func (a *attempt) recall(ctx context.Context) error {
	if a.bot.Fleet == nil {
		return nil
	}
	if err := a.bot.Fleet.Client.CancelWorkflow(ctx, a.batchID(), ""); !isUnknown(err) {
		return err
	}
	return nil
}

func isUnknown(err error) bool {
	_, unknown := errors.AsType[*serviceerror.NotFound](err)
	return unknown
}
