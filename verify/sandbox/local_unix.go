//go:build unix

package sandbox

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/assay/assay/internal/trusted"
	"github.com/assay/assay/verify/sandbox/internal/confine"
	"github.com/assay/assay/verify/sandbox/internal/privatecache"
	"github.com/assay/assay/verify/sandbox/internal/processes"
)

const (
	termGrace = time.Second
	// measureEvery is how often a command is held to its limits.
	measureEvery = 250 * time.Millisecond
	// maxPipeBytes is the most that an unprivileged process can make a pipe hold.
	maxPipeBytes = 1 << 20
	// awaitRelease holds a script back until it is confined and watched. It adds no line, so errors name the right one.
	awaitRelease = "read -r _ || exit; "
	// noInput keeps a program that searches a piped stdin, as ripgrep does, to the files.
	noInput = "exec </dev/null; "
	// outlastChild lets a server act on SIGTERM. It would be killed as soon as its shell had died of that.
	outlastChild = "trap 'exit 143' TERM; "
)

//go:embed watchdog.sh
var watchdogScript string

func runShell(ctx context.Context, cmd Command, output io.Writer) (Exit, error) {
	watchdog, stopWatchdog, err := startWatchdog()
	if err != nil {
		return Exit{}, fmt.Errorf("start a shell: %w", err)
	}
	defer stopWatchdog()
	pipe, finishOutput, err := collect(output)
	if err != nil {
		return Exit{}, err
	}
	defer finishOutput()

	program, err := trusted.Program("bash", "")
	if err != nil {
		program = "/bin/sh"
	}
	prelude := awaitRelease
	if len(cmd.Stdin) == 0 {
		prelude += noInput
	}
	if cmd.background {
		prelude += outlastChild
	}
	shell := inSession(program, prelude+cmd.Script, cmd.Confinement.environ(cmd.Env))
	shell.Dir, shell.Stdout, shell.Stderr = cmd.Dir, pipe, pipe
	input, err := shell.StdinPipe() // closes when the shell has been waited for
	if err != nil {
		return Exit{}, err
	}
	running, err := start(shell, cmd.Confinement)
	if err != nil {
		return Exit{}, fmt.Errorf("start a shell in %s: %w", cmd.Dir, err)
	}
	defer running.release()
	fmt.Fprintln(watchdog, running.Leader(), running.Mark())
	var feeding sync.WaitGroup
	defer feeding.Wait()
	feeding.Go(func() {
		defer input.Close()
		fmt.Fprintf(input, "\n%s", cmd.Stdin) // a script need not read it all
	})
	return running.supervise(ctx, shell, cmd)
}

// A job is a command under way.
type job struct {
	processes.Family
	wrapped bool // its leader is the sandbox's helper
	release func()
}

func start(shell *exec.Cmd, c *Confinement) (j job, err error) {
	var mechanism *confine.Mechanism
	if c != nil {
		if mechanism, err = enforcer(c.DenyNetwork, c.Optional); err != nil {
			return j, err
		}
	}
	if mechanism == nil {
		if err := shell.Start(); err != nil {
			return j, err
		}
		return job{processes.Adopt(shell.Process.Pid), false, func() {}}, nil
	}
	for _, path := range slices.Concat(c.Writable, c.Discarded) {
		_ = os.MkdirAll(path, 0o755) // it may be a file; a tool that needs it and cannot have it says so
	}
	spec := confine.Spec{
		Project: c.Project, AlsoAt: c.AlsoAt, Private: c.Private, Writable: c.Writable, Discarded: c.Discarded, ReadOnly: c.ReadOnly, Guarded: c.Guarded,
		Hidden: c.Hidden, Links: c.Links, DenyNetwork: c.DenyNetwork, Sealed: c.Sealed,
	}
	if len(c.Discarded) > 0 && !mechanism.Overlays {
		if err := useStandIns(shell, &spec); err != nil {
			return j, fmt.Errorf("make private caches: %w", err)
		}
	}
	j.wrapped = mechanism.Wraps
	j.release, err = mechanism.Start(shell, spec, func(pid int) { j.Family = processes.Adopt(pid) })
	return j, err
}

