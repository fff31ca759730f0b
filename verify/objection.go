package verify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/secret"
)

// An Objection is one case of a [Gap], with its place and what would close it.
type Objection struct {
	Gap Gap `json:"gap"`
	// Cause is a finer code than Gap, such as "regression" or "own_test_red". Later versions may split or merge them.
	Cause   string `json:"cause"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`         // empty if nothing is to be done
	Path    string `json:"path,omitempty"` // empty if it has no one place
	Line    int    `json:"line,omitempty"` // 0 for the file as a whole
	// Output is what the tests or the command printed.
	Output string `json:"output,omitempty"`
	// Before and After are the lines of a test that the change rewrote or removed.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Place returns "path:line", without the parts that are unknown.
func (o Objection) Place() string {
	if o.Line == 0 {
		return o.Path
	}
	return fmt.Sprintf("%s:%d", o.Path, o.Line)
}

// A weight is what an objection does to the verdict.
type weight int

const (
	fails  weight = iota // the change is Failed
	blocks               // it gets no green, whatever speaks for it
	limits               // it can still be Verified by something else
)

// An objection is an Objection on its way into a Report.
type objection struct {
	Objection
	weight weight
}

// A place is a line of a file, or with line 0 the file.
type place struct {
	path string
	line int
}

// facts fill in the sentences of a cause.
type facts struct {
	names  []string // {names}; their number chooses between the forms of {one|many}
	check  string   // {check}
	detail string   // {detail}

	at                    place
	output, before, after string
}

// A cause makes objections of one kind.
type cause func(facts) objection

var blank = lazy.Regexp(`\{[\w |]*\}`)

func newCause(code string, gap Gap, w weight, message, remedy string) cause {
	return func(f facts) objection {
		fill := func(text string) string {
			return redacted(strings.Join(strings.Fields(blank().ReplaceAllStringFunc(text, f.filling)), " "))
		}
		return objection{Objection{
			Gap: gap, Cause: code, Message: fill(message), Remedy: fill(remedy), Path: f.at.path, Line: f.at.line,
			Output: excerpt(f.output), Before: excerpt(f.before), After: excerpt(f.after),
		}, w}
	}
}

func (f facts) filling(blank string) string {
	switch one, many, inflects := strings.Cut(strings.Trim(blank, "{}"), "|"); {
	case inflects && len(f.names) > 1:
		return many
	case inflects:
		return one
	case one == "names":
		return clip.List(f.names, few)
	case one == "check":
		return f.check
	default:
		return strings.TrimRight(f.detail, ".")
	}
}

// excerpt makes what a test printed, or a piece of a file, fit to be published.
func excerpt(text string) string { return clip.Middle(redacted(strings.Trim(text, "\r\n")), maxOutput) }

func redacted(text string) string { return secret.Redactor{}.Text(text) }

func gravestFirst(a, b objection) int {
	return cmp.Or(int(a.weight-b.weight), a.Gap.rank()-b.Gap.rank())
}
