// Package history reads runs back from the ledger.
package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/verify"
)

// Unfinished stands in for the stop of a run that is under way or was killed.
const Unfinished assay.Stop = "unfinished"

// A Run sums up a record.
type Run struct {
	ID        string         `json:"id"`
	Dir       string         `json:"dir"`
	Prompt    string         `json:"prompt"`
	Time      time.Time      `json:"time"` // of its last event
	Stop      assay.Stop     `json:"stop"`
	Verdict   verify.Verdict `json:"verdict"`
	Tested    bool           `json:"tested"`
	Gaps      []verify.Gap   `json:"gaps,omitempty"`
	Resumable bool           `json:"resumable"`
	ReadOnly  bool           `json:"read_only,omitempty"` // a question or a review
	Usage     assay.Usage    `json:"usage"`
	// Conversation marks a conversation, whose Prompt is the first turn that still stands.
	Conversation bool `json:"conversation,omitempty"`
}

// A Call is one request to a model.
type Call struct {
	Time   time.Time    `json:"time"`
	Role   string       `json:"role"`
	Model  string       `json:"model"`
	Hashes assay.Hashes `json:"hashes"`
	Usage  *assay.Usage `json:"usage"` // nil if there was no reply
}

// Summarise returns the outline of a record.
func Summarise(record *assay.Record) Run {
	run := Run{ID: record.Task.ID, Dir: record.Task.Dir, Prompt: record.Task.Prompt, Stop: Unfinished, Usage: total(record.Events)}
	if n := len(record.Events); n > 0 {
		run.Time = record.Events[n-1].Time
	}
	if record.Result != nil {
		run.Stop, run.Verdict, run.Tested, run.Gaps = record.Result.Stop, record.Result.Verdict, record.Result.Tested, record.Result.Gaps
	}
	run.ReadOnly, run.Resumable = record.ReadOnly, !run.Stop.Final() && !record.ReadOnly && !record.Conversation
	if run.Conversation = record.Conversation; run.Conversation {
		run.Prompt = title(record.Events)
	}
	return run
}

// total adds up the replies, since a run that was killed has no result that does.
func total(events []assay.Event) assay.Usage {
	sum := assay.Usage{USD: new(0.0)}
	for _, event := range events {
		if event.Kind == assay.EventModelReplied && event.Usage != nil {
			sum = sum.Add(*event.Usage)
		}
	}
	return sum
}

// List returns the runs in the folder dir, or for "" in any, the latest first. It tells warn of each
// that cannot be read.
func List(ctx context.Context, ledger assay.Ledger, dir string, warn func(string)) ([]Run, error) {
	ids, err := ledger.List(ctx)
	if err != nil {
		return nil, err
	}
	runs := []Run{}
	for _, id := range ids {
		switch record, err := assay.ReadRun(ctx, ledger, id); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, assay.ErrNoRun): // pruned in the meantime
		case err != nil:
			warn(err.Error())
		case dir == "" || record.Task.Dir == dir:
			runs = append(runs, Summarise(record))
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID)) })
	return runs, nil
}

// Calls pairs each request among events with its reply.
func Calls(events []assay.Event) []Call {
	calls := []Call{}
	waiting := map[string]int{} // by role
	for _, event := range events {
		i, asked := waiting[event.Role]
		switch {
		case event.Kind == assay.EventModelCalled && event.Hashes != nil:
			waiting[event.Role] = len(calls)
			calls = append(calls, Call{Time: event.Time, Role: event.Role, Model: event.Model, Hashes: *event.Hashes})
		case event.Kind == assay.EventModelReplied && asked:
			calls[i].Model, calls[i].Usage = cmp.Or(event.Model, calls[i].Model), event.Usage // a fallback may have answered
			delete(waiting, event.Role)
		}
	}
	return calls
}

// Filter returns the events of any of the kinds and any of the roles. An empty list means all.
func Filter(events []assay.Event, kinds, roles []string) []assay.Event {
	among := func(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	return slices.DeleteFunc(append([]assay.Event{}, events...), func(event assay.Event) bool {
		return !among(kinds, string(event.Kind)) || !among(roles, event.Role)
	})
}
