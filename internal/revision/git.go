package revision

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/verify/sandbox"
)

// runGit runs a script in the folder work, with the project in $PROJECT. This is assay's own use of git, on this
// machine, so the host's Executor has no part in it. It is not confined, since a partial clone and Git LFS must
// fetch, with the user's credentials.
func runGit(ctx context.Context, project, work, script string, env ...string) (sandbox.Exit, error) {
	ws, err := sandbox.Open(work, sandbox.Options{Policy: sandbox.Policy{Unconfined: true}, Disposable: true})
	if err != nil {
		return sandbox.Exit{}, err
	}
	defer ws.Close()
	return ws.Run(ctx, sandbox.Command{Script: script, Purpose: sandbox.Check, Env: append(env, "PROJECT="+project, "GIT_OPTIONAL_LOCKS=0")})
}

// askGit is runGit for a script that reads the file "question", and lists paths in the file "answer".
func askGit(ctx context.Context, project, work, script, question string, env ...string) ([]string, error) {
	if err := os.WriteFile(filepath.Join(work, "question"), []byte(question), 0o600); err != nil {
		return nil, err
	}
	exit, err := runGit(ctx, project, work, script, env...)
	if err != nil {
		return nil, err
	}
	if !exit.OK() {
		return nil, fmt.Errorf("git failed: %s", clip.Line(exit.Output, maxCause))
	}
	return readList(work, "answer")
}

// readList returns the entries of a file in work, each of which ends in a NUL.
func readList(work, name string) ([]string, error) {
	list, err := os.ReadFile(filepath.Join(work, name))
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 }), err
}

// Ignored returns the project's files and folders that git ignores and does not track, for [Within], and those of
// the changed paths that it would. Outside a repository there are none. Work is a folder to make.
func Ignored(ctx context.Context, project, work string, changed []string) (map[string]bool, error) {
	if err := os.Mkdir(work, 0o700); err != nil {
		return nil, err
	}
	var asked strings.Builder
	for _, name := range changed {
		asked.WriteString("./" + name + "\x00") // so that none is read as a pathspec's magic
	}
	const script = `ask() { git -C "$PROJECT" -c core.fsmonitor=false "$@" 2>/dev/null; }
{ ask ls-files -z --others --ignored --exclude-standard --directory && ask check-ignore -z --stdin <question; } >answer || true`
	names, err := askGit(ctx, project, work, script, asked.String())
	ignored := map[string]bool{}
	for _, name := range names {
		if name = path.Clean(name); name == "." {
			return nil, err // the repository is not this project's
		}
		ignored[name] = true
	}
	return ignored, err
}
