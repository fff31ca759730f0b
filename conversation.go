package assay

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/assay/assay/internal/engine/loop"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/workdir"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// A Conversation is several turns with a model on one history, in one folder. There is no plan and no
// review, and a verdict only on demand. Its methods may be called from any goroutine. All but ID and SetMode wait
// for each other, so no other may be called from [Task.OnEvent], a tool or the Approver.
type Conversation struct {
	job      *job
	planning atomic.Bool // the mode is [sandbox.Plan]

	mu       sync.Mutex
	closed   bool
	session  *session
	profile  Profile // as the host gave it
	reopened memory  // stands in until there is a session
	turns    []pastTurn
	reply    string // to the latest turn that stands
	last     *Result
	judged   string // the job's state at the last verdict
}

// A memory is what one session passes on to the next.
type memory struct {
	history loop.History
	briefed bool
	told    int
}

func (c *Conversation) memory() memory {
	if c.session == nil {
		return c.reopened
	}
	return memory{history: c.session.chat.History, briefed: c.session.briefed, told: c.session.told}
}

// A Turn is what the user says next.
type Turn struct {
	Prompt string
	Images []providers.Image // within the bounds of [Task.Images]
	// Profile says who answers, and with which model, settings and tools. The zero value is
	// "software_engineer"; [Agent.Specialists] lists the others.
	Profile Profile
}

// A pastTurn is what it takes to undo a turn.
type pastTurn struct {
	files              *workdir.Turn
	known              memory
	journal, retrieved int // the lengths of the job's notes
}

// Converse opens a conversation, which holds the task's folder until it is closed. The task's Prompt, if any,
// is context for every turn; it can have no Images, Pipeline, Plan or Finally. Budget.Time and Budget.Turns start anew with
// each Send and Verify; tokens and dollars add up.
//
// The ID of an earlier conversation, with the same Dir and Prompt, reopens it: with its history, what it has
// spent, its first base, and its turns to undo. The folder is taken as it is.
func (a *Agent) Converse(ctx context.Context, task Task) (*Conversation, error) {
	if len(task.Images)+len(task.Pipeline)+len(task.Plan)+len(task.Finally) > 0 {
		return nil, errors.New("a conversation takes no plan or pipeline, and takes images with each turn")
	}
	if task.Commit != "" {
		return nil, errors.New("a conversation works in the folder itself, not in a copy of a commit")
	}
	j, earlier, err := a.newJob(ctx, task, a.team, conversationRun)
	if err != nil {
		return nil, err
	}
	c := &Conversation{job: j}
	c.planning.Store(a.policy.Mode == sandbox.Plan)
	if err = c.start(ctx, earlier); err == nil {
		if err = c.prepare(ctx, earlier); err != nil {
			end := endOf(ctx, err)
			report, _ := j.unjudged(context.WithoutCancel(ctx), endedEarly(end))
			_, err = j.finish(ctx, Result{Report: *report}, end)
		}
	}
	if err != nil {
		j.close()
		return nil, err
	}
	return c, nil
}

// start takes the folder and opens the ledger.
func (c *Conversation) start(ctx context.Context, earlier *past) (err error) {
	j := c.job
	if j.dir, err = workdir.Lock(j.config, j.task.Dir); err != nil {
		return err
	}
	var warnings []string
	if earlier == nil {
		err = j.dir.Start(ctx, j.saveResources(ctx))
	} else {
		warnings, err = c.reopen(ctx, earlier)
	}
	if err != nil {
		return err
	}
	return j.begin(conversationRun, earlier == nil, warnings)
}

// reopen takes up a conversation where its ledger ends. Whatever the user has done to the folder since then stands.
func (c *Conversation) reopen(ctx context.Context, earlier *past) (warnings []string, err error) {
	j := c.job
	anew, err := j.dir.Reopen(ctx, j.task.ID, earlier.place, j.saveResources(ctx))
	if err != nil {
		return nil, err
	}
	if anew {
		warnings = []string{"the conversation's first snapshot is gone, so changes are measured from now on"}
	}
	remembered := func(history loop.History) memory { return memory{history: history, briefed: !history.Empty()} }
	c.reopened = remembered(earlier.chat.history)
	for _, news := range earlier.chat.untold {
		j.notes.add(news, nil)
	}
	for _, turn := range earlier.chat.turns {
		c.turns = append(c.turns, pastTurn{files: j.dir.LoadTurn(turn.snapshot, turn.changes), known: remembered(turn.before)})
	}
	return warnings, nil
}

