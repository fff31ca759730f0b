// Package rank finds the code that a text is about, be it two words or a whole bug report.
//
// Files are ranked by a weighted sum of signals, each between 0 and 1, and then the symbols within each.
package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay/assay/rag/internal/corpus"
	"github.com/assay/assay/rag/internal/filetype"
	"github.com/assay/assay/rag/internal/graph"
	"github.com/assay/assay/rag/internal/terms"
)

type signal int

const (
	fileWords   signal = iota // BM25 of the whole file
	symbolWords               // BM25 of its best symbol
	nameWords                 // BM25 of its symbols' names
	pathWords                 // BM25 of its path
	namedSymbol               // it defines what the text names
	namedPath                 // the text names it
	stackFrame
	graphRank
	embedding
	signals
)

var signalNames = [signals]string{
	"words", "symbol_words", "name_words", "path_words", "named_symbol", "named_path", "stack_frame", "graph_rank", "embedding",
}

// A Result is a symbol, or the part of a file outside its symbols.
type Result struct {
	graph.Node
	Score float64
	// Why holds the weighted signals of its file. Their sum, times the entry "damping", is the score.
	Why map[string]float64
}

// A Request is a search.
type Request struct {
	Text  string
	Limit int
	// Similar holds the symbols that an embedder finds closest, each with a closeness up to 1.
	Similar map[graph.Node]float64
}

// candidate is a file for which there is any signal.
type candidate struct {
	file    int
	signals [signals]float64
	chunks  []float32 // by terms.Posting.Chunk: its words' score
	bonus   map[int]float64
	damping float64
	score   float64
}

type search struct {
	*graph.Graph
	query      *query
	candidates []*candidate // by file
	worth      worth
	pointers   []pointer // the innermost frame first
}

// Search returns the best results first, and whether the text was too long to be read in full.
func Search(g *graph.Graph, request Request) (results []Result, cut bool) {
	s := newSearch(g, request)
	for _, c := range best(s.scoreFiles(), request.Limit) {
		results = append(results, s.results(c)...)
	}
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Compare(b.Score, a.Score) })
	return results[:min(len(results), request.Limit)], s.query.cut
}

func newSearch(g *graph.Graph, request Request) *search {
	s := &search{Graph: g, query: parse(request.Text), candidates: make([]*candidate, len(g.Files)), worth: worth{}}
	s.scoreWords()
	s.scoreNames()
	s.scorePlaces()
	s.scoreSimilar(request.Similar)
	return s
}

func (s *search) candidate(file int) *candidate {
	if s.candidates[file] == nil {
		s.candidates[file] = &candidate{file: file}
	}
	return s.candidates[file]
}

// favour moves a symbol up within its file. A bonus of 1 is worth as much as having the file's best words.
func (s *search) favour(n graph.Node, bonus float64) {
	c := s.candidate(n.File)
	if c.bonus == nil {
		c.bonus = map[int]float64{}
	}
	c.bonus[n.Symbol+1] += bonus
}

func (s *search) scoreSimilar(similar map[graph.Node]float64) {
	for n, closeness := range similar {
		c := s.candidate(n.File)
		c.signals[embedding] = max(c.signals[embedding], closeness)
		s.favour(n, closeness/2)
	}
}

func damping(file *corpus.File) float64 {
	factor := [...]float64{filetype.Code: 1, filetype.Prose: proseDamping, filetype.Data: dataDamping}[file.Language().Role]
	if filetype.IsTest(file.Path) {
		factor *= testDamping
	} else if file.Language().Role == filetype.Code && isAside(file.Path) {
		factor *= asideDamping
	}
	if file.Generated {
		factor *= generatedDamping
	}
	return factor
}

// isAside reports whether code is in a folder that by convention holds no part of the product.
func isAside(name string) bool {
	for folder := range strings.SplitSeq(name, "/") {
		switch folder {
		case "doc", "docs", "examples", "samples", "benchmarks", "vendor", "third_party":
			return true
		}
	}
	return false
}

// scoreFiles scales the signals that have no natural bound by the best file's, and adds them up.
func (s *search) scoreFiles() []*candidate {
	found := slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return c == nil })
	var top [namedSymbol + 1]float64
	for _, c := range found {
		file := &s.Files[c.file]
		c.damping = damping(file)
		c.signals[graphRank] = float64(file.Rank / (file.Rank + 1))
		for i := range top {
			top[i] = max(top[i], c.signals[i]*c.damping)
		}
	}
	for _, c := range found {
		for i := range c.signals {
			if i < len(top) && top[i] > 0 {
				c.signals[i] = min(1, c.signals[i]/top[i])
			}
			c.score += weights[i] * c.signals[i] * c.damping
		}
	}
	return found
}

// best returns the n highest scores in order, without sorting the thousands that match a common word.
func best(candidates []*candidate, n int) []*candidate {
	order := func(a, b *candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), a.file-b.file) }
	var top []*candidate
	for _, c := range candidates {
		if len(top) < n || c.score > top[n-1].score {
			i, _ := slices.BinarySearchFunc(top, c, order)
			top = slices.Insert(top[:min(len(top), n-1)], i, c)
		}
	}
	return top
}

// merits scores the symbols of a file against each other, by [terms.Posting.Chunk].
func (s *search) merits(c *candidate) []float64 {
	merits, best := make([]float64, s.Files[c.file].Symbols+1), 0.0
	if c.chunks != nil {
		best = float64(slices.Max(c.chunks))
	}
	for chunk := range merits {
		if merits[chunk] = c.bonus[chunk]; best > 0 {
			merits[chunk] += float64(c.chunks[chunk]) / best
		}
	}
	merits[0] /= 2 // imports and licences
	return merits
}

// results returns the best symbols of a file. The first has the file's score.
func (s *search) results(c *candidate) []Result {
	merits := s.merits(c)
	var results []Result
	for first, factor := slices.Max(merits), 1.0; len(results) < symbolsPerFile; factor *= nextSymbolDamping {
		merit := slices.Max(merits)
		if len(results) > 0 && merit <= first/2 {
			break
		}
		chunk, share := slices.Index(merits, merit), factor
		if merits[chunk] = 0; first > 0 {
			share *= merit / first
		}
		results = append(results, Result{graph.Node{File: c.file, Symbol: chunk - 1}, c.score * share, c.explain(share)})
	}
	return results
}

func (c *candidate) explain(share float64) map[string]float64 {
	why := map[string]float64{"damping": c.damping * share}
	for i, value := range c.signals {
		if value > 0 {
			why[signalNames[i]] = weights[i] * value
		}
	}
	return why
}

type occurrence struct {
	file int
	run  terms.Run
}

func (s *search) occurrences(term terms.Term, into []occurrence) []occurrence {
	into = into[:0]
	for file, run := range s.Postings(term) {
		into = append(into, occurrence{file, run})
	}
	return into
}
