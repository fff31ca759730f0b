package packages

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/walk"
)

const (
	maxRelocatedBytes = 1 << 20
	// maxShebang is the longest first line of a script that every system reads in full.
	maxShebang = 127
)

// mayNamePaths recognises the files into which installers write absolute paths: the tree's own settings, the scripts
// that start its programs, the records of installs, and what makes one editable.
func mayNamePaths(entry walk.Entry) bool {
	folder, name := path.Base(path.Dir(entry.Path)), path.Base(entry.Path)
	return entry.Size <= maxRelocatedBytes && (slices.Contains([]string{".", "bin", ".bin", "site-packages"}, folder) || name == "direct_url.json" || name == "RECORD")
}

func (m Move) relocateFile(name, content string) string {
	switch {
	case strings.Contains(content, "\x00"):
		return content
	case path.Ext(name) == ".pth":
		return m.relocateImportPaths(content)
	}
	first, rest, _ := strings.Cut(content, "\n")
	if program, ok := strings.CutPrefix(first, "#!"+m.From+"/bin/python"); ok && !strings.Contains(program, " ") {
		if python := m.To + "/bin/python" + program; len("#!"+python) > maxShebang || strings.Contains(python, " ") {
			return fmt.Sprintf("#!/bin/sh\n'''exec' \"%s\" \"$0\" \"$@\"\n' '''\n", python) + m.relocate(rest) // both sh and Python can read this
		}
	}
	return m.relocate(content)
}

// relocateImportPaths has Python keep a folder that does not exist yet in the other project. It would drop it from a
// plain line, before the verdict could lead it into its copy.
func (m Move) relocateImportPaths(content string) string {
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		if lines[i] = m.relocate(line); filepath.IsAbs(line) && exists(line) && !exists(lines[i]) && !walk.Holds(m.From, line) {
			lines[i] = fmt.Sprintf("import sys; sys.path.append(%+q)", lines[i])
		}
	}
	return strings.Join(lines, "\n")
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// relocate rewrites each path in a text that lies in FromProject.
func (m Move) relocate(text string) string {
	if m.FromProject == "" {
		return text
	}
	var moved strings.Builder
	for {
		at := strings.Index(text, m.FromProject)
		if at < 0 {
			return moved.String() + text
		}
		from, to := m.FromProject, m.FromProject
		switch rest := text[at:]; {
		case at > 0 && isInName(text[at-1]): // the end of a longer path
		case startsWithPath(rest, m.From):
			from, to = m.From, m.To
		case startsWithPath(rest, m.FromProject):
			to = m.ToProject
		}
		moved.WriteString(text[:at] + to)
		text = text[at+len(from):]
	}
}

func startsWithPath(text, folder string) bool {
	rest, ok := strings.CutPrefix(text, folder)
	return ok && (rest == "" || !isInName(rest[0]))
}

func isInName(b byte) bool {
	return b >= 0x80 || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || b == '.' || b == '_' || b == '-'
}
