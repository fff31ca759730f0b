package gitread

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/verify/sandbox"
)

// Fork returns the hash of the last commit that two revisions share.
func Fork(ctx context.Context, ws *sandbox.Workspace, base, head string) (string, error) {
	baseHash, err := Resolve(ctx, ws, base)
	if err != nil {
		return "", err
	}
	headHash, err := Resolve(ctx, ws, head)
	if err != nil {
		return "", err
	}
	output, err := askGit(ctx, ws, "merge-base", baseHash, headHash)
	if hash := lastLine(strings.TrimSpace(output)); err == nil && IsHash(hash) {
		return hash, nil
	}
	return "", fmt.Errorf("%q and %q have no commit in common; if this is a shallow clone, run git fetch --unshallow", clip.Line(base, maxCause), clip.Line(head, maxCause))
}

// Changes is how a project differs from a commit, with what is not committed yet.
type Changes struct {
	Commits []string // the short hash and the subject of the latest, newest first
	Files   []ChangedFile
	Patch   string   // of the tracked files, without the lines of secret ones; empty if it is too large to read
	Places  []string // where the patch changes a file that still exists, as path:first-last
}

// A ChangedFile has git's letter for what became of it: A, M, D or T, and ? for one that is not tracked.
type ChangedFile struct{ Status, Path string }

// maxCommits bounds a list of commits.
const maxCommits = "--max-count=50"

// Since returns what has changed since the commit with a hash, which HEAD descends from.
func Since(ctx context.Context, ws *sandbox.Workspace, hash string) (*Changes, error) {
	ask := Through(ws)
	commits, err := ask(ctx, "", "log", "--no-color", "--no-show-signature", maxCommits, "--format=%h %s", hash+"..HEAD", "--", ".")
	if err != nil {
		return nil, err
	}
	// Unlike --name-status, --numstat passes over a file of which only the time has changed.
	counted, err := ask(ctx, "", patchOf("diff", "--no-renames", "-z", "--numstat", hash)...)
	if err != nil {
		return nil, err
	}
	named, err := ask(ctx, "", patchOf("diff", "--no-renames", "-z", "--name-status", hash)...)
	if err != nil {
		return nil, err
	}
	untracked, err := ask(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	changes, status := &Changes{}, map[string]string{}
	for line := range strings.Lines(commits) {
		changes.Commits = append(changes.Commits, clip.Line(line, maxCause))
	}
	for fields := splitAtNULs(named); len(fields) > 1; fields = fields[2:] {
		status[fields[1]] = fields[0]
	}
	for _, line := range splitAtNULs(counted) {
		if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
			changes.Files = append(changes.Files, ChangedFile{status[fields[2]], fields[2]})
		}
	}
	for _, name := range splitAtNULs(untracked) {
		changes.Files = append(changes.Files, ChangedFile{"?", name})
	}
	patch, _ := ask(ctx, "", patchOf("diff", hash)...) // the names do without it
	bare, _ := ask(ctx, "", patchOf("diff", "--unified=0", "--inter-hunk-context=0", hash)...)
	changes.Patch, changes.Places = withoutSecrets(patch), placesIn(withoutSecrets(bare))
	return changes, ctx.Err()
}

var hunkHeader = lazy.Regexp(`^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// placesIn reads a patch that has no context. Lines that are only removed count at the line before them.
func placesIn(patch string) (places []string) {
	var path string
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "diff --git ") {
			path = ""
		} else if name, ok := strings.CutPrefix(line, "+++ b/"); ok && path == "" {
			path = strings.TrimRight(name, "\t\n")
		} else if numbers := hunkHeader().FindStringSubmatch(line); numbers != nil && path != "" {
			first, _ := strconv.Atoi(numbers[1])
			count, _ := strconv.Atoi(numbers[2]) // none stands for one line
			first = max(first, 1)
			places = append(places, fmt.Sprintf("%s:%d-%d", path, first, first+max(count, 1)-1))
		}
	}
	return places
}

func splitAtNULs(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
