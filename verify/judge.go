package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/internal/syntax"
)

// maxFeedback bounds what a change's author is told.
const maxFeedback = 12_000

// A judge gathers what speaks for and against a change.
type judge struct {
	*bench
	trials   []*trial
	contract *contractTrial // nil if there is none
	own      []*ownTests    // by suite

	objections []objection
	proofs     []proof
	witnesses  []*witness // the independent checks that turned green
	parts      []*part
	held       bool // independent checks notice a fault in each part
	faults     int  // broken trees so far, against Options.MaxSabotage

	evidence   []Evidence
	findings   []Finding
	superseded []SupersededTest
	excused    []syntax.Excerpt // the tests whose lost assertions need no objection of their own
	feedback   []string
	vault      *secret.Vault // see [judge.secrets]
}

// A proof is an independent check that went from failing to passing.
type proof struct {
	source   Source
	sentence string
}

func (j *judge) measure(ctx context.Context) error {
	j.trials = nil
	for _, c := range j.checks {
		if len(j.change.listed) == 0 && !c.accepts {
			continue
		}
		t, err := j.try(ctx, c)
		if err != nil {
			return err
		}
		j.trials = append(j.trials, t)
	}
	return nil
}

func (j *judge) suites() []*trial {
	return slices.DeleteFunc(slices.Clone(j.trials), func(t *trial) bool { return !t.isSuite })
}

func (j *judge) object(o objection) { j.objections = append(j.objections, o) }

// sendBack objects, and passes the problem on to the change's author, who may be able to mend it.
func (j *judge) sendBack(o objection) {
	j.object(o)
	j.feedback = append(j.feedback, strings.TrimSpace(o.located()+" "+o.Remedy+"\n"+o.Output))
}

// sendBackIf is sendBack where the condition holds, and otherwise only objects.
func (j *judge) sendBackIf(condition bool, o objection) {
	if condition {
		j.sendBack(o)
	} else {
		j.object(o)
	}
}

// located returns the message, after its place unless it names the file or a test.
func (o objection) located() string {
	if strings.Contains(o.Message, o.Path) || o.Gap == GapStillRed || o.Gap == GapTestsChanged {
		return o.Message
	}
	return o.Place() + ": " + o.Message
}

// weighs reports whether some objection is at least as heavy as w.
func (j *judge) weighs(w weight) bool {
	return slices.ContainsFunc(j.objections, func(o objection) bool { return o.weight <= w })
}

func (j *judge) has(gap Gap) bool {
	return slices.ContainsFunc(j.objections, func(o objection) bool { return o.Gap == gap })
}

// open reports whether more evidence could still raise the verdict.
func (j *judge) open() bool { return !j.weighs(blocks) && len(j.proofs) == 0 }

func (j *judge) verdict() Verdict {
	switch {
	case j.weighs(fails):
		return Failed
	case len(j.proofs) > 0 && !j.weighs(blocks):
		return Verified
	case len(j.objections) == 0 && j.held:
		return NoRegression
	default:
		return Unverified
	}
}

func (j *judge) report() *Report {
	redactor := j.redactor()
	slices.SortStableFunc(j.objections, gravestFirst)
	r := &Report{
		Schema:     Schema,
		Verdict:    j.verdict(),
		Gaps:       []Gap{},
		Objections: []Objection{},
		Superseded: append([]SupersededTest{}, j.superseded...),
		NotChecked: append([]string{}, j.notChecked...),
		Findings:   append([]Finding{}, j.findings...),
		Feedback:   clip.Middle(strings.Join(j.feedback, "\n\n"), maxFeedback),
		ShownPatch: j.change.patch,
	}
	for _, o := range j.objections {
		if r.Objections = append(r.Objections, o.Objection); !slices.Contains(r.Gaps, o.Gap) {
			r.Gaps = append(r.Gaps, o.Gap)
		}
	}
	r.Tested = !slices.ContainsFunc(r.Gaps, func(gap Gap) bool { return !gap.allowsTested() })
	r.Reason = j.reason(r.Verdict)
	r.Summary = j.howTested(r) + " " + j.howVerified(r)
	r.Evidence = j.evidenceFor(r.Verdict)
	if j.contract != nil {
		r.Contract = j.contract.shown()
	}
	return secret.Redacted(redactor, r)
}
