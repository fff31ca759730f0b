package verify

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
	"github.com/assay/assay/verify/internal/examiner"
)

// A testChange is what a change does to the tests of one suite.
type testChange struct {
	groups  []testID // whose files it touched; nil if it may bear on others too
	written []testID // the tests whose text it added or altered
	// onlyAdds says that it adds whole tests and nothing else, so that the others ran as they were first written.
	onlyAdds bool
}

var (
	// actsOnLoad matches a line outside any function that alters something which other tests may use.
	actsOnLoad = lazy.Regexp(`(?m)^(\w+(\.\w+|\[.*\]|\(.*\))+\s*=[^=>]|(setattr|exec|eval)\(|(mock|sinon|sys|os|Object)\.|(before|after)(Each)?\(|pytest_plugins)`)
	bringsIn   = lazy.Regexp(`(?m)^.*\b(import|require|extends|mod)\b.*$`)
)

func (h *harness) readTestChange(m *measurement) (t testChange) {
	if !m.delivered.isOrderly() {
		return testChange{}
	}
	groups := sorted(slices.Collect(maps.Keys(groupsOf(m.delivered.ids()))))
	t.written, t.onlyAdds = where(m.delivered.ids(), func(id testID) bool { return h.change.textOf(id).altered() }), true
	for _, file := range h.change.tests {
		holding := where(groups, func(group testID) bool { return group.isIn(file.Path) })
		isShared := (len(holding) == 0 || holding[0].Group == file.Path) && h.isImportedByTests(file.Path)
		switch {
		case len(holding) == 0 && !m.mayTest(file) && examiner.CountTests(file.Path, file.After) > 0 && !isShared:
			continue // it is another suite's
		case len(holding) == 0 || isShared || actsOnLoad().MatchString(addedLines(file)):
			return testChange{}
		}
		t.groups, t.onlyAdds = append(t.groups, holding...), t.onlyAdds && h.onlyAddsTests(file, t.written)
	}
	t.groups = sorted(append([]testID{}, t.groups...))
	return t
}

func (h *harness) isImportedByTests(name string) bool {
	module := strings.TrimSuffix(path.Base(name), path.Ext(name))
	names := regexp.MustCompile(`(^|[\s./"'])` + regexp.QuoteMeta(strings.ToValidUTF8(module, "")) + `(\.\w+)?(["';,{]|\s|$)`)
	return slices.ContainsFunc(h.change.examiner.Tests(), func(other syntax.File) bool {
		return other.Path != name && bytes.Contains(other.Before, []byte(module)) && slices.ContainsFunc(bringsIn().FindAll(other.Before, -1), names.Match)
	})
}

var (
	// besideTests matches a line that may be added between tests: a comment, a blank, or the frame of a group of them.
	besideTests = lazy.Regexp(`^\s*($|//|#[^\[!]|/?\*|[})\];]+\s*$|describe\(["'].*[{(]\s*$|class Test\w*:)`)
	// importLine matches one that only brings in a name, which a compiler would not let hide another.
	importLine   = lazy.Regexp(`^\s*(import [^(]*|(\w+ )?"[\w./-]+"|use .*;)\s*$`)
	runsByItself = lazy.Regexp(`^(init|main|TestMain)$`)
	runsOnlyOne  = lazy.Regexp(`\.only\b|\bf(it|describe)\(|\bonly:`)
)

// onlyAddsTests reports whether a file is as it was, once the tests that are new in it are taken out.
func (h *harness) onlyAddsTests(file syntax.File, written []testID) bool {
	isNew := map[int]bool{}
	for _, id := range written {
		switch text := h.change.textOf(id); {
		case text.before.Path == file.Path || text.after.Path == file.Path && (text.before.Path != "" || runsOnlyOne().MatchString(text.after.Text)):
			return false
		case text.after.Path == file.Path:
			for line := text.after.Line; line <= text.after.EndLine; line++ {
				isNew[line] = true
			}
		}
	}
	isCompiled, source := !lang.Of(file.Path).Base().Row().Scripts, syntax.Parse(file.Path, file.After)
	for _, fn := range source.Funcs {
		// A compiler lets no new function hide another, so a helper with a new name can bear only on the new tests.
		if isCompiled && fn.Owner == "" && !runsByItself().MatchString(fn.Name) && !syntax.Mentions(string(file.Before), fn.Name) {
			for line := source.At(fn.Start).Line; line <= source.At(fn.End-1).Line; line++ {
				isNew[line] = true
			}
		}
	}
	markNewGroups(file, isNew)
	old := slices.DeleteFunc(strings.Split(string(file.Before), "\n"), besideTests().MatchString)
	for i, line := range strings.Split(string(file.After), "\n") {
		switch {
		case isNew[i+1] || besideTests().MatchString(line):
		case len(old) > 0 && old[0] == line:
			old = old[1:]
		case !importLine().MatchString(line) || !isCompiled:
			return false
		}
	}
	return len(old) == 0
}

