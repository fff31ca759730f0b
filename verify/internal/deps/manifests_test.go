package deps_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/syntax"
	"github.com/assay/assay/verify/internal/deps"
)

// Each file requires pad 1.0, and has the project's own version 7.7 where its format has a place for one.
var manifests = map[string]string{
	"package.json":          "\uFEFF" + `{"version": "7.7", "devDependencies": {"pad": "^1.0"}}`,
	"package-lock.json":     `{"packages": {"": {"version": "7.7"}, "node_modules/a/node_modules/pad": {"version": "1.0"}}}`,
	"yarn.lock":             "\"pad@^1\", pad@*:\r\n  version \"1.0\"\r\n",
	"pnpm-lock.yaml":        "packages:\n  pad@1.0:\n    resolution: {}\n",
	"bun.lock":              `{"packages": {"pad": ["pad@1.0", ""]}}`,
	"requirements/test.txt": "--no-index\r\nPad == 1.0 \\\r\n  --hash=sha256:0 # for 7.7\r\n",
	"pyproject.toml":        "[project]\nversion = '7.7'\n[project.optional-dependencies]\ntest = ['pad>=1.0']\n",
	"a/pyproject.toml":      "[tool.poetry]\nversion = '7.7'\npackages = ['7.7']\n[tool.poetry.group.dev.dependencies]\npad = {version = '1.0'}\n",
	"Pipfile":               "[packages]\npad = '==1.0'\n",
	"Pipfile.lock":          `{"default": {"pad": {"hashes": [], "version": "==1.0"}}}`,
	"uv.lock":               "[[package]]\nname = 'app'\nversion = '7.7'\nsource = {editable = '.'}\n[[package]]\nname = 'pad'\nversion = '1.0'\n",
	"setup.py":              "setup(install_requires=[\n  'pad[all]>=1.0',\n], version='7.7')\n",
	"setup.cfg":             "[options]\ninstall_requires =\n    pad>=1.0\nversion = 7.7\n",
	"composer.json":         `{"version": "7.7", "require": {"x/pad": "^1.0"}}`,
}

func TestAChangeOfVersionNeedsAnotherInstall(t *testing.T) {
	t.Parallel()
	for name, content := range manifests {
		changed := func(before, after string) string {
			change, _ := deps.Changed(syntax.File{Path: name, Before: []byte(before), After: []byte(after)})
			return strings.TrimPrefix(strings.Join(change.Packages, " "), "x/")
		}
		assert.Equal(t, "pad", changed(content, strings.ReplaceAll(content, "1.0", "2.0")), "a bump in %s", name)
		assert.Equal(t, "pad", changed(content, ""), "a removal from %s", name)
		assert.Empty(t, changed("", content), "an addition to %s", name)
		assert.Empty(t, changed(content, strings.ReplaceAll(content, "7.7", "7.8")), "a release in %s", name)
	}
}

func TestAnAddedOverrideNeedsAnotherInstall(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{"package.json": `{"overrides": {"pad": "1.0"}}`, "constraints.txt": "pad<2\n"} {
		change, _ := deps.Changed(syntax.File{Path: name, After: []byte(content)})
		assert.Equal(t, []string{"pad"}, change.Packages, name)
	}
}
