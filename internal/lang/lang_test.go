package lang_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/lang"
)

func TestEveryRowIsComplete(t *testing.T) {
	t.Parallel()
	for _, row := range lang.Rows() {
		t.Run(string(row.Language), func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, row, row.Language.Row(), "two rows have this name")
			assert.NotEmpty(t, row.Extensions)
			for extension := range strings.FieldsSeq(row.Extensions) {
				assert.Equal(t, row.Language, lang.Of("src/A"+strings.ToUpper(extension)), extension)
			}
			for name := range strings.FieldsSeq(row.Manifests) {
				assert.Equal(t, row.Language, lang.OfManifest("sub/"+name), name)
			}
			for name := range strings.FieldsSeq(row.Interpreters) {
				assert.Equal(t, row.Language, lang.OfScript("#!/usr/bin/"+name+"\r\nsh"), name)
			}
			tests := row.Tests
			for _, pattern := range []string{
				row.Tooling, row.Declarations, row.Suppression, row.FolderModules,
				tests.Files, tests.Paths, tests.Settings, tests.Definition, tests.Standalone, tests.Assertion, tests.Example,
			} {
				compiled, err := regexp.Compile(pattern)
				assert.True(t, err == nil && (pattern == "" || !compiled.MatchString("")), "%s: %v", pattern, err)
			}
			if row.DialectOf != lang.Unknown {
				assert.NotEmpty(t, row.DialectOf.Row().Tests.Definition, "its base has no tests")
				assert.NotEmpty(t, row.Comment)
			}
			if tests.Definition != "" {
				assert.NotContains(t, []string{row.Comment, row.Separator, row.Manifests, row.Toolchain, tests.Settings, tests.Frameworks}, "")
				assert.True(t, tests.Files != "" || tests.Classes, "no name shows a file to be a test")
			}
		})
	}
}

func TestAFileThatIsNotCodeHasNoLanguage(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a.md", "go", "a.go/b", "a.json", ""} {
		assert.Equal(t, lang.Unknown, lang.Of(name).Base(), name)
	}
	for _, text := range []string{"", "# python", "#!/usr/bin/make -f\npython"} {
		assert.Equal(t, lang.Unknown, lang.OfScript(text), text)
	}
}
