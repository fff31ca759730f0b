package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/assay/assay/snapshot/internal/pack"
)

// A plan is what a restore will do to the project's files.
type plan struct {
	*request
	live  *listing
	probe prober

	puts   map[string]*entry // stored entries to create, or for a folder that exists, to take the mode of
	doomed map[string]*entry // live entries that will be overwritten or removed
}

func (p *plan) restored() []string {
	paths := slices.AppendSeq([]string{}, maps.Keys(p.puts))
	for path := range p.doomed {
		if was := p.wanted[path]; was != nil && was.absent {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (p *plan) kept() []string {
	paths := []string{}
	for i := range p.live.entries {
		if e := &p.live.entries[i]; e.isLeaf() && p.isAddition(e.Path) {
			paths = append(paths, e.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

// planAroundDamage leaves the paths whose stored content is damaged as they are, and returns them.
func (s *Snapshot) planAroundDamage(ctx context.Context, asked *request) (*plan, map[string]error, error) {
	live, err := scanner{root: s.project.root, state: s.project.state, covered: s.covers}.scan(ctx)
	if err != nil {
		return nil, nil, err
	}
	if asked.removeAdded {
		unknown := skippedSet(s.record.info().Skipped)
		for i := range live.entries {
			if name := live.entries[i].Path; asked.known[name] == nil && !unknown.holds(name) {
				asked.wanted[name] = new(absentEntry(name))
			}
		}
	}
	p, err := s.plan(ctx, asked, live)
	if err != nil {
		return nil, nil, err
	}
	var mu sync.Mutex
	damaged := map[string]error{}
	err = inParallel(ctx, slices.Collect(maps.Values(p.puts)), func(e *entry) error {
		if !e.isFile() {
			return nil
		}
		err := s.blobs.Check(e.hash)
		if !errors.Is(err, pack.ErrDamaged) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		damaged[e.Path] = err
		return nil
	})
	if err == nil && len(damaged) > 0 {
		asked.wanted = maps.Clone(asked.wanted)
		maps.DeleteFunc(asked.wanted, func(name string, _ *entry) bool { return damaged[name] != nil })
		p, err = s.plan(ctx, asked, live)
	}
	return p, damaged, err
}

func (s *Snapshot) plan(ctx context.Context, asked *request, live *listing) (*plan, error) {
	p := &plan{request: asked, live: live, probe: newProber(s.project.root, live.entries), puts: map[string]*entry{}, doomed: map[string]*entry{}}
	var leaves []pair
	// Backwards, so that the fate of a folder's content is settled before the folder's.
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(p.wanted))) {
		was := p.wanted[path]
		now, err := p.probe.look(path)
		if err != nil {
			return nil, fmt.Errorf("cannot see what is at %q; make its folder readable: %w", path, err)
		}
		if was.isLeaf() && now.isLeaf() {
			leaves = append(leaves, pair{was, now})
		} else if err := s.planPath(ctx, p, was, now); err != nil {
			return nil, fmt.Errorf("%q is in the way and cannot be saved; move it: %w", path, err)
		}
	}
	different, err := differing(ctx, s.project.root, leaves, true)
	for _, pair := range different {
		p.puts[pair.was.Path], p.doomed[pair.was.Path] = pair.was, pair.now
	}
	return p, err
}

// isAddition reports whether a live path is new since the snapshot and will be left alone.
func (p *plan) isAddition(path string) bool {
	return !p.known[path].exists() && !p.wanted[path].exists() && p.doomed[path] == nil
}

// planPath settles a path where content need not be compared.
func (s *Snapshot) planPath(ctx context.Context, p *plan, was, now *entry) error {
	path := was.Path
	switch {
	case was.absent:
		if now.isLeaf() || now.isDir() && p.empties(path) {
			p.doomed[path] = now
		}
	case now == nil:
		p.puts[path] = was
	case was.isDir() && now.isDir():
		if was.Mode != now.Mode {
			p.puts[path] = was
		}
	default:
		inTheWay, err := s.project.subtree(ctx, now, s.record.Bounds.widened())
		if err != nil {
			return err
		}
		for i := range inTheWay {
			e := &inTheWay[i]
			if p.probe.seen[e.Path] == nil {
				p.probe.seen[e.Path] = e
			}
			p.doomed[e.Path] = p.probe.seen[e.Path]
		}
		p.puts[path] = was
	}
	return nil
}

// empties reports whether everything in a live folder will be removed.
func (p *plan) empties(dir string) bool {
	content, err := os.ReadDir(p.probe.root + "/" + dir)
	return err == nil && !slices.ContainsFunc(content, func(e os.DirEntry) bool { return p.doomed[dir+"/"+e.Name()] == nil })
}

// left returns the files and links that differ from the snapshot, and that the plan leaves alone on purpose.
func (p *plan) left(ctx context.Context, damaged map[string]error) ([]string, error) {
	paths := []string{}
	var leaves []pair
	for name, was := range p.known {
		if !was.isLeaf() || p.wanted[name] != nil || p.doomed[name] != nil || damaged[name] != nil {
			continue
		}
		if now, _ := p.probe.look(name); now.isLeaf() {
			leaves = append(leaves, pair{was, now})
		} else {
			paths = append(paths, name)
		}
	}
	different, err := differing(ctx, p.probe.root, leaves, true)
	for _, pair := range different {
		paths = append(paths, pair.was.Path)
	}
	slices.Sort(paths)
	return paths, err
}

// replaced returns the present state of the paths that the plan changes, and of the folders that lead to them:
// those that a scan lists, and the others, which are skipped or absent.
func (p *plan) replaced() (listed, unlisted []entry) {
	states := map[string]*entry{}
	for _, changed := range []map[string]*entry{p.doomed, p.puts} {
		for path := range changed {
			for _, step := range append(slices.Collect(ancestors(path)), path) {
				if states[step] = p.probe.seen[step]; states[step] == nil {
					states[step] = new(absentEntry(step))
				}
			}
		}
	}
	for i := range p.live.entries {
		if e := &p.live.entries[i]; states[e.Path] != nil {
			listed = append(listed, *e)
			delete(states, e.Path)
		}
	}
	return listed, sortedEntries(states)
}