// prepare is what comes before the first turn.
func (c *Conversation) prepare(ctx context.Context, earlier *past) error {
	j := c.job
	if err := j.prepare(ctx, nil); err != nil {
		return err
	}
	if earlier == nil || !slices.Contains(earlier.Stages, liveChecksKey) {
		if err := j.measureLiveChecks(ctx); err != nil {
			return err
		}
		measured := checkpoint{milestones: milestones{Stages: []string{liveChecksKey}}, Live: j.liveStatuses()}
		if err := j.events.record(entry{Checkpoint: &measured, Verbatim: verbatim{Contract: storeContract(j.checks.Contract)}}); err != nil {
			return err
		}
	}
	return j.brief(ctx)
}

// ID returns the [Task.ID] by which the conversation can be reopened.
func (c *Conversation) ID() string { return c.job.task.ID }

const notAskedFor = "Nothing was checked, because no verdict was asked for."

var errClosed = errors.New("the conversation is closed")

// Send has the model answer a turn. The Result's Claim is its reply, and its Files and Patch are those of the
// whole conversation; nothing is checked. Cancel ctx to interrupt: the conversation can go on, as after any error.
func (c *Conversation) Send(ctx context.Context, turn Turn) (*Result, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	if err := c.begin(ctx, turn); err != nil {
		return nil, err
	}
	j := c.job
	ctx, cancel := j.task.Budget.limitTime(ctx, 0)
	defer cancel()
	j.noteRelevant(ctx, kindCode, turn.Prompt)
	if c.planning.Load() {
		j.notes.add(prompts.Text("plan_mode"), nil)
	}
	reply, err := c.session.ask(ctx, turn.Prompt, turn.Images)
	end := endOf(ctx, err)
	end = end.and(ctx, c.endTurn(context.WithoutCancel(ctx)))

	ctx = context.WithoutCancel(ctx)
	report, err := j.unjudged(ctx, notAskedFor)
	c.reply = reply
	c.last = j.result(Result{Report: *report, Claim: reply}, end)
	return c.last, errors.Join(end.err, err)
}

// begin checks a turn, and notes all that undoing it will need.
func (c *Conversation) begin(ctx context.Context, turn Turn) error {
	if err := cmp.Or(checkPrompt(turn.Prompt), checkImages(turn.Images)); err != nil {
		return err
	}
	if c.session == nil || !turn.Profile.sameAs(c.profile) {
		if err := c.openSession(turn.Profile, c.memory()); err != nil {
			return err
		}
	}
	j := c.job
	files, err := j.dir.BeginTurn(ctx)
	if err != nil {
		return err
	}
	c.turns = append(c.turns, pastTurn{files: files, known: c.memory(), journal: len(j.notes.journal), retrieved: len(j.notes.retrieved)})
	c.session.stalls = loop.StallWatch{}
	j.events.emitWith(Event{Kind: EventTurn, Text: turn.Prompt}, verbatim{Turn: &storedTurn{Snapshot: files.Snapshot()}})
	return nil
}

func (c *Conversation) openSession(profile Profile, known memory) error {
	whole, err := c.job.team.complete(profile.over(Profile{Name: softwareEngineer}))
	if err != nil {
		return err
	}
	next, err := c.job.newSession(whole, c.withPlanTool, nil)
	if err != nil {
		return err
	}
	next.chat.History, next.briefed, next.told = known.history.Unsigned(), known.briefed, known.told
	c.session, c.profile = next, profile
	return nil
}

// endTurn stores the latest turn.
func (c *Conversation) endTurn(ctx context.Context) error {
	turn := c.turns[len(c.turns)-1]
	end := entry{History: new(c.memory().history.Since(turn.known.history))}
	if changes, err := c.job.dir.EndTurn(ctx, turn.files); err == nil {
		end.Verbatim.Turn = &storedTurn{Changes: storeChanges(changes)}
	}
	return c.job.events.record(end)
}

