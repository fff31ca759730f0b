package verify

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/sandbox"
)

// What the limits in Options are when they are left at zero.
const (
	defaultCheckTimeout = 10 * time.Minute
	defaultMaxSabotage  = 200
)

// Options says what to check beyond the project's own tests, and how. The zero value is ready to use.
type Options struct {
	// Accept holds shell commands, run at the project's root, that must pass with the change.
	Accept []string
	// Checks are acceptance checks in Go.
	Checks []Check
	// Live holds acceptance checks on something outside the project.
	Live []LiveCheck
	// Guards are policy. They run once, on the tree as delivered, and can only object.
	Guards []Check
	// NoSecretsGuard lets a change add keys and tokens. Otherwise [Secrets] is a guard, whether or not Guards has it.
	NoSecretsGuard bool
	// Contract holds tests that were written from the task by someone who has not seen the change.
	Contract *Contract
	// Superseded names tests that the task makes obsolete. The change may rewrite or remove them, and must not leave
	// them red. A name is as a report or the runner spells it, or without its file, its outer suites or its case.
	Superseded []string
	// Task says what the change was to do. The Report quotes its start, and the code in it is run on both sides, sealed off.
	Task string
	// Setup holds shell commands that prepare a tree for its checks, such as generating code or installing packages.
	// If the change alters a dependency, they run without the project's installed packages, and must install them.
	Setup []string
	// SetupDone says that both sides already hold what Setup makes, so that it runs only if a dependency is altered.
	SetupDone bool

	// Suites, if set, replaces the test suites that would be found in the project.
	Suites []Suite
	// AffectedOnly runs only the tests that the change can affect, where that can be told.
	AffectedOnly bool
	// Runners adds test runners to the built-in ones.
	Runners []Runner

	// CheckTimeout limits each run of a check. The default is 10 minutes, and up to an hour for a suite whose tests keep ending.
	CheckTimeout time.Duration
	// MaxSabotage limits how many faults are put into the code, one at a time, to see whether a test notices.
	// The default is 200.
	MaxSabotage int
	// TimeLimit limits the whole verdict, which then reports what is known. The default is 20 times what the checks take to run
	// once, and five minutes at least. Faults that cannot alter the verdict are then tried only until it has cost about three
	// such runs; a limit that is given is theirs to use.
	TimeLimit time.Duration

	// StateDir holds the scratch copies and cached results; see [snapshot.Open] for the default.
	StateDir string
	// Policy says how commands are run.
	Policy sandbox.Policy
	// OnProgress is told of each check as it starts, and of how many tests a long one has done. Its calls never overlap.
	OnProgress func(string)
}

// Validate reports a mistake in the options. [Change] does so too.
func (o Options) Validate() error {
	switch {
	case o.CheckTimeout < 0 || o.MaxSabotage < 0 || o.TimeLimit < 0:
		return errors.New("a limit of the verdict cannot be negative")
	case slices.ContainsFunc(o.Accept, func(command string) bool { return strings.TrimSpace(command) == "" }):
		return errors.New("an acceptance command is empty")
	case slices.ContainsFunc(o.Superseded, func(name string) bool { return strings.TrimSpace(name) == "" }):
		return errors.New("the name of a superseded test is empty")
	case slices.Contains(o.Checks, nil) || slices.Contains(o.Guards, nil) || slices.Contains(o.Runners, nil):
		return errors.New("a check, guard or runner is nil")
	case slices.ContainsFunc(o.Live, func(live LiveCheck) bool { return live.Name == "" || live.Run == nil }):
		return errors.New("a live check needs a name and a Run function")
	}
	for _, suite := range o.Suites {
		if strings.TrimSpace(suite.Command) == "" {
			return fmt.Errorf("the test suite in %q has no command", suite.Dir)
		}
	}
	return o.Policy.Validate()
}

// A Check is a host's own test of a tree.
type Check interface {
	Name() string
	// Run examines one tree. A tree that does not pass is an Outcome; an error means that the check
	// could not run, and leaves the change unverified.
	Run(ctx context.Context, in Input) (Outcome, error)
}

// A LiveCheck is an acceptance check on state that no copy can hold, such as a database.
type LiveCheck struct {
	Name string
	Run  func(context.Context) (Outcome, error)
	// Before is how it ended before the change, which cannot be measured afterwards. A run fills it
	// in by itself. While it is empty, the check can fail a change but not verify it.
	Before Status
}

// Input is what a Check examines.
type Input struct {
	// Workspace is a scratch copy of the project, with or without the change. The check may alter it.
	Workspace *sandbox.Workspace
	// Base is the project before the change.
	Base fs.FS
	// Changes lists how Workspace differs from Base.
	Changes []snapshot.Change
}

// An Outcome is a Check's answer.
type Outcome struct {
	Passed   bool
	Note     string
	Findings []Finding
}
