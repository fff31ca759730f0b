// Package answer holds the parts of answering a question that need no model: checking what is cited, and splitting a question.
package answer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/internal/textfile"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/verify/sandbox"
)

const (
	// maxLines keeps a range short enough to say where something is.
	maxLines = 400
	// A quote below minQuoteBytes must be all of its passage, and one below shortQuoteBytes must occur there only once.
	minQuoteBytes   = 5
	shortQuoteBytes = 12
)

// A Citation is the root package's, which documents it.
type Citation struct {
	Kind, Path, Side   string
	StartLine, EndLine int
	Ref, Quote         string
}

// Sources is all that one question may cite. It is safe for concurrent use.
type Sources struct {
	Project *sandbox.Workspace // nil if there is none
	Diff    Diff
	Inputs  map[string]string
	Secrets *secret.Vault // a quote is of the text as the model saw it, with these masked

	mu      sync.Mutex
	results []toolResult
}

type toolResult struct {
	call providers.ToolCall
	text string
}

// AddResult makes what a tool returned citable.
func (s *Sources) AddResult(call providers.ToolCall, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results = append(s.results, toolResult{call, text})
}

// Check returns the citation in its one spelling, with only the fields of its kind, and the passage that holds its quote.
// An error is worded for the model.
func (s *Sources) Check(ctx context.Context, c Citation) (checked Citation, passage string, err error) {
	if squeeze(c.Quote) == "" {
		return c, "", errors.New("the quote is empty")
	}
	c.Kind, c.EndLine = cmp.Or(c.Kind, "file"), cmp.Or(c.EndLine, c.StartLine)
	if s.Project == nil && (c.Kind == "file" || c.Kind == "commit") {
		return c, "", errors.New("there is no repository: cite the inputs")
	}
	switch c.Kind {
	case "file":
		checked, passage, err = s.file(c)
	case "diff":
		checked = Citation{Path: c.Path, Side: cmp.Or(c.Side, "new"), StartLine: c.StartLine, EndLine: c.EndLine}
		passage, err = s.Diff.Lines(checked.Path, checked.Side, c.StartLine, c.EndLine)
	case "commit":
		checked.Ref, passage, err = gitread.Show(ctx, s.Project, c.Ref)
	case "tool":
		checked.Ref = c.Ref
		passage, err = s.result(c)
	case "input":
		checked.Ref, passage = c.Ref, s.Inputs[c.Ref]
		if passage == "" {
			err = fmt.Errorf("there is no input %q", c.Ref)
		}
	default:
		err = fmt.Errorf("there is no kind %q: use file, diff, commit, tool or input", c.Kind)
	}
	if passage = s.Secrets.Mask(passage); err == nil && !holds(passage, c.Quote) {
		err = errors.New("the quote is not there: copy it exactly, without line numbers, and give all the lines that it spans")
	} else if err == nil && !identifies(passage, c.Quote) {
		err = errors.New("the quote is too short to identify anything: quote the whole statement or sentence")
	}
	checked.Kind, checked.Quote = c.Kind, c.Quote
	return checked, passage, err
}

func (s *Sources) file(c Citation) (checked Citation, passage string, err error) {
	checked = Citation{StartLine: c.StartLine, EndLine: c.EndLine}
	if err := checkRange(c.StartLine, c.EndLine); err != nil {
		return checked, "", err
	}
	if checked.Path, err = s.Project.Resolve(c.Path); err != nil {
		return checked, "", err
	}
	data, err := s.Project.ReadFile(checked.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return checked, "", fmt.Errorf("there is no file %q", c.Path)
	} else if err != nil {
		return checked, "", err
	}
	text, ok := textfile.Decode(data)
	if !ok {
		return checked, "", fmt.Errorf("%s is not text", checked.Path)
	}
	lines := slices.Collect(strings.Lines(text))
	if c.EndLine > len(lines) {
		return checked, "", fmt.Errorf("%s ends at line %d", checked.Path, len(lines))
	}
	return checked, strings.Join(lines[c.StartLine-1:c.EndLine], ""), nil
}

// result passes over a call whose arguments hold the quote, since a tool may only have echoed the model's words.
func (s *Sources) result(c Citation) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, result := range s.results {
		if result.call.Name == c.Ref && holds(result.text, c.Quote) && !holds(result.call.Args, c.Quote) {
			return result.text, nil
		}
	}
	return "", fmt.Errorf("no result of the tool %q has that quote, other than as an echo of your arguments", c.Ref)
}

func checkRange(start, end int) error {
	if start < 1 || end < start || end-start >= maxLines {
		return fmt.Errorf("start_line and end_line must span 1 to %d lines, counted from 1", maxLines)
	}
	return nil
}

// holds forgives only the amount and kind of white space.
func holds(text, quote string) bool { return strings.Contains(squeeze(text), squeeze(quote)) }

// identifies reports whether a quote that a passage holds points at something in it, as "a", "});" and one "return" of many do not.
func identifies(passage, quote string) bool {
	passage, quote = squeeze(passage), squeeze(quote)
	switch {
	case !strings.ContainsFunc(quote, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		return false
	case len(quote) < minQuoteBytes:
		return quote == passage
	default:
		return len(quote) >= shortQuoteBytes || strings.Count(passage, quote) == 1
	}
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// Around returns the quote with up to margin bytes of the passage on either side.
func Around(passage, quote string, margin int) string {
	if len(passage) <= len(quote)+2*margin {
		return passage
	}
	before, after, _ := strings.Cut(squeeze(passage), squeeze(quote))
	return strings.ToValidUTF8(before[max(len(before)-margin, 0):]+squeeze(quote)+after[:min(len(after), margin)], "")
}
