package assay

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// RunTask takes a snapshot of the task's folder, has the model do the task there, and judges the
// change. See [Task.ID] for resuming.
//
// If the run cannot start, there is only an error, and the folder is untouched. Otherwise there is
// always a Result, and beside it an error only if ctx ended or Stop is [StopError]. A run that is
// cancelled or out of time skips the verdict, and still has its patch.
func (a *Agent) RunTask(ctx context.Context, task Task) (*Result, error) {
	if err := a.checkTask(task); err != nil {
		return nil, err
	}
	r, earlier, err := a.newRun(ctx, task, taskRun)
	if err != nil {
		return nil, err
	}
	defer r.close()
	var took time.Duration
	if earlier != nil {
		if earlier.Result != nil && earlier.Result.Stop.Final() {
			if result, err := r.recall(ctx, earlier); !errors.Is(err, errElsewhere) {
				return result, err
			}
		}
		took = earlier.took
	}
	if err := r.start(ctx, earlier); err != nil {
		return nil, err
	}
	ctx, cancel := task.Budget.limitTime(ctx, took)
	defer cancel()
	return r.finish(ctx, r.work(ctx))
}

// A run is one task on its way through the pipeline.
type run struct {
	agent    *Agent
	kind     runKind
	task     Task
	checks   verify.Options
	events   *stream
	meter    *meter
	releases []func()
	retriers sync.Map // by the provider that each wraps

	gate        sandbox.Options
	workspace   *sandbox.Workspace
	store       *snapshot.Store    // of the snapshots below; a copy has its own
	origin      *origin            // nil unless the workspace is a copy
	undo        *snapshot.Snapshot // the folder as the user had it
	base        *snapshot.Snapshot // what the change is measured from: undo, or the folder after set-up
	earlierBase *snapshot.Snapshot // that of an earlier attempt, if the set-up must run again
	turn        *snapshot.Snapshot // in a conversation, the folder before this turn
	tracker     *snapshot.Tracker  // nil unless the run works in the user's folder
	added       map[string]bool    // and the paths that earlier turns added
	prepared    bool               // the set-up has run in this folder
	caughtUp    bool               // the folder has all the work that the ledger has
	acts        atomic.Int64       // calls so far of tools that may change something
	writes      writeLog

	briefing   string              // what every conversation starts with
	essentials string              // the briefing without what was retrieved
	retrieved  []Hit               // all that some prompt has had
	journal    []journalEntry      // what has happened since
	workers    map[string]*session // by profile name
	toolless   map[string]bool     // the models that have refused tools, by name

	unanswered string   // the question on which the last attempt ended
	stages     []string // those that are done
	steps      []StepReport
	claim      string
	objections []verify.Finding // the reviewer's
	repairs    int              // rounds so far
	candidates []Candidate
	saved      progress       // as much of the above as the ledger has
	report     *verify.Report // the verdict on the tree as it is now, if there is one
}

// A journalEntry is news for every conversation but the one that it came from.
type journalEntry struct {
	text    string
	knownTo *session
}

// work is the pipeline. Its first error ends the run.
func (r *run) work(ctx context.Context) error {
	if err := r.settleIn(ctx); err != nil {
		return err
	}
	if err := r.askAgain(ctx); err != nil {
		return err
	}
	if err := r.runStages(ctx, stage{"contract", r.writeContract}, stage{"plan", r.plan}, stage{"approve", r.approve}); err != nil {
		return err
	}
	if r.agent.candidates.N > 0 {
		if err := r.runStages(ctx, stage{stageCandidates, r.compete}); err != nil {
			return err
		}
		return r.judge(ctx) // each has had its repairs
	}
	if err := r.runStages(ctx, stage{"steps", r.runSteps}, stage{"review", r.review}); err != nil {
		return err
	}
	return r.verifyAndRepair(ctx)
}

// settleIn is what comes before any call of a model.
func (r *run) settleIn(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if err := r.runStages(ctx, stage{"live", r.measureLiveChecks}); err != nil {
		return err
	}
	return r.orient(ctx)
}

type stage struct {
	name string // as in the ledger
	run  func(context.Context) error
}

// runStages runs those that no earlier attempt has finished.
func (r *run) runStages(ctx context.Context, stages ...stage) error {
	for _, stage := range stages {
		if slices.Contains(r.stages, stage.name) {
			continue
		}
		if err := stage.run(ctx); err != nil {
			return err
		}
		r.stages = append(r.stages, stage.name)
		if err := r.save(ctx); err != nil {
			return err
		}
	}
	return nil
}
