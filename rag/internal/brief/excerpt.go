package brief

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/rag/internal/rank"
)

const (
	maxLineBytes = 300
	// maxDocLines is the length up to which documentation stays in an excerpt that has no room for all.
	maxDocLines = 3
	// margin is how many lines around those that a text points at are shown even outside their symbol.
	margin = 2
	// gapBytes is about the size of the heading that each run of lines gets.
	gapBytes = 80
)

// A line is one of a file's, as the model gets it.
type line struct {
	number int
	code   string
}

func (l line) String() string { return fmt.Sprintf("%d\t%s", l.number, l.code) }

func (l line) size() int { return len(l.String()) + 1 }

// costAt returns the size of one of some lines, with that of a heading if a gap precedes it.
func costAt(lines []line, i int) int {
	if i > 0 && lines[i].number != lines[i-1].number+1 {
		return lines[i].size() + gapBytes
	}
	return lines[i].size()
}

func cost(lines []line) (size int) {
	for i := range lines {
		size += costAt(lines, i)
	}
	return size
}

// excerpt chooses about some bytes of a lead's [builder.body]. If that is too much, its signature stays, and the stretch
// that matters most to the text.
func (b *builder) excerpt(lead rank.Lead, whole, bytes int) []line {
	lines := b.body(lead, whole)
	if cost(lines) <= max(whole, bytes) {
		return lines
	}
	start, end := b.stretch(lead, lines, bytes)
	return append(b.signature(lead, lines, lines[start].number), lines[start:end]...)
}

// signature returns the line of a lead's body that has its name, if that comes before some line.
func (b *builder) signature(lead rank.Lead, body []line, before int) []line {
	symbol := b.Symbol(lead.Node)
	i := slices.IndexFunc(body, func(l line) bool { return l.number >= symbol.Start && strings.Contains(l.code, symbol.Name) })
	if lead.Symbol < 0 || i < 0 || body[i].number >= before {
		return nil
	}
	return []line{body[i]}
}

// body returns a lead's lines. If they are more than whole bytes, its long documentation and its members go.
func (b *builder) body(lead rank.Lead, whole int) []line {
	symbol := b.Symbol(lead.Node)
	first, last := symbol.Doc, symbol.End
	if lead.First > 0 {
		first, last = max(1, min(first, lead.First-margin)), max(last, lead.Last+margin)
	}
	var lines []line
	for i, code := range b.Lines(lead.File, first, last) {
		if len(code) > maxLineBytes {
			code = clip.Line(code, maxLineBytes)
		}
		lines = append(lines, line{first + i, code})
	}
	if cost(lines) <= whole {
		return lines
	}
	aside := b.asides(lead, lines)
	return slices.DeleteFunc(lines, func(l line) bool {
		return aside[l.number] && (lead.First == 0 || l.number < lead.First-margin || l.number > lead.Last+margin)
	})
}

// asides returns the numbers of the lines that are long documentation of a lead, or belong to the symbols inside a file or a type.
func (b *builder) asides(lead rank.Lead, lines []line) map[int]bool {
	aside := map[int]bool{}
	set := func(first, last int) {
		for number := first; number <= last; number++ {
			aside[number] = true
		}
	}
	symbol := b.Symbol(lead.Node)
	if symbol.Start-symbol.Doc > maxDocLines {
		set(symbol.Doc, symbol.Start-1)
	}
	for _, inner := range b.Outline(lead.File).Symbols[lead.Symbol+1:] {
		if inner.Start > symbol.End || symbol.Kind.Callable() {
			break
		}
		if !inner.Kind.Value() {
			set(inner.Doc, inner.End)
		}
	}
	if b.Files[lead.File].Language().Name == "python" {
		for first, last := range docstrings(lines) {
			if last-first >= maxDocLines {
				set(first, last)
			}
		}
	}
	for _, l := range lines {
		if aside[l.number-1] && strings.TrimSpace(l.code) == "" {
			aside[l.number] = true
		}
	}
	return aside
}

// docstrings yields the first and last line of each string in triple quotes that starts a line of Python.
func docstrings(lines []line) iter.Seq2[int, int] {
	return func(yield func(first, last int) bool) {
		quote, first := "", 0 // of the string that is open; first is zero if it is a value
		for _, l := range lines {
			for _, mark := range [...]string{`"""`, `'''`} {
				switch {
				case strings.Count(l.code, mark)%2 == 0:
				case quote == "":
					if quote, first = mark, 0; strings.HasPrefix(strings.TrimLeft(l.code, " \tru"), mark) {
						first = l.number
					}
				case quote == mark:
					if quote = ""; first > 0 && !yield(first, l.number) {
						return
					}
				}
			}
		}
	}
}

// stretch returns the bounds of some bytes of lines: around those that the lead points at, or else those with the most merit.
func (b *builder) stretch(lead rank.Lead, lines []line, bytes int) (start, end int) {
	if start = slices.IndexFunc(lines, func(l line) bool { return l.number == lead.First }); start < 0 {
		start = b.centre(lines, bytes)
	}
	end = start + 1
	bytes -= lines[start].size()
	for grown := true; grown; {
		grown = false
		if end < len(lines) && costAt(lines, end) <= bytes {
			bytes, end, grown = bytes-costAt(lines, end), end+1, true
		}
		if start > 0 && (!grown || lines[end-1].number > lead.Last) && costAt(lines, start-1) <= bytes {
			bytes, start, grown = bytes-costAt(lines, start-1), start-1, true
		}
	}
	return start, end
}

// centre finds the first stretch of some bytes that has the most merit, and returns the position of that merit's middle.
func (b *builder) centre(lines []line, bytes int) int {
	merits := make([]float64, len(lines))
	var start, end, from, size int
	var sum, most float64
	for i, l := range lines {
		merits[i] = b.leads.Merit(l.code)
		for size, sum = size+costAt(lines, i), sum+merits[i]; size > bytes && from < i; from++ {
			size, sum = size-costAt(lines, from), sum-merits[from]
		}
		if sum > most {
			start, end, most = from, i+1, sum
		}
	}
	middle := 0.0
	for i := start; i < end; i++ {
		middle += float64(i-start) * merits[i] / most
	}
	return min(start+int(middle), len(lines)-1)
}

// runs makes one piece of each run of lines.
func (b *builder) runs(path string, lines []line) []Piece {
	var all []Piece
	for len(lines) > 0 {
		run := 1
		for run < len(lines) && lines[run].number == lines[run-1].number+1 {
			run++
		}
		var text []string
		for _, l := range lines[:run] {
			if b.numbered {
				text = append(text, l.String())
			} else {
				text = append(text, l.code)
			}
		}
		if slices.ContainsFunc(lines[:run], func(l line) bool { return strings.TrimSpace(l.code) != "" }) {
			all = append(all, Piece{path, lines[0].number, lines[run-1].number, strings.Join(text, "\n")})
		}
		lines = lines[run:]
	}
	return all
}
