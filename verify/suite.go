package verify

import (
	"context"
	"maps"
	"slices"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
	"github.com/assay/assay/verify/internal/deps"
	"github.com/assay/assay/verify/internal/lines"
)

// namesItsTests reports whether a check is a suite whose tests can be told apart, and run apart. An acceptance check is the
// host's word, and always runs as it is.
func (c *check) namesItsTests() bool {
	_, isBuiltIn := c.runner.(builtInRunners)
	return c.isSuite && !c.accepts && isBuiltIn && c.suite.Runner != ""
}

// measureSuite runs a suite once in full, as delivered and with probes. On the other trees it runs only what can differ.
func (h *harness) measureSuite(ctx context.Context, c *check) (m *measurement, cached bool, err error) {
	m = &measurement{check: c, changeFirst: true}
	first := h.deliveredTree()
	if len(h.change.tests) == 0 {
		first = h.examinedTree()
	}
	if m.delivered, m.trace, err = h.runAndTrace(ctx, c, first, h.changedLines); err != nil {
		return nil, false, err
	}
	h.ranFirst(c, m.delivered)
	c.learnGroups(m.delivered)
	var examined, base *partial
	var t testChange
	if m.examinedTrace = m.trace; len(h.change.tests) > 0 {
		t, m.examinedTrace = h.readTestChange(m), nil
		if examined, err = h.runExamined(ctx, m, t); err != nil {
			return nil, false, err
		}
	}
	m.examined = examined.over(m.delivered)
	if base, cached, err = h.runWhatCanDiffer(ctx, m, t.onlyAdds && examined.found == nil); err != nil {
		return nil, false, err
	}
	m.base = base.over(m.examined)
	if m.delivered, err = h.confirmWithoutProbes(ctx, c, first, m.delivered, m.trace, m.base); err != nil {
		return nil, false, err
	}
	if examined != nil && examined.selected != nil && len(h.change.source) > 0 && h.mayBeVerified(m) {
		if examined, err = h.runOriginalTests(ctx, m, false); err != nil {
			return nil, false, err
		}
	}
	m.examined = examined.over(m.delivered)
	m.base = base.over(m.examined)
	return m, cached, nil
}

// runExamined runs the change under the original tests. A test of the change's own could have hidden a failure of any other, so
// all of them run while a green is to be had. It is not, if the change's tests are needed to show what it does.
func (h *harness) runExamined(ctx context.Context, m *measurement, t testChange) (examined *partial, err error) {
	needsOwn, err := h.runNewTestsOnBase(ctx, m, t)
	if err == nil && (needsOwn || len(h.change.source) == 0 || t.groups != nil && len(t.groups) == 0) {
		examined, err = h.runTouchedGroups(ctx, m, t)
	}
	if err == nil && examined == nil {
		return h.runOriginalTests(ctx, m, !needsOwn)
	}
	return examined, err
}

// mayBeVerified reports whether some independent check may turn green.
func (h *harness) mayBeVerified(m *measurement) bool {
	return h.opts.Contract != nil || len(h.checks) > 1 || slices.ContainsFunc(m.base.red(), func(id testID) bool { return !m.delivered.of(id).red() })
}

// runAndTrace runs a check with a plan's probes. If that goes wrong as a whole, the result is that of another run without them.
func (h *harness) runAndTrace(ctx context.Context, c *check, t tree, plan *lines.Plan) (*result, *trace, error) {
	if plan.IsEmpty() {
		found, err := h.run(ctx, c, t)
		return found, nil, err
	}
	traced, err := h.runWithProbes(ctx, c, t, plan)
	if err != nil {
		return nil, nil, err
	}
	if traced.probed.isOrderly() {
		return traced.probed, traced, nil
	}
	found, err := h.run(ctx, c, t)
	if err != nil || len(found.with(StatusPassed)) == 0 {
		return found, traced, err
	}
	traced, err = h.traceAgainst(ctx, &testSet{check: c, on: t, tests: found.with(StatusPassed), took: found.Took, plan: plan}, traced)
	return found, traced, err
}

