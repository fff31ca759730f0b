package extract

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/filetype"
)

const (
	parseTimeout   = 20 * time.Second
	maxSymbolDepth = 32
)

type sitterParser struct {
	parser *sitter.Parser
	cursor *sitter.QueryCursor
}

func (p *sitterParser) close() {
	if p.parser != nil {
		p.parser.Close()
		p.cursor.Close()
	}
}

func (p *sitterParser) parse(language *filetype.Language, src *source, file *facts.File) error {
	g, err := grammars[language.Name]()
	if err != nil {
		return err
	}
	if p.parser == nil {
		p.parser, p.cursor = sitter.NewParser(), sitter.NewQueryCursor()
		p.parser.SetOperationLimit(int(parseTimeout.Microseconds()))
	}
	p.parser.SetLanguage(g.language)
	// A context that can be cancelled would spoil the parser for later files.
	tree, err := p.parser.ParseCtx(context.Background(), nil, []byte(src.text))
	if err != nil {
		p.parser.Reset()
		return ErrSlow
	}
	defer tree.Close()
	file.Partial = tree.RootNode().HasError()
	r := &reader{src: src, file: file, separator: language.Separator}
	m := &match{src: src, names: g.captures}
	p.cursor.Exec(g.query, tree.RootNode())
	for found, ok := p.cursor.NextMatch(); ok; found, ok = p.cursor.NextMatch() {
		m.captures, m.pattern = found.Captures, int(found.PatternIndex)
		if g.filters[m.pattern].admits(m) {
			r.take(m)
		}
	}
	r.nest()
	r.references()
	return nil
}

type span struct{ start, end int }

// match is one match of a query's pattern.
type match struct {
	src      *source
	names    []string
	pattern  int
	captures []sitter.QueryCapture
}

func (m *match) node(name string) *sitter.Node {
	for _, capture := range m.captures {
		if m.names[capture.Index] == name {
			return capture.Node
		}
	}
	return nil
}

// span leaves out the white space with which some grammars begin or end a node.
func (m *match) span(node *sitter.Node) span {
	if node == nil {
		return span{}
	}
	start := int(node.StartByte())
	text := m.src.text[start:node.EndByte()]
	trimmed := strings.TrimLeft(text, " \t\n")
	start += len(text) - len(trimmed)
	return span{start, start + len(strings.TrimRight(trimmed, " \t\n"))}
}

func (m *match) text(name string) string {
	at := m.span(m.node(name))
	return m.src.text[at.start:at.end]
}

// reader turns matches into facts.
type reader struct {
	src         *source
	file        *facts.File
	separator   string
	definitions []definition
	marks       []mark
}

type definition struct {
	span
	name     span
	kind     facts.Kind // "" for a scope
	pattern  int
	receiver string
	shared   bool // what is inside belongs to another definition
}

func (r *reader) take(m *match) {
	for _, capture := range m.captures {
		switch name := m.names[capture.Index]; name {
		case "skip":
			r.marks = append(r.marks, mark{span: m.span(capture.Node), hides: true})
		case "call":
			call := mark{span: m.span(capture.Node), use: facts.Call}
			if arguments := m.node("arguments"); arguments != nil {
				call.args = int(arguments.NamedChildCount())
			}
			r.marks = append(r.marks, call)
		case "inherit":
			r.marks = append(r.marks, mark{span: m.span(capture.Node), use: facts.Inherit})
		case "package":
			r.file.Package = cmp.Or(r.file.Package, facts.Dotted(m.text(name)))
		case "import.path":
			r.importPath(m, m.span(capture.Node))
		case "import.tree":
			r.importTree(m.span(capture.Node))
		case "export.default":
			r.file.Imports = append(r.file.Imports, facts.Import{Name: m.text(name), Alias: facts.Default})
		case "local":
			at := m.span(capture.Node)
			r.definitions = append(r.definitions, definition{span: at, name: span{at.start, at.start}, kind: facts.Function})
		case "scope":
			r.define(m, capture.Node, "")
		default:
			if kind, ok := strings.CutPrefix(name, "definition."); ok {
				r.define(m, capture.Node, facts.Kind(kind))
			}
		}
	}
}

