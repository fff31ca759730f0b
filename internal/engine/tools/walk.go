package tools

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/assay/assay/internal/filter/ignore"
	"github.com/assay/assay/internal/git"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/trusted"
	"github.com/assay/assay/verify/sandbox"
)

// walk calls visit for each file at or below start, in lexical order, until it returns false. It follows no link,
// and leaves out .git, dependency trees, what is ignored and folders that it cannot read, but never start itself.
func walk(ctx context.Context, ws *sandbox.Workspace, start string, visit func(name string, entry fs.DirEntry) bool) error {
	fsys := ws.FS()
	var byGit map[string]bool
	if !isIgnored(fsys, start) {
		byGit = ignoredByGit(ctx, ws)
	}
	rules := map[string]ignore.Rules{}
	ignored := func(name string, isDir bool) bool {
		if answer, known := byGit[name]; known {
			return answer
		}
		return rules[path.Dir(name)].Ignore(name, isDir)
	}
	return fs.WalkDir(fsys, start, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && name == start:
			return err
		case err != nil:
			return nil
		case name != start && (entry.Name() == ".git" || ignored(name, entry.IsDir())):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			if !visit(name, entry) {
				return fs.SkipAll
			}
		case name == start:
			rules[name] = ignore.Above(fsys, name).With(fsys, name)
		case ignore.IsDependencyTree(name, ignore.In(fsys, name)):
			return fs.SkipDir
		default:
			rules[name] = rules[path.Dir(name)].With(fsys, name)
		}
		return nil
	})
}

// isIgnored reports whether the project's ignore files name a folder, or one that it lies in.
func isIgnored(fsys fs.FS, dir string) bool {
	parent := path.Dir(dir)
	return dir != "." && (ignore.Above(fsys, parent).With(fsys, parent).Ignore(dir, true) || isIgnored(fsys, parent))
}

// ignoredByGit answers for the paths that one of git's rules names: true for those that it ignores, and false for
// those that it tracks all the same, and for the folders on the way to them. The project's own ignore files cannot
// tell that, nor what the rules above the project and the user's are. Without git or a repository it is empty.
func ignoredByGit(ctx context.Context, ws *sandbox.Workspace) map[string]bool {
	if _, found := git.Around(ws.Dir()); !found {
		return nil
	}
	listing, err := gitread.Through(ws)(trusted.Context(ctx), "",
		"ls-files", "-z", "-t", "--cached", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil
	}
	ignored := map[string]bool{}
	for entry := range strings.SplitSeq(listing, "\x00") {
		tag, name, _ := strings.Cut(entry, " ")
		if name = path.Clean(name); tag == "?" {
			ignored[name] = true
			continue
		}
		for ; name != "." && name != "/"; name = path.Dir(name) {
			ignored[name] = false
		}
	}
	return ignored
}

// within returns the path from dir to name, which lies below it.
func within(dir, name string) string { return strings.TrimPrefix(name, dir+"/") }
