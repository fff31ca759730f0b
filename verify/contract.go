package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/internal/scratch"
)

// A Contract is a set of tests that lives outside the project. It verifies a change if it fails without
// it, passes in full with it, and notices when it is broken. While it does not pass, only a host's acceptance check can.
type Contract struct {
	Files   map[string]string // by slash-separated path, laid over a scratch copy
	Command string            // runs them, at the project's root
	// Supersedes is as [Options.Superseded], and holds only if the contract fails without the change and passes with it.
	Supersedes []string
}

// Validate reports why the contract cannot be laid over project, if it cannot.
func (c *Contract) Validate(project fs.FS) error {
	if strings.TrimSpace(c.Command) == "" || len(c.Files) == 0 {
		return errors.New("a contract needs files and a command that runs them")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		if !filepath.IsLocal(name) || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			return fmt.Errorf("the path %q is not a relative one inside the project", name)
		}
		if _, err := fs.Lstat(project, path.Clean(name)); err == nil {
			return fmt.Errorf("the project already has %q, and a contract can only add files", name)
		}
	}
	return nil
}

// Try runs the contract on base, for its writer, and returns how it ends and what it prints. Its command can read dir: if the
// change is there already, use [ViewBase].
func (c *Contract) Try(ctx context.Context, base Base, dir string, opts Options) (Status, string, error) {
	h, err := openHarness(ctx, base, dir, opts)
	if err != nil {
		return "", "", err
	}
	defer h.close()
	return h.try(ctx, c, scratch.Overlay{})
}

// try runs a contract on the base, with the given files laid over that.
func (h *harness) try(ctx context.Context, c *Contract, over scratch.Overlay) (Status, string, error) {
	if err := c.Validate(h.base.FS()); err != nil {
		return "", "", err
	}
	found, err := h.run(ctx, h.contractCheck(c), tree{h.baseTree().name, over.With(c.overlay())})
	if err != nil {
		return "", "", err
	}
	return found.status(), cmp.Or(found.Problem, found.Output), nil
}

func (c *Contract) overlay() scratch.Overlay {
	files := scratch.Overlay{}
	for name, content := range c.Files {
		files[path.Clean(name)] = &scratch.File{Mode: 0o755, Content: []byte(content)}
	}
	return files
}

func (h *harness) contractCheck(contract *Contract) *check {
	c := h.commandCheck(h.base.FS(), runners.Suite{Command: contract.Command})
	c.name, c.accepts = "the tests written from the task", true
	return c
}

// A ContractRun is a [Contract] as a [Report] shows it to the user. The change's author must not see it.
type ContractRun struct {
	Files   map[string]string `json:"files"`
	Command string            `json:"command"`
	Met     bool              `json:"met"`    // all of its tests pass with the change
	Output  string            `json:"output"` // with the change
}

// A contractMeasurement is the contract with its results.
type contractMeasurement struct {
	*measurement
	source *Contract
	on     trees
	unmet  []testID // those of its own tests that do not pass with the change
	met    bool
}

func (c *contractMeasurement) shown() *ContractRun {
	run := &ContractRun{Files: map[string]string{}, Command: redacted(c.source.Command), Met: c.met, Output: excerpt(cmp.Or(c.examined.Problem, c.examined.Output))}
	for name, content := range c.source.Files {
		run.Files[name] = redacted(content)
	}
	return run
}

// measureContract runs the contract, if there is one, without and with the change.
func (j *judge) measureContract(ctx context.Context) (err error) {
	contract := j.opts.Contract
	if contract == nil {
		return nil
	}
	if err := contract.Validate(j.base.FS()); err != nil {
		return fmt.Errorf("the contract: %w", err)
	}
	examined := tree{j.examinedTree().name, j.change.examined.With(contract.overlay())}
	c := &contractMeasurement{measurement: &measurement{check: j.contractCheck(contract)}, source: contract, on: trees{tree{j.baseTree().name, contract.overlay()}, examined, examined}}
	if c.examined, err = j.run(ctx, c.check, c.on.examined); err != nil {
		return err
	}
	if c.base, err = j.run(ctx, c.check, c.on.base); err != nil {
		return err
	}
	// Its command may run the project's tests too, which speak for themselves.
	isOwn := func(id testID) bool {
		return id.Name == "" || !slices.ContainsFunc(j.measurements, func(m *measurement) bool { _, known := m.base.Tests[id]; return known })
	}
	c.delivered, c.unmet = c.examined, where(slices.Concat(c.examined.red(), c.examined.with(StatusSkipped)), isOwn)
	// A lone runner can fail for a cause that is not the contract's, such as a threshold for the whole suite.
	goesByTests := len(where(c.examined.with(StatusPassed), isOwn)) > 0 && !c.examined.TimedOut && !strings.ContainsAny(strings.TrimSpace(contract.Command), ";|\n") &&
		strings.Count(contract.Command, "&&") == strings.Count(contract.Command, "cd ")
	c.met = len(c.unmet) == 0 && (goesByTests || c.examined.status() == StatusPassed)
	j.contract = c
	return nil
}

