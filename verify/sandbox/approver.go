package sandbox

import (
	"cmp"
	"context"
	"fmt"
)

// An Approver puts a decision to whoever the host answers to. A [Workspace] asks it one thing at a time.
// A run that has one also puts its plan to it, whatever the mode, and ends if that is not approved.
type Approver interface {
	// Approve blocks until there is a decision or ctx ends. An error means that nobody could be asked.
	Approve(ctx context.Context, proposal Proposal) (Decision, error)
}

// Kind says what a [Proposal] or a [Rule] is about.
type Kind string

// The kinds of proposal.
const (
	KindWrite    Kind = "write"    // writing or removing a file
	KindCommand  Kind = "command"  // running a script
	KindTool     Kind = "tool"     // calling a host's or an MCP server's tool
	KindPlan     Kind = "plan"     // carrying out a plan
	KindQuestion Kind = "question" // a question about the task, which [Decision.Answer] answers
)

// A Proposal is something that waits for approval. Its texts may hold a model's words: show them as text.
type Proposal struct {
	Kind Kind
	// Subject is the project-relative path, the script or the tool's name.
	Subject string
	// Summary says in full what would be done. For a write it is a unified diff.
	Summary string
	// ReadOnly promises that nothing would change, so no [Mode] objects.
	ReadOnly bool
	// Correctable says that a [Decision.Correction] would be acted on.
	Correctable bool
	// CallID is the ID of the model's tool call that led to it, if one did. A run fills it in.
	CallID string
}

// A Decision answers a Proposal.
type Decision struct {
	Approved bool
	Reason   string // why not; optional
	Answer   string // to a question
	// Correction says what to change in a plan that is not approved. The plan is then made anew, and put to the Approver again.
	Correction string
}

// Ask puts a proposal, such as a plan or a question, to the Approver whatever the mode and the rules, and waits
// its turn to do so. If there is no Approver, the error matches [ErrRefused].
func (w *Workspace) Ask(ctx context.Context, proposal Proposal) (Decision, error) {
	if w.opts.Approver == nil {
		return Decision{}, refuse("this %s needs approval, and there is nobody to ask; do without it, or give up", proposal.Kind)
	}
	select {
	case w.asking <- struct{}{}:
		defer func() { <-w.asking }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return Decision{}, err
	}
	decision, err := w.opts.Approver.Approve(ctx, proposal)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Decision{}, fmt.Errorf("ask for approval: %w", err)
	}
	return decision, nil
}

// approve turns a decision against a proposal into a refusal.
func (w *Workspace) approve(ctx context.Context, proposal Proposal) error {
	decision, err := w.Ask(ctx, proposal)
	if err != nil || decision.Approved {
		return err
	}
	return refuse("the user declined this %s: %s", proposal.Kind, cmp.Or(decision.Reason, "do not try it in another way"))
}
