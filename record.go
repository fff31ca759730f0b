package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/verify"
)

// A Record is a run as a Ledger has it, with secrets redacted.
type Record struct {
	// Task holds what can be stored of the task: not its Images, Pipeline, Approver or OnEvent, and of Verify only Superseded.
	// Its Dir is where it last ran, and its Commit and Base are hashes.
	Task Task
	// Pipeline holds the names of the last attempt's stages, with those within them, if the ledger has them.
	Pipeline []string
	// Events holds those of all attempts. The pieces of each reply's text are joined.
	Events []Event
	// Result is that of the last attempt, or nil if that is still going on or was killed.
	Result *Result
	// Answer is set beside the Result of a question.
	Answer *Answer
	// MostTokens and MostUSD are the most that all attempts under a strict Budget can have cost, with the calls
	// that got no reply.
	MostTokens int
	MostUSD    float64
	// ReadOnly marks a question or a review, which cannot be resumed.
	ReadOnly bool
	// Conversation marks one that [Agent.Converse] reopens.
	Conversation bool
}

// ReadRun returns the run with an ID, or an error that wraps [ErrNoRun].
func ReadRun(ctx context.Context, from Ledger, id string) (*Record, error) {
	past, err := readPast(ctx, from, id)
	if err != nil {
		return nil, err
	}
	if past == nil {
		return nil, fmt.Errorf("%w: %q", ErrNoRun, id)
	}
	return &past.Record, nil
}

// ErrRedacted means that a run cannot go on from its [Record] alone, because part of its task held a secret.
var ErrRedacted = errors.New("the ledger left a secret out of the task")

// Continue returns the task that goes on with a stored run, for [Agent.RunTask] or [Agent.Converse]. It is now, with
// the run's ID, and with what the run had wherever now has nothing: its Dir, Prompt, Commit, Base, Edit, Plan, Finally
// and each limit of its Budget. No check is lost: the run's Accept and Verify.Superseded are added to those of now.
//
// A prompt, check or step that held a secret must be given again in now, or the error wraps [ErrRedacted].
func (r *Record) Continue(now Task) (Task, error) {
	was := r.Task
	if r.ReadOnly {
		return Task{}, fmt.Errorf("%s is a question or a review, which cannot be resumed", was.ID)
	}
	if err := was.checkGivenAgain(now); err != nil {
		return Task{}, err
	}
	now.ID, now.Dir, now.Prompt, now.Commit = was.ID, cmp.Or(now.Dir, was.Dir), cmp.Or(now.Prompt, was.Prompt), cmp.Or(now.Commit, was.Commit)
	now.Base = cmp.Or(now.Base, was.Base)
	now.Edit, now.Plan, now.Finally = orStored(now.Edit, was.Edit), orStored(now.Plan, was.Plan), orStored(now.Finally, was.Finally)
	now.Accept = append(notAmong(was.Accept, now.Accept), now.Accept...)
	now.Verify.Superseded = slices.Compact(slices.Sorted(slices.Values(slices.Concat(was.Verify.Superseded, now.Verify.Superseded))))
	now.Budget = Budget{
		Turns: cmp.Or(now.Budget.Turns, was.Budget.Turns), Tokens: cmp.Or(now.Budget.Tokens, was.Budget.Tokens),
		USD: cmp.Or(now.Budget.USD, was.Budget.USD), Time: cmp.Or(now.Budget.Time, was.Budget.Time),
		Strict: now.Budget.Strict || was.Budget.Strict,
	}
	return now, nil
}

// checkGivenAgain reports whether now is the stored task t, and has all that the ledger redacted of it.
func (t Task) checkGivenAgain(now Task) error {
	redacted := func(text string) bool { return strings.Contains(text, secret.Mark) }
	redactedStep := func(s Step) bool { return redacted(s.Kind + s.Goal + s.Command + s.Verify + string(s.Args)) }
	kept := notAmong(t.Accept, now.Accept)
	switch check := slices.IndexFunc(kept, redacted); {
	case now.Prompt != "" && !secret.CouldBe(t.Prompt, now.Prompt):
		return fmt.Errorf("the ID %s belongs to another task", t.ID)
	case now.Prompt == "" && redacted(t.Prompt):
		return fmt.Errorf("%w: give its prompt again", ErrRedacted)
	case check >= 0:
		return fmt.Errorf("%w: give the check %q again", ErrRedacted, kept[check])
	case len(now.Plan) == 0 && slices.ContainsFunc(t.Plan, redactedStep), len(now.Finally) == 0 && slices.ContainsFunc(t.Finally, redactedStep):
		return fmt.Errorf("%w: give its steps again", ErrRedacted)
	}
	return nil
}