// contractFeedback is all that the change's author hears of the contract.
const contractFeedback = "Tests that were written from the task alone, and that you cannot see, still fail. " +
	"Read the task again, and check each thing that it asks for against your change, with the edge cases of each."

// pytestFeedback gives away nothing of a contract but its runner.
const pytestFeedback = "Tests that were written from the task need pytest, which the project's Python lacks. " +
	"Install it into the project's virtual environment, and declare it."

// weighContract rules on the contract. It can withhold a green, and never makes a change fail.
func (j *judge) weighContract(ctx context.Context) (err error) {
	c := j.contract
	if c == nil {
		return nil
	}
	row := Evidence{Source: SourceContract, Name: quoted(c.source.Command), Before: c.base.status(), After: c.examined.status()}
	switch output := cmp.Or(outputs(c.examined, c.unmet), c.examined.Problem, c.examined.Output); {
	case c.met:
		row.After = StatusPassed
		if row.Note, err = j.whyContractProvesNothing(ctx); row.Note == "" && err == nil {
			turned, _ := c.needsChange()
			if row.Counts = true; len(turned) > 0 && len(c.base.with(StatusPassed)) > 0 {
				row.Note = named(turned, "needs the change", "need the change") + "; the others pass without it too"
			}
			j.prove(SourceContract, "Tests that a model wrote from the task, without seeing the change, fail before it and pass with it.")
		}
	case c.examined.Problem != "" || c.examined.runnerMissing() && c.base.runnerMissing():
		if j.object(contractCannot(facts{output: output})); c.examined.Problem == "" && slices.Contains(c.command.Runners, runners.Pytest) {
			j.feedback = append(j.feedback, pytestFeedback)
		}
	default:
		unmet := contractUnmet(facts{output: output})
		if slices.ContainsFunc(j.proofs, func(p proof) bool { return p.source == SourceAcceptance }) {
			unmet.weight = limits // the host's word on the task outweighs a model's
		} else {
			row.Counts, j.feedback = true, append(j.feedback, contractFeedback)
		}
		if j.object(unmet); len(c.unmet) > 0 {
			row.Note = named(c.unmet, "does not pass", "do not pass")
		}
	}
	j.evidence = append(j.evidence, row)
	return err
}

// needsChange returns the tests that only the change lets pass, and whether the contract as a whole is such.
func (c *contractMeasurement) needsChange() ([]testID, bool) {
	turned := c.turnedGreen(StatusFailed, StatusBroken, StatusTimedOut)
	return turned, c.met && c.base.status().red() && (len(turned) > 0 || !c.examined.WantsTests)
}

func (j *judge) whyContractProvesNothing(ctx context.Context) (string, error) {
	c := j.contract
	turned, needed := c.needsChange()
	switch {
	case !needed:
		j.greenSets = append(j.greenSets, j.contractSet(c.examined.with(StatusPassed)))
		return "it does not fail without the change", nil
	case j.weighs(fails):
		return "the change fails another check", nil
	}
	if err := j.confirm(ctx, c.measurement, c.on); err != nil || c.flaky || len(c.unstable) > 0 {
		return "it does not end the same way twice", err
	}
	set := j.contractSet(turned)
	j.greenSets = append([]*testSet{set}, j.greenSets...)
	// That something new cannot be taken away shows only that it exists.
	hasFunctions := slices.ContainsFunc(j.parts, func(p *part) bool { return p.Function != "" })
	for _, p := range j.parts {
		if hasFunctions && p.Function == "" && p.Added {
			continue
		}
		if err := j.hold(ctx, set, []*part{p}); err != nil || p.isHeldBy(set) {
			return "", err
		}
	}
	return "it does not fail when the changed code is broken on purpose", nil
}

func (j *judge) contractSet(tests []testID) *testSet {
	set := j.testSet(j.contract.measurement, j.contract.on.examined, tests)
	set.source = SourceContract
	set.needChange = setOf(where(tests, func(id testID) bool { return j.contract.base.of(id) == StatusFailed }))
	return set
}