func (r *reader) define(m *match, node *sitter.Node, kind facts.Kind) {
	name := m.span(m.node("name"))
	if name.start == name.end {
		return
	}
	r.definitions = append(r.definitions, definition{m.span(node), name, kind, m.pattern, ownerOf(m.text("receiver")), m.node("shared") != nil})
	if kind != "" {
		r.marks = append(r.marks, mark{span: name, hides: true})
	}
}

// ownerOf names the object to which JavaScript assigns a function: Pool for Pool.prototype. A module's exports, the
// global object, this and what is no chain of names give "".
func ownerOf(receiver string) string {
	for i := range len(receiver) {
		if c := receiver[i]; !isWordByte(c) && c != '.' && c != '$' {
			return ""
		}
	}
	parts := strings.Split(receiver, ".")
	for len(parts) > 0 && slices.Contains([]string{"module", "exports", "this", "window", "global", "globalThis"}, parts[0]) {
		parts = parts[1:]
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "prototype" }), ".")
}

// nest turns definitions into symbols that know their owners. Of two patterns for one name, the first counts.
func (r *reader) nest() {
	slices.SortFunc(r.definitions, func(a, b definition) int { return cmp.Or(a.name.start-b.name.start, a.pattern-b.pattern) })
	r.definitions = slices.CompactFunc(r.definitions, func(a, b definition) bool { return a.name == b.name })
	slices.SortStableFunc(r.definitions, func(a, b definition) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	type frame struct {
		span
		name  string
		scope facts.Scope // of what is inside
	}
	stack := []frame{{span: span{-1, len(r.src.text) + 1}}}
	for _, d := range r.definitions {
		for top := stack[len(stack)-1]; top.end < d.end || top.span == d.span; top = stack[len(stack)-1] {
			stack = stack[:len(stack)-1]
		}
		outer := stack[len(stack)-1]
		symbol := r.symbol(d, outer.name, outer.scope)
		if len(stack) > maxSymbolDepth || d.kind.Value() && outer.scope == facts.Local {
			continue
		}
		if d.kind != "" && symbol.Name != "" {
			r.file.Symbols = append(r.file.Symbols, symbol)
		}
		if !d.shared {
			stack = append(stack, frame{d.span, symbol.Qualified(), scopeInside(d.kind)})
		}
	}
}

func scopeInside(kind facts.Kind) facts.Scope {
	switch {
	case kind.Callable():
		return facts.Local
	case kind == facts.Module:
		return facts.Global
	}
	return facts.Member
}

func (r *reader) symbol(d definition, outer string, scope facts.Scope) facts.Symbol {
	owner, name := facts.Split(facts.Dotted(r.src.text[d.name.start:d.name.end]))
	owner = facts.Join(d.receiver, owner)
	// What a function assigns to an object is mostly a callback or a test's stand-in, and stays local.
	if owner != "" && d.kind.Callable() && (d.receiver == "" || scope != facts.Local) {
		scope = facts.Member
	}
	kind := d.kind
	if scope == facts.Member && kind == facts.Function {
		kind = facts.Method
	} else if scope == facts.Member && kind == facts.Variable {
		kind = facts.Field
	}
	owner, _, _ = strings.Cut(owner, "<")
	start := d.start
	if strings.HasPrefix(r.src.text[start:], "--") { // Lua's grammar counts the comment above as part of a function
		start = max(start, r.src.starts[r.src.line(d.name.start)-1])
	}
	return facts.Symbol{
		Name: strings.Join(strings.Fields(name), " "), Owner: facts.Join(outer, owner), Kind: kind, Scope: scope,
		Signature: r.src.signature(max(d.start, r.src.starts[r.src.line(d.name.start)-1]), d.end),
		Start:     r.src.line(start), End: r.src.line(d.end - 1),
	}
}
