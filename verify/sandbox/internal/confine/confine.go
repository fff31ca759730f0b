// Package confine starts a process under the operating system's sandbox, and leaves the calling process as it is.
package confine

import (
	"slices"
	"strings"
)

// A Spec says what a process may do. It can read what is not listed, and write only what is writable.
// Paths are clean and absolute, with links resolved. Of those that hold a file, the longest decides;
// if that is listed twice, the stricter list does.
type Spec struct {
	Writable, ReadOnly, Hidden []string
	// Discarded is read-only, unless [Mechanism.Overlays]. Then it can be written, and the writes go to Private.
	Discarded []string
	// Guarded is read-only, except under Landlock, which could close it only with the folders that lead there.
	Guarded []string
	// Links are those that lead to the paths above, and may lie in a hidden folder.
	Links []string
	// Project is where the process must be able to make files. If it is writable, Landlock grants all of it.
	Project string
	// AlsoAt is a folder in whose place bubblewrap shows Project too, unless something in either is listed by itself.
	AlsoAt string
	// Private is a folder for what must last from one process to the next.
	Private     string
	DenyNetwork bool
	// Sealed also closes Unix sockets, shared memory, and the modes and times of files.
	Sealed bool
}

// A Mechanism is a way to confine processes.
type Mechanism struct {
	Name string
	// Overlays says that a process can write to a folder without changing it for anyone else.
	Overlays bool
	// Wraps says that the started process is a helper, which ends when the command does.
	Wraps bool
	// PassedOver says why a better mechanism is not used.
	PassedOver string
	program    string
}

// The names of the mechanisms.
const (
	Bubblewrap = "bubblewrap"
	Landlock   = "Landlock"
	Seatbelt   = "sandbox-exec"
)

// holds reports whether path is dir or lies below it.
func holds(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// heldBy returns the paths that are dir or lie below it.
func heldBy(dir string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !holds(dir, path) })
}
