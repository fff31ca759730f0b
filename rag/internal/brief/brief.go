// Package brief fits what a model should know before a task into a budget.
package brief

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/rag/internal/errordict"
	"github.com/assay/assay/rag/internal/filetype"
	"github.com/assay/assay/rag/internal/graph"
	"github.com/assay/assay/rag/internal/knowledge"
	"github.com/assay/assay/rag/internal/rank"
	"github.com/assay/assay/rag/internal/view"
)

// The sizes of code, in bytes. They were chosen on half of the tasks that docs/retrieval.md reports on.
const (
	// leanBytes is the size of all code past which none is added for its score alone. Every request of a run
	// carries that code, and at this size it is under a quarter of a short run's bytes.
	leanBytes = 5400
	// One lead that the text names gets up to namedBytes, and all of them about allNamedBytes.
	namedBytes    = 2000
	allNamedBytes = 3000
	// Lines that the text gives in so many words say just what is needed, and get more.
	givenBytes    = 3200
	allGivenBytes = 4800
	// shortBytes is what any named lead gets, and the size up to which any symbol is shown whole.
	shortBytes = 400
	// wholeBytes is the size up to which a named symbol keeps its long documentation and its members.
	wholeBytes = 1000
)

const (
	// relevant is the share of the best score below which a section of the knowledge base is left out.
	relevant  = 0.3
	maxErrors = 3
	maxNamed  = 12
	// maxSubjects is for how many symbols a review gets the uses, and a step of tests an example.
	maxSubjects  = 3
	maxUses      = 4
	outlineBytes = 800
	headingBytes = 24 // what is put around a piece, beside its path
)

// Intent is what a task sets out to do.
type Intent string

// The intents.
const (
	Fix     Intent = "fix"
	Feature Intent = "feature"
	Test    Intent = "test"
	Review  Intent = "review"
)

var trouble = lazy.Regexp(`(?i)\b(fix|bug|wrong|incorrect|broke|fail|crash|panic|regress|traceback|unexpected|(does|is)( not|n't))|(?-i:\w(Error|Exception)\b)`)

// IntentOf goes by the purpose of a query, and otherwise by its words.
func IntentOf(text, purpose string) Intent {
	switch intent := Intent(purpose); {
	case intent == Test || intent == Review:
		return intent
	case trouble().MatchString(text):
		return Fix
	}
	return Feature
}

// Material is what was found for a task, each kind the best first.
type Material struct {
	Intent    Intent
	Code      *rank.Leads
	Knowledge []knowledge.Match
	Errors    []errordict.Match
	// Known reports whether a file is a document of the knowledge base.
	Known func(path string) bool
	// Numbered puts its number before each line of code.
	Numbered bool
}

// A Piece is a part of a file, or something said about one if it has no lines.
type Piece struct {
	Path       string
	Start, End int
	Text       string
}

type builder struct {
	*graph.Graph
	leads        *rank.Leads
	pieces       []Piece
	shown        []graph.Node
	budget, room int
	numbered     bool
}

// Build returns pieces of at most some bytes in all: the code that the text names, the team's knowledge, the code
// that scores best, and what the intent needs around that. It stops well short of a large budget.
func Build(ctx context.Context, g *graph.Graph, m Material, bytes int) ([]Piece, error) {
	known := &builder{budget: bytes, room: bytes / 3}
	known.addKnown(m)
	b := &builder{Graph: g, leads: m.Code, numbered: m.Numbered, budget: bytes, room: bytes - (bytes/3 - known.room)}
	// Settings may hold secrets, and the knowledge base has had its own say.
	barred := func(lead rank.Lead) bool {
		file := &g.Files[lead.File]
		return file.Language().Role == filetype.Data || m.Known(file.Path)
	}
	start := b.room
	b.addNamed(slices.DeleteFunc(slices.Clone(m.Code.Named), barred))
	b.pieces = append(b.pieces, known.pieces...)
	b.addLikely(slices.DeleteFunc(slices.Clone(m.Code.Likely), barred), min(leanBytes, bytes*3/4)-(start-b.room))
	if err := b.addSurroundings(ctx, m.Intent); err != nil {
		return nil, err
	}
	return b.pieces, nil
}

// addNamed gives the first leads the most room, and keeps a little for each that follows.
func (b *builder) addNamed(leads []rank.Lead) {
	leads = leads[:min(maxNamed, len(leads))]
	start := b.room
	for i, lead := range leads {
		one, all := namedBytes, allNamedBytes
		if lead.First > 0 && !lead.Frame {
			one, all = givenBytes, allGivenBytes
		}
		bytes := max(shortBytes, min(one, min(all, start)-(start-b.room)-(len(leads)-i-1)*shortBytes/2))
		whole := min(bytes, wholeBytes)
		switch {
		case lead.First > 0:
			bytes = int(float64(bytes) * lead.Score)
		case !b.Symbol(lead.Node).Kind.Callable():
			bytes = shortBytes
		}
		b.addCode(lead, whole, bytes)
	}
}

