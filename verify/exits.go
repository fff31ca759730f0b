package verify

import (
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

// unexplained returns the failures of a run that no test accounts for: the groups that failed after their tests had
// run, and the zero testID if nothing is red and the command failed all the same.
func (r *result) unexplained() []testID {
	if r.TimedOut || !r.RanTests {
		return nil
	}
	red := r.red()
	if len(red) == 0 && r.Code != 0 {
		return []testID{{}}
	}
	ran := groupsOf(where(r.ids(), func(id testID) bool { return id.Name != "" }))
	return where(red, func(id testID) bool { return ran[id] })
}

var (
	aboutCoverage = lazy.Regexp(`(?i)coverage.*(threshold|not reached|not met|fail.under)`)
	digits        = lazy.Regexp(`\d+`)
)

// unexplainedFailure reconciles a suite's exit status with its tests.
func (j *judge) unexplainedFailure(t *trial) {
	isNew := func(r *result) func(testID) bool {
		return func(id testID) bool {
			return !slices.Contains(t.base.unexplained(), id) || r.Code != t.base.Code || !endsAlike(t.base.outputOf(id), r.outputOf(id))
		}
	}
	delivered, examined := where(t.delivered.unexplained(), isNew(t.delivered)), where(t.examined.unexplained(), isNew(t.examined))
	describe := func(r *result, id testID) facts {
		f := facts{check: t.name, detail: gist(r.outputOf(id)), output: r.outputOf(id), names: paths(j.change.tests)}
		if id != (testID{}) {
			f.check, f.at = f.check+", at "+id.String()+",", j.placeOf(id)
		}
		return f
	}
	switch {
	case len(delivered) > 0:
		j.sendBack(suiteFails(describe(t.delivered, delivered[0])))
		j.evidence = append(j.evidence, Evidence{
			Source: SourceExistingTests, Name: t.name, Before: t.base.status(), After: StatusFailed, Counts: true, Note: "it fails outside its tests",
		})
	case len(examined) > 0 && !aboutCoverage().MatchString(t.examined.Output): // new code lowers it until its own tests run
		j.object(suiteRewritten(describe(t.examined, examined[0])))
	case len(t.delivered.unexplained()) > 0:
		j.leftOut("%s fails outside its tests, with and without the change: %s.", t.name, gist(t.delivered.outputOf(t.delivered.unexplained()[0])))
	}
}

// endsAlike reports whether two outputs end in the same complaint, whatever the counts and times in it.
func endsAlike(before, after string) bool {
	return digits().ReplaceAllString(gist(before), "") == digits().ReplaceAllString(gist(after), "")
}

var (
	missingThing = lazy.Regexp(`(?i)no module named|cannot find (module|package)|no required module|: (command )?not found|failed to (resolve|load)`)
	complaint    = lazy.Regexp(`\b\w*(Error|Exception)\b.*:|(?i:\berror\b[:\[ ])|^\s*panic: |^\s*\S+\.go:\d+:`)
	boilerplate  = lazy.Regexp(`^\s*(FAIL\b|PASS$|exit status \d|Node\.js v|npm (error|ERR!|notice)|make(\[\d+\])?: |ELIFECYCLE|[\W_]*$)`)
)

// gist returns the line of an output that says most about why it failed.
func gist(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), boilerplate().MatchString)
	if i := slices.IndexFunc(lines, missingThing().MatchString); i >= 0 {
		lines = lines[:i+1]
	} else if complaints := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !complaint().MatchString(line) }); len(complaints) > 0 {
		lines = complaints
	}
	return strings.TrimRight(strings.TrimPrefix(lastLine(strings.Join(lines, "\n")), "E "), ".")
}
