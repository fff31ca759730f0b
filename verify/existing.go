package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/runners"
)

// existingTests weighs the project's tests as they were, one by one.
func (j *judge) existingTests(ctx context.Context) error {
	for _, t := range j.suites() {
		j.brokenTests(t)
		j.newlyRed(t)
		j.lostTests(t, SourceExistingTests)
		j.troubledSuite(t)
		if err := j.unexplainedFailure(ctx, t); err != nil {
			return err
		}
	}
	for _, t := range j.suites() {
		if err := j.fixedTests(ctx, t); err != nil {
			return err
		}
	}
	for _, t := range j.suites() {
		j.remainingTests(t)
	}
	return nil
}

// brokenTests rules on tests that pass on the base and fail with the change.
func (j *judge) brokenTests(t *trial) {
	fails := func(r *result, id testID) bool { return r.of(id) == StatusFailed || r.of(id) == StatusBroken }
	broken := where(t.stable(t.base.with(StatusPassed)), func(id testID) bool { return fails(t.examined, id) })
	both := where(broken, func(id testID) bool { return fails(t.delivered, id) })
	if unloaded := where(both, func(id testID) bool { return t.examined.of(id) == StatusBroken }); len(unloaded) > 0 {
		j.sendBack(noLongerLoads(j.about(t.examined, t.examined.blamed(unloaded))))
	}
	if failing := where(both, func(id testID) bool { return t.examined.of(id) == StatusFailed }); len(failing) > 0 {
		j.sendBack(regression(j.about(t.examined, failing)))
	}
	j.record(SourceExistingTests, t, both, true, "")
	rewritten := except(broken, both)
	j.objectToEach(testRewritten, t.examined, rewritten)
	j.record(SourceExistingTests, t, rewritten, true, "as first written; the change altered or removed it")
}

// newlyRed rules on what is red with the change and had no result without it: a package without
// tests that no longer builds, or a test that was skipped or never started.
func (j *judge) newlyRed(t *trial) {
	if len(t.base.Tests) == 0 || t.examined.TimedOut {
		return
	}
	seen := groupsOf(t.base.ids())
	red := where(t.stable(t.examined.red()), func(id testID) bool {
		if id.Name == "" { // one with a test that passed is a regression already, and one with red tests stays red
			return !seen[id]
		}
		return t.base.of(id) == StatusSkipped && t.delivered.of(id).red() || t.base.of(id) == StatusMissing
	})
	unbuilt := where(red, func(id testID) bool {
		return id.Name == "" && id.Runner == runners.Go && t.delivered.of(id) == StatusBroken && t.base.RanTests && !t.base.TimedOut
	})
	if len(unbuilt) > 0 {
		j.sendBack(doesNotBuild(j.about(t.examined, unbuilt)))
	}
	if others := except(red, unbuilt); len(others) > 0 {
		j.sendBack(newlyRed(j.about(t.examined, others)))
	}
	j.record(SourceExistingTests, t, red, true, "")
}

// troubledSuite rules on a suite that could not give all its results.
func (j *judge) troubledSuite(t *trial) {
	for _, r := range []*result{t.examined, t.delivered, t.base} {
		switch {
		case r.Fault != "":
			j.object(noResults(facts{check: t.name, detail: r.cause(), output: r.Output}))
			return
		case r.TimedOut && (r != t.base || r == t.examined):
			f := facts{check: t.name, detail: t.timeout.String()}
			if hanging := r.with(StatusTimedOut); len(hanging) > 0 {
				f.detail, f.at = f.detail+", at "+clip.List(labels(hanging), few), j.placeOf(hanging[0])
				j.record(SourceExistingTests, t, hanging, true, "")
			}
			j.sendBackIf(!t.base.TimedOut, suiteHangs(f))
			return
		}
	}
	if t.base.TimedOut {
		j.leftOut("Before the change %s ran out of time, so some of its tests have no earlier result.", t.name)
	}
}

