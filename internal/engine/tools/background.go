package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/assay/assay/verify/sandbox"
)

const (
	maxBackground = 4
	// A look at a background command waits for output, and then for a pause in it, but no longer than maxLook.
	maxLook   = 3 * time.Second
	pause     = 300 * time.Millisecond
	lookEvery = 20 * time.Millisecond
)

// A background is the commands that one piece of work has left running.
type background struct {
	mu        sync.Mutex
	processes map[int]*sandbox.Process // by ID, until the model has been told of their end
	started   int
	over      bool
}

// A backgroundKey keeps apart the commands of a run that a host starts within a step of another.
type backgroundKey struct{ ws *sandbox.Workspace }

// WithBackground returns a context in which [Run] can start commands of ws in the background, and a function that stops
// them all and warns of what goes wrong with that. Within another such context, the commands last as long as that one's.
func WithBackground(ctx context.Context, ws *sandbox.Workspace, warn func(text string)) (_ context.Context, stop func()) {
	if ctx.Value(backgroundKey{ws}) != nil {
		return ctx, func() {}
	}
	b := &background{processes: map[int]*sandbox.Process{}}
	return context.WithValue(ctx, backgroundKey{ws}, b), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.over = true
		for _, process := range b.processes {
			if _, err := process.Stop(); err != nil {
				warn("stopping a background command: " + err.Error())
			}
		}
		clear(b.processes)
	}
}

var errNoBackground = errors.New("no command can run in the background here")

// inBackground calls do with the background of ctx, which it has to itself.
func inBackground(ctx context.Context, ws *sandbox.Workspace, do func(*background) (string, error)) (string, error) {
	b, ok := ctx.Value(backgroundKey{ws}).(*background)
	if !ok {
		return "", errNoBackground
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.over {
		return "", errNoBackground
	}
	return do(b)
}

func startInBackground(ctx context.Context, ws *sandbox.Workspace, in RunArgs) (string, error) {
	return inBackground(ctx, ws, func(b *background) (string, error) {
		if len(b.processes) == maxBackground {
			return "", fmt.Errorf("only %d commands can be in the background; stop one of %v with check_command", maxBackground, b.ids())
		}
		process, err := ws.Start(ctx, sandbox.Command{
			Script:  in.Command,
			Timeout: time.Duration(min(cmp.Or(in.TimeoutSeconds, maxSeconds), maxSeconds)) * time.Second,
			Env:     []string{"PYTHONUNBUFFERED=1"}, // or Python would keep what it prints until it ends
		})
		if err != nil {
			return "", err
		}
		b.started++
		b.processes[b.started] = process
		return b.look(ctx, b.started)
	})
}

func (b *background) ids() []int { return slices.Sorted(maps.Keys(b.processes)) }

// CheckArgs are the arguments of [Check].
type CheckArgs struct {
	ID   int  `json:"id"`
	Stop bool `json:"stop,omitempty"`
}

// Check gives the state of a background command, and what it has printed since it was last asked about.
// A failure or a timeout is an error, as for [Run].
func Check(ctx context.Context, ws *sandbox.Workspace, in CheckArgs) (string, error) {
	return inBackground(ctx, ws, func(b *background) (string, error) {
		process, ok := b.processes[in.ID]
		switch {
		case !ok && len(b.processes) == 0:
			return "", errors.New("no command is in the background; each ends with its step")
		case !ok:
			return "", fmt.Errorf("there is no background command %d; the ids are %v", in.ID, b.ids())
		case !in.Stop || hasEnded(process):
			return b.look(ctx, in.ID)
		}
		exit, err := b.stop(in.ID)
		return withOutput("stopped", exit.Output), err
	})
}

func (b *background) stop(id int) (sandbox.Exit, error) {
	defer delete(b.processes, id)
	return b.processes[id].Stop()
}

// look waits a little for news of a command, and words it.
func (b *background) look(ctx context.Context, id int) (string, error) {
	process := b.processes[id]
	awaitNews(ctx, process)
	if !hasEnded(process) {
		status := fmt.Sprintf("running in the background with id %d", id)
		if process.Isolated() {
			status += " (the network is denied, so no other command can reach it: start a server and use it in one command)"
		}
		return withOutput(status, process.Output()), nil
	}
	exit, err := b.stop(id)
	if err == nil && !exit.OK() {
		return "", errors.New(Describe(exit))
	}
	return Describe(exit), err
}

func awaitNews(ctx context.Context, process *sandbox.Process) {
	ctx, cancel := context.WithTimeout(ctx, maxLook)
	defer cancel()
	for {
		if last := process.LastOutput(); !last.IsZero() && time.Since(last) >= pause {
			return
		}
		select {
		case <-process.Ended():
			return
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
	}
}

func hasEnded(process *sandbox.Process) bool {
	select {
	case <-process.Ended():
		return true
	default:
		return false
	}
}
