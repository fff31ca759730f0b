// Package replay finds the inputs on which a changed function answers otherwise than it did. It records the calls that
// tests make, and makes those and their neighbours on both sides.
//
// All that is particular to a language is its [driver]. The two talk through files of JSON in one folder.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/syntax"
)

// A driver records and makes the calls of one language.
type driver struct {
	// instrument returns, by path, the files with which some functions record their calls and can be called. It may leave out
	// a function that it cannot do that for. It is used on both sides, and on files that have probes.
	//
	// A function records only if the file "calls" is in the folder, to which it appends a [Call] in one write. It runs none of the
	// project's code for that, alters nothing and never fails. It records arguments that are plain data and no larger than
	// maxCallBytes, each set of them once, for at most maxCallsOfTest calls a test and maxCallsOfProcess in all, and it soon gives
	// up on those that are not plain.
	instrument func(f file) map[string][]byte
	// script returns the shell script that makes the calls in the folder's "batch", in order, and appends their outcomes
	// to "outcomes". It may put files of its own in that folder.
	script func(shell Shell, b batch) (string, error)
	// sharesFolder says that the other files of a folder can call a private function.
	sharesFolder bool
}

// driverOf returns nil for a file whose calls cannot be replayed.
func driverOf(path string) *driver {
	switch lang.Of(path).Base() {
	case lang.Go:
		return &driver{instrument: instrumentGo, script: goScript, sharesFolder: true}
	case lang.Python:
		return &driver{instrument: instrumentPython, script: pythonScript}
	case lang.JavaScript:
		return &driver{instrument: instrumentJavaScript, script: javaScriptScript}
	default:
		return nil
	}
}

// What a driver records at most.
const (
	maxCallBytes      = 8 << 10
	maxCallsOfTest    = 25
	maxCallsOfProcess = 300
)

// A file is one version of a source file, and the functions of it that are wanted.
type file struct {
	*syntax.Source
	targets []target
	folder  string
	base    fs.FS
	// read returns another file of the same tree, or nil.
	read func(path string) []byte
}

type target struct {
	syntax.Func
	id int
}

// A Call is a function's arguments, with its receiver first.
type Call struct {
	Function int     `json:"function"`
	Args     []value `json:"args"`
	// Place is for the driver, to find the function again.
	Place string `json:"place,omitempty"`
	// Test is the variable ASSAY_TEST, by which probes know what is running.
	Test string `json:"test,omitempty"`

	// IsMended says that a test from before the change made it, and that the change turned that test green.
	IsMended bool `json:"-"`
	// NeedsChange says that a test made it which passes only with the change.
	NeedsChange bool `json:"-"`
}

func (c Call) args() value { return value{Kind: object, Items: c.Args} }

// A batch is the calls for one driver. Each gets arguments that are built afresh.
type batch struct {
	Calls []Call `json:"calls"`
	// Functions has their paths and names, by ID.
	Functions []*Function `json:"functions"`
	// Seed is for what a language would seed by itself, such as the order of a set. It is the same on both sides.
	Seed int `json:"seed"`
	// Repeats is how many more times a call is made, or as many as fit in a hundredth of a second and at least one, to see that it is steady.
	Repeats int `json:"repeats"`
	// CallSeconds limits one call. The driver may end its process there: the calls that follow get another.
	CallSeconds float64 `json:"call_seconds"`
	// Seconds limits the processor time of all of them, from when the code is loaded, so that a busy machine tries no fewer.
	// LongestSeconds limits the time that passes. The driver ends at either.
	Seconds        float64 `json:"seconds"`
	LongestSeconds float64 `json:"longest_seconds"`
	// Side is a word that all batches on one side of a comparison have, and no others, for a driver that keeps what it has built.
	Side string `json:"-"`
}

func (b batch) on(side string) batch {
	b.Side = side
	return b
}

// An ending is how a call ended.
type ending string

const (
	notMade  ending = ""
	unfit    ending = "unfit" // this side has no such function, or its arguments cannot be built or do not suit it
	stuck    ending = "stuck" // a driver writes this before each call; it stands if the call runs out of time, or ends the process
	returned ending = "returned"
	raised   ending = "raised" // it threw or panicked, or gave an error
)

// An outcome is what came of one call. Of two with the same number, the later counts.
type outcome struct {
	N      int    `json:"n"` // its index in the batch
	Ending ending `json:"ending"`
	Input  string `json:"input"` // the call as a line of a test
	// Result has Shown. A promise is awaited, and the first items are taken from a generator. What is not plain is [other], by its type.
	Result value `json:"result"`
	// Error says what happened without its wording, such as "raises IndexError".
	Error string `json:"error"`
	// After holds the arguments when the call has returned, each with Name and Shown.
	After    []value `json:"after"`
	Unsteady bool    `json:"unsteady"` // a repeat ended otherwise
}

// StartRecording has the next command record its calls in a folder.
func StartRecording(folder string) error {
	return os.WriteFile(filepath.Join(folder, "calls"), nil, 0o600)
}

// Recorded returns those calls.
func Recorded(folder string) []Call {
	return decodeLines[Call](readNotes(folder, "calls"))
}

const (
	// maxStarts bounds the processes that a batch gets.
	maxStarts = 3
	// loadLimit is for building and loading the code.
	loadLimit = 2 * time.Minute
	// slowdown is how much longer than their processor time the calls may take.
	slowdown = 5
)

// run returns an outcome for each call. A function that has ended the driver's process gets no more.
func (d *driver) run(ctx context.Context, shell Shell, b batch) ([]outcome, error) {
	all, outcomes := b.Calls, make([]outcome, len(b.Calls))
	waiting := make([]int, len(all))
	for i := range waiting {
		waiting[i] = i
	}
	for range maxStarts {
		b.Calls = nil
		for _, i := range waiting {
			b.Calls = append(b.Calls, all[i])
		}
		found, err := d.start(ctx, shell, b)
		if err != nil {
			return nil, err
		}
		for _, o := range found {
			outcomes[waiting[o.N]] = o
		}
		if len(found) == 0 || found[len(found)-1].Ending != stuck {
			break
		}
		fatal := b.Calls[found[len(found)-1].N].Function
		if waiting = slices.DeleteFunc(waiting, func(i int) bool { return outcomes[i].Ending != notMade || all[i].Function == fatal }); len(waiting) == 0 {
			break
		}
	}
	return outcomes, nil
}

func (d *driver) start(ctx context.Context, shell Shell, b batch) ([]outcome, error) {
	b.LongestSeconds = slowdown * b.Seconds
	encoded, err := json.Marshal(b)
	if err != nil {
		return nil, err
	}
	_, batchErr := shell.Write("batch", encoded)
	_, outcomesErr := shell.Write("outcomes", nil)
	script, scriptErr := d.script(shell, b)
	if err := errors.Join(batchErr, outcomesErr, scriptErr); err != nil {
		return nil, err
	}
	if _, err := shell.Run(ctx, script, loadLimit+time.Duration((b.LongestSeconds+b.CallSeconds)*float64(time.Second))); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(decodeLines[outcome](shell.Read("outcomes")), func(o outcome) bool { return o.N < 0 || o.N >= len(b.Calls) }), nil
}
