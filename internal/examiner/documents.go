package examiner

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/syntax"
)

var (
	docsFolder = lazy.Regexp(`(?i)(^|/)(docs?|documentation)/|^(man|changelog(\.d|s)?|changes|newsfragments|\.changeset)/`)
	siteFolder = lazy.Regexp(`^((web)?site|examples?)/`)
	aboutFile  = lazy.Regexp(`(?i)^(readme|changelog|changes|history|news|releas(es|ing)|licen[cs]e|copying|notice|authors|contribut(ing|ors)|maintainers|` +
		`codeowners|security|code_of_conduct|conduct|citation|todo|agents|claude)([._-][\w.-]*)?$`)
	toolFolder = lazy.Regexp(`^\.(github|gitlab|circleci|vscode|idea|devcontainer|husky|assay|claude|cursor)/`)
	toolFile   = lazy.Regexp(`^(\.(git(ignore|attributes|-blame-ignore-revs|lab-ci\.yml)|mailmap|editorconfig|(docker|npm)ignore|assay\.yaml)|` +
		`\.?(pre-commit-(config|hooks)|readthedocs|travis|appveyor|azure-pipelines|codecov|goreleaser|mkdocs|renovate|markdownlint|yamllint)\.\w+|MANIFEST\.in|` +
		`go\.(mod|sum|work|work\.sum)|Cargo\.(toml|lock)|pom\.xml|pyproject\.toml|setup\.(cfg|py)|tsconfig.*\.json)$`)
)

// IsCode reports whether a change to a file can alter what the product does. Documents, comments, layout and the
// settings of other tools cannot. Constants, queries, templates and the product's own configuration can.
func (e *Examiner) IsCode(f syntax.File) bool {
	name := path.Base(f.Path)
	switch isProgram := syntax.IsCode(name); {
	case f.Before != nil && f.After != nil && bytes.Equal(f.Before, f.After), f.Before == nil && f.After == nil:
		return !isAboutProject(f.Path) // a mode or a link
	case syntax.SameCode(f), toolFile().MatchString(name), toolFolder().MatchString(f.Path) && !isProgram:
		return false
	case name == "package.json":
		return altersEntryPoints(f)
	case isProgram:
		return name != "conf.py" || !docsFolder().MatchString(f.Path)
	case isAboutProject(f.Path):
		return false
	default:
		return !isProse(name) && !docsFolder().MatchString(f.Path) || e.isReadByProduct(f.Path)
	}
}

// isAboutProject recognises the documents that no product reads, whatever its code mentions.
func isAboutProject(name string) bool {
	base := path.Base(name)
	isText := isProse(base) || path.Ext(base) == "" || syntax.Among(path.Ext(base), ".txt .cff")
	return aboutFile().MatchString(base) && isText && (base == name || base[0] < 'a') ||
		docsFolder().MatchString(strings.SplitAfter(name, "/")[0])
}

func isProse(name string) bool {
	return syntax.Among(strings.ToLower(path.Ext(name)), ".md .markdown .rst .adoc")
}

func (e *Examiner) isReadByProduct(name string) bool {
	folder := path.Dir(name)
	return e.usersOf(fileMention(path.Base(name)), "").product || folder != "." &&
		(e.usersOf(folderMention(path.Base(folder)), "").product || e.usersOf(embedMention(path.Base(folder)), "").product)
}

// altersEntryPoints reports whether a change to a package.json bears on which code is loaded.
func altersEntryPoints(f syntax.File) bool {
	entries := func(content []byte) string {
		var manifest struct{ Main, Module, Browser, Exports, Imports, Type, Bin json.RawMessage }
		if content != nil && json.Unmarshal(withoutBOM(content), &manifest) != nil {
			return string(content)
		}
		compact, _ := json.Marshal(manifest) // it was JSON a moment ago
		return string(compact)
	}
	return entries(f.Before) != entries(f.After)
}

// IsAside reports whether a path lies among the documents, the examples or the settings of a hosting service, where
// a manifest says nothing of what the tests run with.
func IsAside(name string) bool {
	return docsFolder().MatchString(name) || siteFolder().MatchString(name) || toolFolder().MatchString(name)
}
