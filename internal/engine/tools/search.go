package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/filter/glob"
	"github.com/assay/assay/internal/textfile"
	"github.com/assay/assay/verify/sandbox"
)

const (
	maxNames       = 500
	maxMatches     = 200
	maxMatchBytes  = 300
	maxSearchBytes = 16 << 20
	maxPattern     = 1000
	maxChoices     = 5 // {a,b} groups in a glob, each of which multiplies the work
)

// ListArgs are the arguments of [List].
type ListArgs struct {
	Path string `json:"path,omitempty"`
}

// List shows what one folder holds, ignored files included.
func List(_ context.Context, ws *sandbox.Workspace, in ListArgs) (string, error) {
	dir, err := ws.Resolve(in.Path)
	if err != nil {
		return "", err
	}
	if info, err := fs.Stat(ws.FS(), dir); err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; use read_file", in.Path)
	}
	entries, err := fs.ReadDir(ws.FS(), dir)
	if err != nil {
		return "", explain(in.Path, err)
	}
	out := page{maxLines: maxNames}
	for _, entry := range entries {
		name := display(entry.Name())
		if entry.IsDir() {
			name += "/"
		} else if entry.Type() == fs.ModeSymlink {
			target, _ := fs.ReadLink(ws.FS(), path.Join(dir, entry.Name()))
			name += " -> " + display(target)
		}
		if !out.add(name) {
			out.note("%d of %d entries; find others with glob", out.lines, len(entries))
			break
		}
	}
	if len(entries) == 0 {
		out.note("empty folder")
	}
	return out.String(), nil
}

// GlobArgs are the arguments of [Glob].
type GlobArgs struct {
	Pattern string `json:"pattern" jsonschema:"such as src/**/*.go"`
}

// Glob lists the files whose path matches. A pattern that ends in * leaves out binary files.
func Glob(ctx context.Context, ws *sandbox.Workspace, in GlobArgs) (string, error) {
	pattern := strings.TrimPrefix(in.Pattern, ws.Dir()+"/")
	if err := checkGlob(pattern); err != nil {
		return "", err
	}
	base, pattern := doublestar.SplitPattern(pattern)
	start, err := ws.Resolve(base)
	if err != nil {
		return "", err
	}
	out := page{maxLines: maxNames}
	err = walk(ctx, ws, start, func(name string, _ fs.DirEntry) bool {
		if !glob.Fits(within(start, name), pattern) || strings.HasSuffix(pattern, "*") && isBinary(ws.FS(), name) {
			return true
		}
		return out.add(display(name))
	})
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case out.full:
		out.note("only the first %d files; narrow the pattern", out.lines)
	case out.lines == 0:
		out.note("no files match; **/ matches any folders, and ignored files and dependencies are left out")
	}
	return out.String(), nil
}

func checkGlob(pattern string) error {
	if len(pattern) > maxPattern || strings.Count(pattern, "{") > maxChoices {
		return fmt.Errorf("a glob has at most %d bytes and %d {} groups", maxPattern, maxChoices)
	}
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a glob such as src/**/*.go", pattern)
	}
	return nil
}

func isBinary(fsys fs.FS, name string) bool {
	file, err := fsys.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 8<<10))
	_, ok := textfile.Decode(head)
	return !ok
}

// GrepArgs are the arguments of [Grep].
type GrepArgs struct {
	Pattern string `json:"pattern" jsonschema:"RE2 regular expression; (?i) ignores case"`
	Path    string `json:"path,omitempty"`
	Glob    string `json:"glob,omitempty" jsonschema:"such as *.go"`
}

// Grep shows the lines that match, as path:number:text.
func Grep(ctx context.Context, ws *sandbox.Workspace, in GrepArgs) (string, error) {
	re, err := in.compile()
	if err != nil {
		return "", err
	}
	start, err := ws.Resolve(in.Path)
	if err != nil {
		return "", err
	}
	out, skipped := page{maxLines: maxMatches}, 0
	err = walk(ctx, ws, start, func(name string, entry fs.DirEntry) bool {
		if !entry.Type().IsRegular() || !in.selects(start, name) {
			return true
		}
		if text, ok := searchable(ws, name, entry); ok {
			addMatches(&out, re, name, text)
		} else {
			skipped++
		}
		return !out.full
	})
	switch {
	case err != nil:
		return "", explain(in.Path, err)
	case out.full:
		out.note("only the first %d matches; narrow the pattern, path or glob", out.lines)
	case out.lines == 0:
		out.note("no matches; ignored files and dependencies are searched only if path names them")
	}
	if skipped > 0 {
		out.note("not searched: %s, unreadable or over %d MiB", clip.Count(skipped, "file"), maxSearchBytes>>20)
	}
	return out.String(), nil
}

func (in GrepArgs) compile() (*regexp.Regexp, error) {
	if in.Pattern == "" || len(in.Pattern) > maxPattern {
		return nil, fmt.Errorf("pattern must have 1 to %d bytes", maxPattern)
	}
	if in.Glob != "" {
		if err := checkGlob(in.Glob); err != nil {
			return nil, err
		}
	}
	re, err := regexp.Compile(in.Pattern)
	if err != nil {
		return nil, fmt.Errorf(`%w; put \ before a character that is meant literally`, err)
	}
	return re, nil
}

// selects matches the glob against a file's name, and against its path from the project and from start.
func (in GrepArgs) selects(start, name string) bool {
	matches := func(name string) bool { return glob.Fits(name, path.Clean(in.Glob)) }
	return in.Glob == "" || matches(path.Base(name)) || matches(name) || matches(within(start, name))
}

// searchable returns a file's text, which is empty if it is binary, and false if it cannot be had.
func searchable(ws *sandbox.Workspace, name string, entry fs.DirEntry) (string, bool) {
	if info, err := entry.Info(); err == nil && info.Size() > maxSearchBytes {
		return "", isBinary(ws.FS(), name)
	}
	data, err := ws.ReadFile(name)
	text, _ := textfile.Decode(data)
	return text, err == nil
}

func addMatches(out *page, re *regexp.Regexp, name, text string) {
	if prefix, _ := re.LiteralPrefix(); !strings.Contains(text, prefix) {
		return
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSuffix(line, "\n")
		at := re.FindStringIndex(line)
		if at != nil && !out.add(fmt.Sprintf("%s:%d:%s", display(name), number, excerpt(line, at[0]-maxMatchBytes/3, maxMatchBytes))) {
			return
		}
	}
}
