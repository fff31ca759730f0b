package assay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay/assay/providers"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/sandbox"
)

// A StepPlugin is a kind of step. The built-in kinds are plugins too.
type StepPlugin interface {
	// Spec gives the kind's name, tells the planner what it is for, and may hold a schema for Args.
	Spec() providers.ToolSpec
	// Run carries out one step. If it fails or panics, the coder may try to remove the cause, and
	// Run is called once more. An error from [StepInput.Work], returned or wrapped, ends the run,
	// unless it is that of a context of the plugin's own. Return it: it may mean that the model gave up.
	Run(ctx context.Context, in *StepInput) (StepResult, error)
}

// StepInput is what a StepPlugin works with. It is valid until Run returns.
type StepInput struct {
	Step Step
	// Workspace is the project. What is written through it can be undone, and what is run through
	// it passes the same gate as the model's commands.
	Workspace *sandbox.Workspace
	// Emit is [Run.Emit].
	Emit func(Event)
	// Work is [Run.Work]. Calls must not overlap.
	Work func(ctx context.Context, profile Profile, prompt string) (string, error)
}

// A StepResult is what a step has to say for itself.
type StepResult struct {
	// Summary goes into the Result, and to the model for the steps that follow.
	Summary string
}

// A Retriever finds what the model should know before it starts.
type Retriever interface {
	// Retrieve returns hits, best first; those that the model has had already are dropped. If it fails,
	// the run warns and goes on without them.
	Retrieve(ctx context.Context, query Query) ([]Hit, error)
}

// A Query asks a Retriever about one project.
type Query struct {
	Dir  string // the project, as an absolute path
	Text string // the task, with what its branch has changed, and for a step its goal too
	// Purpose is empty for the briefing that every role gets. Otherwise it is the kind of the step
	// that is about to run, or "review".
	Purpose   string
	MaxTokens int // hits past about this size are dropped
}

// A Hit is a piece of code or documentation.
type Hit struct {
	Path               string
	StartLine, EndLine int // zero if unknown
	Text               string
}

// A Middleware stands around each call of one kind, for every role. It may look at the call, hand next
// a changed copy, change the answer, or block the call by returning without calling next.
type Middleware[In, Out any] func(ctx context.Context, from Caller, call In, next func(context.Context, In) (Out, error)) (Out, error)

// A Caller says whose call a [Middleware] sees, in the words of an [Event].
type Caller struct {
	RunID        string
	Role, Parent string
	Candidate    int
}

func hasNil[In, Out any](chain []Middleware[In, Out]) bool {
	return slices.ContainsFunc(chain, func(m Middleware[In, Out]) bool { return m == nil })
}

// through makes a call by way of middleware. A panic in the host's code becomes an error.
func through[In, Out any](ctx context.Context, chain []Middleware[In, Out], from Caller, call In,
	next func(context.Context, In) (Out, error),
) (_ Out, err error) {
	defer recoverAs(&err)
	for _, m := range slices.Backward(chain) {
		inner := next
		next = func(ctx context.Context, call In) (Out, error) { return m(ctx, from, call, inner) }
	}
	return next(ctx, call)
}

// A Resource is state outside the project that a run may change, such as a database or an application
// behind an MCP server. It is saved with the run's snapshot, and put back only by [Restore] or [Resource.Revert].
type Resource struct {
	Name string
	// Probe, if set, returns a value that changes when the state does, so that work on it is not taken for a stall.
	Probe func(ctx context.Context) (string, error)
	// Capture writes the state to path, as a file or a folder, and Restore reads it from there. Set both or neither.
	Capture, Restore func(ctx context.Context, path string) error
}

func (r Resource) check() error {
	if !portableName.MatchString(r.Name) {
		return fmt.Errorf("the resource name %q must be 1 to 64 letters, digits, _ or -", r.Name)
	}
	if (r.Capture == nil) != (r.Restore == nil) {
		return fmt.Errorf("the resource %q needs both Capture and Restore, or neither", r.Name)
	}
	return nil
}

