package screen

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/assay/assay/examples/assay/internal/input"
	"github.com/assay/assay/verify/sandbox"
)

// Approver returns an Approver that shows each proposal in full and reads the answer from keyboard.
// With aboutPlan, showing the plan is left to it; without, it lets any plan go ahead.
func (p *Progress) Approver(keyboard io.Reader, aboutPlan bool) sandbox.Approver {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asks = aboutPlan
	return approver{p, bufio.NewReader(keyboard), aboutPlan}
}

type approver struct {
	progress  *Progress
	keyboard  *bufio.Reader
	aboutPlan bool
}

func (a approver) Approve(ctx context.Context, proposal sandbox.Proposal) (sandbox.Decision, error) {
	if proposal.Kind == sandbox.KindPlan && !a.aboutPlan {
		return sandbox.Decision{Approved: true}, nil
	}
	a.progress.pause(true)
	defer a.progress.pause(false)
	question := a.progress.screen.proposal(proposal)
	if proposal.Kind == sandbox.KindQuestion {
		answer, err := a.ask(ctx, question)
		return sandbox.Decision{Approved: answer != "", Answer: answer}, err
	}
	choices := " [y/N] "
	if proposal.Correctable {
		choices = " [y/N] or say what to change: "
	}
	for {
		switch answer, err := a.ask(ctx, question+choices); strings.ToLower(answer) {
		case "y", "yes":
			return sandbox.Decision{Approved: true}, nil
		case "", "n", "no":
			return sandbox.Decision{}, err
		default:
			if proposal.Correctable {
				return sandbox.Decision{Correction: answer}, nil
			}
		}
	}
}

// ask returns the line that is typed, and nothing at the end of input.
func (a approver) ask(ctx context.Context, question string) (string, error) {
	a.progress.screen.prompt(question)
	answer, err := input.Await(ctx, func() (string, error) { return a.keyboard.ReadString('\n') })
	if err == nil {
		return strings.TrimSpace(answer), nil
	}
	a.progress.screen.line()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return "", err
}

// proposal shows all of a proposal, and returns what to ask about it.
func (s *Screen) proposal(p sandbox.Proposal) (question string) {
	switch p.Kind {
	case sandbox.KindPlan:
		s.Text(strings.TrimSpace(p.Summary))
	case sandbox.KindWrite:
		s.diff(strings.Split(strings.TrimSuffix(p.Summary, "\n"), "\n"))
	default:
		s.quote(p.Summary, math.MaxInt)
	}
	return Question(p)
}

// Question returns what to ask about a proposal. It is not escaped.
func Question(p sandbox.Proposal) string {
	switch p.Kind {
	case sandbox.KindPlan:
		return "Go ahead?"
	case sandbox.KindWrite:
		return "Change " + p.Subject + "?"
	case sandbox.KindQuestion:
		return "Your answer (none ends the run): "
	case sandbox.KindCommand:
		return "Run this command?"
	default:
		return "Call " + p.Subject + "?"
	}
}

// pause keeps the footer out of the way of a question.
func (p *Progress) pause(asking bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking = asking
	p.screen.setFooter()
}

func (s *Screen) prompt(question string) { s.write(s.render([]span{bold.of(question)})) }

// AskSecret reads a line from a terminal without showing it.
func (s *Screen) AskSecret(ctx context.Context, keyboard *os.File, question string) ([]byte, error) {
	fd := int(keyboard.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	s.prompt(question)
	secret, err := input.Await(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	s.line()
	return secret, errors.Join(err, term.Restore(fd, state)) // an interrupted read leaves the echo off
}
