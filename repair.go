package assay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// Judge returns the stage that asks for the verdict, and has the coder repair what it objects to while that helps.
// Then it calls [Run.ResolveDifferences] and [Run.AddTests]. A pipeline without it has no repairs, and still ends in a verdict.
func Judge() Stage {
	return builtin(stageVerdict, func(ctx context.Context, run *Run) error {
		for {
			if again, err := run.Repair(ctx); err != nil {
				return err
			} else if !again {
				break
			}
		}
		if err := run.ResolveDifferences(ctx); err != nil {
			return err
		}
		if err := run.AddTests(ctx); err != nil {
			return err
		}
		return run.ResolveDifferences(ctx) // the new tests may have brought the first ones to light
	})
}

// Repair hands the coder what the verdict objects to, if it objects and [WithRepairs] leaves the run a round. It reports
// whether another round could help. The last round is for the model of [WithEscalation], if there is one.
func (r *Run) Repair(ctx context.Context) (again bool, err error) {
	if r.done.BeforeRound != nil {
		return false, nil // half a single round is not mended: [Run.giveRound] settles it
	}
	rounds := r.opts.repairs
	judged, err := r.Verdict(ctx)
	if err != nil || judged.Feedback == "" || r.done.Repairs >= rounds {
		return false, err
	}
	before := r.last
	r.job.events.progress(fmt.Sprintf("Repair %d of %d: %s", r.done.Repairs+1, rounds, judged.Reason))
	if err := r.askForRepair(ctx, judged); err != nil {
		return false, err
	}
	r.done.Repairs++
	if err := r.save(ctx); err != nil {
		return false, err
	}
	if _, err := r.Verdict(ctx); err != nil {
		return false, err
	}
	if after := r.last; after != before && (after.state != before.state || after.report.Reason != judged.Reason || len(r.job.checks.Live) > 0) {
		return true, nil
	}
	if r.opts.stronger == nil {
		return false, nil // a model that made no difference would say the same again
	}
	r.done.Repairs = max(r.done.Repairs, rounds-1) // on to the stronger one, unless that was it
	return true, nil
}

func (r *Run) askForRepair(ctx context.Context, judged *verify.Report) error {
	coder, prompt := Profile{Name: Coder}, prompts.Render("repair", r.job.withHints(ctx, judged.Feedback))
	if unasked := unexpected(judged); len(unasked) > 0 {
		prompt += "\n\n" + prompts.Render("repair_differences", quoteDifferences(unasked, r.Window()))
	}
	if isLast := r.done.Repairs+1 == r.opts.repairs; isLast && r.opts.stronger != nil {
		coder.Provider, prompt = r.opts.stronger, prompts.Render("escalate", quotePatch(judged.Patch, r.Window()))+"\n\n"+prompt
	}
	account, err := r.Work(ctx, coder, prompt)
	r.addToClaim(account) // also a stronger model's that changed nothing
	return err
}

// ResolveDifferences gives the coder one round for the functions that now answer otherwise although nothing shows that they
// are meant to: it mends the code, or adds a test that states the new behaviour. The rules are those of [Run.AddTests].
func (r *Run) ResolveDifferences(ctx context.Context) error {
	return r.giveRound(ctx, roundForDifferences, &r.done.AskedAboutDifferences, func(judged *verify.Report) (progress, prompt string) {
		unasked := unexpected(judged)
		if len(unasked) == 0 {
			return "", ""
		}
		return "Asking about what now answers otherwise: " + clip.List(differing(judged), maxListed), prompts.Render("resolve_differences", quoteDifferences(unasked, r.Window()))
	})
}

// AddTests gives the coder one round to add tests for the changed lines that no test runs, if the verdict has nothing
// else to mend. A run has one such round, which counts as one of [WithRepairs]. It is taken back if it leaves the
// verdict worse or is cut short. The run goes on even then, unless its context has ended or there is an error.
func (r *Run) AddTests(ctx context.Context) error {
	return r.giveRound(ctx, roundForTests, &r.done.AskedForTests, func(judged *verify.Report) (progress, prompt string) {
		places := placesToTest(judged)
		if len(places) == 0 {
			return "", ""
		}
		return "Asking for tests that run " + clip.List(places, maxListed), prompts.Render("add_tests", places)
	})
}

// A round is one that the coder gets once in a run, and that is taken back if it does harm. It completes "the round for".
type round string

const (
	roundForTests       round = "tests"
	roundForDifferences round = "differences"
)

