package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/verify/sandbox"
)

const (
	defaultSeconds = 120
	maxSeconds     = 3600
)

// terminalCodes matches colour and cursor sequences, and control characters other than tab, \n and \r.
var terminalCodes = lazy.Regexp(`\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)

// RunArgs are the arguments of [Run].
type RunArgs struct {
	Command        string `json:"command"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" jsonschema:"default 120"`
	Background     bool   `json:"background,omitempty" jsonschema:"keep it running until the step ends, as for a server; write no &"`
}

// Run runs a script in the project's root. A failure or a timeout is an error with the status and the output.
func Run(ctx context.Context, ws *sandbox.Workspace, in RunArgs) (string, error) {
	if strings.TrimSpace(in.Command) == "" {
		return "", errors.New("command is empty")
	}
	if in.TimeoutSeconds < 0 {
		return "", errors.New("timeout_seconds cannot be negative")
	}
	if in.Background {
		return startInBackground(ctx, ws, in)
	}
	timeout := time.Duration(min(cmp.Or(in.TimeoutSeconds, defaultSeconds), maxSeconds)) * time.Second
	exit, err := ws.Run(ctx, sandbox.Command{Script: in.Command, Timeout: timeout})
	switch {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", fmt.Errorf("%s\n[the limit was %s; timeout_seconds goes up to %d]", Describe(exit), timeout, maxSeconds)
	case !exit.OK():
		return "", errors.New(Describe(exit))
	}
	return Describe(exit), nil
}

// Describe gives a command's status and output as the model sees them.
func Describe(exit sandbox.Exit) string {
	status := fmt.Sprintf("exit status %d", exit.Code)
	if exit.TimedOut {
		status = "timed out and was stopped"
	}
	return withOutput(status, exit.Output)
}

func withOutput(status, output string) string {
	output = strings.ReplaceAll(terminalCodes().ReplaceAllString(output, ""), "\r\n", "\n")
	if strings.TrimSpace(output) == "" {
		return status + ", no output"
	}
	return status + "\n" + clip.Middle(strings.TrimRight(output, "\n"), maxResult)
}

// MustRun returns a command's output, or an error with its status and output if it does not pass.
func MustRun(ctx context.Context, ws *sandbox.Workspace, command sandbox.Command) (string, error) {
	exit, err := ws.Run(ctx, command)
	if err == nil && !exit.OK() {
		return "", errors.New(Describe(exit))
	}
	return exit.Output, err
}
