package examiner

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
	"github.com/assay/assay/internal/wordlist"
)

var (
	docsFolder = lazy.Regexp(`(?i)(^|/)(docs?|documentation)/|^(man|changelog(\.d|s)?|changes|newsfragments|\.changeset)/`)
	siteFolder = lazy.Regexp(`^((web)?site|examples?)/`)
	aboutFile  = lazy.Regexp(`(?i)^(readme|changelog|changes|history|news|releas(es|ing)|licen[cs]e|copying|notice|authors|contribut(ing|ors)|maintainers|` +
		`codeowners|security|code_of_conduct|conduct|citation|todo|agents|claude)([._-][\w.-]*)?$`)
	toolFolder     = lazy.Regexp(`^\.(github|gitlab|circleci|vscode|idea|devcontainer|husky|assay|claude|cursor)/|\.egg-info/`)
	toolFile       = lazy.Regexp(`^(\..*|(mkdocs|renovate|lefthook|cspell|codecov|appveyor|azure-pipelines|netlify)\.\w+|[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml)$`)
	productDotfile = lazy.Regexp(`^\.(env|htaccess)`)
)

// IsCode reports whether a change to a file can alter what the product does. Documents, comments, layout and the
// settings of other tools cannot. Constants, queries, templates and the product's own configuration can.
func (e *Examiner) IsCode(f syntax.File) bool {
	name := path.Base(f.Path)
	switch isProgram := lang.IsCode(name); {
	case f.Before != nil && f.After != nil && bytes.Equal(f.Before, f.After), f.Before == nil && f.After == nil:
		return !isAboutProject(f.Path) // a mode or a link
	case syntax.SameCode(f), isForTools(name), toolFolder().MatchString(f.Path) && !isProgram:
		return false
	case name == "package.json":
		return altersEntryPoints(f)
	case name == "Cargo.toml":
		return !bytes.Equal(keys(toml.Unmarshal, toml.Marshal, "features", "lib.path", "bin", "profile.release")(f.Before, f.After), f.After)
	case name == "setup.py":
		return !slices.Equal(wordsOf(f.Path, f.Before), wordsOf(f.Path, f.After))
	case isProgram:
		return name != "conf.py" || !docsFolder().MatchString(f.Path)
	case isAboutProject(f.Path):
		return false
	case docsFolder().MatchString(f.Path):
		return e.isNamedByProduct(name)
	default:
		return !isProse(name) || e.isReadByProduct(f.Path)
	}
}

func isForTools(name string) bool {
	return toolFile().MatchString(name) && !productDotfile().MatchString(name) || tooling().MatchString(name) || declarations().MatchString(name)
}

// wordsOf returns a program without its strings and commas, which in a setup.py describe the package.
func wordsOf(name string, content []byte) (words []string) {
	for _, token := range syntax.Parse(name, content).Tokens {
		if token.Kind != syntax.String && token.Text != "," {
			words = append(words, token.Text)
		}
	}
	return words
}

// isAboutProject recognises the documents that no product reads, whatever its code mentions.
func isAboutProject(name string) bool {
	base, top := path.Base(name), strings.SplitAfter(name, "/")[0]
	isText := isProse(base) || path.Ext(base) == "" || wordlist.Among(path.Ext(base), ".txt .cff")
	return isText && (aboutFile().MatchString(base) && (base == name || base[0] < 'a') || IsAside(top))
}

// isNamedByProduct reports whether code outside the documents names a file.
func (e *Examiner) isNamedByProduct(name string) bool {
	pattern := regexp.MustCompile(fileMention(name).pattern)
	return slices.ContainsFunc(e.code().candidates(name), func(user *document) bool {
		return !IsAside(user.Path) && !user.judges() && pattern.Match(user.Before)
	})
}

func isProse(name string) bool {
	return wordlist.Among(strings.ToLower(path.Ext(name)), ".md .markdown .rst .adoc")
}

func (e *Examiner) isReadByProduct(name string) bool {
	folder := path.Dir(name)
	return e.usersOf(fileMention(path.Base(name)), "").product || folder != "." &&
		(e.usersOf(folderMention(path.Base(folder)), "").product || e.usersOf(embedMention(path.Base(folder)), "").product)
}

// IsAside reports whether a path lies among the documents, the examples or the settings of a hosting service, where
// a manifest says nothing of what the tests run with.
func IsAside(name string) bool {
	return docsFolder().MatchString(name) || siteFolder().MatchString(name) || toolFolder().MatchString(name)
}