// giveRound gives it unless asked says that it has begun before, or request has no prompt for the verdict.
func (r *Run) giveRound(ctx context.Context, kind round, asked *bool, request func(*verify.Report) (progress, prompt string)) error {
	if r.done.BeforeRound != nil { // an earlier attempt was killed in a round
		if err := r.settleRound(ctx, ""); err != nil {
			return err
		}
	}
	if *asked || r.done.Repairs >= r.opts.repairs || r.job.config.Policy.Mode == sandbox.Plan {
		return nil
	}
	judged, err := r.Verdict(ctx)
	if err != nil || judged.Verdict == verify.Failed || judged.Feedback != "" {
		return err
	}
	progress, prompt := request(judged)
	if prompt == "" {
		return nil
	}
	mark, err := r.job.dir.Mark(ctx)
	if err != nil {
		return fmt.Errorf("taking a snapshot before the round for %s: %w", kind, err)
	}
	r.job.events.progress(progress)
	r.done.Repairs++
	*asked, r.done.BeforeRound = true, &fallback{
		Round: kind, Snapshot: mark, Verdict: judged.Verdict, Gaps: judged.Gaps, NotRun: countNotRun(judged), Differing: len(differing(judged)),
	}
	if err := r.save(ctx); err != nil {
		return err
	}
	state := r.last.state
	account, err := r.askWorker(ctx, Profile{Name: Coder}, prompt)
	if err == nil {
		if r.job.state(ctx) == state {
			account = ""
		}
		if err = r.settleRound(ctx, account); r.done.BeforeRound == nil {
			return err
		}
	}
	end := endOf(ctx, err)
	r.takeBackRound(ctx, "it was cut short ("+string(end.stop)+")")
	if ctx.Err() == nil && (end.stop != StopError || modelFailed(err)) {
		return r.save(ctx)
	}
	r.done.Repairs--
	*asked = false // a run that is resumed gets the round anew
	return end
}

// maxPlacesToTest bounds what one round asks for.
const maxPlacesToTest = 50

// placesToTest gives only places: a report's sentences may name the contract's tests. No new test can run removed code.
func placesToTest(judged *verify.Report) (places []string) {
	for _, spot := range judged.Spots() {
		if spot.Start.State == verify.LineNotRun && !spot.Start.Removed && len(places) < maxPlacesToTest {
			places = append(places, spot.Place())
		}
	}
	return places
}

func countNotRun(report *verify.Report) (count int) {
	for _, line := range report.Lines {
		if line.State == verify.LineNotRun {
			count++
		}
	}
	return count
}

func unexpected(report *verify.Report) []verify.Difference {
	return slices.DeleteFunc(slices.Clone(report.Differences), func(d verify.Difference) bool { return d.Expected })
}

// differing returns the places of the functions that have a difference which is not expected.
func differing(report *verify.Report) (places []string) {
	for _, d := range unexpected(report) {
		if !slices.Contains(places, d.Place()) {
			places = append(places, d.Place())
		}
	}
	return places
}

// quoteDifferences lists as many as fit into their share of a context window of so many tokens, the unexpected ones first.
func quoteDifferences(differences []verify.Difference, window int) string {
	var list strings.Builder
	room, left := min(maxQuotedPatch/4, window*clip.BytesPerToken/8), len(differences)
	for _, expected := range []bool{false, true} {
		for _, d := range differences {
			if d.Expected == expected && list.Len() < room {
				list.WriteString(prompts.Render("difference", d) + "\n")
				left--
			}
		}
	}
	if left > 0 {
		fmt.Fprintf(&list, "- and %d more", left)
	}
	return strings.TrimSpace(list.String())
}

// A fallback is the work as it was before a round, and how it was judged.
type fallback struct {
	Round     round          `json:"round,omitempty"` // empty in a ledger from when there was only the one for tests
	Snapshot  string         `json:"snapshot"`
	Verdict   verify.Verdict `json:"verdict"`
	Gaps      []verify.Gap   `json:"gaps"`
	NotRun    int            `json:"not_run"`
	Differing int            `json:"differing,omitempty"`
}

// beats reports whether the work is now judged worse. Tests that come with a change always risk the gap self_tested.
// They also give new inputs, and a difference that those show was there before. Mending a difference is worth a line that no test runs.
func (f *fallback) beats(now *verify.Report) bool {
	if now.Verdict != f.Verdict {
		return now.Verdict < f.Verdict
	}
	borne, losesLines := []verify.Gap{verify.GapSelfTested, verify.GapBehaviourDiffers}, countNotRun(now) > f.NotRun
	if f.Round == roundForDifferences {
		switch count := len(differing(now)); {
		case count > f.Differing:
			return true
		case count < f.Differing:
			borne, losesLines = append(borne, verify.GapUntestedLines), false
		}
	}
	isNew := func(gap verify.Gap) bool { return !slices.Contains(borne, gap) && !slices.Contains(f.Gaps, gap) }
	return losesLines || slices.ContainsFunc(now.Gaps, isNew)
}

// settleRound keeps the round, with the coder's account of it, or takes it back.
func (r *Run) settleRound(ctx context.Context, account string) error {
	now, err := r.Verdict(ctx)
	if err != nil {
		return err
	}
	if r.done.BeforeRound.beats(now) {
		r.takeBackRound(ctx, "it made the verdict worse")
	} else {
		r.done.BeforeRound = nil
		r.addToClaim(account)
	}
	return r.save(ctx)
}

func (r *Run) takeBackRound(ctx context.Context, why string) {
	name := "the round for " + string(cmp.Or(r.done.BeforeRound.Round, roundForTests))
	undo, err := r.job.dir.TakeBack(context.WithoutCancel(ctx), r.done.BeforeRound.Snapshot)
	if r.done.BeforeRound = nil; err != nil {
		r.job.events.warn(name+" could not be taken back, though "+why, err)
		return
	}
	text := "took back " + name + ", since " + why
	if undo != "" {
		text += "; snapshot " + undo + " has it"
	}
	r.job.events.warning(text)
	r.Note(prompts.Render("taken_back", name))
}
