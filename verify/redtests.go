package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/scratch"
	"github.com/assay/assay/internal/syntax"
)

// redTests rules on tests that are red with and without the change. One that has nothing to do with it voids nothing.
func (j *judge) redTests(ctx context.Context) error {
	for _, m := range j.suites() {
		red := where(m.stable(m.stillRed()), func(id testID) bool { return m.base.of(id).red() })
		j.record(SourceExistingTests, m, red, false, "it did not pass before the change either")
		dropped := where(red, func(id testID) bool {
			onlyRanOut := m.examined.of(id) == StatusTimedOut && m.delivered.TimedOut // each run ended wherever its time did
			return !m.delivered.of(id).red() && m.examined != m.delivered && !onlyRanOut
		})
		j.objectToEach(redTestDropped, m.examined, dropped)
		_, beside := m.halfMended()
		if red = except(red, slices.Concat(dropped, beside)); len(red) > 0 {
			j.leftOut("%s, with or without the change: %s.", named(red, "does not pass", "do not pass"), keyLine(m.examined.outputOf(withoutParents(red)[0])))
		}
		j.blockedTests(m)
		running, err := j.runningChangedCode(ctx, m, red)
		if err != nil {
			return err
		}
		if len(running) > 0 {
			j.sendBackIf(len(j.proofs) == 0, leftRed(j.about(m.examined, running)))
		}
	}
	return nil
}

var lineNumber = lazy.Regexp(`(:|line )\d+`)

// runningChangedCode returns those of some red tests that fall into a trap in the changed functions, or that
// fail steadily, and otherwise than on the base.
func (j *judge) runningChangedCode(ctx context.Context, m *measurement, red []testID) ([]testID, error) {
	red = where(red, func(id testID) bool { return id.Name != "" && m.examined.of(id) != StatusBroken })
	if m.trace != nil && !m.trace.upset && len(m.trace.reach) > 0 && j.change.keepsToFunctions() {
		red = where(red, func(id testID) bool { return j.mayRunChangedLine(m.trace, id) || j.change.textOf(id).altered() })
	}
	if len(red) == 0 || len(j.change.code) == 0 || j.weighs(fails) || m.examined.TimedOut {
		return nil, nil
	}
	traps := scratch.Overlay{}
	for _, file := range j.change.code {
		if trapped := syntax.Trap(file); trapped != nil {
			traps[file.Path] = &scratch.File{Mode: j.change.examined[file.Path].Mode, Content: trapped}
		}
	}
	found, err := j.run(ctx, m.only(red).limitedBy(m.examined.Took).withoutLinters(), tree{"to see whether that runs the changed code", j.change.examined.With(traps)})
	if err != nil {
		return nil, err
	}
	trapped := map[testID]bool{} // in Go, a subtest's panic ends its siblings
	for _, id := range slices.Concat(red, found.red()) {
		if found.of(id).red() && strings.Contains(found.outputOf(id), syntax.TrapMessage) {
			trapped[id.withoutCase()] = true
		}
	}
	says := func(r *result, id testID) string { return lineNumber().ReplaceAllString(r.outputOf(id), "") }
	return where(red, func(id testID) bool {
		return trapped[id.withoutCase()] || found.passed(id) || !m.examined.of(id).red() ||
			says(found, id) == says(m.examined, id) && says(found, id) != says(m.base, id)
	}), nil
}

func (j *judge) mayRunChangedLine(t *trace, id testID) bool {
	return slices.ContainsFunc(j.parts, func(p *part) bool {
		isWhole := len(p.probes) == 0 || len(p.removed) > 0
		return isWhole && t.reach[p.entry].mayInclude(id) || slices.ContainsFunc(p.probes, func(probe syntax.Probe) bool { return t.reach[probe.Number].mayInclude(id) })
	})
}

// refusal matches the system's own words, and not an application's.
var refusal = lazy.Regexp(`\[Errno (1|13)\]|\bE(ACCES|PERM)\b|AccessDeniedException|code: (1|13), kind: PermissionDenied|\(os error (1|13)\)|` +
	`(/\S*|connect|bind|socket)(: | \()(?i:permission denied|operation not permitted)`)

// refused returns the tests that are red on both sides, and may well pass in the user's folder,
// where nothing confines them.
func (j *judge) refused(m *measurement) []testID {
	if j.opts.Policy.Unconfined {
		return nil
	}
	return where(m.examined.red(), func(id testID) bool {
		output := m.examined.outputOf(id)
		return m.base.of(id).red() && (refusal().MatchString(output) || len(j.workspace.Denials(output)) > 0)
	})
}

// aboutRefusal is about, with what was denied and what would allow it. It also reports whether that is known.
func (j *judge) aboutRefusal(m *measurement, refused []testID) (facts, bool) {
	f := j.about(m.examined, refused)
	var said strings.Builder
	for _, id := range refused {
		said.WriteString(m.examined.outputOf(id) + "\n")
	}
	denials := j.workspace.Denials(said.String())
	f.detail = cmp.Or(strings.Join(denials, " "), "If it is the sandbox that denies it, allow what it needs under the setting `sandbox`")
	return f, len(denials) > 0
}

// blockedTests rules on red tests that say nothing about the base, since the sandbox stops them or they
// could not load there. One that uses what the change altered may be a regression.
func (j *judge) blockedTests(m *measurement) {
	if refused := j.refused(m); len(refused) > 0 {
		if f, bySandbox := j.aboutRefusal(m, refused); bySandbox || j.mayRunAlteredCode(refused) {
			j.object(denied(f))
		} else {
			j.leftOut("%s access to something. %s.", named(refused, "is denied", "are denied"), f.detail)
		}
	}
	unloaded := where(m.stable(m.examined.with(StatusFailed)), func(id testID) bool { return m.base.of(id) == StatusBroken })
	if len(j.proofs) > 0 && len(unloaded) > 0 && j.mayRunAlteredCode(unloaded) {
		j.sendBack(redOnceLoaded(j.about(m.examined, unloaded)))
	}
}

// mayRunAlteredCode reports whether the files of these tests lead to a function that was there before and is now different.
func (j *judge) mayRunAlteredCode(ids []testID) bool {
	var altered []string
	for _, fn := range j.changedFunctions() {
		if !fn.Added {
			altered = append(altered, fn.Qualified)
		}
	}
	tests := j.textOfTests(ids)
	return len(altered) > 0 && (tests == "" || j.change.examiner.MayCall(tests, altered))
}
