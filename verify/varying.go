package verify

import (
	"context"
	"slices"
	"time"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/runners"
)

var wordWithDigit = lazy.Regexp(`[[:alnum:]-]*\d[[:alnum:].:-]*`)

// family is the test without the part of its name that could be made at run time.
func (id testID) family() testID {
	id.Repeat = 0
	if name, ok := id.runner().AnyCase(id.Name); ok {
		id.Name = name
	} else {
		id.Name = wordWithDigit().ReplaceAllString(id.Name, "*")
	}
	return id
}

// foldRetries finds the tests that a JUnit report lists once for each try, and from then on counts only the last.
// They look like namesakes, but for a command that succeeds although all but the last of them failed.
func (m *measurement) foldRetries() {
	m.retried = map[testID]bool{}
	for _, r := range []*result{m.base, m.examined, m.delivered} {
		for _, id := range r.red() {
			last := id
			for r.Tests[last].Status.red() {
				last.Repeat++
			}
			if id.Runner == runners.JUnit && id.Repeat == 0 && r.Code == 0 && r.passed(last) {
				m.retried[id] = true
			}
		}
	}
	for _, r := range []*result{m.base, m.examined, m.delivered} {
		r.keepLastTry(m.retried)
	}
}

func (r *result) keepLastTry(retried map[testID]bool) {
	for first := range retried {
		next := first
		for next.Repeat++; r.Tests[first].Status.red() && r.Tests[next].Status != ""; next.Repeat++ {
			r.Tests[first] = r.Tests[next]
			delete(r.Tests, next)
		}
	}
}

// foldVaryingNames finds the tests that are named anew on each run, after a time or a random value, and from then on counts
// each family of them as one test. Unless the base has named one after the time of this verdict, only a second run there can
// tell them from cases that the change swapped for others.
func (h *harness) foldVaryingNames(ctx context.Context, m *measurement) error {
	suspects := renamed(m.base, m.examined)
	if len(suspects) == 0 {
		return nil
	}
	varying := where(suspects, func(id testID) bool { return namesTimeSince(id.Name, h.clock.start) })
	if len(varying) < len(suspects) {
		for i, id := range suspects {
			if id.withoutCase() == id { // then its name cannot select it
				suspects[i] = id.group()
			}
		}
		again, err := h.run(ctx, m.only(sorted(suspects)), h.baseTree())
		if err != nil {
			return err
		}
		varying = renamed(m.base, again)
	}
	m.varying = map[testID]bool{}
	for _, id := range varying {
		m.varying[id.family()] = true
	}
	for _, r := range []*result{m.base, m.examined, m.delivered} {
		r.fold(m.varying)
	}
	for _, t := range m.traces() {
		t.probed.fold(m.varying)
		t.index()
	}
	return nil
}

var timeOfDay = lazy.Regexp(`\d\d:\d\d:\d\d`)

// namesTimeSince reports whether a name holds what the clock has shown since start, here or in UTC.
func namesTimeSince(name string, start time.Time) bool {
	return slices.ContainsFunc(timeOfDay().FindAllString(name, -1), func(shown string) bool {
		return slices.ContainsFunc([]time.Time{start, start.UTC()}, func(from time.Time) bool {
			return from.Format(time.TimeOnly) <= shown && shown <= time.Now().In(from.Location()).Format(time.TimeOnly)
		})
	})
}

// renamed returns the tests of first that second lacks, where it has others of the family instead.
func renamed(first, second *result) []testID {
	newcomers := map[testID]bool{}
	for id := range second.Tests {
		if first.of(id) == StatusMissing {
			newcomers[id.family()] = true
		}
	}
	return where(first.ids(), func(id testID) bool { return second.of(id) == StatusMissing && newcomers[id.family()] })
}

// fold makes one test of each of these families, which passes only if all its members do.
func (r *result) fold(families map[testID]bool) {
	if len(families) == 0 {
		return
	}
	for _, id := range r.ids() {
		family, test := id.family(), r.Tests[id]
		if family == id || !families[family] {
			continue
		}
		delete(r.Tests, id)
		if _, known := r.Tests[family]; !known || test.Status != StatusPassed {
			r.add(family, test.Status, test.Output)
		}
	}
}
