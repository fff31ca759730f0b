package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/git"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/verify/sandbox"
)

// ownFilesOnly keeps git from running itself in submodules, under their configuration.
const ownFilesOnly = "--ignore-submodules=dirty"

// GitStatus shows the branch and the project's changed and untracked files.
func GitStatus(ctx context.Context, ws *sandbox.Workspace, _ struct{}) (string, error) {
	output, err := askGit(ctx, ws, "status", "--short", "--branch", "--untracked-files=normal", ownFilesOnly, "--", ".")
	if err != nil {
		return "", err
	}
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		name, untracked := strings.CutPrefix(line, "?? ")
		if !untracked {
			return false
		}
		_, err := fs.Lstat(ws.FS(), path.Clean(strings.Trim(name, `"`)))
		return errors.Is(err, sandbox.ErrRefused) // a hidden folder
	})
	if len(lines) == 1 {
		lines = append(lines, "[no changes]")
	}
	return strings.Join(lines, "\n"), nil
}

// GitDiffArgs are the arguments of [GitDiff].
type GitDiffArgs struct {
	Path string `json:"path,omitempty"`
	Base string `json:"base,omitempty" jsonschema:"a revision, such as main: show what was committed since then too"`
}

// GitDiff shows how tracked files differ from the last commit, staged or not, or from the last one that HEAD shares with a base.
func GitDiff(ctx context.Context, ws *sandbox.Workspace, in GitDiffArgs) (string, error) {
	name, err := ws.Resolve(in.Path)
	if err != nil {
		return "", err
	}
	if _, err := askGit(ctx, ws, "rev-parse", "--git-dir"); err != nil {
		return "", err
	}
	base := "HEAD"
	if in.Base != "" {
		if base, err = gitread.Fork(ctx, ws, in.Base, "HEAD"); err != nil {
			return "", err
		}
	} else if _, err := askGit(ctx, ws, "rev-parse", "--verify", base); err != nil {
		base = "--cached" // nothing is committed yet
	}
	output, err := gitread.Patch(ctx, ws, base, name)
	if err != nil {
		return "", err
	}
	return cmp.Or(output, "[no changes to tracked files; git_status lists new ones]"), nil
}

func askGit(ctx context.Context, ws *sandbox.Workspace, args ...string) (string, error) {
	exit, err := ws.Run(ctx, sandbox.Command{Script: git.ReadOnly(args...), ReadOnly: true, Timeout: time.Minute})
	if err != nil {
		return "", err
	}
	if !exit.OK() {
		return "", fmt.Errorf("git: %s", Describe(exit))
	}
	return clip.Middle(strings.TrimSuffix(exit.Output, "\n"), maxResult), nil
}
