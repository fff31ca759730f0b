// Package workdir is the folder in which a run works, behind its gate, with the snapshots that measure and undo the
// work. That is the user's own folder, a scratch copy of it or of a commit, or a folder that is only read.
package workdir

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/assay/assay/internal/engine/ledger"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/sandbox"
)

// maxListed bounds the names in a message.
const maxListed = 10

// Config holds what every kind of Dir needs.
type Config struct {
	Store       *snapshot.Store // the state folder
	Bounds      snapshot.Options
	Policy      sandbox.Policy
	Approver    sandbox.Approver
	Editable    []string // as in [sandbox.Options]
	HostScripts []string // the same
	// Warn is told of each thing that went wrong without ending the work, and WarnOnce of what is not worth repeating.
	Warn, WarnOnce func(text string)
}

// A Dir is a folder at work. It must be closed.
type Dir struct {
	// Workspace is the only way in for a model or a plugin.
	Workspace *sandbox.Workspace

	config   Config
	gate     sandbox.Options
	releases []func()

	store       *snapshot.Store    // of the snapshots below; a copy has its own
	undo        *snapshot.Snapshot // the folder as the user had it; nil if it is only read
	base        *snapshot.Snapshot // what the change is measured from: undo, or the folder after the set-up
	earlierBase *snapshot.Snapshot // that of an earlier attempt, if the set-up must run again
	turn        *snapshot.Snapshot // in a conversation, the folder before this turn
	added       map[string]bool    // and the paths that earlier turns added
	setUpDone   bool

	origin  *origin           // nil unless the folder is a copy
	own     ownTrees          // of a copy
	tracker *snapshot.Tracker // nil unless it is the user's
	acts    atomic.Int64
	writes  writeLog
}

func newDir(config Config) *Dir {
	return &Dir{config: config, store: config.Store, added: map[string]bool{}}
}

// Lock takes the user's folder for one run, and puts it behind the gate. [Dir.Start], [Dir.Resume] or [Dir.Reopen]
// must follow. They come second, since a snapshot for a run that cannot start would become the default undo.
func Lock(config Config, path string) (*Dir, error) {
	dir, err := walk.Root(path)
	if err != nil {
		return nil, err
	}
	release, err := ledger.LockProject(dir, config.Store.Dir())
	if err != nil {
		return nil, fmt.Errorf("the folder %s: %w", dir, err)
	}
	d := newDir(config)
	d.releases, d.gate = append(d.releases, release), d.gateOptions()
	return d.unless(d.openGate(dir))
}

// unless returns d, or closes it if err has kept it from being made.
func (d *Dir) unless(err error) (*Dir, error) {
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close releases the folder, and removes it if it is a copy.
func (d *Dir) Close() {
	for _, release := range slices.Backward(d.releases) {
		release()
	}
}

// Path returns where the work is done.
func (d *Dir) Path() string { return d.Workspace.Dir() }

// Base returns the files that the change is measured from, or nil for a folder that is only read.
func (d *Dir) Base() fs.FS {
	if d.base == nil {
		return nil
	}
	return d.base.FS()
}

// UndoID names the snapshot that takes the work back. Only the user's own folder has one.
func (d *Dir) UndoID() string {
	if d.undo == nil || d.origin != nil {
		return ""
	}
	return d.undo.ID
}

// Warnings says what the snapshot of the user's folder could not keep.
func (d *Dir) Warnings() []string {
	if d.tracker == nil {
		return nil
	}
	return d.undo.Warnings()
}

func (d *Dir) gateOptions() sandbox.Options {
	opts := sandbox.Options{
		Policy:      d.config.Policy,
		Approver:    d.config.Approver,
		Hidden:      []string{d.config.Store.Dir()},
		Editable:    d.config.Editable,
		HostScripts: d.config.HostScripts,
		VirtualEnv:  true,
		Warn:        d.config.WarnOnce,
		AroundRun:   d.beginAct,
		BeforeWrite: d.preserve,
		AfterWrite:  d.wrote,
		Original:    usersFiles{d},
	}
	if len(opts.Editable) > 0 {
		opts.AfterRun = d.takeBackStrayChanges
	}
	return opts
}

func (d *Dir) openGate(dir string) error {
	workspace, err := sandbox.Open(dir, d.gate)
	if err == nil {
		d.Workspace, d.releases = workspace, append(d.releases, func() { workspace.Close() })
	}
	return err
}

// WorkspaceFor opens a second way in, for a script of the host's that needs a wider policy. The caller closes it.
func (d *Dir) WorkspaceFor(script string, widen func(sandbox.Policy) sandbox.Policy) (*sandbox.Workspace, error) {
	opts := d.gate
	opts.Policy, opts.HostScripts = widen(opts.Policy), []string{script}
	opts.VirtualEnv = false // the script may need a Python of its own
	return sandbox.Open(d.Path(), opts)
}

// Start takes the snapshot that undoes a new run. Attach can keep more with it.
func (d *Dir) Start(ctx context.Context, attach func(*snapshot.Snapshot) error) error {
	if err := d.takeUndo(ctx, attach); err != nil {
		return err
	}
	return d.track(ctx, false)
}

func (d *Dir) takeUndo(ctx context.Context, attach func(*snapshot.Snapshot) error) (err error) {
	if d.undo, err = d.takeSnapshot(ctx, d.Path(), snapshot.Run); err != nil {
		return fmt.Errorf("no snapshot could be taken, so the run did not start: %w", err)
	}
	d.base = d.undo
	if err := attach(d.undo); err != nil {
		return fmt.Errorf("the run did not start: %w", err)
	}
	return nil
}

func (d *Dir) track(ctx context.Context, resumed bool) (err error) {
	if d.tracker, err = d.undo.Track(ctx, resumed); err != nil {
		return err
	}
	d.releases = append(d.releases, func() {
		_, _ = d.tracker.Rest(context.WithoutCancel(ctx)) // for a conversation that ends on no turn
		d.tracker.Close()
	})
	return nil
}

func (d *Dir) takeSnapshot(ctx context.Context, dir string, kind snapshot.Kind) (*snapshot.Snapshot, error) {
	opts := d.config.Bounds
	opts.Kind, opts.WithoutHistory = kind, d.store != d.config.Store // a copy is thrown away
	taken, err := d.store.Take(ctx, dir, opts)
	if err == nil && d.tracker != nil {
		err = d.tracker.Covered(ctx, taken)
	}
	return taken, err
}

// IsSetUp reports whether the set-up has run in this folder, in this attempt or an earlier one.
func (d *Dir) IsSetUp() bool { return d.setUpDone }

// SetUp has run carry out each of the host's scripts. What they change joins the base.
func (d *Dir) SetUp(ctx context.Context, scripts []string, run func(script string) error) error {
	for _, script := range scripts {
		if err := run(script); err != nil {
			return err
		}
	}
	if len(scripts) > 0 {
		if err := d.takeBase(ctx); err != nil {
			return err
		}
	}
	d.setUpDone = true
	return nil
}

func (d *Dir) takeBase(ctx context.Context) error {
	base, err := d.takeSnapshot(ctx, d.Path(), snapshot.Base)
	if err != nil {
		return err
	}
	if d.origin != nil {
		if err := d.noteSetUp(ctx); err != nil {
			return err
		}
	}
	if d.earlierBase != nil && d.earlierBase.Digest() == base.Digest() {
		base = d.earlierBase // only that one knows the dependency trees as they were before the model's commands
	}
	d.base = base
	return nil
}
