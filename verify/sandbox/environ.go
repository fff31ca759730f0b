package sandbox

import (
	"cmp"
	_ "embed"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

//go:embed environ.txt
var allowList string

const secretWords = `token|secret|passw|passphrase|credential|api_?key|access_?key|private_?key`

var (
	secretName = lazy.Regexp(`(?i)` + secretWords + `|auth($|[^o])|(^|_)(key|pass|pwd|pat|otp|jwt)($|_)`)
	// secretSetting finds the likes of -Dhttp.proxyPassword=x and ?token=x inside a value.
	secretSetting = lazy.Regexp(`(?i)(` + secretWords + `)\w*=|[?&](key|sig|auth)=`)
	urlUser       = lazy.Regexp(`://[^/\s]*@`)
)

// Environ returns the environment of a command with that purpose, as sorted KEY=VALUE pairs: the host's
// variables that toolchains need, without secrets; settings that turn off pagers, editors, prompts and watching;
// and what Env adds, unfiltered.
func (p Policy) Environ(purpose Purpose) []string {
	env := append(inherited(),
		"CI=true", "TERM=dumb", "PAGER=cat", "GIT_PAGER=cat", "EDITOR=true", "VISUAL=true", "GIT_EDITOR=true",
		"GIT_SEQUENCE_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never",
		"SSH_ASKPASS_REQUIRE=never", "PIP_NO_INPUT=1", "DEBIAN_FRONTEND=noninteractive")
	for _, entry := range p.Env[cmp.Or(purpose, Work)] {
		if strings.Contains(entry, "=") {
			env = append(env, entry)
		} else if value, ok := os.LookupEnv(entry); ok {
			env = append(env, entry+"="+value)
		}
	}
	return lastOfEach(env)
}

func inherited() []string {
	var patterns, env []string
	for line := range strings.Lines(allowList) {
		line, _, _ = strings.Cut(line, "#")
		patterns = append(patterns, strings.Fields(line)...)
	}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		upper := strings.ToUpper(name)
		allowed := slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, upper)
			return matched
		})
		if allowed && !secretName().MatchString(name) && !secretSetting().MatchString(value) {
			env = append(env, name+"="+withoutLogin(upper, value))
		}
	}
	return env
}

// withoutLogin removes user names and passwords from the URLs in a value. Dropping the variable would be worse:
// tools would pass by a private registry or proxy and fetch the same names from a public one.
func withoutLogin(name, value string) string {
	at := strings.LastIndex(value, "@")
	if at < 0 || !strings.HasSuffix(name, "_PROXY") {
		return urlUser().ReplaceAllString(value, "://")
	}
	if scheme, _, ok := strings.Cut(value[:at], "://"); ok {
		return scheme + "://" + value[at+1:]
	}
	return value[at+1:] // a proxy needs no scheme
}

// activate puts a virtual environment's programs ahead of the usual ones, and behind those that the command has put first.
func activate(env, usual []string, environment string) []string {
	folders, usualFolders := searchPath(env), searchPath(usual)
	first := slices.IndexFunc(folders, func(folder string) bool { return slices.Contains(usualFolders, folder) })
	if first < 0 || strings.ContainsRune(environment, filepath.ListSeparator) {
		return env
	}
	folders = slices.Insert(folders, first, filepath.Join(environment, "bin"))
	return lastOfEach(append(env, "VIRTUAL_ENV="+environment, "PATH="+strings.Join(folders, string(filepath.ListSeparator))))
}

func searchPath(env []string) []string {
	for _, pair := range env {
		if list, ok := strings.CutPrefix(pair, "PATH="); ok {
			return filepath.SplitList(list)
		}
	}
	return nil
}

// lastOfEach keeps the last pair of each name, and sorts them.
func lastOfEach(env []string) []string {
	pairs := make(map[string]string, len(env))
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		pairs[name] = pair
	}
	return slices.Sorted(maps.Values(pairs))
}
