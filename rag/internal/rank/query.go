package rank

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/filetype"
	"github.com/assay/assay/rag/internal/terms"
)

// A longer query is read as far as these go.
const (
	maxQueryBytes = 64 << 10
	maxWords      = 400
	maxNames      = 150
	maxPlaces     = 100
	maxAround     = 300 // bytes on either side of a path
)

const lineRange = `(\d{1,7})(?:(?:C\d+)?(?:-L?|–| to )(\d{1,7}))?`

// A query is what a text says, taken apart.
type query struct {
	text   string
	words  []weighted[terms.Word]
	names  []weighted[string] // that look like code, such as late_fee and Pool.Open
	places []place
	cut    bool
	title  map[terms.Word]bool // the words of the first line
}

type weighted[T any] struct {
	value  T
	weight float64
}

// A place is a file that the text names, by its path or as a module.
type place struct {
	path       string
	line, last int    // zero if the text gives none
	offset     int    // in the text
	frame      bool   // of a stack trace
	code       string // what follows a frame, which in Python is the line itself
	module     bool
}

var (
	pathPattern = lazy.Regexp(`([\w./\\@+-]*\w\.[a-zA-Z]{1,6}\b|[\w./@+-]*/[\w./@+-]*\w)`)
	// Lines are given as compilers and stack traces print them, as a link to a forge has them, or in words.
	linesAfter   = lazy.Regexp(`^(?:[:(]|(?:\?\w+=\w+)?#L|#lines-|[\x60"']?[,:]? ?\(?(?:(?:on|at|around|near) )?(?:[Ll]ines? |L))` + lineRange)
	linesBefore  = lazy.Regexp(`\b[Ll]ines? ` + lineRange + ` (?:of|in) (?:the )?(?:file )?[\x60"']?$`)
	framePattern = lazy.Regexp(`File ".*", line |^#\d+ |^\s+at |:\d+(?:: ?in | \+0x)`)
	namePattern  = lazy.Regexp(`[\pL_][\pL\d_]*(?:(?:\.|::|->)[\pL_][\pL\d_]*)*`)
)

func parse(text string) *query {
	q := &query{cut: len(text) > maxQueryBytes}
	text = strings.TrimSpace(text[:min(len(text), maxQueryBytes)])
	q.text = text
	title, _, _ := strings.Cut(text, "\n")
	q.title = map[terms.Word]bool{}
	for _, word := range terms.Words(nil, title) {
		q.title[word] = true
	}
	q.words = weigh(terms.Words(nil, text), terms.Words(nil, title))
	q.names = weigh(codeNames(text), codeNames(title))
	q.places = places(text, q.names)
	q.cut = q.cut || len(q.words) > maxWords
	q.words, q.names = q.words[:min(len(q.words), maxWords)], q.names[:min(len(q.names), maxNames)]
	return q
}

// weigh counts each value, with less for each repeat and more for the title. The heaviest come first.
func weigh[T comparable](all, title []T) []weighted[T] {
	counts := map[T]int{}
	var list []weighted[T]
	for _, value := range all {
		if counts[value]++; counts[value] == 1 {
			list = append(list, weighted[T]{value: value})
		}
	}
	inTitle := map[T]bool{}
	for _, value := range title {
		inTitle[value] = true
	}
	for i := range list {
		list[i].weight = 1 + math.Log(float64(counts[list[i].value]))
		if inTitle[list[i].value] {
			list[i].weight += titleWeight
		}
	}
	slices.SortStableFunc(list, func(a, b weighted[T]) int { return cmp.Compare(b.weight, a.weight) })
	return list
}

// codeNames returns the identifiers that cannot be plain prose, by their spelling or by what is around them.
func codeNames(text string) []string {
	var names []string
	for _, at := range namePattern().FindAllStringIndex(text, -1) {
		name, before, after := facts.Dotted(text[at[0]:at[1]]), text[:at[0]], text[at[1]:]
		marked := strings.HasPrefix(after, "(") || strings.HasSuffix(before, "`") || strings.HasSuffix(before, ".") ||
			strings.HasSuffix(before, ", in ") || before == "" && after == ""
		startsSentence := before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, ". ")
		unusual := strings.ContainsAny(name, "._") || name[1:] != strings.ToLower(name[1:]) || !startsSentence && name != strings.ToLower(name)
		if len(name) > 1 && (marked || unusual) {
			names = append(names, name)
		}
	}
	return names
}

func places(text string, names []weighted[string]) []place {
	var found []place
	for _, at := range pathPattern().FindAllStringSubmatchIndex(text, -1) {
		p := placeAt(text, at[2], at[3])
		if _, known := filetype.Of(p.path); known || p.line > 0 && path.Ext(p.path) == "" {
			found = append(found, p)
		}
	}
	found = found[max(0, len(found)-maxPlaces):]
	if !strings.Contains(text, "Traceback") && !strings.Contains(text, `", line `) {
		slices.Reverse(found) // only Python prints the innermost frame last
	}
	for _, name := range names[:min(len(names), maxNames)] {
		// An extension that has no grammar is as likely an attribute, as in app.cmd.
		if id, isFile := filetype.Of(name.value); (!isFile || id.Language().IsUnparsedCode()) && strings.Contains(name.value, ".") {
			found = append(found, place{path: strings.ReplaceAll(name.value, ".", "/"), module: true})
		}
	}
	return found
}

// placeAt reads the path between two offsets, and what the text says of it on either side.
func placeAt(text string, start, end int) place {
	p := place{path: strings.ReplaceAll(text[start:end], `\`, "/"), offset: start}
	before := text[max(0, start-maxAround):start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, rest, _ := strings.Cut(text[end:min(len(text), end+maxAround)], "\n")
	lines := linesAfter().FindStringSubmatch(after)
	if lines == nil {
		lines = linesBefore().FindStringSubmatch(before)
	}
	if lines == nil {
		return p
	}
	p.line, _ = strconv.Atoi(lines[1]) // at most seven digits
	last, _ := strconv.Atoi(lines[2])  // zero if there is none
	p.last = max(p.line, last)
	if p.frame = framePattern().MatchString(before + text[start:end] + after); p.frame {
		code, _, _ := strings.Cut(rest, "\n")
		p.code = strings.TrimSpace(code)
	}
	return p
}
