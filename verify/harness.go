package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/git/revision"
	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/internal/scratch"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/internal/lines"
	"github.com/assay/assay/verify/internal/replay"
	"github.com/assay/assay/verify/sandbox"
)

// How much is quoted: names in a list, bytes of a cause in a sentence, and bytes of a check's output.
const (
	few       = 3
	maxCause  = 200
	maxOutput = 3000
)

// A harness is everything that it takes to run a check on a tree: the base, the change, the checks,
// and the scratch copy in which they meet.
type harness struct {
	opts     Options
	dir      string // the user's folder: absolute, with links resolved
	changed  string // where the change is: dir, or a copy that stands in for it
	stateDir string
	base     *snapshot.Snapshot
	shared   *sharedResults
	change   *frozenChange
	baseName string
	unseen   []string        // what git says has changed, and change lacks
	noChange map[string]bool // what only seems to differ: the files that a sparse checkout lacks, and tests that git ignores
	installs installs
	checks   []*check

	slot      *scratch.Slot
	copy      *scratch.Copy
	alsoAt    string // where commands may see the copy too
	workspace *sandbox.Workspace
	recorder  *runners.Recorder

	// changedLines and removedLines are the probes and faults for the change, and for the base.
	changedLines, removedLines *lines.Plan
	replays                    *replay.Plan // goes in with either
	stoppedRecording           bool         // a test has failed with that

	clock     clock
	mayExtend bool     // the host has set no limit on a check
	firstRuns cost     // of the checks that have run once so far
	known     []string // how those ended, for a verdict that is cut short

	notChecked []string
}

func openHarness(ctx context.Context, base Base, dir string, opts Options) (*harness, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	if base == (Base{}) {
		return nil, fmt.Errorf("%w: name a snapshot or a revision", ErrNoBase)
	}
	mayExtend := opts.CheckTimeout == 0
	opts.CheckTimeout = cmp.Or(opts.CheckTimeout, defaultCheckTimeout)
	opts.MaxSabotage = cmp.Or(opts.MaxSabotage, defaultMaxSabotage)
	dir, err := walk.Root(dir)
	if err != nil {
		return nil, err
	}
	store, err := snapshot.Open(opts.StateDir)
	if err != nil {
		return nil, err
	}
	h := &harness{opts: opts, dir: dir, changed: dir, stateDir: store.Dir(), base: base.snapshot, shared: base.shared, mayExtend: mayExtend}
	h.clock = clock{start: time.Now(), given: opts.TimeLimit}
	if h.shared != nil {
		h.dir = h.base.Dir
	}
	if h.slot, err = scratch.Claim(h.stateDir); err != nil {
		return nil, err
	}
	if err := h.prepare(ctx, base); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *harness) prepare(ctx context.Context, base Base) (err error) {
	if h.base != nil {
		h.baseName = "snapshot " + h.base.ID
	} else if h.base, err = h.snapshotRevision(ctx, base.revision, h.slot.Path("revision")); err != nil {
		return err
	}
	if h.change, err = h.freeze(ctx); err != nil {
		return err
	}
	if h.checks, err = h.findChecks(); err != nil {
		return err
	}
	if err := h.change.split(ctx, h.base.FS(), h.reliedOn); err != nil {
		return err
	}
	h.takeInstalled(base)
	h.planInstalls()
	h.copy, err = h.slot.NewCopy(scratch.Original{
		Dir:          h.dir,
		Base:         h.base.FS(),
		Dependencies: h.sharedTrees(),
		Lenders:      h.installs.lenders,
		Repositories: h.change.skipped(snapshot.Repository),
	})
	if err != nil {
		return err
	}
	h.alsoAt = h.secondPath()
	if h.workspace, err = sandbox.Open(h.copy.Dir(), h.scratchOptions()); err != nil {
		return err
	}
	h.recorder, err = runners.NewRecorder(h.slot.Path("recorder"), h.dir, h.copy.Dir())
	return err
}

// scratchOptions lets checks write to the copy and the recorder's folder, and read no more of the state folder
// than their own slot.
func (h *harness) scratchOptions() sandbox.Options {
	policy := h.opts.Policy
	policy.Writable = append(slices.Clip(policy.Writable), h.slot.Path("recorder"))
	policy.Readable = append(slices.Clip(policy.Readable), h.slot.Path(""))
	scripts := slices.Concat(h.opts.Setup, h.opts.Accept)
	for _, suite := range h.opts.Suites {
		scripts = append(scripts, suite.Command)
	}
	return sandbox.Options{
		Policy: policy, Disposable: true, Scratch: []string{h.slot.Path("recorder/switches")}, Hidden: []string{h.stateDir}, Protected: []string{h.dir}, HostScripts: scripts,
		VirtualEnv: true,
		AlsoAt:     h.alsoAt,
	}
}

