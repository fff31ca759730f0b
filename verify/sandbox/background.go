package sandbox

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"time"
)

// maxHeldBack bounds the unfinished line that [Process.Output] keeps for later.
const maxHeldBack = 4096

// A Process is a command that runs in the background. It is safe for concurrent use.
type Process struct {
	stop     context.CancelFunc
	ended    chan struct{}
	result   func() (Exit, error)
	isolated bool
	stream   stream
}

// Start is [Workspace.Run] for a command that goes on in the background, until it exits, times out or is stopped.
// The context holds only for the gate. The caller must call [Process.Stop], even if the command has ended:
// for [Options.AroundRun] and [Options.AfterRun], the command lasts until then.
func (w *Workspace) Start(ctx context.Context, cmd Command) (*Process, error) {
	cmd, finish, err := w.begin(ctx, cmd)
	if err != nil {
		return nil, err
	}
	cmd.background = true
	p := &Process{ended: make(chan struct{}), isolated: cmd.Confinement != nil && cmd.Confinement.DenyNetwork}
	if cmd.Output == nil {
		cmd.Output = &p.stream
	} else {
		cmd.Output = io.MultiWriter(&p.stream, cmd.Output)
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var exit Exit
	var execErr error
	p.stop, p.result = stop, sync.OnceValues(func() (Exit, error) {
		exit.Output = p.stream.rest(exit.Output)
		return finish(exit), execErr
	})
	go func() {
		defer close(p.ended)
		exit, execErr = w.exec(running, cmd)
	}()
	return p, nil
}

// Ended is closed once the command and all that it started have ended.
func (p *Process) Ended() <-chan struct{} { return p.ended }

// Isolated reports whether the command is denied the network, so that no other can reach it on loopback.
func (p *Process) Isolated() bool { return p.isolated }

// LastOutput returns when the command last printed something that [Process.Output] would give, or the zero time.
func (p *Process) LastOutput() time.Time {
	p.stream.mu.Lock()
	defer p.stream.mu.Unlock()
	return p.stream.latest
}

// Output returns what the command has printed since the last call, cut as [Exit.Output] is. It gives only
// whole lines, so that a secret is not split between two calls.
func (p *Process) Output() string {
	p.stream.mu.Lock()
	defer p.stream.mu.Unlock()
	return p.stream.take()
}

// Stop ends the command, unless it has ended, and waits for that. The Output of its Exit is what [Process.Output] has not given.
func (p *Process) Stop() (Exit, error) {
	p.stop()
	<-p.ended
	return p.result()
}

// A stream keeps the output of a Process in constant memory.
type stream struct {
	mu          sync.Mutex
	all, unread capture
	unfinished  []byte    // the last line, which is not yet in unread
	latest      time.Time // when unread last grew; zero if it is empty
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.all.Write(p) // a capture never fails
	s.unfinished = append(s.unfinished, p...)
	whole := bytes.LastIndexAny(s.unfinished, "\r\n") + 1
	if len(s.unfinished)-whole > maxHeldBack {
		whole = len(s.unfinished)
	}
	s.release(whole)
	return len(p), nil
}

// release moves the first n bytes that were held back to what is unread.
func (s *stream) release(n int) {
	if n > 0 {
		_, _ = s.unread.Write(s.unfinished[:n])
		s.unfinished, s.latest = s.unfinished[:copy(s.unfinished, s.unfinished[n:])], time.Now()
	}
}

func (s *stream) take() string {
	text := s.unread.String()
	s.unread, s.latest = capture{}, time.Time{}
	return text
}

// rest returns the output of an Exit without what has been taken. The sandbox's own notes, which follow it, stay.
func (s *stream) rest(output string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	notes, ok := strings.CutPrefix(output, s.all.String())
	if !ok {
		return output // a host's Executor has cut it in its own way
	}
	s.release(len(s.unfinished))
	return s.take() + notes
}
