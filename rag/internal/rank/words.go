package rank

import (
	"slices"

	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/graph"
	"github.com/assay/assay/rag/internal/terms"
)

// means are the sizes against which BM25 measures a file or a symbol.
type means struct {
	files              int
	words, symbols     float64
	chunkLengthsByCode [256]float64
}

func (s *search) means() *means {
	m := &means{}
	for i := range s.Files {
		if file := &s.Files[i]; file.Skipped == "" {
			m.files++
			m.words += float64(file.Words)
			m.symbols += float64(file.Symbols + 1)
		}
	}
	for code := range m.chunkLengthsByCode {
		m.chunkLengthsByCode[code] = terms.Length(uint8(code)) * m.symbols / max(m.words, 1)
	}
	m.words, m.symbols = max(m.words/float64(m.files), 1), m.symbols/float64(m.files)
	return m
}

func (s *search) scoreWords() {
	m := s.means()
	var found []occurrence
	for _, word := range s.query.words {
		found = s.occurrences(word.value.In(terms.Body), found)
		weight := word.weight * terms.Rarity(m.files, len(found))
		if len(found) > 0 {
			s.worth[word.value] = weight
		}
		for _, o := range found {
			c := s.candidate(o.file)
			count := s.scoreChunks(c, o.run, func(p terms.Posting) float64 {
				return weight * terms.Saturate(float64(p.Count), m.chunkLengthsByCode[p.Length], symbolLength)
			})
			c.signals[fileWords] += weight * terms.Saturate(count, float64(s.Files[o.file].Words)/m.words, fileLength)
		}
		found = s.occurrences(word.value.In(terms.Title), found)
		for _, o := range found {
			c := s.candidate(o.file)
			count := s.scoreChunks(c, o.run, func(terms.Posting) float64 { return weight * nameShare * (terms.K1 + 1) })
			c.signals[nameWords] += weight * terms.Saturate(count, float64(s.Files[o.file].Symbols+1)/m.symbols, namesLength)
		}
		found = s.occurrences(word.value.In(terms.Path), found)
		for _, o := range found {
			s.candidate(o.file).signals[pathWords] += word.weight * terms.Rarity(m.files, len(found))
		}
	}
}

// scoreChunks adds to each chunk in a run, and returns the run's total count.
func (s *search) scoreChunks(c *candidate, run terms.Run, score func(terms.Posting) float64) (count float64) {
	if c.chunks == nil {
		c.chunks = make([]float32, s.Files[c.file].Symbols+1)
	}
	for posting := range run.All() {
		c.chunks[posting.Chunk] += float32(score(posting))
		c.signals[symbolWords] = max(c.signals[symbolWords], float64(c.chunks[posting.Chunk]))
		count += float64(posting.Count)
	}
	return count
}

// scoreNames rewards the files that define what the text names, the more the fewer of them there are.
func (s *search) scoreNames() {
	for _, name := range s.query.names {
		outer, last := facts.Split(name.value)
		definitions := s.Definitions(facts.Join(facts.Last(outer), last))
		if len(definitions) == 0 {
			definitions = s.Definitions(last)
		}
		s.reward(definitions, name.weight)
		if outer != "" {
			s.reward(s.Definitions(facts.Last(outer)), name.weight/2)
		}
	}
}

func (s *search) reward(definitions []graph.Definition, weight float64) {
	definitions = slices.DeleteFunc(slices.Clone(definitions), func(d graph.Definition) bool { return d.Scope() == facts.Local })
	shares, total := map[int]float64{}, 0.0
	for _, d := range definitions {
		share := damping(&s.Files[d.File])
		if d.Value() {
			share /= 4
		}
		total += max(share-shares[d.File], 0)
		shares[d.File] = max(share, shares[d.File])
	}
	for file, share := range shares {
		s.candidate(file).signals[namedSymbol] += weight * share / max(total, 1)
	}
	for _, d := range definitions {
		s.favour(d.Node, min(weight/4, 1)*shares[d.File]/max(total, 1))
	}
}
