package assay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/assay/assay/internal/engine/ledger"
	"github.com/assay/assay/internal/engine/loop"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/workdir"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
)

var (
	// ErrBusy means that another run holds the folder or the ID.
	ErrBusy = ledger.ErrBusy
	// ErrNoRun means that a Ledger has no run with the ID.
	ErrNoRun = errors.New("no such run")
)

// A Ledger stores what runs did, as lines of JSON that it need not understand. A host implements it to
// keep them in its own database, from which any machine can resume a run. It must be safe for concurrent use.
type Ledger interface {
	// Claim gives the caller sole use of an ID, new or not, until release is called or its process dies.
	// If another has it, the error wraps [ErrBusy].
	Claim(ctx context.Context, id string) (release func(), err error)
	// Append adds one line, whole or not at all, to a run that the caller has claimed.
	Append(ctx context.Context, id string, line []byte) error
	// Read returns a run's lines in order, and none for an unknown ID.
	Read(ctx context.Context, id string) ([][]byte, error)
	// List returns the IDs of the runs that have lines, in any order.
	List(ctx context.Context) ([]string, error)
	// Remove forgets a run. If it is claimed, the error wraps [ErrBusy].
	Remove(ctx context.Context, id string) error
}

// OpenLedger returns the Ledger that an Agent uses by default: one JSONL file a run in the state folder.
// For an empty stateDir, see [WithStateDir].
func OpenLedger(stateDir string) (Ledger, error) {
	store, err := snapshot.Open(stateDir)
	if err != nil {
		return nil, err
	}
	return ledger.OpenFolder(store.Dir())
}

// ledgerFormat is the version of the lines below. A later version may add fields without raising it.
const ledgerFormat = 1

// An entry is one line of a ledger. The first has Format and Task.
type entry struct {
	Format     int            `json:"format,omitempty"`
	Task       *storedTask    `json:"task,omitempty"`
	Attempt    *attempt       `json:"attempt,omitempty"`
	Event      *Event         `json:"event,omitempty"`
	Checkpoint *checkpoint    `json:"checkpoint,omitempty"`
	History    *loop.Revision `json:"history,omitempty"` // ends a turn of a conversation
	Untold     string         `json:"untold,omitempty"`  // news for its next turn
	Answer     *Answer        `json:"answer,omitempty"`  // without what the Result that follows has
	Charge     *charge        `json:"charge,omitempty"`
	ShownPatch string         `json:"shown_patch,omitempty"` // with EventFinished, if the patch has a secret
	Verbatim   verbatim       `json:"verbatim,omitzero"`
}

// verbatim holds what is of no use unless it comes back whole, and so is not redacted. It only names private files.
type verbatim struct {
	Place    *workdir.Place  `json:"place,omitempty"`
	Files    []ledger.File   `json:"files,omitempty"`    // those that changed since the last checkpoint
	Contract *storedContract `json:"contract,omitempty"` // with the checkpoint after it was written
	Turn     *storedTurn     `json:"turn,omitempty"`
	Patch    []byte          `json:"patch,omitempty"` // with EventFinished
}

// An attempt opens each try at a run, with what the host may have changed since the first.
type attempt struct {
	Pipeline []string `json:"pipeline,omitempty"` // the names of its stages
	Accept   []string `json:"accept,omitempty"`
	Checks   []string `json:"checks,omitempty"` // the names of all others, guards and suites included
	// Superseded holds the tests that the host gave leave to change.
	Superseded []string `json:"superseded,omitempty"`
	// NoSecretsGuard says that the host switched off the one guard that need not be among Checks.
	NoSecretsGuard bool `json:"no_secrets_guard,omitempty"`
}

type storedTask struct {
	Prompt   string        `json:"prompt"`
	Base     string        `json:"base,omitempty"`
	Accept   []string      `json:"accept,omitempty"`
	Edit     []string      `json:"edit,omitempty"`
	Plan     []Step        `json:"plan,omitempty"`
	Finally  []Step        `json:"finally,omitempty"`
	Turns    int           `json:"turns,omitempty"`
	Tokens   int           `json:"tokens,omitempty"`
	USD      float64       `json:"usd,omitempty"`
	Time     time.Duration `json:"nanoseconds,omitempty"`
	Strict   bool          `json:"strict,omitempty"`
	Chat     bool          `json:"conversation,omitempty"`
	ReadOnly bool          `json:"read_only,omitempty"`
}

type storedContract struct {
	Files      map[string]string `json:"files"`
	Command    string            `json:"command"`
	Supersedes []string          `json:"supersedes,omitempty"`
}

