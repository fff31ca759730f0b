package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/graph"
	"github.com/assay/assay/rag/internal/terms"
)

// likely returns the symbols of the best files that a change is likeliest to touch, the likeliest first.
func (s *search) likely(files []*candidate, named []Lead) []Lead {
	bestWords := 0.0
	for _, c := range files {
		bestWords = max(bestWords, c.words()*c.damping/files[0].damping)
	}
	var leads []Lead
	for _, c := range files {
		odds := math.Pow(c.score/files[0].score, fileFallOff)
		if c == files[0] {
			odds *= firstFileOdds
		}
		for chunk, evidence := range s.evidence(c, bestWords, named) {
			if evidence > 0 {
				leads = append(leads, Lead{Node: graph.Node{File: c.file, Symbol: chunk - 1}, Score: odds * math.Exp(evidence)})
			}
		}
	}
	slices.SortStableFunc(leads, func(a, b Lead) int { return cmp.Compare(b.Score, a.Score) })
	leads = leads[:min(len(leads), maxLikely)]
	total := 0.0
	for _, lead := range leads {
		total += lead.Score
	}
	for i := range leads {
		leads[i].Score /= total
	}
	return slices.DeleteFunc(leads, func(lead Lead) bool {
		c := s.candidates[lead.File]
		return c.bonus[lead.Symbol+1] == 0 && c.signals[namedPath] == 0 && !s.covers(lead.Node)
	})
}

// words returns the score of the file's best symbol by its words.
func (c *candidate) words() float64 {
	if c.chunks == nil {
		return 0
	}
	return float64(slices.Max(c.chunks))
}

// evidence returns the logarithm of each symbol's odds within a file, by [terms.Posting.Chunk]. What is defined inside
// a function counts for that function.
func (s *search) evidence(c *candidate, bestWords float64, named []Lead) []float64 {
	symbols := s.Outline(c.file).Symbols
	evidence := make([]float64, len(symbols)+1)
	hasWords := c.words() > 0
	for chunk := range evidence {
		if evidence[chunk] = bonusEvidence * min(c.bonus[chunk], 2); hasWords {
			evidence[chunk] += wordsEvidence * min(1, float64(c.chunks[chunk])/bestWords)
		}
	}
	for _, lead := range named {
		if lead.File == c.file && lead.First > 0 {
			evidence[lead.Symbol+1] += placeEvidence
		}
	}
	if evidence[0] > 0 || c.signals[namedPath] > 0 {
		evidence[0] += topLevelEvidence
	}
	outer := -1
	for i, share := range s.titleShares(symbols) {
		evidence[i+1] += titleEvidence * share
		if outer >= 0 && symbols[i].Scope == facts.Local && symbols[i].End <= symbols[outer].End {
			evidence[outer+1], evidence[i+1] = max(evidence[outer+1], evidence[i+1]), 0
		} else if symbols[i].Kind.Callable() {
			outer = i
		}
	}
	return evidence
}

// titleShares says how well each name fits the text's first line, against the one that fits best. A word that many
// of the names have tells little about which is meant.
func (s *search) titleShares(symbols []facts.Symbol) []float64 {
	names, having := make([][]terms.Word, len(symbols)), map[terms.Word]int{}
	for i := range symbols {
		for _, word := range terms.Words(nil, symbols[i].Name) {
			if s.query.title[word] && !slices.Contains(names[i], word) {
				names[i] = append(names[i], word)
				having[word]++
			}
		}
	}
	shares, most := make([]float64, len(symbols)), 0.0
	for i, words := range names {
		for _, word := range words {
			shares[i] += s.worth[word] * terms.Rarity(len(symbols), having[word])
		}
		most = max(most, shares[i])
	}
	for i := range shares {
		shares[i] /= cmp.Or(most, 1)
	}
	return shares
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
