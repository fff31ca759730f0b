// Package extract reads the facts of a file from its text.
//
// Go is read by go/parser, which is six times as fast as tree-sitter, and well-formed Python by a scanner that a
// test holds to the grammar's answers. Every other language has a grammar and one query file, whose captures mean:
//
//	@definition.KIND with @name   a symbol; a name such as Pool::open also gives its owner
//	@receiver                     the object to which a definition is assigned, which is its owner
//	@shared                       a second definition of the same function, as in a.x = a.y = function () {}
//	@scope with @name             a block that adds members to a type, and is no symbol itself
//	@local                        a function without a name
//	@call, with @arguments        the name that is called
//	@inherit                      the name of a base class, interface or trait
//	@package                      the file's package or namespace
//	@import.path                  an import, with any of @import.name, @import.alias, @import.all and @import.default
//	@import.tree                  a statement such as "use a::{b, c as d};" or "import a.b.*"
//	@export.default               the name behind a module's default export
//	@skip                         a comment or a string
//
// Each other identifier is a mention. Of the predicates, only #any-of? is known.
package extract

import (
	"errors"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/filetype"
)

// Version changes whenever the same text would give other facts.
const Version = "3"

const (
	maxNesting     = 500 // of brackets
	minifiedLine   = 300 // the mean length of a line
	minifiedSize   = 4 << 10
	headerBytes    = 1 << 10
	signatureBytes = 200
)

// Why a file is not parsed.
var (
	ErrMinified = errors.New("minified")
	ErrNested   = errors.New("too deeply nested")
	ErrSlow     = errors.New("too slow to parse")
)

// A Parser reads one file at a time. The zero value is ready; it must be closed.
type Parser struct{ sitter sitterParser }

// Close frees the parser.
func (p *Parser) Close() { p.sitter.close() }

// Parse returns the facts of a text, as far as its syntax can be made out.
func (p *Parser) Parse(language *filetype.Language, text string) (*facts.File, error) {
	src := newSource(text)
	if language.Role != filetype.Prose && len(text) > minifiedSize && len(text) > minifiedLine*len(src.starts) {
		return nil, ErrMinified
	}
	file := &facts.File{Lines: len(src.starts), Generated: generated(text)}
	var err error
	switch {
	case language.Name == "markdown":
		file.Symbols = Sections(text)
		return file, nil
	case language.Family == "":
		return file, nil
	case tooNested(text):
		return nil, ErrNested
	case language.Name == "go":
		parseGo(src, file)
	case language.Name == "python" && scanPython(src, file):
	default:
		err = p.sitter.parse(language, src, file)
	}
	floor := 1
	for i := range file.Symbols {
		symbol := &file.Symbols[i]
		symbol.Doc = min(symbol.Start, max(floor, src.commentsAbove(symbol.Start)))
		floor = symbol.Start + 1
	}
	return file, err
}

func generated(text string) bool {
	header := strings.ToLower(text[:min(len(text), headerBytes)])
	return strings.Contains(header, "@generated") || strings.Contains(header, "generated") &&
		(strings.Contains(header, "do not edit") || strings.Contains(header, "do not modify"))
}

// tooNested looks for a long run of opening brackets. It forgets the depth at each line that starts in the
// margin with a word, since brackets in strings and comments need not balance.
func tooNested(text string) bool {
	depth := 0
	for line := range strings.Lines(text) {
		if isWordByte(line[0]) {
			depth = 0
		}
		for i := range len(line) {
			if depth += int(bracketSteps[line[i]]); depth > maxNesting {
				return true
			}
		}
		depth = max(depth, 0)
	}
	return false
}

var bracketSteps = [256]int8{'(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1}

// source is a text with the offset of each line.
type source struct {
	text   string
	starts []int
}

func newSource(text string) *source {
	src := &source{text: text, starts: make([]int, 0, strings.Count(text, "\n")+1)}
	offset := 0
	for line := range strings.Lines(text) {
		src.starts = append(src.starts, offset)
		offset += len(line)
	}
	return src
}

func (s *source) line(offset int) int {
	n, _ := slices.BinarySearch(s.starts, offset+1)
	return max(n, 1)
}

// commentsAbove returns the first of the comment and annotation lines that lead up to a line.
func (s *source) commentsAbove(line int) int {
	for ; line > 1; line-- {
		above := strings.TrimSpace(s.text[s.starts[line-2]:s.starts[line-1]])
		leads := func(mark string) bool { return strings.HasPrefix(above, mark) }
		if above != "*" && !slices.ContainsFunc([]string{"//", "/*", "* ", "*/", "# ", "#[", "@", "--"}, leads) {
			break
		}
	}
	return line
}

// signature returns a definition on one line, from start to where its body begins.
func (s *source) signature(start, end int) string {
	text := s.text[start:min(end, start+2*signatureBytes)]
	depth := 0
	for i := range len(text) {
		c := text[i]
		if depth <= 0 && (c == '\n' || c == '{' && i > 0 && text[i-1] == ' ') {
			text = text[:i]
			break
		}
		switch c {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	line := clip.Line(text, signatureBytes)
	if strings.Contains(text, "\n") {
		line = strings.NewReplacer("( ", "(", ", )", ")", " )", ")").Replace(line)
	}
	return line
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c >= 0x80
}