func orStored[T any](given, stored []T) []T {
	if len(given) > 0 {
		return given
	}
	return slices.Clone(stored)
}

// notAmong returns the stored commands that none of the given ones repeats.
func notAmong(stored, given []string) []string {
	return slices.DeleteFunc(slices.Clone(stored), func(command string) bool {
		return slices.ContainsFunc(given, func(text string) bool { return secret.CouldBe(command, text) })
	})
}

// Standing returns a conversation's events without its undos, and without the turns that those took back.
func (r *Record) Standing() []Event {
	var (
		standing []Event
		turns    []int // where each begins in standing
	)
	for _, event := range r.Events {
		if event.Kind == EventTurn {
			turns = append(turns, len(standing))
		}
		if event.Kind != EventUndone {
			standing = append(standing, event)
		} else if last := len(turns) - 1; last >= 0 {
			standing, turns = standing[:turns[last]], turns[:last]
		}
	}
	return standing
}

// Unfinished stands in a [RunSummary] for the Stop of a run that is under way or was killed. No Result has it.
const Unfinished Stop = "unfinished"

// A RunSummary is what a list shows of a run.
type RunSummary struct {
	ID        string         `json:"id"`
	Dir       string         `json:"dir"`
	Prompt    string         `json:"prompt"`
	Time      time.Time      `json:"time"` // of its last event
	Stop      Stop           `json:"stop"`
	Verdict   verify.Verdict `json:"verdict"`
	Tested    bool           `json:"tested"`
	Gaps      []verify.Gap   `json:"gaps,omitempty"`
	Resumable bool           `json:"resumable"`           // it is a task that did not finish
	ReadOnly  bool           `json:"read_only,omitempty"` // a question or a review
	Usage     Usage          `json:"usage"`               // of all attempts, even one that was killed
	// Conversation marks a conversation, whose Prompt is the first turn that still stands.
	Conversation bool `json:"conversation,omitempty"`
}

// Summary sums up the record.
func (r *Record) Summary() RunSummary {
	s := RunSummary{
		ID: r.Task.ID, Dir: r.Task.Dir, Prompt: r.Task.Prompt, Stop: Unfinished,
		Usage: Usage{USD: new(0.0)}, ReadOnly: r.ReadOnly, Conversation: r.Conversation,
	}
	for _, event := range r.Events {
		if s.Time = event.Time; event.Kind == EventModelReplied && event.Usage != nil {
			s.Usage = s.Usage.Add(*event.Usage)
		}
	}
	if r.Result != nil {
		s.Stop, s.Verdict, s.Tested, s.Gaps = r.Result.Stop, r.Result.Verdict, r.Result.Tested, r.Result.Gaps
	}
	s.Resumable = !s.Stop.Final() && !r.ReadOnly && !r.Conversation
	if r.Conversation {
		s.Prompt = firstPrompt(r.Standing())
	}
	return s
}

func firstPrompt(events []Event) string {
	for _, event := range events {
		if event.Kind == EventTurn {
			return event.Text
		}
	}
	return ""
}

// ListRuns sums up the runs in the folder dir, or for "" in any, the latest first. A run that is damaged, or in a
// newer format, hides no other: it gets an error in unreadable, whichever folder it was in.
func ListRuns(ctx context.Context, from Ledger, dir string) (runs []RunSummary, unreadable []error, err error) {
	if dir != "" {
		if dir, err = filepath.Abs(dir); err != nil {
			return nil, nil, err
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil { // a folder that has gone may still have runs
			dir = resolved
		}
	}
	ids, err := from.List(ctx)
	if err != nil {
		return nil, nil, err
	}
	runs = []RunSummary{}
	for _, id := range ids {
		switch record, err := ReadRun(ctx, from, id); {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case errors.Is(err, ErrNoRun): // pruned in the meantime
		case err != nil:
			unreadable = append(unreadable, err)
		case dir == "" || record.Task.Dir == dir:
			runs = append(runs, record.Summary())
		}
	}
	slices.SortFunc(runs, func(a, b RunSummary) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID)) })
	return runs, unreadable, nil
}