func (r Resource) probe(ctx context.Context) (_ string, err error) {
	if r.Probe == nil {
		return "", nil
	}
	defer recoverAs(&err)
	return r.Probe(ctx)
}

// Save captures the resource's state, if it can be captured, and keeps it with a snapshot. A run does so by itself.
func (r Resource) Save(ctx context.Context, with *snapshot.Snapshot) error {
	if err := r.check(); err != nil || r.Capture == nil {
		return err
	}
	path, err := with.Attachment(r.Name)
	if err != nil {
		return err
	}
	if err = r.Capture(ctx, path); err == nil {
		_, err = os.Lstat(path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("capturing the resource %q: %w", r.Name, err), os.RemoveAll(path))
	}
	return nil
}

// Revert puts back the state that was saved with a snapshot. If there is none, the error wraps [fs.ErrNotExist].
func (r Resource) Revert(ctx context.Context, to *snapshot.Snapshot) error {
	if err := r.check(); err != nil || r.Restore == nil {
		return err
	}
	path, err := to.Attachment(r.Name)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err != nil {
		return fmt.Errorf("snapshot %s has no state of the resource %q: %w", to.ID, r.Name, fs.ErrNotExist)
	}
	if err := r.Restore(ctx, path); err != nil {
		return fmt.Errorf("restoring the resource %q: %w", r.Name, err)
	}
	return nil
}

// Restored says what [Restore] did.
type Restored struct {
	*snapshot.Restored
	// Resources names those that were put back.
	Resources []string `json:"resources"`
}

// Restore puts back the files of a snapshot from store, and then the state that was saved with it of each resource
// that can be captured. Their present state joins the undo snapshot, so that restoring that takes back both.
//
// If any present state cannot be captured, nothing is changed. After a later fault the rest is still put back, and
// the error comes with a result. Without a result, no resource was touched.
func Restore(ctx context.Context, store *snapshot.Store, to *snapshot.Snapshot, opts snapshot.RestoreOptions, resources ...Resource) (*Restored, error) {
	// Only a restore makes the undo snapshot, and by then a resource that keeps its state in the project
	// has lost it. So the state is captured first, and moved there.
	staging, err := os.MkdirTemp(store.Dir(), "resources-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	staged, err := stageResources(ctx, staging, resources)
	if err != nil {
		return nil, fmt.Errorf("nothing is restored, because %w", err)
	}
	files, filesErr := to.RestoreWith(ctx, opts)
	if files == nil {
		return nil, filesErr
	}
	restored, faults := &Restored{Restored: files, Resources: []string{}}, []error{filesErr}
	undo, err := store.Load(to.Dir, files.Undo)
	if err != nil {
		return restored, errors.Join(filesErr, err)
	}
	for _, resource := range staged {
		if err := resource.Save(ctx, undo); err != nil {
			faults = append(faults, err)
		} else if err := resource.Revert(ctx, to); err != nil {
			faults = append(faults, err)
		} else {
			restored.Resources = append(restored.Resources, resource.Name)
		}
	}
	return restored, errors.Join(faults...)
}

// stageResources captures resources into dir. It returns those that can be captured, each with a Capture that moves that state.
func stageResources(ctx context.Context, dir string, resources []Resource) (staged []Resource, err error) {
	for _, resource := range resources {
		if err := resource.check(); err != nil {
			return nil, err
		}
		if resource.Capture == nil {
			continue
		}
		if slices.ContainsFunc(staged, func(other Resource) bool { return other.Name == resource.Name }) {
			return nil, fmt.Errorf("two resources have the name %q", resource.Name)
		}
		state := filepath.Join(dir, resource.Name)
		if err = resource.Capture(ctx, state); err == nil {
			_, err = os.Lstat(state)
		}
		if err != nil {
			return nil, fmt.Errorf("the present state of %s cannot be saved: %w", resource.Name, err)
		}
		resource.Capture = func(_ context.Context, path string) error { return os.Rename(state, path) }
		staged = append(staged, resource)
	}
	return staged, nil
}
