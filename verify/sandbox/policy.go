package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Mode says what happens to an effect that no [Rule] matches.
type Mode int

// The modes. None of them concerns what is read-only, or the set-up commands that a host gives a run.
const (
	Auto   Mode = iota // goes ahead
	Normal             // asks before each write, removal, command and tool call
	Plan               // refuses them, whatever the rules allow
)

// DefaultMaxProcesses is the default of [Policy.MaxProcesses].
const DefaultMaxProcesses = 2048

// Policy holds the host's choices about effects. The zero value asks nothing, and runs commands on this
// machine, confined but with the network.
type Policy struct {
	Mode Mode
	// Rules make exceptions to the mode. Of those that match, the strictest counts.
	Rules []Rule

	// Executor runs the commands that pass the gate. Nil means [Local].
	Executor Executor
	// Env adds to the allow-listed environment: "NAME" passes the host's value on, "NAME=value" sets one.
	Env map[Purpose][]string

	// Writable lists absolute paths that commands may write, beside the project, their temporary folder and caches.
	Writable []string
	// Unreadable lists absolute paths to hide from commands, beside home folders and the usual credential files.
	// Landlock cannot hide a part of the project, and [Open] then says so.
	Unreadable []string
	// Readable lists absolute paths that commands may read although they would be hidden, such as an .npmrc
	// or a folder of data in the home.
	Readable []string
	// DenyNetwork lists the purposes whose commands get no network. Under bubblewrap they have a loopback of their own.
	DenyNetwork []Purpose
	// MaxMemory is how many bytes a command's processes may use together, on Linux. Zero is three quarters of the machine's.
	MaxMemory int64
	// MaxProcesses is how many processes a command may have at once. Zero is [DefaultMaxProcesses].
	MaxProcesses int
	// AllowUnconfined lets commands run with the host's own rights where [Available] fails.
	AllowUnconfined bool
	// Unconfined switches confinement off everywhere. The gate stays.
	Unconfined bool
}

// Validate reports a mistake in the policy, or a part of it that cannot be enforced here. [Open] does so too.
func (p Policy) Validate() error {
	if p.Mode < Auto || p.Mode > Plan {
		return fmt.Errorf("unknown mode %d", p.Mode)
	}
	for i, rule := range p.Rules {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	for _, purpose := range slices.Sorted(maps.Keys(p.Env)) {
		if err := purpose.validate(); err != nil {
			return fmt.Errorf("the environment: %w", err)
		}
		if slices.ContainsFunc(p.Env[purpose], func(entry string) bool { return entry == "" || strings.HasPrefix(entry, "=") }) {
			return errors.New("the environment: an entry has no name")
		}
	}
	return p.validateConfinement()
}

func (p Policy) validateConfinement() error {
	if err := validatePaths(p.Writable, p.Unreadable, p.Readable); err != nil {
		return err
	}
	for _, purpose := range p.DenyNetwork {
		if err := purpose.validate(); err != nil {
			return fmt.Errorf("denying the network: %w", err)
		}
	}
	switch {
	case p.MaxMemory < 0 || p.MaxProcesses < 0:
		return errors.New("a limit on a command's memory or processes is negative")
	case p.Unconfined && len(p.DenyNetwork)+len(p.Unreadable) > 0:
		return errors.New("with confinement switched off, neither the network nor a path can be denied")
	case p.Unconfined || !p.local():
		return nil
	}
	_, err := enforcer(len(p.DenyNetwork) > 0, p.AllowUnconfined)
	return err
}

func validatePaths(lists ...[]string) error {
	for _, path := range slices.Concat(lists...) {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("%q is not an absolute path", path)
		}
	}
	return nil
}

func (p Policy) local() bool {
	switch p.Executor.(type) {
	case nil, Local, *Local:
		return true
	}
	return false
}
