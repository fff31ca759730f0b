package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/assay/assay/internal/scratch"
)

// tempName is the part of a tempFolder that commands get as TMPDIR. It is short, since a socket's path must be.
const tempName = "t"

// A tempFolder is one workspace's, from its first command until it is closed. All of a user's lie in one folder,
// so that one rule hides the others, and so that what a killed host left behind is found and removed.
type tempFolder struct {
	mu     sync.Mutex
	slot   *scratch.Slot
	closed bool
}

func (t *tempFolder) path() (path string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return "", fs.ErrClosed
	}
	if t.slot == nil {
		if t.slot, err = claimTemp(); err != nil {
			return "", fmt.Errorf("make a private temporary folder (set TMPDIR to choose where): %w", err)
		}
	}
	return t.slot.Path(""), nil
}

func claimTemp() (*scratch.Slot, error) {
	parent := os.TempDir()
	if strings.HasPrefix(parent, "/var/folders/") { // macOS's default leaves no room for a socket's path of 104 bytes
		parent = "/tmp"
	}
	all, err := filepath.Abs(filepath.Join(parent, fmt.Sprintf("assay-%d", os.Geteuid())))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(all, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if info, err := os.Lstat(all); err != nil || !info.IsDir() || !private(info) {
		return nil, fmt.Errorf("%s is not a folder of this user's alone", all)
	}
	slot, err := scratch.Claim(all)
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(slot.Path(tempName), 0o700); err != nil {
		return nil, errors.Join(err, slot.Release())
	}
	return slot, nil
}

func (t *tempFolder) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.slot != nil && !t.closed {
		_ = t.slot.Release() // what stays is removed by the next claim
	}
	t.closed = true
}
