package confine

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// A treatment is what a mount does with a path. The later ones are the stricter.
type treatment int

const (
	writable treatment = iota
	overlaid
	readOnly
	hidden
)

type mount struct {
	path string
	how  treatment
}

// A view is the file system as bubblewrap is to show it.
type view struct {
	spec    Spec
	options []string
	mounts  []mount  // those that were made, the outer ones first
	sealed  []string // empty folders that turn read-only once all that lies in them is mounted
	layers  string
	lock    *flock.Flock
}

func newView(spec Spec, overlays bool) (*view, error) {
	v := &view{spec: spec, options: []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}}
	for _, m := range mountsOf(spec, overlays) {
		if err := v.mount(m); err != nil {
			v.release()
			return nil, fmt.Errorf("prepare %s for the sandbox: %w", m.path, err)
		}
	}
	v.showProjectAgain()
	for _, link := range slices.Compact(slices.Sorted(slices.Values(spec.Links))) {
		if target, err := os.Readlink(link); err == nil && v.around(link).how == hidden && v.makeWay(link, 0) == nil {
			v.options = append(v.options, "--symlink", target, link)
		}
	}
	for _, folder := range v.sealed {
		v.options = append(v.options, "--remount-ro", folder)
	}
	return v, nil
}

// showProjectAgain leaves the objects of the covered repository in sight, since a copy borrows them.
func (v *view) showProjectAgain() {
	project, at := v.spec.Project, v.spec.AlsoAt
	hasOwnRule := func(m mount) bool {
		return m.path != at && holds(at, m.path) || m.path != project && holds(project, m.path)
	}
	if at == "" || holds(at, project) || v.around(project).how != writable || v.around(at).how != readOnly || slices.ContainsFunc(v.mounts, hasOwnRule) {
		return
	}
	options, objects := []string{"--bind", project, at}, filepath.Join(".git", "objects")
	if lent := filepath.Join(at, objects); isFolder(lent) {
		if !isFolder(filepath.Join(project, objects)) {
			return
		}
		options = append(options, "--ro-bind", lent, lent)
	}
	v.options = append(v.options, options...)
}

// isFolder is false if a link is on the way, which a mount would follow.
func isFolder(path string) bool {
	resolved, linkErr := filepath.EvalSymlinks(path)
	info, err := os.Lstat(path)
	return linkErr == nil && resolved == path && err == nil && info.IsDir()
}

func (v *view) release() {
	if v.lock != nil {
		_ = v.lock.Close()
	}
}

// mountsOf returns one mount for each path, the shorter paths first.
func mountsOf(spec Spec, overlays bool) (mounts []mount) {
	add := func(how treatment, paths ...string) {
		for _, path := range paths {
			mounts = append(mounts, mount{path, how})
		}
	}
	add(hidden, slices.Concat(spec.Hidden, serviceSockets(spec))...)
	add(readOnly, slices.Concat(spec.ReadOnly, spec.Guarded)...)
	add(writable, spec.Writable...)
	for _, path := range spec.Discarded {
		if overlays && canOverlay(path) {
			add(overlaid, path)
		} else {
			add(readOnly, path)
		}
	}
	slices.SortFunc(mounts, func(a, b mount) int {
		return cmp.Or(cmp.Compare(len(a.path), len(b.path)), cmp.Compare(a.path, b.path), cmp.Compare(b.how, a.how))
	})
	return slices.CompactFunc(mounts, func(a, b mount) bool { return a.path == b.path })
}

// canOverlay is false for a file, and for a folder whose owner or group a user's namespace does not know.
func canOverlay(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR &&
		(unix.Geteuid() == 0 || int(stat.Uid) == unix.Geteuid() && int(stat.Gid) == unix.Getegid())
}