var opensGroup = lazy.Regexp(`^(\s*)(describe\(["'].*\{|class Test\w*:)\s*$`)

// markNewGroups marks the lines within each class or describe block that a file gains, which are there for its own tests. It
// leaves out those that may act on others.
func markNewGroups(file syntax.File, isNew map[int]bool) {
	var indent *string // of the group's first line, while within one
	for i, line := range strings.Split(string(file.After), "\n") {
		code := strings.TrimSpace(line)
		switch opening := opensGroup().FindStringSubmatch(line); {
		case code == "":
		case indent != nil && strings.Index(line, code) > len(*indent):
			isNew[i+1] = isNew[i+1] || !actsOnLoad().MatchString(code) && !runsOnlyOne().MatchString(code)
		case opening != nil && !bytes.Contains(file.Before, []byte(code)):
			indent = &opening[1]
		default:
			indent = nil
		}
	}
}

// runNewTestsOnBase runs the tests that the change wrote without its code, and reports whether any of them needs that code.
// If they are only added, the others that can differ run with them.
func (h *harness) runNewTestsOnBase(ctx context.Context, m *measurement, t testChange) (needsChange bool, err error) {
	if len(h.change.source) == 0 || len(t.groups) == 0 {
		return false, nil
	}
	ids := t.written
	if len(ids) == 0 {
		ids = t.groups
	}
	if differing, ok := h.canDiffer(m, m.delivered); t.onlyAdds && ok {
		ids = sorted(slices.Concat(ids, differing))
	} else if t.onlyAdds {
		ids = nil
	}
	if m.withOwn, m.withOwnTrace, err = h.runOwnTestsOnBase(ctx, m, ids); err != nil {
		return false, err
	}
	return slices.ContainsFunc(m.delivered.with(StatusPassed), func(id testID) bool {
		return m.withOwn.of(id).red() && (slices.Contains(t.written, id) || len(t.written) == 0 && slices.Contains(t.groups, id.group()))
	}), nil
}

// runOwnTestsOnBase runs some, or for nil all. It also learns which of them run what the change removes.
func (h *harness) runOwnTestsOnBase(ctx context.Context, m *measurement, ids []testID) (*result, *trace, error) {
	c, took := m.only(ids), m.delivered.Took
	if c != m.check {
		took = m.delivered.timeFor(ids) // the test for a hang will hang there
	}
	c = h.onBase(c.limitedBy(took), ids)
	if h.removedLines.IsEmpty() || m.trace == nil || m.trace.upset {
		found, err := h.run(ctx, c, h.baseWithOwnTests())
		return found, nil, err
	}
	traced, err := h.runWithProbes(ctx, c, h.baseWithOwnTests(), h.removedLines)
	if err != nil {
		return nil, nil, err
	}
	return traced.probed, traced, nil
}

func (h *harness) baseWithOwnTests() tree {
	overlay := h.change.delivered.With(nil)
	for _, file := range h.change.source {
		delete(overlay, file.Path)
	}
	return tree{"before the change, with its own tests", overlay}
}

// runTouchedGroups runs, under the original examiner, only the groups whose files the change touched. It returns nil where that
// does not tell enough.
func (h *harness) runTouchedGroups(ctx context.Context, m *measurement, t testChange) (*partial, error) {
	old := where(t.groups, func(group testID) bool { _, err := fs.Lstat(h.base.FS(), group.Group); return err == nil })
	narrow := m.only(old)
	switch {
	case t.groups == nil:
		return nil, nil
	case t.onlyAdds && len(t.written) > 0:
		return &partial{selected: setOf(t.written)}, nil
	case len(old) == 0:
		return &partial{selected: setOf(t.groups)}, nil
	case narrow == m.check:
		return nil, nil
	case !slices.ContainsFunc(old, func(group testID) bool { return testOfTypes().MatchString(group.Group) }):
		narrow = narrow.withoutLinters() // they have seen the same code as delivered
	}
	found, err := h.run(ctx, narrow, h.examinedTree())
	if err != nil {
		return nil, err
	}
	mayMissOthers := func(id testID) bool { return m.delivered.passed(id) && !h.change.textOf(id).altered() }
	if !found.isOrderly() || slices.ContainsFunc(found.red(), mayMissOthers) {
		return nil, nil
	}
	return &partial{found, setOf(t.groups)}, nil
}

// runOriginalTests runs all of them. It also learns which changed lines they run, unless no green is to be had.
func (h *harness) runOriginalTests(ctx context.Context, m *measurement, withProbes bool) (_ *partial, err error) {
	examined := &partial{}
	if !withProbes {
		examined.found, err = h.run(ctx, m.check, h.examinedTree())
	} else if examined.found, m.examinedTrace, err = h.runAndTrace(ctx, m.check, h.examinedTree(), h.changedLines); err == nil {
		examined.found, err = h.confirmWithoutProbes(ctx, m.check, h.examinedTree(), examined.found, m.examinedTrace, &result{})
	}
	return examined, err
}