func useStandIns(shell *exec.Cmd, spec *confine.Spec) error {
	private := filepath.Join(spec.Private, "caches")
	if err := os.MkdirAll(private, 0o700); err != nil {
		return err
	}
	env, err := privatecache.Request{Dir: shell.Dir, Private: private, Places: placesOf(shell.Env), Closed: func(path string) bool {
		resolved, err := followLinks(path)
		return path != "" && err == nil && coveredBy(spec.Discarded, resolved)
	}}.Environ()
	shell.Env = slices.DeleteFunc(shell.Env, func(pair string) bool { // npm reads its variables in any case
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(env, func(other string) bool { return strings.HasPrefix(strings.ToUpper(other), strings.ToUpper(name)+"=") })
	})
	shell.Env, spec.Writable = append(shell.Env, env...), append(slices.Clip(spec.Writable), private)
	return err
}

func inSession(shell, script string, env []string) *exec.Cmd {
	cmd := exec.Command(shell, "-c", "--", script)
	cmd.Env = append([]string{}, env...) // nil would inherit the host's
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// startWatchdog starts what ends a command if the host is killed. Linux's parent-death signal would reach only
// the shell, and macOS has none.
func startWatchdog() (input io.Writer, stop func(), err error) {
	watchdog := inSession("/bin/sh", watchdogScript, nil)
	if input, err = watchdog.StdinPipe(); err != nil {
		return nil, nil, err
	}
	return input, func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}, watchdog.Start()
}

// supervise waits for the shell, and leaves nothing of its family running. If a limit ended it, the exit's Output says which.
func (j job) supervise(ctx context.Context, shell *exec.Cmd, cmd Command) (exit Exit, err error) {
	var waitErr error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		waitErr = shell.Wait()
	}()
	outlasts := func(limit time.Duration) bool {
		for deadline, pause := time.After(limit), measureEvery; exit.Output == ""; {
			select {
			case <-exited:
				return false
			case <-ctx.Done():
				err = ctx.Err()
				return false
			case <-deadline:
				return true
			case <-time.After(pause):
				began := time.Now()
				exit.Output = j.excess(cmd.Confinement)
				pause = max(measureEvery, min(50*time.Since(began), 20*measureEvery)) // many commands at once must not spend the machine on this
			}
		}
		return false
	}
	exit.TimedOut = outlasts(cmd.Timeout)
	for exit.TimedOut && cmd.Extend != nil && cmd.Extend() {
		exit.TimedOut = outlasts(cmd.Timeout)
	}
	if exit.TimedOut {
		j.Warn(j.wrapped)
		outlasts(termGrace)
	} else if err != nil && cmd.background {
		j.Warn(j.wrapped)
		select {
		case <-exited:
		case <-time.After(termGrace):
		}
	}
	j.End()
	<-exited
	if shell.ProcessState == nil {
		return exit, fmt.Errorf("wait for the shell: %w", waitErr)
	}
	if cmd.OnEnd != nil {
		cmd.OnEnd(shell.ProcessState.UserTime() + shell.ProcessState.SystemTime())
	}
	exit.Code = shell.ProcessState.ExitCode()
	if status := shell.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	return exit, err
}

// excess says which limit the job has passed, if any.
func (j job) excess(c *Confinement) string {
	if c == nil {
		return ""
	}
	switch memory, number := j.Exceeds(c.MaxMemory, cmp.Or(c.MaxProcesses, math.MaxInt)); {
	case memory:
		return fmt.Sprintf("The sandbox ended the command, which used more than %d MiB of memory. The setting `sandbox.max_memory_mb` (Policy.MaxMemory) allows more.", c.MaxMemory>>20)
	case number:
		return fmt.Sprintf("The sandbox ended the command, which had more than %d processes. The setting `sandbox.max_processes` (Policy.MaxProcesses) allows more.", c.MaxProcesses)
	}
	return ""
}

// collect copies what is written to pipe into output. Finish takes what the pipe still holds, without waiting
// for its end, which a process that left the session could put off for ever.
func collect(output io.Writer) (pipe *os.File, finish func(), err error) {
	reader, pipe, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(output, reader) // ends at the deadline that finish sets
	}()
	return pipe, func() {
		_ = reader.SetReadDeadline(time.Now())
		pipe.Close()
		<-copied
		drain(reader, output)
		reader.Close()
	}, nil
}

// drain copies what a pipe holds.
func drain(reader *os.File, output io.Writer) {
	raw, err := reader.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		buffer := make([]byte, 64<<10)
		for left := maxPipeBytes; left > 0; {
			n, _ := unix.Read(int(fd), buffer) // os.Pipe made it non-blocking
			if n <= 0 {
				return
			}
			_, _ = output.Write(buffer[:n])
			left -= n
		}
	})
}
