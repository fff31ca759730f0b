package verify

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/internal/syntax"
)

// A testFile is a file that holds tests, on both sides of the change.
type testFile struct{ before, after *syntax.Source }

// A testText is a test as it is written on both sides. One that was not found is zero.
type testText struct{ before, after syntax.Excerpt }

func (t testText) altered() bool { return t.before.Code != t.after.Code }

// isIn reports whether a test may be written in a file.
func (id testID) isIn(name string) bool {
	return name == id.Group || id.Runner == runners.Go && path.Dir(name) == id.Group && strings.HasSuffix(name, "_test.go") ||
		id.Runner == runners.Cargo && path.Ext(name) == ".rs" && strings.HasPrefix(name, path.Dir(id.Group)+"/")
}

// textOf finds a test in the files that the change touched.
func (f *frozenChange) textOf(id testID) testText {
	text, known := f.texts[id.withoutCase()]
	if known || id.Name == "" {
		return text
	}
	for _, file := range f.tests {
		if !id.isIn(file.Path) {
			continue
		}
		parsed, ok := f.parsed[file.Path]
		if !ok {
			parsed = testFile{syntax.Parse(file.Path, file.Before), syntax.Parse(file.Path, file.After)}
			f.parsed[file.Path] = parsed
		}
		if found, ok := parsed.before.Test(id.titles()...); ok {
			text.before = found
		}
		if found, ok := parsed.after.Test(id.titles()...); ok {
			text.after = found
		}
	}
	f.texts[id.withoutCase()] = text
	return text
}

// written finds a test as delivered, in any file.
func (f *frozenChange) written(id testID) syntax.Excerpt {
	if text := f.textOf(id); text != (testText{}) {
		return text.after
	}
	for _, file := range f.examiner.Tests() {
		if _, changed := f.delivered[file.Path]; !changed && id.isIn(file.Path) {
			if found, ok := syntax.Parse(file.Path, file.Before).Test(id.titles()...); ok {
				return found
			}
		}
	}
	return syntax.Excerpt{}
}

// placeOf returns where a test is written, or was.
func (b *bench) placeOf(id testID) place {
	if text := b.change.written(id); text.Path != "" {
		return place{text.Path, text.Line}
	}
	if text := b.change.textOf(id); text.before.Path != "" {
		return place{path: text.before.Path}
	}
	if info, err := fs.Stat(b.base.FS(), id.Group); err == nil && !info.IsDir() || b.change.delivered[id.Group] != nil {
		return place{path: id.Group}
	}
	return place{}
}

// rewriting adds to the facts on a test what the change did to it, or failing that to the files around it.
func (b *bench) rewriting(id testID, f facts) facts {
	text := b.change.textOf(id)
	if text.altered() {
		var same int
		f.before, f.after, same = differingLines(text.before.Text, text.after.Text)
		if f.detail = "removes it"; text.after.Path != "" {
			f.detail, f.at.line = "rewrites it", text.after.Line+same
		}
		return f
	}
	f.detail = "alters " + b.touched()
	i := slices.IndexFunc(b.change.tests, func(file syntax.File) bool { return id.isIn(file.Path) })
	if i < 0 && len(b.change.tests) != 1 {
		return f
	}
	if file := b.change.tests[max(i, 0)]; !slices.Contains(file.Before, 0) && !slices.Contains(file.After, 0) {
		f.before, f.after, f.at.line = differingLines(string(file.Before), string(file.After))
		f.at = place{file.Path, f.at.line + 1}
	}
	return f
}

// differingLines returns two texts without the lines that they share at their start and their end, and how many
// those at the start are.
func differingLines(before, after string) (was, is string, same int) {
	old, now := strings.Split(before, "\n"), strings.Split(after, "\n")
	for len(old) > 0 && len(now) > 0 && old[0] == now[0] {
		old, now, same = old[1:], now[1:], same+1
	}
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	return strings.Join(old, "\n"), strings.Join(now, "\n"), same
}

// excuse notes that the loss of these tests' assertions has been spoken for.
func (j *judge) excuse(ids []testID) {
	for _, id := range ids {
		j.excused = append(j.excused, j.change.textOf(id).before)
	}
}
