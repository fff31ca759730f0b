package rank

import (
	"slices"

	"github.com/assay/assay/rag/internal/graph"
	"github.com/assay/assay/rag/internal/terms"
)

// A Lead is a symbol that is worth reading for a text, or the part of a file outside its symbols.
type Lead struct {
	graph.Node
	// First and Last are the lines that the text points at, or zero.
	First, Last int
	// Frame says that they come from a stack trace.
	Frame bool
	// Score is at most 1. For a likely lead it is its share of the odds, of which some may be with symbols that were left out.
	Score float64

	offset int // at which the text names it
}

// Leads are where to start reading for a text.
type Leads struct {
	// Named is what the text itself points at, and Likely what its words suggest. In each the best come first.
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
	leads.Likely = s.likely(files, leads.Named)
	if latestFirst {
		slices.SortStableFunc(leads.Named, func(a, b Lead) int { return b.offset - a.offset })
	}
	return leads
}

// Merit says how much some code has to do with the text.
func (l *Leads) Merit(code string) float64 {
	sum, _ := l.worth.in(code)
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
