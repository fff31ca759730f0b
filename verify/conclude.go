package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/internal/syntax"
)

// conclude rules on a round. It ran as a check of its own, or else as a trial, which may have its control.
func (j *judge) conclude(ctx context.Context, a *attempt, found *result, c *check, control *result) error {
	set, f := a.set, a.fault
	isSound := len(set.tests) > 0 || set.trace == nil || !set.trace.upset
	hadEffect := f.rewrite == nil && found.hits[f.Number] != nil && isSound || f.rewrite != nil && (f.undoes() || !found.hasUnloaded())
	red := set.lost(found, Status.red)
	if found.TimedOut && len(red) == 0 {
		red = a.tests
	}
	if f.rewrite == nil && len(set.tests) > 0 {
		red = where(red, set.trace.probed.passed) // the others fail for the probes alone
	}
	heeded := where(red, func(id testID) bool { return !j.onlyCrashes(set, id, found) })
	if hadEffect {
		a.missedBy = append(a.missedBy, where(a.tests, found.passed)...)
	}
	if hadEffect && len(heeded) > 0 {
		confirmed, err := j.passingWithout(ctx, a, heeded, c, control, found)
		if err != nil {
			return err
		}
		if len(confirmed) > 0 {
			a.outcome, a.noticedBy, a.breaksBuild = noticed, confirmed, found.hasUnloaded()
			return nil
		}
	}
	switch isClear := len(red) == 0 && found.Problem == ""; {
	case hadEffect && len(red) > 0 && len(heeded) == 0 && !a.goesOn() && len(where(a.tests, found.passed))+len(red) < len(a.tests):
		a.outcome, a.stoppedAtCrash = pending, true
	case !isClear && (!hadEffect && f.rewrite != nil || len(heeded) == 0 || len(a.tests) == len(set.tests) && c != nil):
		a.outcome = void
	case !isClear || !a.isLastRound(found, c == nil):
		a.widen()
	case hadEffect:
		a.outcome = unnoticed
	default:
		a.outcome = void
	}
	return nil
}

// passingWithout returns those of some tests that pass when the fault is off, if any do. That tells one that notices from one
// that needs the tests before it, or more time.
func (j *judge) passingWithout(ctx context.Context, a *attempt, ids []testID, c *check, control, found *result) ([]testID, error) {
	set, hung := a.set, found.TimedOut
	switch {
	case control != nil:
		return where(ids, control.passed), nil
	case c == nil:
		tests := where(a.tests, func(id testID) bool { return hung || found.of(id) != StatusMissing }) // the trial may have ended at a failure
		trials, err := j.runInTurn(ctx, set, []runners.Trial{set.trial(runners.ArmNothing, tests, false)}, tests, "without the fault, to confirm that")
		if err != nil || len(trials.trials) == 0 {
			return nil, err
		}
		return where(ids, trials.trials[0].passed), nil
	case !hung && (!set.runner().KeepsOrder() || c == set.check && (c.whole == nil || set.isSteady)):
		return ids, nil
	case !hung && len(set.tests) > 0 && (a.round == reachingTests || a.round == allTests && c == set.check):
		c = set.check.only(ids[:min(len(ids), few)])
	}
	passes := func(id testID) bool { return set.passes[c.suite.Command][id] }
	if hung || !slices.ContainsFunc(ids, passes) {
		on := tree{fmt.Sprintf("without the fault in %s, to confirm that", a.fault.part), set.on.overlay}
		if a.fault.rewrite == nil {
			on = j.withPlan(set.on, set.plan, on.name)
		}
		sound := c.limitedBy(a.soundTime()).arming(runners.ArmNothing)
		sound.failsFast = false
		found, err := j.run(ctx, sound, on)
		if err != nil || found.TimedOut {
			return nil, err
		}
		set.notePasses(c, found)
	}
	return where(ids, passes), nil
}

var (
	crash = lazy.Regexp(`\b(Type|Attribute|Key|Index|Name|UnboundLocal|Reference|ZeroDivision)Error\b|panic: runtime error|` +
		`NullPointerException|OutOfBoundsException|index out of bounds|attempt to \w+ with overflow|` + syntax.TrapMessage)
	asserts = lazy.Regexp(`(?i)assert|expect|should|require|raises|throws|check|verify|want|\b[tb]\.(error|fatal|fail|is|not|true|false|deep|like|snap)|// output`)
)

// onlyCrashes reports whether a test fails for a crash that it does not look for. One that asserts nothing holds no code so,
// unless it is there to show that the change ends a crash.
func (j *judge) onlyCrashes(set *testSet, id testID, found *result) bool {
	if id.Name == "" || set.needChange[id.withoutCase()] || !crash().MatchString(found.outputOf(id)) {
		return false
	}
	text := j.change.written(id).Text
	return text != "" && !asserts().MatchString(text)
}