// serviceSockets returns the sockets that daemons such as LXD keep outside /run. A read-only mount does not close them.
func serviceSockets(spec Spec) (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		_, path, _ := strings.Cut(strings.TrimSpace(line), " /")
		path = "/" + path
		opened := slices.ContainsFunc(spec.Writable, func(dir string) bool { return holds(dir, path) })
		if !opened && (holds("/var/lib", path) || holds("/var/snap", path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// around returns the innermost mount that holds path.
func (v *view) around(path string) mount {
	for _, m := range slices.Backward(v.mounts) {
		if holds(m.path, path) {
			return m
		}
	}
	return mount{"/", readOnly}
}

func (v *view) mount(m mount) error {
	info, err := os.Lstat(m.path)
	outer := v.around(m.path)
	switch {
	case err != nil || info.Mode()&fs.ModeSymlink != 0: // a link has appeared since the path was resolved
		return nil
	case m.how == outer.how && len(heldBy(m.path, v.spec.Guarded)) == 0 && !holds("/dev", m.path):
		return nil
	}
	if err := v.makeWay(m.path, info.Mode()|0o700); err != nil {
		return err
	}
	v.mounts = append(v.mounts, m)
	switch {
	case m.how == writable && holds("/dev", m.path):
		v.options = append(v.options, "--dev-bind-try", m.path, m.path)
	case m.how == writable:
		v.options = append(v.options, "--bind-try", m.path, m.path)
	case m.how == readOnly:
		v.options = append(v.options, "--ro-bind-try", m.path, m.path)
	case m.how == overlaid:
		return v.overlay(m.path)
	case !info.IsDir(): // the mount allows no device, so opening it is denied
		v.options = append(v.options, "--ro-bind", os.DevNull, m.path)
	case m.path == sharedTemp && v.spec.Private != "":
		v.options = append(v.options, "--bind", v.privateTemp(), sharedTemp)
	default:
		v.options, v.sealed = append(v.options, "--tmpfs", m.path), append(v.sealed, m.path)
	}
	return nil
}

// sharedTemp, if it is hidden, gives way to a folder that lasts from one command to the next.
const sharedTemp = "/tmp"

func (v *view) privateTemp() string { return filepath.Join(v.spec.Private, "tmp") }

// makeWay clears a place in the private /tmp for a mount of that mode, or with none for a link. An earlier command may
// have left a link on the way there, which bubblewrap would follow.
func (v *view) makeWay(path string, mode fs.FileMode) error {
	if v.spec.Private == "" || path != sharedTemp && v.around(path) != (mount{sharedTemp, hidden}) {
		return nil
	}
	if err := os.MkdirAll(v.privateTemp(), 0o700); err != nil || path == sharedTemp {
		return err
	}
	root, err := os.OpenRoot(v.privateTemp())
	if err != nil {
		return err
	}
	defer root.Close()
	whole := strings.TrimPrefix(path, sharedTemp+"/")
	name := ""
	for part := range strings.SplitSeq(whole, "/") {
		name = filepath.Join(name, part)
		info, err := root.Lstat(name)
		switch {
		case err != nil:
			return nil
		case name != whole || mode.IsDir():
			if info.IsDir() {
				continue
			}
		case mode != 0 && info.Mode().IsRegular():
			continue
		}
		return root.RemoveAll(name)
	}
	return nil
}

func (v *view) overlay(path string) error {
	for n := 0; v.lock == nil; n++ { // two commands at once cannot share a layer
		layers := filepath.Join(v.spec.Private, "layers", strconv.Itoa(n))
		if err := os.MkdirAll(layers, 0o700); err != nil {
			return err
		}
		lock := flock.New(layers + ".lock")
		if locked, err := lock.TryLock(); err != nil {
			return err
		} else if locked {
			v.layers, v.lock = layers, lock
		}
	}
	upper, work := filepath.Join(layerFor(v.layers, path), "upper"), filepath.Join(layerFor(v.layers, path), "work")
	v.options = append(v.options, "--overlay-src", path, "--overlay", upper, work, path)
	return errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o700))
}

func layerFor(layers, path string) string {
	return filepath.Join(layers, fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))))
}
