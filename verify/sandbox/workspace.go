package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/verify/sandbox/internal/confine"
)

// ErrRefused matches every refusal under [errors.Is]. The refusal's message says why, and what to do instead.
var ErrRefused = errors.New("refused")

// maxRefusal bounds a refusal, which may quote the script.
const maxRefusal = 2000

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, clip.Middle(fmt.Sprintf(format, args...), maxRefusal))
}

// Options configure a [Workspace].
type Options struct {
	Policy
	// Approver decides what the mode or a rule asks about. If it is nil, that is refused.
	Approver Approver
	// Editable limits changes to the files that these globs, such as "src/**", match. Empty means all. A command is
	// refused if its script shows a change elsewhere; what a program does is for AfterRun to find.
	Editable []string
	// AroundRun is called before each command that is not read-only, once it has passed the gate. An error stops the
	// command. Otherwise done is called when the command has ended, before AfterRun.
	AroundRun func(ctx context.Context) (done func(), err error)
	// AfterRun is called after each command that is not read-only, even if its context has ended.
	// A note that it returns is added to the output, and makes a command that succeeded fail with status 1.
	AfterRun func(ctx context.Context) (note string)
	// Hidden lists absolute folders that are neither read, listed, written nor removed, even inside the project.
	// A project that itself lies in one of them stays visible. Under Landlock, only the gate and not confinement
	// guards one that is inside the project.
	Hidden []string
	// Protected lists absolute folders that commands may read but not write, even if they lie in a writable one.
	// For a scratch copy, it is the folder that the copy stands in for.
	Protected []string
	// AlsoAt is one of Protected. Under bubblewrap, commands see the workspace in its place too, and so find what was
	// compiled there in their caches. Of that folder they then see only git's objects.
	AlsoAt string
	// HostScripts are scripts that the host wrote. Commands can read the files and programs that these name, even in a home folder.
	HostScripts []string
	// VirtualEnv activates, for each command that is not read-only, the Python virtual environment in its folder or the
	// nearest one above that in the project.
	VirtualEnv bool
	// BeforeWrite is called with the resolved, project-relative path before each write or removal, one call at
	// a time. An error stops the change. It may read through the Workspace, but not write.
	BeforeWrite func(path string) error
	// AfterWrite is called in the same way after each one that succeeded, with the diff that a [Proposal] would show.
	AfterWrite func(diff string)
	// Warn is told when something was taken back from git's folder after a command, since it could have been the user's.
	Warn func(text string)
	// Original is the project as the user had it before the run. It tells the user's work from what the run
	// made itself. If nil, every file outside dependency trees and ignored build output counts as the user's.
	Original fs.FS
	// Disposable marks a scratch copy: commands may destroy anything inside it. The mode, Editable and rules on
	// writes do not apply, and nobody is asked. Rules still deny commands and tools.
	Disposable bool
	// Scratch lists absolute folders that are thrown away with such a copy. Every command can write them.
	Scratch []string
}

func (o Options) validate() error {
	for _, glob := range o.Editable {
		if err := validateGlob(glob); err != nil {
			return fmt.Errorf("the editable files: %w", err)
		}
	}
	if err := validatePaths(o.Hidden, o.Protected, o.Scratch); err != nil {
		return err
	}
	if o.AlsoAt != "" && !slices.Contains(o.Protected, o.AlsoAt) {
		return fmt.Errorf("the workspace is to be seen at %q, which is not a protected folder", o.AlsoAt)
	}
	return o.Validate()
}

// Workspace is a project folder behind the gate. It is safe for concurrent use.
//
// Its methods take paths that are relative to the project, or absolute and inside it.
// No path leaves the project, through a link either.
type Workspace struct {
	dir     string
	root    *os.Root
	opts    Options
	hidden  []string // opts.Hidden and opts.Unreadable, with links resolved
	temp    tempFolder
	mode    atomic.Int64
	asking  chan struct{} // full while the Approver is being asked
	writing sync.Mutex

	surroundings func() surroundings
	git          gitState
}

// Open returns the workspace of the folder dir. The caller must close it.
func Open(dir string, opts Options) (*Workspace, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	dir, err := walk.Root(dir)
	if err != nil {
		return nil, fmt.Errorf("open the project: %w", err)
	}
	w := &Workspace{dir: dir, opts: opts, hidden: resolveAll(slices.Concat(opts.Hidden, opts.Unreadable)), asking: make(chan struct{}, 1)}
	w.SetMode(opts.Mode)
	w.surroundings = sync.OnceValue(w.survey)
	if w.opts.Executor == nil {
		w.opts.Executor = Local{}
	}
	for _, path := range resolveAll(opts.Unreadable) {
		if m, _ := InUse(); m.Name == confine.Landlock && opts.local() && covers(dir, path) {
			return nil, fmt.Errorf("%s cannot be hidden from commands, since it is in the project; move it out, or install bubblewrap", path)
		}
	}
	if w.root, err = os.OpenRoot(dir); err != nil {
		return nil, fmt.Errorf("open the project: %w", err)
	}
	return w, nil
}

// Close releases the folder, and removes the commands' temporary one. It does not end running commands:
// cancel their context for that.
func (w *Workspace) Close() error {
	w.temp.close()
	return w.root.Close()
}

// Dir returns the project's absolute path, with links resolved.
func (w *Workspace) Dir() string { return w.dir }
