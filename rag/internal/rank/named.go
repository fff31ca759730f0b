package rank

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/filetype"
	"github.com/assay/assay/rag/internal/graph"
)

// pointedAt returns the lines that the text gives in so many words, in its order, and then the innermost frames of its stack traces.
func (s *search) pointedAt() []Lead {
	var given, frames []Lead
	for _, p := range s.pointers {
		file := slices.MaxFunc(p.files, func(a, b int) int { return cmp.Compare(s.fileScore(a), s.fileScore(b)) })
		line := s.lineOf(file, p.place)
		if line > s.Files[file].Lines {
			continue
		}
		lead := Lead{
			Node:  graph.Node{File: file, Symbol: s.Outline(file).At(line)},
			First: line, Last: line + p.last - p.line, Frame: p.frame, Score: 1, offset: p.offset,
		}
		if !p.frame {
			given = append(given, lead)
		} else if len(frames) < maxFrames && !slices.ContainsFunc(frames, func(inner Lead) bool { return inner.Node == lead.Node }) {
			if lead.Score /= float64(len(frames) + 1); len(frames) > 0 {
				lead.offset = frames[0].offset // so that a trace keeps its order
			}
			frames = append(frames, lead)
		}
	}
	slices.SortStableFunc(given, func(a, b Lead) int { return a.offset - b.offset })
	return append(given, frames...)
}

// lineOf returns the line of a place. A trace is often of another version, so the nearest line with its code counts before its number.
func (s *search) lineOf(file int, p place) int {
	distance := func(line int) int { return max(line-p.line, p.line-line) }
	found := 0
	for i, line := range s.Lines(file, 1, s.Files[file].Lines) {
		if p.code != "" && strings.TrimSpace(line) == p.code && (found == 0 || distance(i+1) < distance(found)) {
			found = i + 1
		}
	}
	return cmp.Or(found, p.line)
}

func (s *search) fileScore(file int) float64 {
	if c := s.candidates[file]; c != nil {
		return c.score
	}
	return 0
}

// namedSymbols returns the symbols that the text's sentences name, those of the best files first. An example or a log names
// much that is beside the point, and counts only towards the scores.
func (s *search) namedSymbols(topScore float64) []Lead {
	var leads []Lead
	seen := map[graph.Node]bool{}
	names := weigh(codeNames(notProse().ReplaceAllString(s.query.text, "")), nil)
	for _, name := range names[:min(len(names), maxNames)] {
		nodes, exact := s.meanings(name.value)
		if len(nodes) == 0 {
			continue
		}
		n := slices.MaxFunc(nodes, func(a, b graph.Node) int { return cmp.Compare(s.fileScore(a.File), s.fileScore(b.File)) })
		inFile := slices.DeleteFunc(slices.Clone(nodes), func(other graph.Node) bool { return other.File != n.File })
		merits := s.merits(s.candidate(n.File))
		n = slices.MaxFunc(inFile, func(a, b graph.Node) int { return cmp.Compare(merits[a.Symbol+1], merits[b.Symbol+1]) })
		if share := s.fileScore(n.File) / topScore; (exact && len(nodes) == 1 || share >= ambiguousShare) && !seen[n] {
			seen[n] = true
			leads = append(leads, Lead{Node: n, Score: share, offset: strings.LastIndex(s.query.text, facts.Last(name.value))})
		}
	}
	slices.SortStableFunc(leads, func(a, b Lead) int { return cmp.Compare(b.Score, a.Score) })
	return leads
}

// meanings returns the definitions that a name may mean. Those in tests count only for a name that speaks of a test.
// They are not exact if only its last part fits: what comes before that may be a variable, or a library.
func (s *search) meanings(name string) (nodes []graph.Node, exact bool) {
	if _, isFile := filetype.Of(name); isFile && len(s.Definitions(name)) == 0 {
		return nil, false
	}
	outer, last := facts.Split(name)
	if nodes = s.Lookup(name); len(nodes) == 0 { // a package may pass it on
		nodes = s.Lookup(facts.Join(facts.Last(outer), last))
	}
	if exact = len(nodes) > 0; !exact {
		nodes = s.Lookup(last)
	}
	return slices.DeleteFunc(nodes, func(n graph.Node) bool {
		file := &s.Files[n.File]
		return n.Symbol < 0 || file.Language().Role != filetype.Code || s.Symbol(n).Scope == facts.Local ||
			filetype.IsTest(file.Path) && !strings.Contains(strings.ToLower(name), "test")
	}), exact
}

// notProse matches a block between fences, a web address, and a line of a session, of a stack trace or of indented code.
var notProse = lazy.Regexp("(?ms:^\\s*```.*?^\\s*```)|https?://\\S+|(?m:^(?:>>> |\\.\\.\\. |\\$ |(?:In|Out) ?\\[|\\s*File \"|(?: {4}|\\t)\\s*[^-*\\d\\s]).*)")
