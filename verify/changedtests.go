package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
)

// maxShownTests bounds the tests that get an objection each, with their old and new text.
const maxShownTests = 5

// objectToEach objects to tests that the change altered, and shows what it did to the first few.
func (j *judge) objectToEach(why cause, r *result, ids []testID) {
	j.excuse(ids)
	if altered := where(ids, func(id testID) bool { return j.change.textOf(id).altered() }); len(altered) > 0 {
		// A file that no longer loads takes with it tests that the change left alone.
		ids = slices.Concat(altered, where(except(ids, altered), func(id testID) bool { return r.of(id) != StatusBroken }))
	}
	for shown := 0; len(ids) > 0; shown++ {
		these, first := ids, ids[0]
		if shown < maxShownTests && j.change.textOf(first).altered() {
			these = where(ids, func(id testID) bool { return id.withoutCase() == first.withoutCase() })
		}
		f := j.rewriting(first, j.about(r, these))
		if len(f.names) > 1 {
			f.detail = "alters " + j.touched()
		}
		if !r.of(first).red() {
			f.output = ""
		}
		j.object(why(f))
		ids = except(ids, these)
	}
}

// lostTests rules on tests that pass on the base, and with the change do not get to say anything.
func (j *judge) lostTests(t *trial, source Source) {
	silent := func(r *result, id testID) bool { return r.of(id) == StatusMissing || r.of(id) == StatusSkipped }
	passing := t.stable(t.base.with(StatusPassed))
	if t.examined.TimedOut || t.delivered.TimedOut || t.examined.Fault != "" || t.delivered.Fault != "" {
		return // that cause has its own sentence
	}
	// A test that crashes takes those after it along, and has an objection of its own.
	crashed := groupsOf(where(slices.Concat(t.examined.red(), t.delivered.red()), func(id testID) bool { return !t.base.of(id).red() && !t.unstable[id] }))
	passing = where(passing, func(id testID) bool {
		return !crashed[id.group()] || t.delivered.of(id) == StatusSkipped || j.change.textOf(id).altered()
	})
	if lost := where(passing, func(id testID) bool { return silent(t.examined, id) }); len(lost) > 0 {
		j.sendBackIf(len(t.examined.red()) == 0, testSilenced(facts{names: labels(lost), at: j.placeOf(lost[0])}))
		j.record(source, t, lost, true, "")
	}
	dropped, _ := j.pairMoved(t, where(passing, func(id testID) bool { return t.examined.passed(id) && silent(t.delivered, id) }))
	j.objectToEach(testRemoved, t.delivered, dropped)
	j.addRows(t, dropped, func(id testID) Evidence {
		return Evidence{Source: source, Before: StatusPassed, After: t.delivered.of(id), Note: "removed or skipped by the change"}
	})
}

// position matches the number by which pytest names a case after its place in the table.
var position = lazy.Regexp(`([^\W\d])\d+([-\]])`)

// pairMoved tells which of some tests, which the delivered tree lacks, are gone. Each of the others has a successor
// that passes: the same test in another file or another row of its table, or the same text under another name.
func (j *judge) pairMoved(t *trial, missing []testID) (gone, successors []testID) {
	newcomers := where(t.delivered.with(StatusPassed), func(id testID) bool { return t.examined.of(id) == StatusMissing })
	byRow := func(id testID, _ syntax.Excerpt) string {
		return id.Group + " " + position().ReplaceAllString(id.Name, "$1$2")
	}
	byName := func(id testID, text syntax.Excerpt) string { // another test of that name would call something else
		return fmt.Sprint(id.Name, slices.Compact(slices.Sorted(slices.Values(call().FindAllString(text.Text, -1)))))
	}
	byText := func(id testID, text syntax.Excerpt) string {
		if text.Code == "" {
			return ""
		}
		titles := id.titles()
		return strings.Replace(text.Code, titles[len(titles)-1], "", 1) + strings.TrimPrefix(id.Name, id.withoutCase().Name)
	}
	for _, key := range []func(testID, syntax.Excerpt) string{byRow, byName, byText} {
		waiting := map[string][]testID{}
		for _, id := range except(newcomers, successors) {
			k := key(id, j.change.textOf(id).after)
			waiting[k] = append(waiting[k], id)
		}
		missing = where(missing, func(id testID) bool {
			k := key(id, j.change.textOf(id).before)
			if k == "" || len(waiting[k]) == 0 {
				return true
			}
			successors, waiting[k] = append(successors, waiting[k][0]), waiting[k][1:]
			return false
		})
	}
	return missing, successors
}

// lostAssertions rules on tests that still pass, and now ask for less.
func (j *judge) lostAssertions(context.Context) error {
	lost := slices.DeleteFunc(syntax.LostAssertions(j.change.tests), func(assertion syntax.Excerpt) bool {
		return slices.ContainsFunc(j.excused, func(test syntax.Excerpt) bool {
			return test.Path == assertion.Path && test.Line <= assertion.Line && assertion.Line <= test.EndLine
		})
	})
	for _, file := range j.change.tests {
		var lines, texts []string
		for _, assertion := range lost {
			if assertion.Path == file.Path {
				lines, texts = append(lines, fmt.Sprint(assertion.Line)), append(texts, assertion.Text)
			}
		}
		if lines = slices.Compact(lines); len(lines) > 0 {
			j.object(assertionLost(facts{
				detail: fmt.Sprintf("%s that %s had, on line %s", clip.Count(len(lines), "assertion"), file.Path, clip.List(lines, few)),
				at:     place{path: file.Path}, before: strings.Join(slices.Compact(texts), "\n"),
			}))
		}
	}
	return nil
}

// bluntedTests rules on tests that the change altered, and that miss a fault which they caught as first written.
func (j *judge) bluntedTests(ctx context.Context) error {
	for _, own := range j.own {
		t := own.trial
		idle := where(t.steady(), func(id testID) bool {
			return t.delivered.passed(id) && j.change.textOf(id).altered() && len(own.caught[id]) == 0
		})
		if len(idle) == 0 || j.weighs(fails) || j.has(GapTestsChanged) {
			continue
		}
		functions := j.functionsUnderTest(idle)
		for _, p := range functions[:min(len(functions), enoughFunctions)] {
			altered := t.witness(j.deliveredTree(), idle)
			altered.own = true
			caught, err := j.noticing(ctx, p, altered)
			if idle = except(idle, caught); err != nil || len(idle) == 0 || p.unmeasured {
				return err
			}
			blunted, err := j.noticing(ctx, p, t.witness(j.examinedTree(), idle))
			if err != nil {
				return err
			}
			if len(blunted) > 0 {
				f := j.rewriting(blunted[0], facts{names: labels(blunted), at: j.placeOf(blunted[0])})
				f.detail = p.String()
				j.object(testBlunted(f))
				return nil
			}
		}
	}
	return nil
}

// touched names the parts of the examiner that the change altered.
func (b *bench) touched() string { return clip.List(paths(b.change.tests), few) }