// confirmWithoutProbes returns a result that probes have no part in. What is red with them runs again without, unless it
// is red in another result too and gets nowhere near one. So does what they may have hidden: what linters, type checkers and the set-up say.
func (h *harness) confirmWithoutProbes(ctx context.Context, c *check, t tree, found *result, traced *trace, other *result) (*result, error) {
	if traced == nil || traced.probed != found {
		return found, nil
	}
	all := traced.all()
	doubted := where(found.red(), func(id testID) bool { return !other.of(id).red() || all.mayInclude(id) })
	if !c.skipsLinters && (found.unlinted || len(h.opts.Setup) > 0) {
		doubted = sorted(slices.Concat(doubted, traced.loadingAll()))
	}
	if len(doubted) == 0 {
		return found, nil
	}
	narrow := c.only(doubted)
	plain, err := h.run(ctx, narrow, t)
	if err != nil {
		return nil, err
	}
	agrees := plain.isOrderly() && !slices.ContainsFunc(slices.Concat(doubted, plain.red()), func(id testID) bool { return plain.of(id) != found.of(id) })
	switch {
	case agrees:
		for _, id := range plain.red() {
			found.Tests[id] = plain.Tests[id] // with the lines of the user's files
		}
		return found, nil
	case narrow != c:
		if plain, err = h.run(ctx, c, t); err != nil {
			return nil, err
		}
	}
	return plain, h.compareAndRetry(ctx, &testSet{check: c, on: t, tests: plain.with(StatusPassed), took: plain.Took, plan: traced.plan}, traced)
}

var testOfTypes = lazy.Regexp(`\.(test|spec)-d\.`)

// loadingAll returns a test for each probed function that some test runs, and the tests of types. It returns at least one.
func (t *trace) loadingAll() []testID {
	passing := t.probed.with(StatusPassed)
	ids := where(passing, func(id testID) bool { return testOfTypes().MatchString(id.Group) })
	for _, unit := range t.plan.Units {
		r := t.reach[unit.Entry]
		if unit.Entry == 0 && len(unit.Probes) > 0 {
			r = t.reach[unit.Probes[0].Number]
		}
		switch i := slices.IndexFunc(passing, r.mayInclude); {
		case r != nil && r.anywhere:
			return passing
		case i >= 0 && !slices.ContainsFunc(ids, r.mayInclude):
			ids = append(ids, passing[i])
		}
	}
	if len(ids) == 0 {
		return passing
	}
	return ids
}

// A partial is the result of some of a check's tests, on a tree where the others cannot differ from another.
type partial struct {
	found    *result         // nil if no test had to run
	selected map[testID]bool // tests without their cases, and groups; nil if found is complete
}

// over returns the result for all tests, given that of the other tree. Where nothing differs, it is that very one.
func (p *partial) over(other *result) *result {
	switch {
	case p == nil:
		return other
	case p.selected == nil:
		return p.found
	}
	whole := &result{WantsTests: true, RunnerStarted: true}
	if p.found != nil {
		*whole = *p.found
		whole.Tests = maps.Clone(whole.Tests)
	}
	for id, test := range other.Tests {
		if _, ran := whole.Tests[id]; !ran && !p.selected[id.group()] && !p.selected[id.withoutCase()] {
			whole.add(id, test.Status, test.Output)
		}
	}
	if whole.Took = other.Took; whole.Code == 0 && len(whole.red()) > 0 {
		whole.Code = other.Code
	}
	return whole
}

func setOf(ids []testID) map[testID]bool {
	set := map[testID]bool{}
	for _, id := range ids {
		set[id.withoutCase()] = true
	}
	return set
}

