package snapshot

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay/snapshot/internal/durable"
	"github.com/assay/assay/snapshot/internal/pack"
)

// recordVersion covers records and the pages that they name.
const recordVersion = 1

// A record is the file that makes a snapshot exist. It is written last.
type record struct {
	name recordName

	Version int          `json:"version"`
	Kind    Kind         `json:"kind"`
	Time    time.Time    `json:"time"`
	Dir     rawPath      `json:"dir"`
	Files   int          `json:"files"`
	Bytes   int64        `json:"bytes"`
	Bounds  bounds       `json:"bounds"`
	Skipped []recordSkip `json:"skipped"`

	// Lists of entries, each as the hashes of its pages.
	Tree        []pack.Hash `json:"tree"`
	Preserved   []pack.Hash `json:"preserved,omitempty"`
	Packages    []pack.Hash `json:"packages,omitempty"`
	Executables []pack.Hash `json:"executables,omitempty"`
	Beside      []pack.Hash `json:"beside,omitempty"` // hand-written files in skipped folders

	// Partial says that the snapshot knows only the paths that it lists, so any other is no addition.
	Partial      bool         `json:"partial,omitempty"`
	Repositories []repository `json:"repositories,omitempty"`
	Checked      checked      `json:"checked,omitzero"`
	// Ending is nil unless a run began with this snapshot, and has come to rest.
	Ending *ending `json:"ending,omitempty"`
}

// checked says when a snapshot's content was last read through, and what its packs looked like afterwards.
type checked struct {
	Time  time.Time  `json:"time"`
	Packs pack.Stamp `json:"packs"`
}

// An ending is what a run changed.
type ending struct {
	// Touched lists each path that the run changed, as it was before the run first did.
	Touched []pack.Hash `json:"touched"`
	Lost    []lossKey   `json:"lost,omitempty"`
	// Moved says where the run left the refs that it changed.
	Moved []movedRef `json:"moved,omitempty"`
	// Outdated says that the run has gone on since.
	Outdated bool `json:"outdated,omitempty"`
}

func (e *ending) isCurrent() bool { return e != nil && !e.Outdated }

type recordSkip struct {
	Path   rawPath `json:"path"`
	Reason Reason  `json:"reason"`
}

// A rawPath passes through JSON with every byte intact, as a Go string literal.
type rawPath string

func (p rawPath) MarshalText() ([]byte, error) { return strconv.AppendQuote(nil, string(p)), nil }

func (p *rawPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(string(text))
	*p = rawPath(path)
	return err
}

func (r *record) info() Info {
	skipped := make([]Skipped, len(r.Skipped))
	for i, s := range r.Skipped {
		skipped[i] = Skipped{Path: string(s.Path), Reason: s.Reason}
	}
	return Info{ID: r.name.id, Kind: r.Kind, Time: r.Time, Dir: string(r.Dir), Files: r.Files, Bytes: r.Bytes, Skipped: skipped}
}

// A recordName orders snapshots by a counter, because a clock can be set back.
type recordName struct {
	sequence int
	id       string
}

func (n recordName) String() string { return fmt.Sprintf("%06d-%s.json", n.sequence, n.id) }

// nextName names the snapshot that follows these, which are newest first.
func nextName(names []recordName, now time.Time) recordName {
	next := recordName{sequence: 1, id: now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])}
	if len(names) > 0 {
		next.sequence += names[0].sequence
	}
	return next
}

// recordNames lists the project's snapshots, newest first.
func (p project) recordNames() ([]recordName, error) {
	files, err := os.ReadDir(p.data)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []recordName
	for _, file := range files {
		stem, isRecord := strings.CutSuffix(file.Name(), ".json")
		number, id, _ := strings.Cut(stem, "-")
		if !isRecord {
			continue
		}
		if sequence, err := strconv.Atoi(number); err == nil {
			names = append(names, recordName{sequence, id})
		}
	}
	slices.SortFunc(names, func(a, b recordName) int { return cmp.Compare(b.sequence, a.sequence) })
	return names, nil
}

func (p project) recordPath(name recordName) string { return filepath.Join(p.data, name.String()) }

func (p project) readRecord(name recordName) (*record, error) {
	path := p.recordPath(name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w %q of %s: it has been removed", ErrNotFound, name.id, p.root)
	}
	if err != nil {
		return nil, err
	}
	r := &record{name: name}
	if json.Unmarshal(text, r) == nil && r.Version == recordVersion {
		return r, nil
	}
	var newer struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(text, &newer) == nil && newer.Version > recordVersion {
		return nil, fmt.Errorf("%s was %w (snapshot format %d, not %d): upgrade assay", path, pack.ErrNewer, newer.Version, recordVersion)
	}
	return nil, fmt.Errorf("%w: %s is not a snapshot record; remove it to go on without that snapshot", pack.ErrDamaged, path)
}

func (p project) writeRecord(r *record) error {
	file, err := durable.Create(p.data, "record")
	if err != nil {
		return err
	}
	if err := json.NewEncoder(file).Encode(r); err != nil {
		durable.Discard(file)
		return err
	}
	return durable.Publish(file, r.name.String())
}
