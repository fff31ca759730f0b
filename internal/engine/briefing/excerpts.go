package briefing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// An Excerpt is retrieved text. Its lines need not be the file's: an outline has only some, and a summary none.
type Excerpt struct {
	Path               string
	StartLine, EndLine int // zero if unknown
	Text               string
}

// Without returns the parts of e that none of the earlier excerpts has.
func (e Excerpt) Without(earlier []Excerpt) []Excerpt {
	parts, known := []Excerpt{e}, map[string]bool{"": true}
	for _, other := range earlier {
		if other.Path != e.Path {
			continue
		}
		for _, line := range other.lines() {
			known[strings.TrimSpace(line)] = true
		}
		var rest []Excerpt
		for _, part := range parts {
			rest = append(rest, part.around(other)...)
		}
		parts = rest
	}
	for i, part := range parts {
		parts[i] = part.withoutNumbered(known)
	}
	return slices.DeleteFunc(parts, func(part Excerpt) bool {
		return !slices.ContainsFunc(part.lines(), func(line string) bool { return !known[strings.TrimSpace(line)] })
	})
}

// withoutNumbered drops the known lines that begin with their number and a tab, since those show their own gaps.
func (e Excerpt) withoutNumbered(known map[string]bool) Excerpt {
	var kept []string
	rest, end, dropped := Excerpt{Path: e.Path}, 0, false
	for _, line := range e.lines() {
		digits, _, hasTab := strings.Cut(line, "\t")
		number, err := strconv.Atoi(digits)
		switch {
		case !hasTab || err != nil || number < e.StartLine || number > e.EndLine:
			kept = append(kept, line)
		case known[strings.TrimSpace(line)]:
			dropped = true
		default:
			kept = append(kept, line)
			rest.StartLine, rest.EndLine, end = cmp.Or(rest.StartLine, number), number, len(kept)
		}
	}
	if !dropped {
		return e
	}
	rest.Text = strings.Join(kept[:end], "\n")
	return rest
}

// around returns what e has before and after the lines that it shares with other, or all of it if they share none.
func (e Excerpt) around(other Excerpt) (parts []Excerpt) {
	from, to := max(e.StartLine, other.StartLine), min(e.EndLine, other.EndLine)
	if from > to || !e.isWhole() || !other.isWhole() || e.cut(from, to).Text != other.cut(from, to).Text {
		return []Excerpt{e}
	}
	if e.StartLine < from {
		parts = append(parts, e.cut(e.StartLine, from-1))
	}
	if to < e.EndLine {
		parts = append(parts, e.cut(to+1, e.EndLine))
	}
	return parts
}

// isWhole reports whether e has a line for each number in its range.
func (e Excerpt) isWhole() bool { return e.StartLine > 0 && len(e.lines()) == e.EndLine-e.StartLine+1 }

func (e Excerpt) cut(from, to int) Excerpt {
	return Excerpt{Path: e.Path, StartLine: from, EndLine: to, Text: strings.Join(e.lines()[from-e.StartLine:to-e.StartLine+1], "\n")}
}

func (e Excerpt) lines() []string { return strings.Split(strings.TrimSuffix(e.Text, "\n"), "\n") }
