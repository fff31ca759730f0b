package briefing

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/textfile"
)

const (
	maxInstructions = 16_000
	maxFileRead     = 4 << 20
)

const (
	agentsFile = "AGENTS.md"
	claudeFile = "CLAUDE.md"
	memoryFile = ".assay/memory.md"
)

// instructionFiles are the root's, of which the first that has any text counts.
func instructionFiles() []string { return []string{agentsFile, claudeFile, ".claude/" + claudeFile} }

// Covers reports whether a briefing stands for a file, so that no part of it need be retrieved.
func Covers(name string) bool { return name == memoryFile || slices.Contains(instructionFiles(), name) }

// instructs reports whether a file holds the instructions for a folder below the root.
func instructs(tree fs.FS, name string) bool {
	folder, file := path.Split(name)
	if file == claudeFile {
		_, err := fs.Stat(tree, folder+agentsFile)
		return err != nil && !Covers(name)
	}
	return file == agentsFile && folder != ""
}

// quote returns a file that is meant for the model, cut to a limit in bytes.
func quote(tree fs.FS, name string, limit int, warn func(string)) string {
	text := readInstructions(tree, name, warn)
	if limit = min(limit, maxInstructions); len(text) > limit {
		warn(fmt.Sprintf("%s has %d bytes, and the model gets only the first and the last %d: shorten it", name, len(text), limit/2))
	}
	return clip.Middle(text, limit)
}

// readText returns a file's text, or nothing if it is missing, huge or binary.
func readText(tree fs.FS, name string) string {
	text, _ := textfile.Read(tree, name, maxFileRead)
	return text
}

// readInstructions returns what can be read of a file that is meant for the model, if there is one.
func readInstructions(tree fs.FS, name string, warn func(string)) string {
	if _, err := fs.Lstat(tree, name); err != nil {
		return ""
	}
	switch info, err := fs.Stat(tree, name); {
	case err != nil:
		warn(name + " is left out: it is a link to no file of the project")
		return ""
	case info.IsDir():
		return ""
	case info.Size() > maxFileRead:
		warn(fmt.Sprintf("%s is left out: it is larger than %d MiB", name, maxFileRead>>20))
		return ""
	}
	data, err := fs.ReadFile(tree, name)
	err = errors.Join(err, textfile.Check(data))
	text, _ := textfile.Decode(data)
	if err != nil && text == "" {
		warn(fmt.Sprintf("%s is left out: %v", name, err))
	} else if err != nil {
		warn(fmt.Sprintf("%s is read only in part: %v", name, err))
	}
	return strings.TrimSpace(text)
}
