package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/verify/sandbox/internal/confine"
	"github.com/assay/assay/verify/sandbox/internal/gitguard"
	"github.com/assay/assay/verify/sandbox/internal/processes"
)

// Confinement is what an [Executor] is to hold a command to. The command may read what is not listed, and write
// only what is writable. Paths are absolute, with links resolved. Of the paths that hold a file, the longest
// decides; if that is in two lists, the stricter does.
type Confinement struct {
	// Project is the workspace's folder. It is also in Writable, or for a read-only command in ReadOnly.
	Project string
	// AlsoAt is [Options.AlsoAt]. An Executor may ignore it.
	AlsoAt string
	// Temp is the workspace's private temporary folder, which the command is to get as TMPDIR. It is also in Writable.
	Temp string
	// Private is hidden from the command, and lasts as long as Temp. An Executor can keep there what is written to Discarded.
	Private string
	// Writable also holds what the host adds, and toolchains' caches unless those are in Discarded.
	// What does not exist yet is a folder to make.
	Writable []string
	// Discarded holds the caches of a check. It must be able to write to them, or to stand-ins, without changing them for anyone else.
	Discarded []string
	// ReadOnly also holds what the command needs in a hidden folder, such as its toolchains in the home.
	ReadOnly []string
	// Guarded holds git's settings and hooks, which are to be read-only if that can be enforced inside a writable folder.
	// The workspace puts them back after the command in any case.
	Guarded []string
	// Hidden is neither read nor written.
	Hidden []string
	// Links are the symbolic links on the way to the paths above. One that lies in a hidden folder must still lead there.
	Links []string
	// MaxMemory and MaxProcesses are those of the [Policy], with the defaults filled in. Zero is no limit.
	MaxMemory    int64
	MaxProcesses int
	// DenyNetwork is not optional: an Executor that cannot enforce it must return an error.
	DenyNetwork bool
	// Sealed comes with DenyNetwork. The command is also to reach no socket or process of the machine's, and to leave the modes
	// and times of files as they are.
	Sealed bool
	// Optional lets the command run unconfined where the rest cannot be enforced.
	Optional bool
}

// Mechanism is how [Local] confines commands on this machine.
type Mechanism struct {
	// Name is "bubblewrap", "Landlock" or "sandbox-exec".
	Name string
	// ShieldsCaches says that a check can do nothing to the shared caches. Otherwise it cannot write to them either,
	// but on Linux it can change their files' modes and times.
	ShieldsCaches bool
	// PassedOver says why a stronger mechanism, or a part of this one, is not used. It may be empty.
	PassedOver string
}

// InUse returns the best mechanism that works on this machine, or why none does. It looks once in a process's life.
func InUse() (Mechanism, error) {
	m, err := confine.Find()
	if err != nil {
		return Mechanism{}, fmt.Errorf("commands cannot be confined: %w", err)
	}
	return Mechanism{m.Name, m.Name != confine.Landlock, m.PassedOver}, nil
}

// Available returns why [Local] cannot confine commands on this machine, or nil if it can.
func Available() error {
	_, err := InUse()
	return err
}

// enforcer returns what confines such a command under [Local], or nil. It is an error if something must, and cannot.
func enforcer(denyNetwork, optional bool) (*confine.Mechanism, error) {
	m, _ := confine.Find()
	err := Available()
	if err == nil && denyNetwork {
		err = m.CanDenyNetwork()
	}
	switch {
	case err == nil:
		return &m, nil
	case denyNetwork:
		return nil, fmt.Errorf("the network cannot be denied: %w", err)
	case optional:
		return nil, nil
	}
	return nil, fmt.Errorf("%w; supply an Executor, or set Policy.AllowUnconfined", err)
}

// CanSeal returns why a [Command] that is Sealed cannot run here, or nil.
func (w *Workspace) CanSeal() error {
	switch {
	case !w.opts.Disposable:
		return errors.New("what is written to the project would be kept")
	case w.opts.Unconfined:
		return errors.New("confinement is switched off")
	case !w.opts.local():
		return nil
	}
	m, err := enforcer(true, false)
	if err != nil {
		return err
	}
	return m.CanSeal()
}

// confine gives a command its Confinement, unless the host has switched that off. The paths are looked up for each
// command, since caches and credentials come and go.
func (w *Workspace) confine(cmd Command) (Command, error) {
	if cmd.Sealed {
		if err := w.CanSeal(); err != nil {
			return cmd, err
		}
	}
	if cmd.Confinement = nil; w.opts.Unconfined {
		return cmd, nil
	}
	private, err := w.temp.path()
	if err != nil {
		return cmd, err
	}
	c := &Confinement{
		Project: w.dir, AlsoAt: w.opts.AlsoAt, Temp: filepath.Join(private, tempName), Private: private,
		MaxMemory: cmp.Or(w.opts.MaxMemory, processes.Memory()/4*3), MaxProcesses: cmp.Or(w.opts.MaxProcesses, DefaultMaxProcesses),
		DenyNetwork: cmd.Sealed || slices.Contains(w.opts.DenyNetwork, cmd.Purpose), Sealed: cmd.Sealed, Optional: w.opts.AllowUnconfined && !cmd.Sealed,
	}
	w.git.once.Do(func() { w.git.settings = w.shareGitSettings(c.Temp) })
	own, host := placesOf(cmd.Env), placesOf(os.Environ())
	caches := own.caches()
	w.grant(c, cmd, caches)
	w.hide(c, own, host, caches)
	cmd.Env, cmd.Confinement = lastOfEach(slices.Concat(cmd.Env, w.git.settings.env)), c
	return cmd, nil
}

