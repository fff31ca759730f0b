package syntax

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A row is a line that has code outside functions. A string of several lines makes one row of them.
type row struct {
	code       string
	start, end int  // byte offsets, with the line break
	frame      bool // it opens or closes something that holds a function, such as a class
	declares   bool // it only gives something a name
}

func codeOf(rows []row) []string {
	code := make([]string, len(rows))
	for i, r := range rows {
		code[i] = r.code
	}
	return code
}

// hunks returns a Part for each run of rows that differ.
func hunks(f File, before, after []row) []Part {
	var parts []Part
	isFrame := func(r row) bool { return r.frame }
	for _, diff := range lcs.DiffLines(codeOf(before), codeOf(after)) {
		old, now := slices.Clone(before[diff.Start:diff.End]), slices.Clone(after[diff.ReplStart:diff.ReplEnd])
		if len(old) == 0 || len(now) == 0 { // a frame comes and goes with its functions
			old, now = slices.DeleteFunc(old, isFrame), slices.DeleteFunc(now, isFrame)
		}
		if strings.Join(codeOf(old), " ") == strings.Join(codeOf(now), " ") || len(now) == 0 && old[0].declares {
			continue
		}
		at := len(f.After)
		switch {
		case len(now) > 0:
			at = now[0].start
		case diff.ReplStart > 0 && (f.Before[old[0].start] == ' ' || f.Before[old[0].start] == '\t'):
			at = after[diff.ReplStart-1].end
		case diff.ReplStart < len(after):
			at = after[diff.ReplStart].start
		}
		parts = append(parts, Part{
			Line: strings.Count(string(f.After[:at]), "\n") + 1, Added: len(old) == 0,
			Faults: func() []Mutant { return []Mutant{{Source: undone(f, old, now, at), Control: f.After}} },
		})
	}
	return parts
}

// undone returns the changed file without the rows now, and with the rows old at an offset.
func undone(f File, old, now []row, at int) []byte {
	var text strings.Builder
	if at > 0 && f.After[at-1] != '\n' {
		text.WriteByte('\n')
	}
	for _, r := range old {
		text.WriteString(strings.TrimSuffix(string(f.Before[r.start:r.end]), "\n") + "\n")
	}
	edits := []edit{insert(at, text.String())}
	for _, r := range now {
		edits = append(edits, edit{start: r.start, end: r.end})
	}
	return applyEdits(string(f.After), edits)
}

// plainRows returns the lines of a file in any language, but for blank ones and those that are only a comment.
func plainRows(path string, content []byte) []row {
	comment := "\n"
	switch kind := extension(path); {
	case Among(kind, "sh bash zsh rb pl pm r jl ex exs yaml yml toml ini cfg conf properties tf cmake"):
		comment = "# "
	case Among(kind, "c h cc cpp cxx hh hpp hxx cs swift kt kts scala groovy php dart zig proto"):
		comment = "//"
	case Among(kind, "sql lua hs"):
		comment = "-- "
	}
	var rows []row
	offset := 0
	for line := range strings.Lines(string(content)) {
		offset += len(line)
		if trimmed := strings.TrimSpace(line); !IsCode(path) && comment == "\n" || trimmed != "" && !strings.HasPrefix(trimmed, comment) {
			rows = append(rows, row{code: line, start: offset - len(line), end: offset})
		}
	}
	return rows
}

// rows returns the lines that have code outside functions, tests, imports and types.
func (s *Source) rows() []row {
	skip, frames := map[int]int{}, map[int]bool{}
	for _, f := range s.Funcs {
		skip[f.Start] = f.End
		for open := s.At(f.Start).Parent; open >= 0 && !frames[open]; open = s.At(open).Parent {
			frames[open], frames[s.At(open).Pair] = true, true
		}
	}
	for _, span := range slices.Concat(s.Tests, s.imports()) {
		skip[span.Start] = max(skip[span.Start], span.End)
	}
	var rows []row
	for i := 0; i < len(s.Tokens); i++ {
		t := s.Tokens[i]
		if end := max(skip[i], s.endOfInert(i)); end > i {
			i = end - 1
			continue
		}
		if s.Is(i, ";") || s.isOptional(i) || t.Implied && s.Is(i, "}") {
			continue
		}
		if len(rows) == 0 || t.Start >= rows[len(rows)-1].end {
			rows = append(rows, s.rowAt(i))
		}
		r := &rows[len(rows)-1]
		r.code, r.frame = strings.TrimPrefix(r.code+" "+s.canonical(t), " "), r.frame || frames[i]
		if t.End >= r.end {
			rest, _, _ := strings.Cut(s.Text[t.End:], "\n")
			r.end = min(t.End+len(rest)+1, len(s.Text))
		}
	}
	return rows
}

// rowAt returns an empty row for the line of token i.
func (s *Source) rowAt(i int) row {
	t := s.Tokens[i]
	r := row{start: strings.LastIndexByte(s.Text[:t.Start], '\n') + 1}
	if s.Language == Python && s.At(t.Parent).Implied {
		r.code = strings.Repeat(">", t.Start-r.start) // the indentation has a meaning
	}
	r.declares = t.Parent < 0 && (s.Is(i, "const var let type class struct enum interface trait static") || t.Kind == Word && s.Is(i+1, "= :")) ||
		s.Language == Go && t.Parent >= 0 && s.Is(t.Parent-1, "const var type struct interface")
	return r
}

// endOfInert returns the end of a statement at token i that does nothing when the program runs, or else i.
func (s *Source) endOfInert(i int) int {
	if i > 0 && !s.Is(i-1, "; { }") {
		return i
	}
	keyword := i
	if s.Is(i, "export") {
		keyword++
	}
	switch isType := isTypeScript(s.Path) && s.At(keyword+1).Kind == Word; {
	case s.Language == Python && s.Is(i, "__all__"), isType && s.Is(keyword, "type declare"):
		return s.ahead(i, ";") + 1
	case s.Language == Python && s.Is(i, "if") && s.Is(s.ahead(i, "{")-1, "TYPE_CHECKING") && !s.Is(i+1, "not"),
		isType && s.Is(keyword, "interface"):
		return s.Next(s.ahead(i, "{"))
	}
	return i
}
