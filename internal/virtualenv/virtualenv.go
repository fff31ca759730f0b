// Package virtualenv finds the Python virtual environment of a project.
package virtualenv

import (
	"os"
	"path"
	"path/filepath"
)

// Closest returns the environment in dir, or else in the nearest folder above it in the project. Both are slash paths
// relative to the project. Of several in one folder it takes the one that the user has activated, then .venv, then venv.
func Closest(project, dir string) (environment string, ok bool) {
	for ; ; dir = path.Dir(dir) {
		if name, ok := in(filepath.Join(project, dir)); ok {
			return path.Join(dir, name), true
		}
		if dir == path.Dir(dir) {
			return "", false
		}
	}
}

func in(folder string) (name string, ok bool) {
	names := []string{".venv", "venv"}
	if active := os.Getenv("VIRTUAL_ENV"); active != "" {
		names = append([]string{filepath.Base(active)}, names...) // by name, so that it also holds in a copy
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	for _, name := range names {
		if isFile(filepath.Join(folder, name, "pyvenv.cfg")) && isFile(filepath.Join(folder, name, "bin", "python")) {
			return name, true
		}
	}
	return "", false
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
