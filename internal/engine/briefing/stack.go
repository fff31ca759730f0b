package briefing

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
)

func languageOf(name string) string { return string(lang.Of(name)) }

const maxManifestDepth = 2

// besideProduct matches a path in a folder whose manifests say nothing of the product.
var besideProduct = lazy.Regexp(`(?i)(^|/)(\.|([^/]*[-_])?(tests?|testing|testdata|specs?|e2e|fixtures?|examples?|samples?|demos?|docs?|` +
	`documentation|website|bench(es|marks?)?|scripts|tools|templates?|vendor|third_party)([-_][^/]*)?/)`)

// frameworksIn returns the well-known libraries that the product needs, if the file is one of its manifests.
func frameworksIn(tree fs.FS, name string) []string {
	known := strings.Fields(lang.OfManifest(name).Row().Libraries)
	if len(known) == 0 || strings.Count(name, "/") > maxManifestDepth || besideProduct().MatchString(name) {
		return nil
	}
	needed := strings.ToLower(strings.Join(dependencies(path.Base(name), []byte(readText(tree, name))), " "))
	words := strings.FieldsFunc(needed, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
	return slices.DeleteFunc(known, func(library string) bool { return !slices.Contains(words, library) })
}

var (
	installRequires = lazy.Regexp(`(?s)install_requires\s*=\s*[\[(](?:"[^"]*"|'[^']*'|[^\])])*`)
	comment         = lazy.Regexp(`(?m)(^|\s)(#|//).*|(?s)<!--.*?-->`)
)

// dependencies returns the parts of a manifest that say what the product needs. That leaves out its own name, its
// keywords, its extras and what only its development needs. A manifest that cannot be parsed has none.
func dependencies(file string, content []byte) (needed []string) {
	switch file {
	case "go.mod":
		if module, err := modfile.ParseLax(file, content, nil); err == nil {
			for _, required := range module.Require {
				if !required.Indirect {
					needed = append(needed, required.Mod.Path)
				}
			}
		}
		return needed
	case "package.json", "composer.json":
		var manifest struct{ Dependencies, PeerDependencies, Require map[string]string }
		_ = json.Unmarshal(content, &manifest)
		return keysOf(manifest.Dependencies, manifest.PeerDependencies, manifest.Require)
	case "pyproject.toml", "Cargo.toml":
		type table struct{ Dependencies map[string]any } // a value is a version or a table
		var manifest struct {
			Dependencies map[string]any
			Workspace    table
			Project      struct{ Dependencies []string }
			Tool         struct{ Poetry table }
		}
		_ = toml.Unmarshal(content, &manifest)
		return append(keysOf(manifest.Dependencies, manifest.Workspace.Dependencies, manifest.Tool.Poetry.Dependencies), manifest.Project.Dependencies...)
	case "setup.py":
		return installRequires().FindAllString(comment().ReplaceAllString(string(content), ""), -1)
	default:
		return []string{comment().ReplaceAllString(string(content), "")}
	}
}

func keysOf[V any](tables ...map[string]V) (keys []string) {
	for _, table := range tables {
		keys = slices.AppendSeq(keys, maps.Keys(table))
	}
	return keys
}
