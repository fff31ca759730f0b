package assay

import (
	"context"
	"errors"
	"slices"

	"github.com/assay/assay/snapshot"
)

// A pastTurn is what it takes to undo a turn of a conversation.
type pastTurn struct {
	files              *snapshot.Snapshot // before it
	changed            map[string]bool    // by path; nil if that is unknown
	history            []snapshot.Loss    // what git lost in it
	known              memory
	journal, retrieved int   // the lengths of the run's
	lost               error // why it can no longer be undone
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
	r, turn := c.run, c.turns[len(c.turns)-1]
	restored, err := acting(ctx, r, func() (*snapshot.Restored, error) { return turn.revert(ctx) })
	r.rest(ctx)
	if err != nil {
		return nil, err
	}
	c.turns, c.last = c.turns[:len(c.turns)-1], nil
	r.journal, r.retrieved, r.claim = r.journal[:turn.journal], r.retrieved[:turn.retrieved], ""
	r.events.emit(Event{Kind: EventUndone})
	return restored, c.openSession(c.profile, turn.known)
}

func (t *pastTurn) revert(ctx context.Context) (*snapshot.Restored, error) {
	if t.lost != nil {
		return nil, t.lost
	}
	comparison, err := t.files.Compare(ctx, t.files.Dir)
	if err != nil {
		return nil, err
	}
	later := func(change snapshot.Change) bool { return t.changed != nil && !t.changed[change.Path] }
	restored, err := t.files.Revert(ctx, slices.DeleteFunc(comparison.Changes, later))
	if err != nil || len(t.history) == 0 {
		return restored, err
	}
	recovered, err := t.files.RestoreHistory(ctx, t.history)
	if err != nil {
		return nil, err
	}
	restored.History = recovered.History
	return restored, nil
}

// endTurn tells the latest turn's changes from those that the user goes on to make, and stores the turn.
func (c *Conversation) endTurn(ctx context.Context) error {
	turn := &c.turns[len(c.turns)-1]
	c.run.rest(ctx)
	turn.history, _ = turn.files.LostHistory(ctx) // what cannot be examined has just been warned of
	end := entry{History: new(c.memory().history.Since(turn.known.history))}
	if comparison, err := turn.files.Compare(ctx, turn.files.Dir); err == nil {
		c.noteChanges(turn, comparison.Changes)
		end.Verbatim.Turn = &storedTurn{Changes: storeChanges(comparison.Changes)}
	}
	return c.run.events.record(end)
}

func (c *Conversation) noteChanges(turn *pastTurn, changes []snapshot.Change) {
	turn.changed = map[string]bool{}
	for _, change := range changes {
		turn.changed[change.Path] = true
		if change.Kind == snapshot.Added {
			c.run.added[change.Path] = true
		}
	}
}
