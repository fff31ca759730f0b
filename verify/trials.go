package verify

import (
	"bytes"
	"context"
	"io/fs"
	"slices"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/internal/scratch"
)

// runTrials makes several attempts in one command. Last come runs of the first rounds' tests with no fault, which also show
// whether a trial has left anything behind that makes them fail.
func (j *judge) runTrials(ctx context.Context, set *testSet, chosen []*attempt) error {
	var trials []runners.Trial
	var tests []testID
	var controls [][]testID
	for _, a := range chosen {
		trials, tests = append(trials, set.trial(a.fault.Number, a.tests, !a.goesOn())), append(tests, a.tests...)
		if a.round == likeliestTests && !slices.ContainsFunc(controls, func(ids []testID) bool { return slices.Equal(ids, a.tests) }) {
			controls = append(controls, a.tests)
		}
	}
	for _, ids := range controls {
		trials = append(trials, set.trial(runners.ArmNothing, ids, false))
	}
	found, err := j.runInTurn(ctx, set, trials, tests, "with "+clip.Count(len(chosen), "fault")+" in turn")
	if err != nil {
		return err
	}
	set.noteOverhead(found, j.clock.ofTests(set.timeOf(tests)))
	for i, a := range chosen {
		if len(found.trials) != len(trials) || len(found.trials[i].Tests) == 0 {
			set.noTrials = true
			continue
		}
		var control *result
		if n := slices.IndexFunc(controls, func(ids []testID) bool { return slices.Equal(ids, a.tests) }); n >= 0 {
			control = found.trials[len(chosen)+n]
		}
		found.trials[i].hits = found.hits
		if err := j.conclude(ctx, a, found.trials[i], nil, control); err != nil {
			return err
		}
	}
	return nil
}

func (set *testSet) trial(number int, ids []testID, failsFast bool) runners.Trial {
	t := runners.Trial{Fault: number, Limit: faultSlowdown*set.timeOf(ids) + trialSlack, FailsFast: failsFast}
	for test := range setOf(ids) {
		t.Tests = append(t.Tests, test.scope())
	}
	return t
}

func (j *judge) runInTurn(ctx context.Context, set *testSet, trials []runners.Trial, tests []testID, how string) (*result, error) {
	c := set.check.only(sorted(slices.Clone(tests))).arming(runners.ArmNothing)
	c.trials, c.failsFast = trials, false
	return j.run(ctx, c, j.withPlan(set.on, set.plan, how))
}

// runAlone makes one attempt with a command of its own.
func (j *judge) runAlone(ctx context.Context, a *attempt) error {
	set, f := a.set, a.fault
	c := set.check
	if len(a.tests) < len(set.tests) {
		c = c.only(a.tests)
	}
	armed := c.limitedBy(a.soundTime()).arming(f.Number)
	armed.failsFast = (c.failsFast || len(a.tests) < len(set.tests) && a.round == likeliestTests) && !a.goesOn()
	name := "with a fault in " + f.part.String()
	on := tree{name, nil}
	if f.rewrite == nil {
		on = j.withPlan(set.on, set.plan, name)
	} else {
		content := f.rewrite(set.own != nil)
		if j.isPassingBase(set, content) {
			a.outcome, a.missedBy = unnoticed, set.tests
			return nil
		}
		on.overlay = j.replacing(set.on, f.part.path, content)
	}
	found, err := j.run(ctx, armed, on)
	if err != nil {
		return err
	}
	set.notePasses(c, found)
	if f.rewrite == nil {
		set.noteOverhead(found, j.clock.ofTests(set.timeOf(a.tests)))
	}
	return j.conclude(ctx, a, found, c, nil)
}

// isPassingBase reports whether a version of the only changed file makes a set's tree the base, on which all its tests passed.
func (j *judge) isPassingBase(set *testSet, content []byte) bool {
	source := j.change.source
	return set.isSteady && !set.isBase && len(set.tests) > 0 && len(source) == 1 && source[0].Before != nil && source[0].After != nil &&
		bytes.Equal(content, source[0].Before) && !bytes.Equal(content, source[0].After) && len(where(set.tests, set.of.base.passed)) == len(set.tests)
}

func (set *testSet) noteOverhead(found *result, tests cost) {
	set.overhead = cost{max(found.Took-tests.wall, 0), max(found.processor-tests.processor, 0)}
}

func (set *testSet) notePasses(c *check, found *result) {
	if set.passes == nil {
		set.passes = map[string]map[testID]bool{}
	}
	if set.passes[c.suite.Command] == nil {
		set.passes[c.suite.Command] = map[testID]bool{}
	}
	for _, id := range set.lost(found, func(s Status) bool { return s == StatusPassed }) {
		set.passes[c.suite.Command][id] = true
	}
}

// replacing returns a tree with another version of a file, or with nil content none.
func (j *judge) replacing(on tree, name string, content []byte) scratch.Overlay {
	var file *scratch.File
	if content != nil {
		file = &scratch.File{Mode: 0o644, Content: content}
		if now := on.overlay[name]; now != nil && now.Mode.IsRegular() {
			file.Mode = now.Mode
		} else if was, err := fs.Stat(j.base.FS(), name); err == nil && was.Mode().IsRegular() {
			file.Mode = was.Mode()
		}
	}
	return on.overlay.With(scratch.Overlay{name: file})
}