func storeContract(contract *verify.Contract) *storedContract {
	if contract == nil {
		return nil
	}
	return &storedContract{Files: contract.Files, Command: contract.Command, Supersedes: contract.Supersedes}
}

func storeTask(t Task, kind runKind) *storedTask {
	return &storedTask{
		Prompt: t.Prompt, Base: t.Base, Accept: t.Accept, Edit: t.Edit, Plan: t.Plan, Finally: t.Finally,
		Chat: kind == conversationRun, ReadOnly: kind == readingRun,
		Turns: t.Budget.Turns, Tokens: t.Budget.Tokens, USD: t.Budget.USD, Time: t.Budget.Time, Strict: t.Budget.Strict,
	}
}

func (s *storedTask) task(id string) Task {
	budget := Budget{Turns: s.Turns, Tokens: s.Tokens, USD: s.USD, Time: s.Time, Strict: s.Strict}
	return Task{ID: id, Prompt: s.Prompt, Base: s.Base, Accept: s.Accept, Edit: s.Edit, Plan: s.Plan, Finally: s.Finally, Budget: budget}
}

// milestones is how far a run has got, as each checkpoint has it in full.
type milestones struct {
	Stages     []string         `json:"stages,omitempty"`    // the keys of those that are done
	Added      int              `json:"added,omitempty"`     // how many of the steps came after the first plan
	Corrected  bool             `json:"corrected,omitempty"` // the Approver has corrected a plan
	Title      string           `json:"title,omitempty"`
	Claim      string           `json:"claim,omitempty"`
	Objections []verify.Finding `json:"objections,omitempty"`
	Repairs    int              `json:"repairs,omitempty"` // rounds so far
	Candidates []Candidate      `json:"candidates,omitempty"`

	AskedForTests         bool      `json:"asked_for_tests,omitempty"`         // the round of [Run.AddTests] has begun
	AskedAboutDifferences bool      `json:"asked_about_differences,omitempty"` // that of [Run.ResolveDifferences] has
	BeforeRound           *fallback `json:"before_tests,omitempty"`            // until such a round is kept or taken back
	Keeping               []string  `json:"keeping,omitempty"`                 // the files that [Run.KeepContract] adds, until they are kept or removed
}

// A checkpoint is where a run can resume. Steps and Journal hold only what is new since the last one.
type checkpoint struct {
	milestones
	Steps   map[int]StepReport       `json:"steps,omitempty"`
	Count   int                      `json:"count,omitempty"` // of all steps, if a new plan has replaced some
	Journal []string                 `json:"journal,omitempty"`
	Live    map[string]verify.Status `json:"live,omitempty"` // by the hash of the name, which may hold a secret
}

// A storedTurn has its Snapshot in the line that begins a turn, and its Changes in the one that ends it.
type storedTurn struct {
	Snapshot string         `json:"snapshot,omitempty"`
	Changes  []storedChange `json:"changes,omitempty"`
}

type storedChange struct {
	Path []byte              `json:"path"` // which need not be UTF-8
	Kind snapshot.ChangeKind `json:"change"`
}

func storeChanges(changes []snapshot.Change) (stored []storedChange) {
	for _, change := range changes {
		stored = append(stored, storedChange{Path: []byte(change.Path), Kind: change.Kind})
	}
	return stored
}

// readPast returns nil for an ID that the ledger does not know.
func readPast(ctx context.Context, from Ledger, id string) (*past, error) {
	lines, err := from.Read(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger of the run %q: %w", id, err)
	}
	if len(lines) == 0 {
		return nil, nil
	}
	var header struct{ Format int }
	if json.Unmarshal(lines[0], &header) == nil && header.Format > ledgerFormat {
		return nil, fmt.Errorf("the ledger of the run %q has format %d, and this version of assay reads up to %d: upgrade it", id, header.Format, ledgerFormat)
	}
	p := &past{progress: newProgress()}
	for i, line := range lines {
		var e entry
		if err = json.Unmarshal(line, &e); err == nil {
			err = p.add(id, e, i == 0)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d of the ledger of the run %q is damaged: %w", i+1, id, err)
		}
	}
	return p, nil
}

// past is all that a ledger says of a run.
type past struct {
	Record
	progress
	place  workdir.Place
	latest attempt
	chat   storedChat
	answer *Answer
	took   time.Duration
}