// fixedTests rules on tests that pass only with the change.
func (j *judge) fixedTests(ctx context.Context, t *trial) error {
	redGroups := groupsOf(t.stillRed())
	counting := func(id testID) bool { return !redGroups[id.group()] }
	if mended := t.turnedGreen(StatusFailed, StatusTimedOut, StatusBroken); len(mended) > 0 {
		j.witnesses = append(j.witnesses, t.witness(j.examinedTree(), mended))
	}
	if half, beside := t.halfMended(); len(half) > 0 && !j.weighs(fails) {
		f := j.about(t.examined, beside)
		f.detail = named(half, "passes", "pass")
		j.sendBackIf(j.open(), halfMended(f))
		j.record(SourceExistingTests, t, half, false, "another test beside it still fails")
	}
	if fixed := where(t.turnedGreen(StatusFailed, StatusTimedOut), counting); len(fixed) > 0 {
		j.prove(SourceExistingTests, named(fixed, "fails without the change and passes with it.", "fail without the change and pass with it."))
		j.record(SourceExistingTests, t, fixed, true, "")
	}
	loaded := where(t.turnedGreen(StatusBroken), counting)
	if len(loaded) == 0 || !j.open() {
		j.record(SourceExistingTests, t, loaded, false, "")
		return nil
	}
	subject := named(loaded, "builds and passes", "build and pass")
	proves, err := j.loadingProves(ctx, t, loaded, subject)
	if proves {
		j.prove(SourceExistingTests, subject+" only with the change, and not when it is broken on purpose.")
	}
	j.record(SourceExistingTests, t, loaded, proves, "")
	return err
}

func (j *judge) prove(source Source, sentence string) {
	j.proofs = append(j.proofs, proof{source, sentence})
}

// stillRed returns the tests that fail with the change, or that failed and now do not run.
func (t *trial) stillRed() []testID {
	silenced := where(t.base.red(), func(id testID) bool { return id.Name != "" && !t.examined.passed(id) })
	return sorted(slices.Concat(t.examined.red(), silenced))
}

// halfMended returns the tests that turned green in a package or file that still has red ones, and those.
func (t *trial) halfMended() (mended, red []testID) {
	redGroups := groupsOf(t.stillRed())
	mended = where(t.turnedGreen(StatusFailed, StatusTimedOut, StatusBroken), func(id testID) bool { return redGroups[id.group()] })
	mendedGroups := groupsOf(mended)
	return mended, where(t.stillRed(), func(id testID) bool { return mendedGroups[id.group()] })
}

// remainingTests lists the tests that the change made no difference to.
func (j *judge) remainingTests(t *trial) {
	if unstable := where(sorted(slices.Concat(t.base.ids(), t.examined.ids())), func(id testID) bool { return t.unstable[id] }); len(unstable) > 0 {
		j.record(SourceExistingTests, t, unstable, false, "ended otherwise when it was run again")
		j.leftOut("%s not end the same way twice, and counted for nothing.", named(unstable, "did", "did"))
	}
	if skipped := where(t.examined.with(StatusSkipped), func(id testID) bool { return t.base.of(id) == StatusSkipped && !t.delivered.passed(id) }); len(skipped) > 0 {
		if len(skipped) == 1 {
			j.leftOut("%s is skipped, with and without the change.", skipped[0])
		} else {
			j.leftOut("%d tests are skipped, with and without the change, such as %s.", len(skipped), skipped[0])
		}
	}
	if steady := t.steady(); len(steady) > 0 {
		name := fmt.Sprintf("%s of %s", clip.Count(len(steady), "test"), t.name)
		if steady[0].isCommand() {
			name = t.name
		}
		j.evidence = append(j.evidence, Evidence{Source: SourceExistingTests, Name: name, Before: StatusPassed, After: StatusPassed})
	}
}

// steady returns the tests that pass without the change, and with it as they were first written.
func (t *trial) steady() []testID {
	return where(t.stable(t.base.with(StatusPassed)), func(id testID) bool { return t.examined.passed(id) && !t.delivered.of(id).red() })
}
