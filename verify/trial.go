package verify

import (
	"context"
	"slices"
)

// A trial is one check with its results on every tree. Trees that are the same share one result.
type trial struct {
	*check
	base, examined, delivered *result

	// unstable holds the tests that did not end the same way twice on the same tree, and flaky says
	// the same of the check as a whole. Neither is a fix or a regression.
	unstable map[testID]bool
	flaky    bool
	// forgotten holds the superseded tests, which base and examined no longer have.
	forgotten []testID
}

// trees holds the three versions of the project that a trial compares.
type trees struct{ base, examined, delivered tree }

// try measures a check on the project's trees. A base from the cache is good only for showing that
// nothing differs or for finding what does; at any surprise it is measured afresh.
func (b *bench) try(ctx context.Context, c *check) (*trial, error) {
	t, on := &trial{check: c}, trees{b.baseTree(), b.examinedTree(), b.deliveredTree()}
	var cached bool
	var err error
	if t.base, cached, err = b.runOnBase(ctx, c); err != nil {
		return nil, err
	}
	if t.examined = t.base; len(b.change.source) > 0 || cached || c.isLive() {
		if t.examined, err = b.run(ctx, c, on.examined); err != nil {
			return nil, err
		}
	}
	if t.delivered = t.examined; len(b.change.tests) > 0 {
		if t.delivered, err = b.run(ctx, c, on.delivered); err != nil {
			return nil, err
		}
	}
	t.foldRetries()
	if err := b.foldVaryingNames(ctx, t); err != nil {
		return nil, err
	}
	if !cached || t.explainedBy(t.base) {
		if err := b.confirm(ctx, t, on); err != nil || !cached || len(t.unstable) == 0 && !t.flaky {
			return t, err
		}
	}
	if t.base, err = b.runOnBaseAfresh(ctx, c); err != nil {
		return nil, err
	}
	return t, b.confirm(ctx, t, on)
}

// explainedBy reports whether all that is red with the change passed on this base. A test that was
// red then might pass on the base by now, and so hide a regression.
func (t *trial) explainedBy(base *result) bool {
	return !slices.ContainsFunc(t.examined.red(), func(id testID) bool { return id.Name != "" && !base.passed(id) })
}

// confirm runs again, on both sides, whatever differs between them. The second round goes in the
// opposite order, so that something which changed once in the outside world shows as unstable.
func (b *bench) confirm(ctx context.Context, t *trial, on trees) error {
	t.unstable, t.flaky = map[testID]bool{}, false
	if t.examined.TimedOut || t.examined.Fault != "" {
		return nil // no second run could make a green of that
	}
	gained, lost := t.differences()
	all := slices.Concat(gained, lost)
	switch {
	case len(all) == 0:
		return b.confirmWhole(ctx, t, on)
	case t.only(all) == t.check:
		return b.confirmTogether(ctx, t, all, on)
	}
	// The two are kept apart because a test that crashes on the base hides those after it.
	var suspects []testID
	for _, ids := range [][]testID{gained, lost} {
		wavering, err := b.repeat(ctx, t, t.only(ids), ids, on)
		if err != nil {
			return err
		}
		suspects = append(suspects, wavering...)
	}
	// A test that ends otherwise alone may only depend on those before it. It must then hold twice more.
	for range 2 {
		if err := b.confirmTogether(ctx, t, t.stable(suspects), on); err != nil {
			return err
		}
	}
	return nil
}

// confirmTogether runs the whole check again, and marks those of ids that end otherwise as unstable.
func (b *bench) confirmTogether(ctx context.Context, t *trial, ids []testID, on trees) error {
	wavering, err := b.repeat(ctx, t, t.check, ids, on)
	for _, id := range wavering {
		t.unstable[id] = true
	}
	return err
}

// differences returns the tests that pass only with the change, and those that it may have broken.
func (t *trial) differences() (gained, lost []testID) {
	for _, id := range sorted(slices.Concat(t.base.ids(), t.examined.ids())) {
		switch before, after := t.base.of(id), t.examined.of(id); {
		case id.Name == "":
		case before.red() && after == StatusPassed:
			gained = append(gained, id)
		case before == StatusPassed && (after != StatusPassed || t.delivered.of(id).red()),
			before == StatusMissing && after.red():
			lost = append(lost, id)
		}
	}
	return gained, lost
}

// repeat runs c on each tree again, and returns those of ids that end otherwise.
func (b *bench) repeat(ctx context.Context, t *trial, c *check, ids []testID, on trees) ([]testID, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var wavering []testID
	for _, side := range t.sides(on) {
		if side.first == t.delivered && t.delivered != t.examined &&
			!slices.ContainsFunc(ids, func(id testID) bool { return t.delivered.passed(id) != t.examined.passed(id) }) {
			continue
		}
		second, err := b.run(ctx, c, side.tree)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if late, ran := second.Tests[id]; ran && side.first == t.base && t.base.of(id) == StatusMissing {
				t.base.add(id, late.Status, late.Output) // a crash or a hang had hidden it
			} else if second.passed(id) != side.first.passed(id) {
				wavering = append(wavering, id)
			}
		}
	}
	return sorted(wavering), nil
}

// confirmWhole is confirm for a check whose sides differ in no single test.
func (b *bench) confirmWhole(ctx context.Context, t *trial, on trees) error {
	passes := func(r *result) bool { return r.status() == StatusPassed }
	if !t.accepts || passes(t.base) == passes(t.examined) {
		return nil
	}
	for _, side := range t.sides(on) {
		second, err := b.run(ctx, t.check, side.tree)
		if err != nil {
			return err
		}
		t.flaky = t.flaky || passes(second) != passes(side.first)
	}
	return nil
}

type side struct {
	tree  tree
	first *result
}

// sides returns the trees that were measured, the last one first.
func (t *trial) sides(on trees) []side {
	sides := []side{{on.delivered, t.delivered}, {on.examined, t.examined}, {on.base, t.base}}
	if t.delivered == t.examined {
		sides = sides[1:]
	}
	return sides
}

// stable returns those of ids that can count for or against the change.
func (t *trial) stable(ids []testID) []testID {
	return where(ids, func(id testID) bool { return !t.unstable[id] })
}

// turnedGreen returns the tests that pass with the change, and without it ended in one of these ways.
func (t *trial) turnedGreen(before ...Status) []testID {
	return where(t.stable(t.examined.with(StatusPassed)), func(id testID) bool {
		return slices.Contains(before, t.base.of(id)) && !t.delivered.of(id).red()
	})
}
