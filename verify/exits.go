package verify

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/runners"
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
	digits        = lazy.Regexp(`[\d.]+`)
)

// unexplainedFailure reconciles a suite's exit status with its tests.
func (j *judge) unexplainedFailure(ctx context.Context, t *trial) error {
	t, err := j.withoutRedGoTests(ctx, t)
	if err != nil {
		return err
	}
	isNew := func(id testID) bool {
		r := t.delivered
		if slices.Contains(t.examined.unexplained(), id) {
			r = t.examined // it runs the same tests as the base, and so prints the same
		}
		return !slices.Contains(t.base.unexplained(), id) || r.Code != t.base.Code || complainsOfMore(t.base.outputOf(id), r.outputOf(id))
	}
	delivered, examined := where(t.delivered.unexplained(), isNew), where(t.examined.unexplained(), isNew)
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
	return nil
}

// withoutRedGoTests returns a trial of the Go packages in which an old red test could explain away a failure of their
// own, without those tests. If there is none, or they pass so, it returns t.
func (j *judge) withoutRedGoTests(ctx context.Context, t *trial) (*trial, error) {
	red := where(t.delivered.with(StatusFailed), func(id testID) bool {
		return id.Runner == runners.Go && t.base.of(id).red() && !slices.Contains(t.delivered.panicked(), id.withoutCase().Name)
	})
	if len(red) == 0 || len(t.delivered.unexplained()) > 0 {
		return t, nil
	}
	c := *t.only(slices.Collect(maps.Keys(groupsOf(red))))
	for _, id := range red {
		c.skipped = append(c.skipped, id.withoutCase().Name)
	}
	found, err := j.run(ctx, &c, j.deliveredTree())
	if err != nil || len(found.unexplained()) == 0 {
		return t, err
	}
	before, err := j.run(ctx, &c, j.baseTree())
	return &trial{check: t.check, base: before, examined: found, delivered: found}, err
}

// comparedLines is how much of the end of an output is taken for its complaint.
const comparedLines = 12

// complainsOfMore reports whether an output ends in a line that an earlier one lacks, whatever the numbers in them,
// or in a higher count.
func complainsOfMore(before, after string) bool {
	known := map[string]int{}
	for line := range strings.SplitSeq(digits().ReplaceAllString(before, ""), "\n") {
		known[line]++
	}
	lines := strings.Split(digits().ReplaceAllString(after, ""), "\n")
	count := func(output string) int {
		for word := range strings.FieldsSeq(gist(output)) {
			if n, err := strconv.Atoi(word); err == nil {
				return n
			}
		}
		return 0
	}
	return count(after) > count(before) || slices.ContainsFunc(lines[max(len(lines)-comparedLines, 0):], func(line string) bool {
		known[line]--
		return known[line] < 0
	})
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
	} else if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "E  ") }); i >= 0 { // pytest's mark
		lines = lines[:i+1]
	} else if complaints := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !complaint().MatchString(line) }); len(complaints) > 0 {
		lines = complaints
	}
	return strings.TrimRight(strings.TrimPrefix(lastLine(strings.Join(lines, "\n")), "E "), ".")
}
