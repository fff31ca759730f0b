package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

// How many denials are named, and how many lines of output are looked into for them.
const (
	maxDenials     = 3
	maxDenialLines = 200
)

const (
	readableSetting = "the setting `sandbox.readable` (Policy.Readable)"
	writableSetting = "the setting `sandbox.writable` (Policy.Writable)"
)

var (
	saysDenied  = lazy.Regexp(`(?i)permission denied|not permitted|read-only file ?system|resource busy|\bE(ACCES|PERM|ROFS|BUSY)\b|AccessDenied`)
	saysMissing = lazy.Regexp(`(?i)no such file|not found|cannot find|does not exist|\bENOENT\b|NoSuchFile`)
	// namedPath finds a path in quotes, or else one without spaces.
	namedPath = lazy.Regexp(`['"‘]((?:/|\.\./)[^'"’]+)['"’]|(?:^|[\s(=])((?:/|\.\./|\.git/)[^\s:'"(),]+)`)
	// namedFile finds a relative name, which may be that of a link, as the programs of Unix and Python put it.
	namedFile = lazy.Regexp(`'([^']+)'\s*$|: ([^\s:]+): (?i:no such file|permission denied)`)
	// speaker finds the program that begins its message with its own path.
	speaker = lazy.Regexp(`^/\S+: (.+: )`)
)

// Denials finds the paths that a check's output complains of and that confinement keeps from it. It returns a sentence for each
// of the first three, which names the path and the setting that allows it. [Workspace.Run] adds them to what a command printed.
func (w *Workspace) Denials(output string) []string {
	if !saysDenied().MatchString(output) && !saysMissing().MatchString(output) {
		return nil
	}
	cmd, err := w.complete(Command{Purpose: Check})
	if err != nil {
		return nil
	}
	return w.denials(cmd, output)
}

func (w *Workspace) denials(cmd Command, output string) (sentences []string) {
	if cmd.Confinement == nil || w.opts.local() && Available() != nil {
		return nil
	}
	looked := 0
	for line := range strings.Lines(output) {
		denied := saysDenied().MatchString(line)
		if !denied && !saysMissing().MatchString(line) {
			continue
		}
		if looked++; looked > maxDenialLines || len(sentences) == maxDenials {
			break
		}
		matches := namedPath().FindAllStringSubmatch(speaker().ReplaceAllString(line, " $1"), -1)
		if len(matches) == 0 {
			matches = namedFile().FindAllStringSubmatch(line, 1)
		}
		if len(matches) == 0 {
			continue
		}
		path := strings.Join(matches[len(matches)-1][1:], "")
		if !filepath.IsAbs(path) {
			path = cmd.Dir + separator + path
		}
		if sentence := cmd.Confinement.explain(path, denied); sentence != "" && !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

// explain returns "" if it is not confinement that stands in the way.
func (c *Confinement) explain(path string, denied bool) string {
	path, err := followLinks(path)
	if err != nil || covers("/proc", path) || covers("/sys", path) {
		return ""
	}
	hidden, writable, readOnly := longestAround(c.Hidden, path), longestAround(c.Writable, path), longestAround(slices.Concat(c.ReadOnly, c.Discarded), path)
	_, missing := os.Lstat(path)
	switch {
	case denied && coveredBy(c.Guarded, path):
		return gitIsGuarded
	case writable > max(hidden, readOnly), covers(c.Project, path):
		return ""
	case hidden > 0 && hidden >= readOnly && missing == nil:
		return "The sandbox hides " + path + ". To allow it, add it to " + readableSetting + ", or for writing to " + writableSetting + "."
	case denied && couldWrite(path):
		return "The sandbox denies writing to " + path + ". Write to $TMPDIR instead, or add its folder to " + writableSetting + "."
	}
	return ""
}

// longestAround returns the length of the longest of the folders that holds path, or zero.
func longestAround(folders []string, path string) (length int) {
	for _, folder := range folders {
		if covers(folder, path) {
			length = max(length, len(folder))
		}
	}
	return length
}
