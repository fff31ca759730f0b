// Package gitread reads a project's history, and changes nothing in its repository.
package gitread

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/git"
	"github.com/assay/assay/internal/trusted"
	"github.com/assay/assay/verify/sandbox"
)

const (
	maxOutput = 16 << 20
	maxCause  = 300
	maxShown  = 29_000
	minHash   = 7
)

// Resolve returns the hash of the commit that a revision names.
func Resolve(ctx context.Context, ws *sandbox.Workspace, revision string) (string, error) {
	if _, err := askGit(ctx, ws, "rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	output, err := askGit(ctx, ws, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	hash := lastLine(strings.TrimSpace(output))
	if err != nil || !IsHash(hash) {
		return "", fmt.Errorf("the repository has no commit %q; fetch it first if this is a shallow clone", clip.Line(revision, maxCause))
	}
	return hash, nil
}

// Ignored returns those of the paths that git ignores and does not track. If git cannot say, there are none.
func Ignored(ctx context.Context, ws *sandbox.Workspace, paths []string) []string {
	named, _ := git.Ignored(trusted.Context(ctx), Through(ws), paths)
	return slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !named[name] })
}

// Through returns the way to ask git in a workspace, confined as its commands are, with more variables.
// Git's warnings are dropped, and what it printed before it failed is kept.
func Through(ws *sandbox.Workspace, env ...string) git.Ask {
	return func(ctx context.Context, stdin string, args ...string) (string, error) {
		return run(ctx, ws, sandbox.Command{Script: "exec 2>/dev/null\n" + git.ReadOnly(args...), Stdin: []byte(stdin), Env: env})
	}
}

// Diff returns how the tracked files differ from the last commit that HEAD shares with the commit hash, without the lines of secret files.
func Diff(ctx context.Context, ws *sandbox.Workspace, hash string) (string, error) {
	patch, err := askGit(ctx, ws, patchOf("diff", "--merge-base", hash)...)
	return withoutSecrets(patch), err
}

// Patch returns, for a model, how the tracked files at a path differ from a commit. For "--cached" it is what is staged.
func Patch(ctx context.Context, ws *sandbox.Workspace, commit, path string) (string, error) {
	text, err := askGit(ctx, ws, slices.Concat([]string{"--literal-pathspecs"}, patchOf("diff", commit), []string{path})...)
	return clip.Middle(strings.TrimSuffix(withoutSecrets(text), "\n"), maxShown), err
}

// Show returns the full hash of a commit, and its author, date, message and patch, without the lines of secret files.
func Show(ctx context.Context, ws *sandbox.Workspace, prefix string) (hash, text string, err error) {
	if !IsHash(prefix) {
		return "", "", fmt.Errorf("name a commit by at least %d digits of its hash", minHash)
	}
	if hash, err = Resolve(ctx, ws, prefix); err != nil {
		return "", "", err
	}
	text, err = askGit(ctx, ws, patchOf("show", "--no-show-signature", "--format=%H%n%an, %as%n%n%B", hash)...)
	return hash, withoutSecrets(text), err
}

// LogArgs are the arguments of [Log].
type LogArgs struct {
	Path   string `json:"path,omitempty" jsonschema:"list only the commits that changed this"`
	Base   string `json:"base,omitempty" jsonschema:"a revision: list only the commits since then"`
	Commit string `json:"commit,omitempty" jsonschema:"a hash: show that commit's message and patch instead"`
}

// Log is the tool that lists the latest commits, or shows one.
func Log(ctx context.Context, ws *sandbox.Workspace, in LogArgs) (string, error) {
	if in.Commit != "" {
		_, text, err := Show(ctx, ws, in.Commit)
		return clip.Middle(text, maxShown), err
	}
	name, err := ws.Resolve(in.Path)
	if err != nil {
		return "", err
	}
	commits := "HEAD"
	if in.Base != "" {
		base, err := Resolve(ctx, ws, in.Base)
		if err != nil {
			return "", err
		}
		commits = base + "..HEAD"
	}
	text, err := askGit(ctx, ws, "--literal-pathspecs", "log", "--no-color", "--no-show-signature", maxCommits, "--format=%h %as %s", commits, "--", name)
	return clip.Middle(text, maxShown), err
}

// patchOf keeps the user's configuration from changing a patch's form, or starting a program for it.
func patchOf(command string, args ...string) []string {
	return append(append([]string{
		command, "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short", "--ignore-submodules=dirty",
		"--src-prefix=a/", "--dst-prefix=b/", "--relative",
	}, args...), "--")
}

// IsHash reports whether text is a hash or the start of one, as git spells it.
func IsHash(text string) bool {
	return len(text) >= minHash && strings.Trim(text, "0123456789abcdef") == ""
}

// lastLine passes over git's warnings.
func lastLine(output string) string { return output[strings.LastIndex(output, "\n")+1:] }

func askGit(ctx context.Context, ws *sandbox.Workspace, args ...string) (string, error) {
	output, err := run(ctx, ws, sandbox.Command{Script: git.ReadOnly(args...)})
	if err != nil {
		return "", err
	}
	return output, nil
}

// run returns all of a command's output, of which an Exit has only the ends.
func run(ctx context.Context, ws *sandbox.Workspace, command sandbox.Command) (string, error) {
	var output boundedBuffer
	command.Output, command.ReadOnly, command.Timeout = &output, true, time.Minute
	switch exit, err := ws.Run(ctx, command); {
	case err != nil:
		return "", err
	case output.kept.Len() > maxOutput:
		return "", fmt.Errorf("git printed more than the limit of %d MiB", maxOutput>>20)
	case !exit.OK():
		return output.kept.String(), &git.ExitError{Code: exit.Code, Stderr: exit.Output}
	}
	return output.kept.String(), nil
}

// A boundedBuffer drops what comes once it is past maxOutput.
type boundedBuffer struct{ kept bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.kept.Len() <= maxOutput {
		b.kept.Write(p)
	}
	return len(p), nil
}