// grant fills in what can be written.
func (w *Workspace) grant(c *Confinement, cmd Command, caches []string) {
	c.Writable, c.ReadOnly = []string{c.Temp}, resolveAll(slices.Concat(w.opts.Readable, w.opts.Protected))
	if cmd.ReadOnly {
		c.ReadOnly = append(c.ReadOnly, w.dir)
	} else {
		c.Writable = append(c.Writable, w.dir)
	}
	if repository := w.surroundings().repository; repository.Top != "" && !cmd.ReadOnly && !w.opts.Disposable {
		// Mounted by itself, a .git cannot be renamed to make room for another.
		c.Writable = append(c.Writable, w.withoutPlanted([]string{repository.Common, repository.Own}, nil)...)
		if w.guardsGit(cmd) && cmd.Purpose != Setup { // a set-up may register submodules, which is harmless
			c.Guarded = gitguard.Fixed(repository)
		}
	}
	writable := slices.Concat(caches, w.opts.Writable, w.opts.Scratch)
	added := w.withoutPlanted(w.opts.Writable, writable)
	if cmd.Sealed {
		c.ReadOnly, added = append(c.ReadOnly, slices.DeleteFunc(added, func(path string) bool { return coveredBy(caches, path) })...), nil
	}
	added = append(added, w.withoutPlanted(w.opts.Scratch, writable)...)
	caches = slices.DeleteFunc(w.withoutPlanted(caches, writable), func(cache string) bool { return coveredBy(added, cache) || covers(w.dir, cache) })
	if c.Writable = append(c.Writable, added...); cmd.Purpose == Check || w.opts.Disposable {
		c.Discarded = caches
	} else {
		c.Writable = append(c.Writable, caches...)
	}
}

// hide closes the personal folders and the credentials, and then opens in those folders what the command needs.
func (w *Workspace) hide(c *Confinement, own, host places, caches []string) {
	secrets := host.credentials()
	if own["HOME"] != host["HOME"] {
		secrets = append(secrets, own.credentials()...)
	}
	around := w.surroundings()
	secrets = append(secrets, around.secrets...)
	opened := resolveAll(slices.Concat(w.opts.Readable, w.opts.Writable))
	secrets = slices.DeleteFunc(resolveAll(secrets), func(path string) bool { return slices.Contains(opened, path) })
	if others := filepath.Dir(c.Private); !coveredBy(c.Writable, others) { // else nothing new could be made in a writable /tmp
		secrets = append(secrets, others)
	}
	secrets = slices.DeleteFunc(append(secrets, w.hidden...), func(path string) bool { return path == w.dir })

	personal, open := personalFolders(own, host), slices.Concat(c.Writable, c.Discarded, c.ReadOnly)
	needed := slices.Concat(own.toolchains(personal), w.git.settings.needed)
	for _, path := range slices.Concat(w.withoutPlanted(needed, c.Writable), resolveAll(around.needed)) {
		if coveredBy(personal, path) && !coversAny(path, personal) && !coveredBy(open, path) && !coveredBy(secrets, path) {
			c.ReadOnly, open = append(c.ReadOnly, path), append(open, path)
		}
	}
	c.Hidden = slices.Concat(secrets, slices.DeleteFunc(personal, func(folder string) bool { return coveredBy(open, folder) }))
	for _, path := range slices.Concat(needed, around.needed, caches, w.opts.Readable, w.opts.Writable, []string{own["HOME"]}) {
		_, _ = traceLinks(path, func(link string) { c.Links = append(c.Links, link) }) // a loop leads to nothing
	}
}

// withoutPlanted resolves paths, and drops those that lead through a link which a command could have made: one in the
// project, or in a writable folder.
func (w *Workspace) withoutPlanted(paths, writable []string) (kept []string) {
	open := resolveAll(slices.Concat([]string{w.dir}, w.opts.Protected, writable))
	for _, path := range paths {
		planted := false
		resolved, err := traceLinks(path, func(link string) { planted = planted || coveredBy(open, link) })
		if err == nil && !planted {
			kept = append(kept, resolved)
		}
	}
	return kept
}

// resolveAll leaves out loops of links, which lead to nothing.
func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		if path, err := followLinks(path); err == nil {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

func coveredBy(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return covers(folder, path) })
}

func coversAny(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return covers(folder, path) })
}

// environ returns a command's environment with every toolchain pointed at the private temporary folder.
func (c *Confinement) environ(env []string) []string {
	if c == nil || c.Temp == "" {
		return env
	}
	p := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		p[name] = value
	}
	return lastOfEach(append(slices.Clip(env), "TMPDIR="+c.Temp, "TMP="+c.Temp, "TEMP="+c.Temp, "GOTMPDIR="+c.Temp,
		// Java ignores TMPDIR. A Gradle daemon would do one command's work with the rights of another.
		"JAVA_TOOL_OPTIONS="+strings.TrimSpace(p["JAVA_TOOL_OPTIONS"]+` "-Djava.io.tmpdir=`+c.Temp+`"`),
		"GRADLE_OPTS="+strings.TrimSpace(p["GRADLE_OPTS"]+" -Dorg.gradle.daemon=false")))
}