// Undo takes back the latest turn that is not yet undone: the files that changed while it lasted, what git
// lost meanwhile, and its part of the history. What that removes or overwrites is kept in the snapshot that the answer names.
func (c *Conversation) Undo(ctx context.Context) (*snapshot.Restored, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	if len(c.turns) == 0 {
		return nil, errors.New("there is no turn to undo")
	}
	j, turn := c.job, c.turns[len(c.turns)-1]
	restored, err := j.dir.UndoTurn(ctx, turn.files)
	if err != nil {
		return nil, err
	}
	c.turns, c.last = c.turns[:len(c.turns)-1], nil
	j.notes.journal, j.notes.retrieved, c.reply = j.notes.journal[:turn.journal], j.notes.retrieved[:turn.retrieved], ""
	j.events.emit(Event{Kind: EventUndone})
	return restored, c.openSession(c.profile, turn.known)
}

// Verify judges all that has changed since the conversation began, and tells the model in its next turn.
func (c *Conversation) Verify(ctx context.Context) (*Result, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	j := c.job
	ctx, cancel := j.task.Budget.limitTime(ctx, 0)
	defer cancel()
	state := j.state(ctx)
	report, err := j.verdict(ctx)
	if err != nil {
		return nil, err
	}
	c.judged = state
	news := prompts.Render("judged", report)
	j.notes.add(news, nil)
	c.last = j.result(Result{Report: *report, Claim: c.reply}, &halt{stop: StopDone})
	return c.last, j.events.record(entry{Untold: news})
}

// SetMode changes what the gate lets through, at once: also in the middle of a turn.
//
// In [sandbox.Plan] mode the model is asked for a plan, which the Approver gets as a [sandbox.KindPlan].
// An Approver that approves one calls SetMode to let the work begin.
func (c *Conversation) SetMode(mode sandbox.Mode) {
	c.planning.Store(mode == sandbox.Plan)
	c.job.dir.Workspace.SetMode(mode)
}

// withPlanTool adds to a conversation's tools the way out of plan mode. It is offered in every mode, so
// that a change of mode leaves the service's cache of the prompt valid.
func (c *Conversation) withPlanTool(tools []Tool) []Tool {
	if _, taken := toolNamed(tools, toolProposePlan); taken || len(tools) == 0 || c.job.config.Approver == nil {
		return tools
	}
	return append(tools, NewTool(toolProposePlan, "In plan mode, put your plan to the user for approval.", c.proposePlan))
}

type proposedPlan struct {
	Plan string `json:"plan" jsonschema:"the steps, in Markdown"`
}

func (c *Conversation) proposePlan(ctx context.Context, ws *sandbox.Workspace, in proposedPlan) (string, error) {
	decision, err := ws.Ask(ctx, sandbox.Proposal{Kind: sandbox.KindPlan, Summary: in.Plan, Correctable: true})
	switch {
	case err != nil:
		return "", endOf(ctx, err)
	case !decision.Approved && strings.TrimSpace(decision.Correction) != "":
		return "Propose the plan again, corrected as the user says: " + decision.Correction, nil
	case !decision.Approved:
		return "The user declined the plan: " + cmp.Or(decision.Reason, "end your turn, and wait to hear why."), nil
	case c.planning.Load():
		return "The user approved the plan, but plan mode is still on. End your turn.", nil
	default:
		return "The user approved the plan, and plan mode is off. Carry it out now.", nil
	}
}

// Close ends the conversation and releases its folder. The changes stay. The ledger keeps the verdict of a
// [Conversation.Verify] only if no turn followed it, and the files are still those that it judged.
func (c *Conversation) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	j := c.job
	defer j.close()
	result, err := c.closingResult()
	j.events.finished(result)
	return errors.Join(err, j.events.broken())
}

func (c *Conversation) closingResult() (*Result, error) {
	if c.last != nil && c.last.Verdict == verify.Unverified && !c.last.Tested {
		return c.last, nil
	}
	report, err := c.job.unjudged(c.job.events.ctx, notAskedFor)
	if c.last != nil {
		saysAll := !strings.HasPrefix(report.Patch, "#") // it does not of a file that it only names
		if err == nil && report.Patch == c.last.Patch && (saysAll || c.job.state(c.job.events.ctx) == c.judged) {
			return c.last, nil
		}
		report.Reason = "The files have changed since the last verdict."
		report.Summary = report.Reason
	}
	return c.job.result(Result{Report: *report, Claim: c.reply}, &halt{stop: StopDone}), err
}
