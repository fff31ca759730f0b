package chat

import (
	"strings"
	"time"

	"github.com/assay/assay/examples/assay/internal/chat/layout"
	"github.com/assay/assay/examples/assay/internal/chat/textarea"
	"github.com/assay/assay/examples/assay/internal/screen"
	"github.com/assay/assay/verify/sandbox"
)

// How long the keyboard must rest after a request appears before keys go to its answer, and how long if a
// message is half written. Until then they go to the message, so nothing typed ahead can approve.
const (
	restTime        = 400 * time.Millisecond
	restWhileTyping = 1500 * time.Millisecond
)

// A request is a proposal that waits for the user.
type request struct {
	sandbox.Proposal
	decided chan sandbox.Decision

	shown  *entry
	armed  bool // keys go to answer
	answer textarea.Editor
}

// withdrawn says that a request needs no answer any more.
type withdrawn struct{ *request }

func (m *model) ask(r *request) {
	m.request, m.quietSince = r, time.Now()
	r.shown = m.transcript.add(r.draw)
	m.transcript.reveal(r.shown)
}

func (m *model) armRequest() {
	rest := restTime
	if m.message.Text() != "" {
		rest = restWhileTyping
	}
	if m.tooSmall() { // the request is not in sight
		m.quietSince = time.Now()
	}
	if m.request != nil && time.Since(m.quietSince) >= rest {
		m.request.armed = true
	}
}

func (m *model) dismiss(r *request) {
	if m.transcript.remove(r.shown); m.request == r {
		m.request = nil
	}
}

// answer takes any words but a plain yes or no for a correction, or for the reason to reject what takes none.
func (m *model) answer(text string) {
	r := m.request
	decision := sandbox.Decision{}
	switch word := strings.ToLower(text); {
	case r.Kind == sandbox.KindQuestion:
		decision = sandbox.Decision{Approved: true, Answer: text}
	case word == "y" || word == "yes":
		if decision.Approved = true; r.Kind == sandbox.KindPlan && m.session.currentMode() == sandbox.Plan {
			m.session.setMode(sandbox.Normal)
		}
	case word == "auto":
		decision.Approved = true
		m.session.setMode(sandbox.Auto)
	case word == "n" || word == "no":
	case r.Correctable:
		decision.Correction = text
	default:
		decision.Reason = text
	}
	m.dismiss(r)
	r.decided <- decision
}

// draw shows all of the proposal, however long.
func (r *request) draw(f frame) []string {
	width := f.width - len(margin)
	switch r.Kind {
	case sandbox.KindPlan, sandbox.KindQuestion:
		return layout.Indent(margin, layout.Markdown(width, r.Summary))
	case sandbox.KindWrite:
		return layout.Indent(margin, layout.Verbatim(width, diffLines(r.Summary)...))
	default:
		return layout.Indent(margin, layout.Verbatim(width, layout.Plain.Lines(r.Summary)...))
	}
}

// prompt returns the question, and how to answer it.
func (r *request) prompt(width int) []string {
	question := screen.Question(r.Proposal)
	reject := "reject, or type why"
	if r.Correctable {
		reject = "reject, or type a change"
	}
	choices := []string{choice("y", "approve · ") + choice("n", reject), choice("auto", "approve, and stop asking")}
	if oneRow := strings.Join(choices, layout.Dim.Of(" · ")); layout.Width(oneRow) <= width {
		choices = []string{oneRow}
	}
	if r.Kind == sandbox.KindQuestion {
		question, choices = "The model asks you", []string{layout.Dim.Of("Type your answer")}
	}
	if !r.armed {
		clear(choices)
		choices[0] = layout.Dim.Of("Waiting for a pause in your typing")
	}
	return append([]string{layout.Bold.And(layout.Yellow).Of(question)}, choices...)
}

func choice(word, meaning string) string { return layout.Bold.Of(word) + " " + layout.Dim.Of(meaning) }
