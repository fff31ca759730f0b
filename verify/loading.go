package verify

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
)

// loadingProves rules on tests that could not build or load on the base. That they do now shows only that some
// names exist, so they must also notice a fault in the functions that they were waiting for.
func (j *judge) loadingProves(ctx context.Context, t *trial, loaded []testID, subject string) (bool, error) {
	if removed := j.removedPackages(); len(removed) > 0 {
		j.object(loadsByRemoval(facts{check: subject, names: removed}))
		return false, nil
	}
	complaint, tests := t.base.Output+outputs(t.base, t.base.with(StatusBroken)), j.textOfTests(loaded)
	awaited := slices.DeleteFunc(j.changedFunctions(), func(fn function) bool {
		wanted := func(name string) bool { return syntax.Mentions(complaint, name) && syntax.Mentions(tests, name) }
		return !syntax.Mentions(complaint, fn.Name) && !blames(complaint, fn) && (!fn.Added || !syntax.Mentions(tests, fn.Name)) &&
			!slices.ContainsFunc(fn.newNames(), wanted)
	})
	if len(awaited) == 0 {
		j.object(loadsByChance(facts{check: subject}))
		return false, nil
	}
	f, w := facts{check: subject}, t.witness(j.examinedTree(), loaded)
	for _, fn := range awaited {
		noticed := false
		if i := slices.IndexFunc(j.parts, func(p *part) bool { return p.path == fn.file.Path && p.Function == fn.Qualified }); i >= 0 {
			var err error
			if noticed, err = j.noticedByAny(ctx, j.parts[i], []*witness{w}); err != nil {
				return false, err
			}
		}
		if !noticed {
			f.names, f.at = append(f.names, fn.Qualified), place{fn.file.Path, fn.Line}
		}
	}
	if len(f.names) > 0 {
		j.object(loadsUnchecked(f))
	}
	j.witnesses = append([]*witness{w}, j.witnesses...)
	return len(f.names) == 0, nil
}

// A function is one that the change added or altered.
type function struct {
	syntax.Function
	file syntax.File
}

// newNames returns the names that f uses and that its file did not have before, such as a new field's.
func (f function) newNames() []string {
	var names []string
	source, before := syntax.Parse(f.file.Path, f.file.After), string(f.file.Before)
	for _, declared := range source.Funcs {
		if declared.Line != f.Line {
			continue
		}
		for _, token := range source.Tokens[declared.Start:declared.End] {
			if token.Kind == syntax.Word && !syntax.Mentions(before, token.Text) {
				names = append(names, token.Text)
			}
		}
	}
	return names
}

func functionsOf(file syntax.File) []function {
	var functions []function
	for _, found := range syntax.ChangedFunctions(file) {
		functions = append(functions, function{found, file})
	}
	return functions
}

func (j *judge) changedFunctions() []function {
	var functions []function
	for _, file := range j.change.source {
		functions = append(functions, functionsOf(file)...)
	}
	return functions
}

// textOfTests returns the base's files that hold these tests.
func (j *judge) textOfTests(ids []testID) string {
	groups := map[string]bool{}
	for _, id := range ids {
		groups[id.Group] = true
	}
	var text strings.Builder
	for _, file := range j.change.examiner.Tests() {
		if groups[file.Path] || groups[path.Dir(file.Path)] {
			text.Write(file.Before)
		}
	}
	return text.String()
}

var sourcePosition = lazy.Regexp(`([\w.-]+\.\w+)(?::\[?|", line |\()(\d+)`)

// blames reports whether a compiler's complaint about the base points into fn as it was there.
func blames(complaint string, fn function) bool {
	before := functionsOf(syntax.File{Path: fn.file.Path, After: fn.file.Before})
	for _, position := range sourcePosition().FindAllStringSubmatch(complaint, -1) {
		line, _ := strconv.Atoi(position[2])
		enclosing := ""
		for _, old := range before {
			if old.Line <= line {
				enclosing = old.Qualified
			}
		}
		if position[1] == path.Base(fn.file.Path) && enclosing == fn.Qualified {
			return true
		}
	}
	return false
}
