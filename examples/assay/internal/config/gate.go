package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/assay/assay/verify/sandbox"
)

// Gate says what a run may do, and what it must ask about.
type Gate struct {
	Auto    bool    `yaml:"auto"`
	Mode    string  `yaml:"mode" one_of:"plan normal auto"`
	Rules   []Rule  `yaml:"rules"`
	Sandbox Sandbox `yaml:"sandbox" merges:"true"`
}

// A Rule is an exception to the mode.
type Rule struct {
	Action  string `yaml:"action" one_of:"allow ask deny" required:"true"`
	Kind    string `yaml:"kind" one_of:"write command tool" required:"true"`
	Pattern string `yaml:"pattern"`
}

// Sandbox changes what commands are confined to.
type Sandbox struct {
	Off         bool     `yaml:"off"`
	DenyNetwork []string `yaml:"deny_network" one_of:"setup work check"`
	Writable    []string `yaml:"writable"`
	Readable    []string `yaml:"readable"`
	Hidden      []string `yaml:"hidden"`

	MaxMemoryMB  int `yaml:"max_memory_mb"`
	MaxProcesses int `yaml:"max_processes"`
}

// RunMode returns what happens to an effect that no rule matches.
func (g *Gate) RunMode() sandbox.Mode {
	return map[string]sandbox.Mode{"normal": sandbox.Normal, "plan": sandbox.Plan}[g.Mode]
}

// AsksAboutPlan reports whether a plan waits for a yes.
func (g *Gate) AsksAboutPlan() bool { return g.Mode == "normal" || g.Mode == "" && !g.Auto }

// useAuto lets a layer's value for auto overrule an earlier layer's mode. Within one layer, the mode counts.
func (g *Gate) useAuto(value string) {
	var auto bool
	if (setting{value: reflect.ValueOf(&auto).Elem()}).parse(value) == nil && (auto || g.Mode == "auto") {
		g.Mode = ""
	}
}

// Policy returns how commands are run, in any mode. Where they cannot be confined, they run all the same.
func (c *Config) Policy() sandbox.Policy {
	policy := sandbox.Policy{
		Env:             map[sandbox.Purpose][]string{sandbox.Setup: c.Env.Setup, sandbox.Work: c.Env.Work, sandbox.Check: c.Env.Check},
		Writable:        fromHome(c.Sandbox.Writable),
		Readable:        fromHome(c.Sandbox.Readable),
		Unreadable:      fromHome(c.Sandbox.Hidden),
		MaxMemory:       int64(c.Sandbox.MaxMemoryMB) << 20,
		MaxProcesses:    c.Sandbox.MaxProcesses,
		Unconfined:      c.Sandbox.Off,
		AllowUnconfined: true,
	}
	for _, rule := range c.Rules {
		policy.Rules = append(policy.Rules, sandbox.Rule{Action: sandbox.Action(rule.Action), Kind: sandbox.Kind(rule.Kind), Pattern: rule.Pattern})
	}
	for _, purpose := range c.Sandbox.DenyNetwork {
		policy.DenyNetwork = append(policy.DenyNetwork, sandbox.Purpose(purpose))
	}
	return policy
}

// fromHome spells out a leading "~/". What stays relative is for the policy to refuse.
func fromHome(paths []string) (full []string) {
	home, err := os.UserHomeDir()
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, "~/"); ok && err == nil {
			path = filepath.Join(home, rest)
		}
		full = append(full, path)
	}
	return full
}
