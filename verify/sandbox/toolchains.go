package sandbox

import (
	_ "embed"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

//go:embed toolchains.txt
var toolchainTable string

// personalFolders returns where people and their programs keep what is none of a command's business.
func personalFolders(own, host places) []string {
	folders := []string{"/home", "/root", "/Users", own["HOME"], host["HOME"]}
	if account, err := user.Current(); err == nil {
		folders = append(folders, account.HomeDir)
	}
	if runtime.GOOS == "linux" {
		folders = append(folders, "/tmp", "/run")
	}
	folders = slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) || !exists(folder) })
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(resolveAll(folders)))), func(folder string) bool { return folder == "/" })
}

// toolchains returns what the programs of an environment need to read, if that lies in a personal folder.
func (p places) toolchains(personal []string) (paths []string) {
	for _, template := range entries(toolchainTable) {
		paths = append(paths, p.expand(template))
	}
	for when, template := range entries(credentialTable) {
		if when == "if-secret" {
			paths = append(paths, p.expand(template))
		}
	}
	for name, value := range p {
		if name == "HOME" || name == "CACHE" || name == "GOPATH" || strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "TMP") || name == "TEMP" {
			continue // these hold other things too
		}
		paths = append(paths, filepath.SplitList(value)...)
	}
	for _, dir := range filepath.SplitList(p["PATH"]) {
		if filepath.IsAbs(dir) {
			paths = append(paths, installedWith(dir, personal)...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
}

// installedWith returns the installation that a folder of programs belongs to, and those that its links lead to.
func installedWith(bin string, personal []string) []string {
	resolved, err := followLinks(bin)
	if err != nil || !coveredBy(personal, resolved) && !coveredBy(personal, bin) {
		return nil
	}
	paths := []string{prefixOf(bin), prefixOf(resolved)}
	entries, _ := os.ReadDir(resolved)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			paths = append(paths, neededBy(filepath.Join(bin, entry.Name()))...)
		}
	}
	return paths
}

// neededBy returns a file, and the installation of which it is a program.
func neededBy(file string) []string {
	target, err := followLinks(file)
	if err != nil {
		return nil
	}
	return []string{file, prefixOf(filepath.Dir(file)), prefixOf(filepath.Dir(target))}
}

// prefixOf returns the installation that holds a folder of programs, or "" if it seems to be none.
func prefixOf(bin string) string {
	if before, _, ok := strings.Cut(bin+"/", "/node_modules/"); ok {
		return filepath.Join(before, "node_modules")
	}
	prefix := filepath.Dir(bin)
	if name := filepath.Base(bin); !strings.HasSuffix(name, "bin") && name != "shims" || filepath.Base(prefix) == ".local" {
		return ""
	}
	if !slices.ContainsFunc([]string{"lib", "libexec", "versions"}, func(name string) bool { return exists(filepath.Join(prefix, name)) }) {
		return ""
	}
	return prefix
}