func (b *builder) addKnown(m Material) {
	for _, known := range m.Errors[:min(maxErrors, len(m.Errors))] {
		b.add(Piece{Path: "Known error: " + known.Name, Text: known.Advice})
	}
	best := 0.0
	for _, match := range m.Knowledge {
		best = max(best, match.Score)
	}
	for _, match := range m.Knowledge {
		if match.Error == nil && (len(match.Steps) > 0 || match.Score >= relevant*best) {
			b.add(Piece{match.Path, match.Start, match.End, clip.Middle(match.Text, b.budget/5)})
		}
	}
}

func (b *builder) addSurroundings(ctx context.Context, intent Intent) error {
	if len(b.shown) == 0 {
		return nil
	}
	subjects := b.shown[:min(maxSubjects, len(b.shown))]
	switch intent {
	case Feature:
		b.addOutline(subjects[0].File)
		return nil
	case Fix:
		subjects = subjects[:1]
	case Test, Review:
	}
	for _, n := range subjects {
		edges, err := b.Incoming(ctx, []graph.Node{n})
		if err != nil {
			return err
		}
		edges = slices.DeleteFunc(edges, func(e graph.Edge) bool { return e.Relation == graph.Imports })
		if intent != Test {
			b.addUses(n, edges)
		} else if i := slices.IndexFunc(edges, b.isInTest); i >= 0 {
			b.addCode(rank.Lead{Node: edges[i].From, First: edges[i].Line, Last: edges[i].Line}, 2*shortBytes, 2*shortBytes)
		}
	}
	return nil
}

func (b *builder) isInTest(e graph.Edge) bool {
	return e.Evidence != graph.AmbiguousName && filetype.IsTest(b.Files[e.From.File].Path)
}

// addOutline leaves out an outline that does not fit, since the start of one says little.
func (b *builder) addOutline(file int) {
	page := view.New(b.Graph, outlineBytes)
	if page.Skeleton(file); b.Files[file].Symbols > 1 && len(page.Notes) == 0 {
		b.add(Piece{Path: b.Files[file].Path, Text: "Outline:\n" + page.String()})
	}
}

// addUses shows the first uses of a symbol. It counts those that it leaves out, and claims no total: the graph comes from syntax.
func (b *builder) addUses(n graph.Node, edges []graph.Edge) {
	symbol := b.Symbol(n)
	sure := slices.DeleteFunc(slices.Clone(edges), func(e graph.Edge) bool { return e.Evidence == graph.AmbiguousName })
	if len(sure) == 0 {
		return
	}
	lines := []string{"Uses of " + symbol.Qualified() + " include:"}
	for _, e := range sure[:min(maxUses, len(sure))] {
		code := clip.Line(strings.Join(b.Lines(e.From.File, e.Line, e.Line), ""), 120)
		lines = append(lines, fmt.Sprintf("%s:%d: %s", b.Files[e.From.File].Path, e.Line, code))
	}
	if more := len(sure) - maxUses; more > 0 {
		lines = append(lines, fmt.Sprintf("[%d more]", more))
	}
	if unsure := len(edges) - len(sure); unsure > 0 {
		lines = append(lines, fmt.Sprintf("[%s with the name %s may mean it too]", clip.Count(unsure, "other line"), symbol.Name))
	}
	b.add(Piece{Path: b.Files[n.File].Path, Text: strings.Join(lines, "\n")})
}

// addCode adds the lines of a lead's [builder.excerpt] that no piece has yet.
func (b *builder) addCode(lead rank.Lead, whole, bytes int) {
	path := b.Files[lead.File].Path
	room := b.room - 2*(len(path)+gapBytes) // for a signature that stands apart, and the headings
	if room <= 0 || slices.Contains(b.shown, lead.Node) && lead.First == 0 {
		return
	}
	all := b.runs(path, b.unseen(path, b.excerpt(lead, min(whole, room), min(bytes, room))))
	if symbol, last := b.Symbol(lead.Node), len(all)-1; last >= 0 && all[last].End < symbol.End && symbol.Kind.Callable() {
		all[last].Text += fmt.Sprintf("\n[%s ends at line %d]", symbol.Name, symbol.End)
	}
	b.addPieces(lead, all)
}

// unseen returns those of a file's lines that no piece has yet.
func (b *builder) unseen(path string, lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		return slices.ContainsFunc(b.pieces, func(p Piece) bool { return p.Path == path && p.Start <= l.number && l.number <= p.End })
	})
}

func (b *builder) addPieces(lead rank.Lead, pieces []Piece) {
	for _, piece := range pieces {
		if b.add(piece) && !slices.Contains(b.shown, lead.Node) {
			b.shown = append(b.shown, lead.Node)
		}
	}
}

// add keeps a piece that fits and is new.
func (b *builder) add(piece Piece) bool {
	size := len(piece.Path) + len(piece.Text) + headingBytes
	if size > b.room || slices.Contains(b.pieces, piece) {
		return false
	}
	b.pieces, b.room = append(b.pieces, piece), b.room-size
	return true
}
