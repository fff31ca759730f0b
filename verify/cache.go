package verify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/internal/deps"
	"github.com/assay/assay/verify/sandbox"
)

const (
	// cacheFolder carries the format's version. Another version's entries are never read.
	cacheFolder = "cache/results-v2"
	cacheLife   = 24 * time.Hour
)

// runOnBase returns a suite's results on the base from the cache, if it has them.
func (h *harness) runOnBase(ctx context.Context, c *check) (found *result, cached bool, err error) {
	if h.shared != nil {
		found, err = h.runOnSharedBase(ctx, c)
		return found, false, err
	}
	if h.isCached(c) {
		content, err := os.ReadFile(h.cacheFile(c))
		if err == nil && gob.NewDecoder(bytes.NewReader(content)).Decode(&found) == nil {
			return found, true, nil
		}
	}
	found, err = h.runOnBaseAfresh(ctx, c)
	return found, false, err
}

func (h *harness) runOnBaseAfresh(ctx context.Context, c *check) (*result, error) {
	found, err := h.run(ctx, c, h.baseTree())
	if err == nil {
		h.keepInCache(c, found)
	}
	return found, err
}

func (h *harness) isCached(c *check) bool {
	info, err := os.Stat(h.cacheFile(c))
	return err == nil && time.Since(info.ModTime()) < cacheLife
}

func (h *harness) keepInCache(c *check, found *result) {
	if file := h.cacheFile(c); file != "" && found.RanTests && !found.TimedOut {
		_ = store(file, found) // without the cache, the next verdict is only slower
	}
}

func store(file string, found *result) error {
	folder := filepath.Dir(file)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	expire(folder)
	temp, err := os.CreateTemp(folder, "new-")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := gob.NewEncoder(temp).Encode(found); err != nil {
		return err
	}
	return os.Rename(temp.Name(), file)
}

func expire(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// cacheFile names a result by its tree, command and toolchain. It is empty where the result depends
// on more than can be seen from here.
func (h *harness) cacheFile(c *check) string {
	if _, isHosts := c.runner.(hostRunner); !c.isSuite || isHosts || h.opts.Policy.Executor != nil || len(h.installs.lenders) > 0 {
		return ""
	}
	key, environ := sha256.New(), h.opts.Policy.Environ(sandbox.Check)
	fmt.Fprintf(key, "%q %q %q %q %q %t %q\n", h.base.Digest(), c.suite.Runner, c.suite.Dir, c.suite.Command,
		h.opts.Setup, h.installs.own, slices.Sorted(slices.Values(environ)))
	for _, variable := range environ {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok {
			for _, folder := range filepath.SplitList(list) {
				for _, program := range toolchains() {
					stamp(key, filepath.Join(folder, program))
				}
			}
		}
	}
	for _, dependencies := range h.change.skipped(snapshot.Dependencies) {
		folder := filepath.Join(h.dir, dependencies)
		for _, changesOnInstall := range append(deps.SitePackages(folder), folder, filepath.Join(folder, ".package-lock.json")) {
			stamp(key, changesOnInstall)
		}
	}
	return filepath.Join(h.stateDir, cacheFolder, hex.EncodeToString(key.Sum(nil)))
}

func toolchains() (programs []string) {
	for _, row := range lang.Rows() {
		programs = append(programs, strings.Fields(row.Toolchain)...)
	}
	return programs
}

func stamp(key io.Writer, name string) {
	if info, err := os.Stat(name); err == nil {
		fmt.Fprintln(key, name, info.Size(), info.ModTime().UnixNano())
	}
}