// runWhatCanDiffer runs on the base the tests that get to changed code, and those that do not pass. Where probes cannot tell, it runs all.
// It returns nil if the base is the tree that the original tests ran on. With onlyAdds, the run of the change's tests there may do.
func (h *harness) runWhatCanDiffer(ctx context.Context, m *measurement, onlyAdds bool) (base *partial, cached bool, err error) {
	if h.shared != nil || h.isCached(m.check) {
		found, cached, err := h.runOnBase(ctx, m.check)
		return &partial{found: found}, cached, err
	}
	if len(h.change.source) == 0 {
		return nil, false, nil
	}
	ids, ok := h.canDiffer(m, m.examined)
	if onlyAdds && m.withOwn != nil && m.withOwn.isOrderly() && len(m.examined.red()) == 0 && h.endsAlike(m, m.withOwn) {
		m.baseTrace = m.withOwnTrace
		return &partial{selected: map[testID]bool{}}, false, nil
	}
	if ok && len(ids) == 0 {
		return &partial{selected: map[testID]bool{}}, false, nil
	}
	if narrow := m.only(ids); ok && narrow != m.check {
		if base, err = h.runBaseAndTrace(ctx, m, h.onBase(narrow, ids)); err != nil || base.found.isOrderly() && m.failsAlike(base.found) {
			base.selected = setOf(ids)
			return base, false, err
		}
	}
	if base, err = h.runBaseAndTrace(ctx, m, m.check); err == nil {
		h.keepInCache(m.check, base.found)
	}
	return base, false, err
}

// endsAlike reports whether the tests that ran in a result, and that the change did not write, end as they do with the change.
func (h *harness) endsAlike(m *measurement, other *result) bool {
	namedAnew := where(renamed(other, m.delivered), func(id testID) bool { return other.passed(id) && namesTimeSince(id.Name, h.clock.start) })
	return !slices.ContainsFunc(other.ids(), func(id testID) bool {
		_, isOld := m.examined.Tests[id]
		_, isDelivered := m.delivered.Tests[id]
		return isOld && other.of(id) != m.examined.of(id) || !isDelivered && !slices.Contains(namedAnew, id)
	})
}

var varyingInOutput = lazy.Regexp(`0x[[:xdigit:]]+|\d+|\s+`)

// failsAlike reports whether the tests that are red on both sides say the same. One that fails otherwise among fewer tests may
// only miss the others, and would hide a regression.
func (m *measurement) failsAlike(base *result) bool {
	says := func(r *result, id testID) string {
		return varyingInOutput().ReplaceAllString(keyLine(r.outputOf(id)), "")
	}
	return !slices.ContainsFunc(base.red(), func(id testID) bool { return m.examined.of(id).red() && says(base, id) != says(m.examined, id) })
}

// runBaseAndTrace also learns which tests run what the change removes.
func (h *harness) runBaseAndTrace(ctx context.Context, m *measurement, c *check) (_ *partial, err error) {
	base := &partial{}
	if base.found, m.baseTrace, err = h.runAndTrace(ctx, c, h.baseTree(), h.removedLines); err == nil {
		base.found, err = h.confirmWithoutProbes(ctx, c, h.baseTree(), base.found, m.baseTrace, &result{})
	}
	return base, err
}

// canDiffer returns the original tests, and whole groups, that may end otherwise on the base. It is not ok if any may.
func (h *harness) canDiffer(m *measurement, examined *result) (ids []testID, ok bool) {
	if m.trace == nil || m.trace.upset || len(m.trace.reach) == 0 || !examined.isOrderly() || !m.delivered.isOrderly() || !h.change.keepsToFunctions() {
		return nil, false
	}
	all := m.trace.all()
	for _, id := range examined.ids() {
		isRewritten := m.delivered.of(id) != examined.of(id) || h.change.textOf(id).altered()
		switch {
		case all.groups[id.Group]:
			ids = append(ids, id.group())
		case all.names(id) || examined.of(id) != StatusPassed || isRewritten:
			ids = append(ids, id)
		}
	}
	return sorted(ids), !all.anywhere
}

// keepsToFunctions reports whether the change can alter what the product does only where a changed function is called.
func (f *frozenChange) keepsToFunctions() bool {
	return !slices.ContainsFunc(f.source, func(file syntax.File) bool {
		isCode := slices.ContainsFunc(f.code, func(code syntax.File) bool { return code.Path == file.Path })
		return deps.IsManifest(file.Path) || f.staysBehind(file.Path) || isCode && (syntax.SameCode(file) || !syntax.KeepsToFunctions(file))
	})
}
