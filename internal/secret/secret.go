// Package secret keeps credentials where they are. [Find] recognises them by their form, a [Vault] knows those that
// a project's files hold and masks them for a model, and a [Redactor] takes both out of what is shown or stored.
package secret

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/lazy"
)

// A Match is something that looks like a credential.
type Match struct {
	What  string // such as "a GitHub token"
	Value string
}

// A format's last group, if it has one, is the part that must look random. Its pattern is tried only
// on lines that hold one of its clues, in any case.
type format struct {
	what    string
	clues   []string
	pattern *regexp.Regexp
}

var formats = sync.OnceValue(func() []format {
	known := func(what, clues, pattern string) format {
		return format{what: what, clues: strings.Fields(clues), pattern: regexp.MustCompile(pattern)}
	}
	return []format{
		known("a private key", "-----begin", `-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s*$|(?:\\r)?\\n[A-Za-z0-9+/]{20})`),
		known("an AWS access key", "akia asia", `\b(?:AKIA|ASIA)([A-Z2-7]{16})\b`),
		known("a GitHub token", "ghs_", `\bghs_(\d+_[\w-]{10,}(?:\.[\w-]+){0,2})`), // an app's ID, then a JWT
		known("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `\b(?:gh[pousr]_|github_pat_)(\w{36,})`),
		known("a GitLab token", "glpat-", `\bglpat-([\w-]{20,})`),
		known("a Slack token", "xox", `\bxox[abeprs]-([\w-]{20,})`),
		known("a Stripe key", "k_live_", `\b[sr]k_live_(\w{20,})`),
		known("a Google API key", "aiza", `\bAIza([\w-]{35})`),
		known("an npm or PyPI token", "npm_ pypi-", `\b(?:npm_|pypi-AgE)([A-Za-z0-9]{36}[\w-]*)`),
		known("a model service's key", "sk- hf_", `\b(?:sk-(?:ant-|proj-)?|hf_)([\w-]{32,})`),
		known("a password in a URL", "://", `\b[a-z][a-z0-9+]*://[^\s:/@]*:([\w+=%-]{16,})@`),
		known("a hard-coded credential", "secret passw key token", `(?i)(?:secret|password|passwd|api[_-]?key|(?:access|auth)[_-]?(?:key|token))["']?\s*(?::=|=|:)\s*["']?([\w+/=-]{24,})(?:["'\s]|$)`),
	}
})

// Find returns the credentials in text.
func Find(text string) []Match {
	var matches []Match
	lower := strings.ToLower(text)
	for _, f := range formats() {
		if !f.hasClue(lower) {
			continue
		}
		for line := range strings.Lines(text) {
			if f.hasClue(strings.ToLower(line)) {
				matches = append(matches, f.find(line)...)
			}
		}
	}
	return matches
}

func (f format) hasClue(lower string) bool {
	return slices.ContainsFunc(f.clues, func(clue string) bool { return strings.Contains(lower, clue) })
}

func (f format) find(line string) (matches []Match) {
	for _, groups := range f.pattern.FindAllStringSubmatch(line, -1) {
		if value := groups[len(groups)-1]; len(groups) == 1 || looksRandom(value) {
			matches = append(matches, Match{What: f.what, Value: value})
		}
	}
	return matches
}

var placeholder = lazy.Regexp(`(?i)example|sample|dummy|fake|test|your|change|placeholder|redacted|xxxx|01234|12345|abcde`)

// looksRandom tells a generated value from a placeholder or a name made of words.
func looksRandom(value string) bool {
	const (
		minBitsPerByte = 3
		maxPlaceholder = 100 // a longer value may hold a word such as "test" by chance
	)
	counts := map[rune]float64{}
	for _, r := range value {
		counts[r]++
	}
	bits := 0.0
	for _, n := range counts {
		share := n / float64(len(value))
		bits -= share * math.Log2(share)
	}
	generated := strings.ContainsAny(value, "0123456789") || value == strings.ToUpper(value) && !strings.Contains(value, "_")
	return bits >= minBitsPerByte && generated && (len(value) > maxPlaceholder || !placeholder().MatchString(value))
}
