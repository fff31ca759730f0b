package example

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/shell"
	"github.com/assay/assay/verify/internal/replay"
)

//go:embed scripts/*.py scripts/*.cjs
var scripts embed.FS

// Limits on one side's run.
const (
	statementLimit = 10 * time.Second
	processLimit   = time.Minute
	maxStatements  = 200
	maxPrinted     = 16 << 10 // bytes, by one statement

)

// A Set is the examples of a task, with the files from which the names that they leave out are supplied. Paths are from the root.
type Set struct {
	Examples []Example
	// Changed and Added are the files of code that the change altered and made, and Tests those of the tests nearest to them.
	Changed, Added, Tests []string
	// Errors lists the kinds of error that the task names.
	Errors []string
}

var errorName = lazy.Regexp(`\b[A-Z]\w*(Error|Exception)\b`)

// ErrorsIn returns the names of errors in a task's text.
func ErrorsIn(task string) []string { return errorName().FindAllString(task, maxStatements) }

// An ID names a statement alike on both sides.
type ID struct {
	Example   int `json:"example"`
	Statement int `json:"statement"`
}

// Scope is the name under which probes note the statement.
func (id ID) Scope() string { return fmt.Sprintf("example-%d-%d", id.Example, id.Statement) }

// An Outcome is how one statement ended on one side.
type Outcome struct {
	ID
	Code   string `json:"code"`
	Ending Ending `json:"ending"`
	// Text is what it printed, followed by its value or its error.
	Text string `json:"text"`
	// State spells the variables that it assigned or altered.
	State string `json:"state"`
	// IsNear says that it uses something of the project's, or something made from that.
	IsNear bool `json:"near"`
	// Names are the examples' own variables that it reads or assigns.
	Names []string `json:"names"`
	// Supplied has, for each name that was missing, the code that supplied it.
	Supplied map[string]string `json:"supplied"`
}

// An Ending is the kind of an [Outcome].
type Ending string

// The endings.
const (
	Shown   Ending = "shown"   // it gave what its author would have looked at: output, a value, an error or an assertion that holds
	Quiet   Ending = "quiet"   // it ran, as set-up does
	Blocked Ending = "blocked" // it needs the result of a statement that raised an error
	Stuck   Ending = "stuck"   // it cannot run here, or did not end
)

// A job is what a script is told.
type job struct {
	Root     string          `json:"root"`
	Examples map[int]Example `json:"examples"`
	Changed  []string        `json:"changed"`
	Added    []string        `json:"added"`
	Tests    []string        `json:"tests"`
	Errors   []string        `json:"errors"`

	Seconds       float64 `json:"seconds"`
	MaxStatements int     `json:"max_statements"`
	MaxPrinted    int     `json:"max_printed"`
}

// Run runs the examples on the shell's side, in one process for Python and one for JavaScript. Two runs of one round have the
// same order in their sets, and two rounds do not.
func (s Set) Run(ctx context.Context, sh replay.Shell, round int) ([]Outcome, error) {
	python, err := s.interpret(ctx, sh, lang.Python, fmt.Sprintf("PYTHONHASHSEED=%d %s", round+1, sh.Python), "assay_examples.py")
	if err != nil {
		return nil, err
	}
	node, err := s.interpret(ctx, sh, lang.JavaScript, "node", "examples.cjs")
	if err != nil {
		return nil, err
	}
	programs, err := s.runPrograms(ctx, sh)
	outcomes := slices.Concat(python, node, programs)
	for i := range outcomes {
		outcomes[i].Text, outcomes[i].State = withoutPlaces(outcomes[i].Text, sh), withoutPlaces(outcomes[i].State, sh)
	}
	return outcomes, err
}

func (s Set) interpret(ctx context.Context, sh replay.Shell, language lang.Language, interpreter, script string) ([]Outcome, error) {
	work := job{
		Root: sh.Root, Examples: map[int]Example{}, Errors: append([]string{}, s.Errors...),
		Changed: in(language, s.Changed), Added: in(language, s.Added), Tests: in(language, s.Tests),
		Seconds: statementLimit.Seconds(), MaxStatements: maxStatements, MaxPrinted: maxPrinted,
	}
	for i, e := range s.Examples {
		if e.Language == language {
			work.Examples[i] = e
		}
	}
	if len(work.Examples) == 0 {
		return nil, nil
	}
	own := string(language)
	if err := install(sh, own, work); err != nil {
		return nil, err
	}
	if _, err := sh.Run(ctx, "ASSAY_TEST= "+interpreter+" "+shell.Quote([]string{filepath.Join(sh.Folder, own, script)}), processLimit); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(readOutcomes(sh.Read(own+"/outcomes")), func(o Outcome) bool { return work.Examples[o.Example].Language != language }), nil
}

// in returns the paths of one language and its dialects.
func in(language lang.Language, paths []string) []string {
	return slices.DeleteFunc(append([]string{}, paths...), func(path string) bool { return lang.Of(path).Base() != language })
}

// install makes a folder with the scripts and their job.
func install(sh replay.Shell, name string, work job) error {
	told, jobErr := json.Marshal(work)
	entries, err := fs.ReadDir(scripts, "scripts")
	if err := errors.Join(jobErr, err); err != nil {
		return err
	}
	for _, entry := range entries {
		content, readErr := scripts.ReadFile("scripts/" + entry.Name())
		if _, err := sh.Write(name+"/"+entry.Name(), content); err != nil || readErr != nil {
			return errors.Join(readErr, err)
		}
	}
	_, err = sh.Write(name+"/job.json", told)
	return err
}

// readOutcomes returns what a script wrote before it ended, in whatever way. A statement is written as stuck before it starts,
// and again once it has ended.
func readOutcomes(written string) (outcomes []Outcome) {
	for decoder := json.NewDecoder(strings.NewReader(written)); len(outcomes) <= maxStatements; {
		var o Outcome
		if decoder.Decode(&o) != nil {
			break
		}
		if last := len(outcomes) - 1; last >= 0 && outcomes[last].ID == o.ID {
			outcomes = outcomes[:last]
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

var (
	address    = lazy.Regexp(`( at |\(|\+)0x[0-9a-f]{6,}|\b0xc0[0-9a-f]{8}\b`)
	lineNumber = lazy.Regexp(`(\.py", line |\.(?:py|go|[cm]?[jt]s):)\d+(:\d+)?`)
)

// withoutPlaces takes out what says only where something lay, in memory or in a file.
func withoutPlaces(text string, sh replay.Shell) string {
	text = strings.NewReplacer(sh.Root+"/", "", sh.Folder+"/", "").Replace(text)
	return strings.TrimRight(lineNumber().ReplaceAllString(address().ReplaceAllString(text, "${1}0x…"), "${1}…"), "\n")
}
