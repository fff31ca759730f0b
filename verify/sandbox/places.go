package sandbox

import (
	_ "embed"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed caches.txt
	cacheTable string
	//go:embed credentials.txt
	credentialTable string
)

// maxSettingsBytes bounds what is read of a toolchain's settings. A larger file is taken to hold a secret.
const maxSettingsBytes = 1 << 20

// login finds a secret that is given a value on a line other than a comment, or a password in a URL.
var login = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[^#;\n]*((` + secretWords + `|_auth|authident)\w*"?\s*[=:>]\s*["']?[^\s"'$<]|://[^/\s]+@)`)
})

// places finds a user's files by an environment's variables, whose names are in upper case.
type places map[string]string

func placesOf(env []string) places {
	p := places{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		p[strings.ToUpper(name)] = value
	}
	p.fallBack("XDG_CACHE_HOME", "$HOME/.cache")
	p.fallBack("XDG_CONFIG_HOME", "$HOME/.config")
	p.fallBack("XDG_DATA_HOME", "$HOME/.local/share")
	p.fallBack("XDG_STATE_HOME", "$HOME/.local/state")
	p["CACHE"] = p["XDG_CACHE_HOME"]
	if runtime.GOOS == "darwin" {
		p["CACHE"] = p.expand("$HOME/Library/Caches")
		p.fallBack("GOENV", "$HOME/Library/Application Support/go/env")
		p.fallBack("PNPM_HOME", "$HOME/Library/pnpm")
	}
	p.fallBack("GOENV", "$XDG_CONFIG_HOME/go/env")
	p.adopt(p["GOENV"], map[string]string{"GOPATH": "GOPATH", "GOCACHE": "GOCACHE", "GOMODCACHE": "GOMODCACHE"})
	p.adopt(p.expand("$HOME/.npmrc"), map[string]string{"cache": "NPM_CONFIG_CACHE"})
	p["GOPATH"], _, _ = strings.Cut(p["GOPATH"], string(os.PathListSeparator))
	p.fallBack("GOPATH", "$HOME/go")
	p.fallBack("GOCACHE", "$CACHE/go-build")
	p.fallBack("GOMODCACHE", "$GOPATH/pkg/mod")
	p.fallBack("NPM_CONFIG_CACHE", "$HOME/.npm")
	p.fallBack("PNPM_HOME", "$XDG_DATA_HOME/pnpm")
	p.fallBack("CARGO_HOME", "$HOME/.cargo")
	p.fallBack("GRADLE_USER_HOME", "$HOME/.gradle")
	return p
}

func (p places) fallBack(name, template string) {
	if p[name] == "" {
		p[name] = p.expand(template)
	}
}

// adopt gives unset variables the values of the keys that stand for them in a file of KEY=VALUE lines.
func (p places) adopt(file string, variables map[string]string) {
	content, _ := readSettings(file)
	for line := range strings.Lines(string(content)) {
		key, value, _ := strings.Cut(line, "=")
		if name, ok := variables[strings.TrimSpace(key)]; ok && p[name] == "" {
			p[name] = strings.TrimSpace(value)
		}
	}
}

func readSettings(file string) (content []byte, ok bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsBytes {
		return nil, false
	}
	content, err := os.ReadFile(file)
	return content, err == nil
}

// expand returns an absolute path, or "" if the template's variable holds none.
func (p places) expand(template string) string {
	first, rest, _ := strings.Cut(template, "/")
	name, isVariable := strings.CutPrefix(first, "$")
	switch {
	case !isVariable:
		return template
	case !filepath.IsAbs(p[name]):
		return ""
	}
	return filepath.Join(p[name], rest)
}

// entries yields each word of a table after the first word of its line.
func entries(table string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(table) {
			line, _, _ = strings.Cut(line, "#")
			words := strings.Fields(line)
			for i := 1; i < len(words); i++ {
				if !yield(words[0], words[i]) {
					return
				}
			}
		}
	}
}

// caches returns those that exist, and the folders that an installed toolchain has yet to make.
func (p places) caches() (paths []string) {
	for program, template := range entries(cacheTable) {
		if path := p.expand(template); exists(path) || path != "" && strings.HasSuffix(template, "/") && p.onPath(program) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (p places) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(p["PATH"]), func(dir string) bool { return exists(filepath.Join(dir, program)) })
}

// credentials returns those that exist.
func (p places) credentials() (paths []string) {
	for when, template := range entries(credentialTable) {
		if path := p.expand(template); exists(path) && (when == "always" || holdsLogin(path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func holdsLogin(file string) bool {
	content, ok := readSettings(file)
	return !ok || login().Match(content)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
