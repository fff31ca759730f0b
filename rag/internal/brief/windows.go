package brief

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assay/assay/rag/internal/rank"
)

// These were chosen on half of the tasks that docs/retrieval.md reports on.
const (
	// windowBytes is about the size of the parts into which a long symbol is cut.
	windowBytes = 800
	// A symbol's odds grow with this power of its size, since more code has more to change.
	sizePower = 0.75
	// meritEvidence is the logarithm of the odds of a symbol's best window against one with next to no merit.
	meritEvidence = 2.0
	// leastChance is what a window of windowBytes needs.
	leastChance = 0.01
	// maxLikelySymbols ends a list of short symbols that score alike, which says that none stands out.
	maxLikelySymbols = 6
)

// A window is a part of a lead's lines.
type window struct {
	lead  int
	lines []line
	// worth is the chance that the task changes it, scaled to a window of windowBytes.
	worth float64
}

// addLikely adds the window of most worth, and others until all have taken some bytes or the next is not worth its own.
func (b *builder) addLikely(leads []rank.Lead, bytes int) {
	bodies := make([][]line, len(leads))
	for i, lead := range leads {
		bodies[i] = b.body(lead, shortBytes)
	}
	var order []int
	chosen := map[int][]window{}
	for i, w := range b.windows(leads, bodies) {
		lead := leads[w.lead]
		path := b.Files[lead.File].Path
		if w.lines = b.unseen(path, w.lines); len(w.lines) == 0 || len(chosen[w.lead]) == 0 && len(order) == maxLikelySymbols {
			continue
		}
		size := cost(w.lines) + len(path) + headingBytes
		if len(chosen[w.lead]) == 0 && len(w.lines) < len(bodies[w.lead]) {
			size += len(path) + gapBytes // for its signature
		}
		if size > b.room || i > 0 && (w.worth < leastChance || size > bytes) {
			continue
		}
		if len(chosen[w.lead]) == 0 {
			order = append(order, w.lead)
		}
		chosen[w.lead], bytes = append(chosen[w.lead], w), bytes-size
	}
	for _, i := range order {
		b.addWindows(leads[i], bodies[i], chosen[i])
	}
}

// windows returns those of all leads, the one of most worth first.
func (b *builder) windows(leads []rank.Lead, bodies [][]line) []window {
	var all []window
	var before, after float64 // the sum of the odds, which weighing by size must not change
	for i, lead := range leads {
		odds := lead.Score * math.Pow(float64(cost(bodies[i])), sizePower)
		before, after = before+lead.Score, after+odds
		parts := split(bodies[i])
		for j, share := range b.shares(parts) {
			size := float64(cost(parts[j])+gapBytes) / windowBytes
			all = append(all, window{i, parts[j], odds * share / size})
		}
	}
	for i := range all {
		all[i].worth *= before / after
	}
	slices.SortStableFunc(all, func(a, b window) int { return cmp.Compare(b.worth, a.worth) })
	return all
}

// shares divides 1 among the parts of a symbol, by their merit. One without any gets nothing if another has some.
func (b *builder) shares(parts [][]line) []float64 {
	shares, most, total := make([]float64, len(parts)), 0.0, 0.0
	for i, part := range parts {
		var code strings.Builder
		for _, l := range part {
			code.WriteString(l.code + "\n")
		}
		shares[i] = b.leads.Merit(code.String())
		most = max(most, shares[i])
	}
	for i := range shares {
		if shares[i] > 0 || most == 0 {
			shares[i] = math.Exp(meritEvidence * shares[i] / cmp.Or(most, 1))
		}
		total += shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares
}

// split cuts lines into parts of about windowBytes, each before the least indented line within reach, so that blocks stay whole.
func split(lines []line) [][]line {
	var parts [][]line
	for rest := cost(lines); len(lines) > 0; {
		end := len(lines)
		if rest > windowBytes*3/2 {
			least := math.MaxInt
			for i, size := 1, lines[0].size(); i < len(lines) && (size <= windowBytes*4/3 || least == math.MaxInt); i++ {
				if depth := depthAt(lines, i); size >= windowBytes*2/3 && depth < least {
					end, least = i, depth
				}
				size += costAt(lines, i)
			}
		}
		parts, lines, rest = append(parts, lines[:end]), lines[end:], rest-cost(lines[:end])
	}
	return parts
}

// depthAt says how bad a place for a cut it is before one of some lines: by its indentation, and then by whether it starts a paragraph.
func depthAt(lines []line, i int) int {
	code := strings.TrimLeft(lines[i].code, " \t")
	if code == "" || strings.ContainsAny(code[:1], ")]}") {
		return 2 * maxLineBytes
	}
	depth := 2 * (len(lines[i].code) - len(code))
	if strings.TrimSpace(lines[i-1].code) != "" && lines[i-1].number == lines[i].number-1 {
		depth++
	}
	return depth
}

// addWindows adds some of a lead's windows in their order, after its signature. Neighbours stay apart, and the first says where
// the symbol ends, so that a later query gives equal pieces for the same lines and a run can drop those that it has.
func (b *builder) addWindows(lead rank.Lead, body []line, windows []window) {
	slices.SortFunc(windows, func(a, b window) int { return a.lines[0].number - b.lines[0].number })
	path, symbol := b.Files[lead.File].Path, b.Symbol(lead.Node)
	pieces := b.runs(path, b.unseen(path, b.signature(lead, body, windows[0].lines[0].number)))
	for _, w := range windows {
		pieces = append(pieces, b.runs(path, b.unseen(path, w.lines))...)
	}
	if len(pieces) > 0 && symbol.Kind.Callable() && len(split(body)) > 1 && !slices.Contains(b.shown, lead.Node) {
		pieces[0].Text += fmt.Sprintf("\n[%s ends at line %d]", symbol.Name, symbol.End)
	}
	b.addPieces(lead, pieces)
}
