package runners

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed hooks/sh hooks/python/*.py hooks/node hooks/gradle hooks/ruby bytecode/*.py
var hooks embed.FS

// Recorder reads the results of commands that run in one scratch copy, one command after the other.
// Cargo's builds are kept between commands, so a file that is replaced must get the current time.
// But for [Recorder.Done], a Recorder is not safe for concurrent use.
type Recorder struct {
	dir, project, copy string
	started            time.Time           // by the clock of the file system, which lags
	before             map[string]stamp    // the copy's XML files when the command started
	consumed           []string            // the JUnit reports that the last command wrote
	aliases            map[string][]string // of the last command's tests
	surveyor           surveyor
	progress           progress
}

// NewRecorder puts its hooks in dir, a private folder outside the copy that commands must be able to
// write to and execute from. Project is the user's real folder; scratch is the copy where commands run.
func NewRecorder(dir, project, scratch string) (*Recorder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("prepare to record tests: %w", err)
	}
	r := &Recorder{dir: resolved(dir), project: resolved(project), copy: resolved(scratch), surveyor: surveyor{}}
	if strings.ContainsAny(r.dir, string(os.PathListSeparator)+"\n") {
		return nil, fmt.Errorf("cannot record tests in %q: its name cannot be put on PATH", r.dir)
	}
	if err := r.install(); err != nil {
		return nil, fmt.Errorf("prepare to record tests: %w", err)
	}
	return r, nil
}

// resolved returns the absolute path without links, as far as it exists.
func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

func (r *Recorder) path(names ...string) string {
	return filepath.Join(r.dir, filepath.Join(names...))
}

func (r *Recorder) install() error {
	if err := errors.Join(os.RemoveAll(r.path("hooks")), os.RemoveAll(r.path("bytecode")), os.RemoveAll(r.path("cache"))); err != nil {
		return err
	}
	if err := os.CopyFS(r.dir, hooks); err != nil {
		return err
	}
	return os.WriteFile(r.path("hooks", "python", "folders"), []byte(r.project+"\x00"+r.copy), 0o600)
}

// Start clears earlier reports, and returns the KEY=VALUE pairs to put on top of environ for the next command.
func (r *Recorder) Start(environ []string) ([]string, error) {
	env := parseEnviron(environ)
	r.copy = resolved(r.copy)
	if err := errors.Join(r.clearReports(), r.writeShims(env["PATH"])); err != nil {
		return nil, fmt.Errorf("prepare to record tests: %w", err)
	}
	reports, err := os.Stat(r.path("reports"))
	if err != nil {
		return nil, fmt.Errorf("prepare to record tests: %w", err)
	}
	r.started, r.before = reports.ModTime(), r.surveyor.survey(r.copy).xml
	return r.environment(env), nil
}

// clearReports also removes the JUnit reports of the last command, which makes Gradle run its tests again.
func (r *Recorder) clearReports() error {
	if root, err := os.OpenRoot(r.copy); err == nil {
		for _, name := range r.consumed {
			_ = root.Remove(name) // if it stays, it is known to be old
		}
		root.Close()
	}
	r.consumed = nil
	defer r.progress.reset()
	return emptyFolder(r.path("reports"))
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o700)
}

// Finish returns what the runners reported since Start, which is partial if the command was cut short.
// A report that cannot be parsed or is past a limit is an error.
func (r *Recorder) Finish() (Recording, error) {
	entries, err := os.ReadDir(r.path("reports"))
	if err != nil {
		return Recording{}, fmt.Errorf("read the test reports: %w", err)
	}
	found, files := newResults(r.copy), r.surveyor.survey(r.copy)
	r.aliases = found.aliases
	readAll := func(viaJUnit bool) error {
		for _, entry := range entries {
			name, _, _ := strings.Cut(entry.Name(), ".")
			if runner := Named(name); runner.viaJUnit == viaJUnit {
				if err := runner.readReport(report(r.path("reports", entry.Name())), files, found); err != nil {
					return fmt.Errorf("read the report of %s: %w", name, err)
				}
			}
		}
		return nil
	}
	if err := readAll(false); err != nil {
		return Recording{}, err
	}
	if r.consumed, err = readJUnit(r.written(files), files, found); err != nil {
		return Recording{}, err
	}
	if err := readAll(true); err != nil {
		return Recording{}, err
	}
	return found.recording(), nil
}

// written returns the XML files that the command wrote, and not those that it found, moved or unpacked.
func (r *Recorder) written(files survey) []string {
	var names []string
	for name, now := range files.xml {
		if now != r.before[name] && now.modified >= r.started.UnixNano() {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

func (r Runner) readReport(from report, files survey, into *results) error {
	switch {
	case r.read == nil:
		return errors.New("there is no such runner")
	case r.viaJUnit: // a build tool has more to do than tests, so only a result says that it ran some
		return r.read(from, files, into)
	}
	into.runners[r.Name] = true
	return cmp.Or(r.read(from, files, into), from.complete())
}

// writeShims stands in only for programs that exist, so that a script can still tell which are missing.
func (r *Recorder) writeShims(searchPath string) error {
	if err := emptyFolder(r.path("bin")); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, runner := range Table() {
		for program := range strings.FieldsSeq(runner.shimmed) {
			if seen[program] || !onPath(searchPath, program) {
				continue
			}
			seen[program] = true
			shim := fmt.Sprintf("#!/bin/sh\nassay_dir=%s assay_project=%s assay_copy=%s assay_runner=%s assay_program=%s assay_limit=%d\n. \"$assay_dir/hooks/sh/%s\"\n",
				quote(r.dir), quote(r.project), quote(r.copy), runner.Name, program, maxReportBytes, runner.shim)
			if err := os.WriteFile(r.path("bin", program), []byte(shim), 0o700); err != nil {
				return err
			}
		}
	}
	return nil
}

func onPath(searchPath, program string) bool {
	for _, dir := range filepath.SplitList(searchPath) {
		if info, err := os.Stat(filepath.Join(dir, program)); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return true
		}
	}
	return false
}