func (p *past) add(id string, e entry, first bool) error {
	if first != (e.Task != nil) {
		return errors.New("the first line, and no other, must hold the task")
	}
	if first {
		p.Task, p.Conversation, p.ReadOnly = e.Task.task(id), e.Task.Chat, e.Task.ReadOnly
	}
	p.answer = cmp.Or(e.Answer, p.answer)
	if e.Charge != nil {
		p.MostTokens, p.MostUSD = p.MostTokens+e.Charge.Tokens, p.MostUSD+e.Charge.USD
	}
	if e.Attempt != nil {
		p.latest, p.Task.Verify.Superseded, p.Pipeline = *e.Attempt, e.Attempt.Superseded, e.Attempt.Pipeline
	}
	if e.Verbatim.Place != nil {
		p.place = *e.Verbatim.Place
		p.Task.Dir, p.Task.Commit = p.place.Dir, p.place.Commit
	}
	if e.Checkpoint != nil {
		p.progress.add(*e.Checkpoint, e.Verbatim)
	}
	if err := p.chat.add(e); err != nil || e.Event == nil {
		return err
	}
	if len(p.Events) > 0 && e.Event.Kind != EventStarted {
		p.took += max(e.Event.Time.Sub(p.Events[len(p.Events)-1].Time), 0)
	}
	p.Events, p.Result = append(p.Events, *e.Event), e.Event.Result
	if p.Result != nil {
		p.Result.Patch = string(e.Verbatim.Patch)
		if p.Result.ShownPatch = e.ShownPatch; e.ShownPatch == "" {
			p.Result.ShownPatch = verify.Redact(p.Result.Patch) // the run may be older than the field
		}
		fillIn(&p.Result.Report)
	}
	if p.Result != nil && p.answer != nil {
		p.Answer = p.answer.ended(p.Result)
	}
	return nil
}

// fillIn gives a report from an older ledger the lists that every report has.
func fillIn(report *verify.Report) {
	report.Lines, report.Differences = append([]verify.Line{}, report.Lines...), append([]verify.Difference{}, report.Differences...)
	if report.Gaps == nil {
		report.Gaps, report.Objections, report.Superseded = []verify.Gap{}, []verify.Objection{}, []verify.SupersededTest{}
		report.Summary = report.Reason
	}
}

// progress is what all checkpoints so far add up to.
type progress struct {
	checkpoint
	contract *verify.Contract
	work     ledger.Work
}

func newProgress() progress {
	return progress{checkpoint: checkpoint{Steps: map[int]StepReport{}}, work: ledger.Work{}}
}

func (p *progress) add(next checkpoint, more verbatim) {
	maps.Copy(p.Steps, next.Steps)
	maps.DeleteFunc(p.Steps, func(i int, _ StepReport) bool { return next.Count > 0 && i >= next.Count })
	next.Steps, next.Journal = p.Steps, append(p.Journal, next.Journal...)
	p.checkpoint = next
	p.work.Add(more.Files)
	if more.Contract != nil {
		p.contract = &verify.Contract{Files: more.Contract.Files, Command: more.Contract.Command, Supersedes: more.Contract.Supersedes}
	}
}

// A storedChat is what the lines of a conversation add up to.
type storedChat struct {
	history loop.History
	untold  []string       // what the model is to hear with the next turn
	turns   []recalledTurn // those that were not undone
}

type recalledTurn struct {
	snapshot string
	before   loop.History
	changes  []snapshot.Change // nil if they are unknown
}

func (t *storedChat) add(e entry) (err error) {
	begins := e.Event != nil && e.Event.Kind == EventTurn && e.Verbatim.Turn != nil
	undone := e.Event != nil && e.Event.Kind == EventUndone
	switch {
	case e.Untold != "":
		t.untold = append(t.untold, e.Untold)
	case begins:
		t.turns = append(t.turns, recalledTurn{snapshot: e.Verbatim.Turn.Snapshot, before: t.history})
		t.untold = append(t.untold, prompts.Render("cut_short", e.Event.Text)) // unless its end follows
	case len(t.turns) == 0 && (undone || e.History != nil):
		return errors.New("it ends a turn that has not begun")
	case undone:
		last := len(t.turns) - 1
		t.history, t.untold, t.turns = t.turns[last].before, nil, t.turns[:last]
	case e.History != nil:
		t.turns[len(t.turns)-1].end(e.Verbatim.Turn)
		t.untold = nil
		t.history, err = t.history.Revised(*e.History)
	}
	return err
}

func (t *recalledTurn) end(stored *storedTurn) {
	if stored == nil {
		return
	}
	t.changes = []snapshot.Change{}
	for _, change := range stored.Changes {
		t.changes = append(t.changes, snapshot.Change{Path: string(change.Path), Kind: change.Kind})
	}
}
