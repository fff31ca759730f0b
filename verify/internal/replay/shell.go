package replay

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/assay/assay/internal/shell"
	"github.com/assay/assay/verify/sandbox"
)

// A Shell runs scripts at the root of one tree, where nothing that they do can last or leave the machine.
type Shell struct {
	// Root is the tree. It has the same path on both sides.
	Root string
	// Folder is empty but for the switches of probes, and scripts can write to it.
	Folder string
	// Python starts a command that runs the tests' interpreter, with their search path for modules.
	Python string
	Run    func(ctx context.Context, script string, limit time.Duration) (sandbox.Exit, error)
}

func quote(word string) string { return shell.Quote([]string{word}) }

// Write puts a file in the folder, in place of anything that a script has left under its name.
func (s Shell) Write(name string, content []byte) (path string, err error) {
	root, err := os.OpenRoot(s.Folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	return filepath.Join(s.Folder, name), errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.RemoveAll(name), root.WriteFile(name, content, 0o700))
}

// Read returns the start of a file that a script has written in the folder, or nothing.
func (s Shell) Read(name string) string { return readNotes(s.Folder, name) }

const maxNotesBytes = 64 << 20

// readNotes reads a file that the project's code could have replaced by a link or a pipe.
func readNotes(folder, name string) string {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return ""
	}
	defer root.Close()
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	notes, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer notes.Close()
	var content strings.Builder
	_, _ = io.Copy(&content, io.LimitReader(notes, maxNotesBytes)) // what was read still counts
	return content.String()
}

// GoOverlay returns the flag with which go build, in the folder dir of the tree, sees some more files than the tree has.
// It names them from that folder, which may be seen at more than one path.
func (s Shell) GoOverlay(name, dir string, files map[string][]byte) (flag string, err error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for file, content := range files {
		written, writeErr := s.Write(name+"-"+filepath.Base(file), content)
		within, err := filepath.Rel(dir, file)
		if err := errors.Join(writeErr, err); err != nil {
			return "", err
		}
		overlay.Replace[within] = written
	}
	encoded, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	path, err := s.Write(name+".overlay", encoded)
	return "-overlay=" + path, err
}