// secondPath returns the user's folder, if the copy is to be seen there too. Go finds compiled code by its path, and then builds
// only what differs from the user's own builds. A variable that leads into that folder may mean something which the copy lacks.
func (h *harness) secondPath() string {
	leadsThere := func(pair string) bool {
		return !strings.HasPrefix(pair, "PWD=") && !strings.HasPrefix(pair, "OLDPWD=") && strings.Contains(pair, h.dir+"/")
	}
	usesGo := slices.ContainsFunc(h.checks, func(c *check) bool {
		return c.suite.Runner == runners.Go || slices.Contains(c.command.Runners, runners.Go)
	})
	if !usesGo || !h.copy.CanCoverOriginal() || slices.ContainsFunc(h.opts.Policy.Environ(sandbox.Check), leadsThere) {
		return ""
	}
	return h.dir
}

// close cannot lose anything: what it fails to remove, the next verdict's sweep does.
func (h *harness) close() {
	if h.workspace != nil {
		h.workspace.Close()
	}
	_ = h.slot.Release()
}

func (h *harness) compare(ctx context.Context, base *snapshot.Snapshot) (*snapshot.Comparison, error) {
	comparison, err := revision.Compare(ctx, base, h.dir, h.stateDir)
	if err == nil && h.changed != h.dir {
		err = h.takeChangesFromCopy(ctx, comparison)
	}
	if err == nil {
		comparison.Changes = slices.DeleteFunc(comparison.Changes, func(c snapshot.Change) bool { return h.noChange[c.Path] })
	}
	return comparison, err
}

// leftOut notes something that the verdict does not cover.
func (h *harness) leftOut(format string, args ...any) {
	if note := redacted(fmt.Sprintf(format, args...)); !slices.Contains(h.notChecked, note) {
		h.notChecked = append(h.notChecked, note)
	}
}

// ranFirst takes note of a check's run in full, on the change.
func (h *harness) ranFirst(c *check, found *result) {
	h.firstRuns = h.firstRuns.plus(cost{found.Took, cmp.Or(found.processor, found.Took)})
	if runners.Named(c.suite.Runner).BuildsEachGroup() {
		h.clock.coldBuilds += coldBuildOf(found)
	}
	how := found.status().Title()
	if found.RanTests {
		how = fmt.Sprintf("had %s that passed, and %d that did not", clip.Count(len(found.with(StatusPassed)), "test"), len(found.red()))
	}
	h.known = append(h.known, fmt.Sprintf("With the change, %s %s.", c.name, how))
}

// A tree is one version of the project that checks run on.
type tree struct {
	name    string // completes "running the tests ..."
	overlay scratch.Overlay
}

func (h *harness) baseTree() tree     { return tree{"before the change", nil} }
func (h *harness) examinedTree() tree { return tree{"with the change", h.change.examined} }
func (h *harness) deliveredTree() tree {
	return tree{"with the change and its own tests", h.change.delivered}
}

// run lays out a tree and runs a check on it. Trouble with the check is in the result; an error
// means that the harness itself is out of order.
func (h *harness) run(ctx context.Context, c *check, t tree) (*result, error) {
	if h.opts.OnProgress != nil {
		h.opts.OnProgress(fmt.Sprintf("Running %s %s", c.name, t.name))
	}
	if limit := h.clock.limit(); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, h.clock.start.Add(limit), errOutOfTime)
		defer cancel()
	}
	if err := h.lay(ctx, t); err != nil && ctx.Err() == nil {
		return nil, err
	}
	found, err := h.setUpAndRun(ctx, c, t)
	switch {
	case errors.Is(context.Cause(ctx), errOutOfTime):
		return nil, errOutOfTime
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil && c.hasSwitches:
		found.hits, err = h.recorder.Hits()
		found.calls = replay.Recorded(h.recorder.Switches())
	}
	if err != nil {
		return &result{Problem: err.Error()}, nil
	}
	found.keepLastTry(c.retried)
	found.fold(c.varying)
	return found, nil
}

func (h *harness) setUpAndRun(ctx context.Context, c *check, t tree) (found *result, err error) {
	if err := cmp.Or(ctx.Err(), h.recorder.Arm(runners.ArmNothing)); err != nil {
		return nil, err
	}
	for _, script := range h.opts.Setup {
		exit, err := h.workspace.Run(ctx, sandbox.Command{Script: h.inCopy(script), Purpose: sandbox.Setup, Timeout: h.opts.CheckTimeout})
		if err == nil && !exit.OK() {
			err = errors.New(keyLine(exit.Output))
		}
		if err != nil {
			return nil, fmt.Errorf("the set-up command %s failed: %w", quoted(script), err)
		}
	}
	h.noteInstalled()
	if err := h.recorder.Arm(c.armed); err != nil {
		return nil, err
	}
	if c.records {
		if err := replay.StartRecording(h.recorder.Switches()); err != nil {
			return nil, err
		}
	}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	switch live, isLive := c.host.(liveCheck); {
	case isLive && t.overlay == nil:
		return live.earlier()
	case c.host != nil:
		return h.runHostCheck(ctx, c, t)
	default:
		return h.runPastPanics(ctx, c)
	}
}
