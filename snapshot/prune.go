package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/assay/assay/internal/walk"
	"github.com/assay/assay/snapshot/internal/durable"
	"github.com/assay/assay/snapshot/internal/pack"
)

// Pruned is what [Store.Prune] removed.
type Pruned struct {
	Snapshots int   `json:"snapshots"`
	Bytes     int64 `json:"bytes"` // freed on disk
}

// Prune removes the project's snapshots but for the newest keep, and frees content that none of those needs.
// It also keeps those of a run under way, and unless the folder dir has gone, the one that [Store.Latest] returns.
// A [Saved] snapshot is not counted: it stays as long as an older one does.
func (s *Store) Prune(ctx context.Context, dir string, keep int) (Pruned, error) {
	if keep < 0 {
		return Pruned{}, fmt.Errorf("cannot keep %d snapshots", keep)
	}
	p, err := s.project(dir)
	if err != nil {
		return Pruned{}, err
	}
	return p.pruneAndMeasure(ctx, keep)
}

// PruneGone removes the snapshots of every project whose folder no longer exists. So it does for one on a disk
// that is not mounted.
func (s *Store) PruneGone(ctx context.Context) (Pruned, error) {
	var total Pruned
	var errs []error
	for _, p := range s.projects() {
		if p.isGone() {
			pruned, err := p.pruneAndMeasure(ctx, 0)
			total, errs = Pruned{total.Snapshots + pruned.Snapshots, total.Bytes + pruned.Bytes}, append(errs, err)
		}
	}
	return total, errors.Join(errs...)
}

// projects returns those that have a record that can be read.
func (s *Store) projects() (projects []project) {
	for _, key := range namesIn(filepath.Join(s.dir, projectsFolder)) {
		p := project{state: s.dir, data: filepath.Join(s.dir, projectsFolder, key)}
		names, _ := p.recordNames()
		for _, name := range names {
			if r, err := p.readRecord(name); err == nil {
				p.root = string(r.Dir)
				projects = append(projects, p)
				break
			}
		}
	}
	return projects
}

func (p project) isGone() bool {
	_, err := os.Stat(p.root)
	return walk.Gone(err)
}

func (p project) pruneAndMeasure(ctx context.Context, keep int) (Pruned, error) {
	if _, err := os.Stat(p.data); errors.Is(err, os.ErrNotExist) {
		return Pruned{}, nil
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return Pruned{}, err
	}
	defer unlock()
	before := p.diskUsage()
	removed, err := p.prune(ctx, keep)
	if err != nil {
		err = fmt.Errorf("cannot prune the snapshots of %s: %w", p.root, err)
	}
	return Pruned{Snapshots: removed, Bytes: max(0, before-p.diskUsage())}, err
}

func (p project) prune(ctx context.Context, keep int) (removed int, err error) {
	retained, expired, err := p.divide(keep)
	if err != nil {
		return 0, err
	}
	blobs, err := pack.Open(p.data)
	if err != nil {
		return 0, err
	}
	needed := map[pack.Hash]bool{}
	for _, r := range retained {
		if err := markNeeded(blobs, r, needed); err != nil {
			return 0, fmt.Errorf("snapshot %s is to be kept but cannot be read: %w", r.name.id, err)
		}
	}
	for _, name := range expired {
		if err := os.Remove(p.recordPath(name)); err != nil {
			return removed, err
		}
		removed++
	}
	// No record may come back after a crash to find its content gone.
	if err := durable.SyncDir(p.data); err != nil {
		return removed, err
	}
	if err := p.pruneAttachments(retained); err != nil {
		return removed, err
	}
	if err := p.pruneLinked(needed); err != nil {
		return removed, err
	}
	for _, name := range namesIn(p.data) {
		if strings.HasSuffix(name, durable.TempSuffix) {
			os.Remove(filepath.Join(p.data, name))
		}
	}
	return removed, blobs.Compact(ctx, needed)
}

func (p project) divide(keep int) (retained []*record, expired []recordName, err error) {
	names, err := p.recordNames()
	if err != nil {
		return nil, nil, err
	}
	latest, err := p.latest(names)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, nil, err
	}
	if p.isGone() {
		latest = nil
	}
	held := p.oldestHeld()
	var saved []*record // they stay if an older snapshot does
	for _, name := range names {
		r, err := p.readRecord(name)
		retain := keep > 0 || name.sequence >= held || latest != nil && latest.name == name
		switch {
		case err != nil && (retain || !errors.Is(err, pack.ErrDamaged)):
			return nil, nil, err
		case err == nil && r.Kind == Saved:
			saved = append(saved, r)
		case retain:
			retained, saved, keep = append(append(retained, saved...), r), nil, keep-1
		default:
			expired = append(expired, name)
		}
	}
	for _, r := range saved {
		expired = append(expired, r.name)
	}
	return retained, expired, nil
}

func markNeeded(blobs *pack.Set, r *record, needed map[pack.Hash]bool) error {
	stored := slices.Concat(r.Tree, r.Preserved, r.Beside)
	if r.Ending != nil {
		stored = append(stored, r.Ending.Touched...)
	}
	for _, history := range r.Repositories {
		stored = slices.Concat(stored, history.Files, history.Objects, history.Linked)
	}
	entries, err := readPages(blobs, stored)
	if err != nil {
		return err
	}
	for i := range entries {
		if entries[i].isFile() {
			needed[entries[i].hash] = true
		}
	}
	for _, page := range slices.Concat(stored, r.Packages, r.Executables) {
		needed[page] = true
	}
	return nil
}

// pruneLinked removes the links that are not needed, and leaves in needed only what the packs are to hold.
func (p project) pruneLinked(needed map[pack.Hash]bool) error {
	for _, file := range namesIn(filepath.Join(p.data, linkedFolder)) {
		var name pack.Hash
		if name.UnmarshalText([]byte(file)) != nil {
			continue
		}
		if needed[name] {
			delete(needed, name)
		} else if err := os.Remove(p.linkPath(name)); err != nil {
			return err
		}
	}
	return nil
}

const holdSuffix = ".hold"

// hold keeps a snapshot and all later ones from being pruned, until it is released or the process ends.
func (s *Snapshot) hold(ctx context.Context) (release func(), err error) {
	unlock, err := s.project.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := s.project.readRecord(s.record.name); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.project.data, fmt.Sprintf("%d-%s%s", s.record.name.sequence, rand.Text(), holdSuffix)))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { lock.Close(); os.Remove(lock.Path()) }, nil
}

// oldestHeld returns the sequence of the oldest snapshot that is held, and clears away the holds of dead processes.
func (p project) oldestHeld() int {
	oldest := math.MaxInt
	for _, name := range namesIn(p.data) {
		number, _, _ := strings.Cut(name, "-")
		sequence, err := strconv.Atoi(number)
		if err != nil || !strings.HasSuffix(name, holdSuffix) {
			continue
		}
		lock := flock.New(filepath.Join(p.data, name))
		if free, _ := lock.TryLock(); free {
			lock.Close()
			os.Remove(lock.Path())
		} else {
			oldest = min(oldest, sequence)
		}
	}
	return oldest
}
