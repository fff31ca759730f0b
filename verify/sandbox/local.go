package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/assay/assay/internal/textfile"
)

const (
	headBytes = 8_000
	tailBytes = 16_000
)

// Local is the default [Executor]. It runs a command on this machine under its [Confinement], in a session of
// its own, with no terminal and only its Stdin to read. One that has no Confinement gets the host's own rights.
//
// The command's processes are killed when the shell exits, when the context ends, when they pass a limit and when the
// host dies; at the timeout and at [Process.Stop], they first get a second to act on SIGTERM. On Linux that includes
// daemons. Elsewhere a process that starts a session of its own is not found.
type Local struct{}

// Exec implements [Executor]. It keeps the first 8,000 and the last 16,000 bytes of output,
// and returns them even beside the context's error.
func (Local) Exec(ctx context.Context, cmd Command) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	cmd.Timeout = cmp.Or(cmd.Timeout, DefaultTimeout)
	output := &capture{copyTo: cmd.Output}
	exit, err := runShell(ctx, cmd, output)
	note := exit.Output
	exit.Output = output.String()
	if exit = exit.withNote(note); exit.Code == 1 && strings.HasPrefix(exit.Output, "bwrap: ") && strings.Count(exit.Output, "\n") == 1 {
		return Exit{}, fmt.Errorf("set up the sandbox: %s", strings.TrimSpace(exit.Output))
	}
	if err == nil && output.copyErr != nil {
		err = fmt.Errorf("pass on the command's output: %w", output.copyErr)
	}
	return exit, err
}

// capture keeps the two ends of a stream in constant memory. It never fails, so that the writer never stalls.
type capture struct {
	head, tail []byte
	total      int64
	copyTo     io.Writer
	copyErr    error
}

func (c *capture) Write(p []byte) (int, error) {
	if c.copyTo != nil && c.copyErr == nil {
		_, c.copyErr = c.copyTo.Write(p)
	}
	c.total += int64(len(p))
	room := min(headBytes-len(c.head), len(p))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if extra := len(c.tail) - tailBytes; extra > 0 {
		c.tail = c.tail[:copy(c.tail, c.tail[extra:])]
	}
	return len(p), nil
}

func (c *capture) String() string {
	gap := ""
	if cut := c.total - int64(len(c.head)+len(c.tail)); cut > 0 {
		gap = fmt.Sprintf("\n[... %d bytes of output cut ...]\n", cut)
	}
	return textfile.Readable(string(c.head) + gap + string(c.tail)) // as a file is read, so that a secret from one is recognised
}
