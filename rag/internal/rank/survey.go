package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/assay/assay/rag/internal/graph"
	"github.com/assay/assay/rag/internal/terms"
)

// A Lead is a symbol that is worth reading for a text, or the part of a file outside its symbols.
type Lead struct {
	graph.Node
	// First and Last are the lines that the text points at, or zero.
	First, Last int
	// Score is about 1 for the best symbol of the best file.
	Score float64

	offset int // at which the text names it
}

// Leads are where to start reading for a text.
type Leads struct {
	// Named is what the text itself points at, and Likely what its words suggest, up to where the scores fall off.
	// In each the best come first.
	Named, Likely []Lead
	// Cut says that the text was too long to be read in full.
	Cut bool

	worth worth
}

// Survey finds the leads for a text. With latestFirst, what the text names last comes first.
func Survey(g *graph.Graph, request Request, latestFirst bool) *Leads {
	s := newSearch(g, request)
	leads := &Leads{Cut: s.query.cut, worth: s.worth}
	files := best(s.scoreFiles(), surveyedFiles)
	if len(files) == 0 || files[0].score == 0 {
		return leads
	}
	leads.Named = slices.Concat(s.pointedAt(), s.namedSymbols(files[0].score))
	least := leastScore
	if slices.ContainsFunc(leads.Named, func(lead Lead) bool { return lead.First > 0 || s.Symbol(lead.Node).Kind.Callable() }) {
		least = leastBesideNamed
	}
	for _, c := range files {
		leads.Likely = append(leads.Likely, s.likely(c, math.Pow(c.score/files[0].score, fileFallOff), least)...)
	}
	slices.SortStableFunc(leads.Likely, func(a, b Lead) int { return cmp.Compare(b.Score, a.Score) })
	if latestFirst {
		slices.SortStableFunc(leads.Named, func(a, b Lead) int { return b.offset - a.offset })
	}
	return leads
}

// likely returns the leads of a file that have at least some score, given that of its best symbol.
func (s *search) likely(c *candidate, top, least float64) []Lead {
	var leads []Lead
	merits := s.merits(c)
	if slices.Max(merits) == 0 { // it was found by its path alone
		merits[0] = 1
	}
	first := slices.Max(merits)
	for chunk, merit := range merits {
		lead := Lead{Node: graph.Node{File: c.file, Symbol: chunk - 1}, Score: top * merit / first}
		if lead.Score >= least && (c.bonus[chunk] > 0 || c.signals[namedPath] > 0 || s.covers(lead.Node)) {
			leads = append(leads, lead)
		}
	}
	return leads
}

// covers reports whether a symbol has enough of the text's words. Scores are relative, so they cannot show that nothing fits.
func (s *search) covers(n graph.Node) bool {
	symbol := s.Symbol(n)
	sum, count := s.worth.in(s.Files[n.File].Path + " " + symbol.Owner + " " + strings.Join(s.Lines(n.File, symbol.Doc, symbol.End), "\n"))
	all := 0.0
	for _, word := range s.query.words {
		all += s.worth[word.value]
	}
	return count >= enoughWords || sum >= enoughWorth*all
}

// Merit says how much one line of code has to do with the text.
func (l *Leads) Merit(line string) float64 {
	sum, _ := l.worth.in(line)
	return sum
}

// worth holds the weight of each word of a query that the project has.
type worth map[terms.Word]float64

// in adds up and counts the words that some code has, each once.
func (w worth) in(code string) (sum float64, count int) {
	words := terms.Words(nil, code)
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		if weight, asked := w[word]; asked {
			sum, count = sum+weight, count+1
		}
	}
	return sum, count
}
