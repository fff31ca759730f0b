package snapshot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/testkit"
)

func TestAPatchOnlyNamesPrivateFiles(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	const secret = "DB_PASSWORD=plum" + "Harbor71\n"
	f := newFixture(t, testkit.Files{
		"out/tracked": "a\n", "out/dropped": "a\n", ".env.test": secret, "nested/code": "a\n", "nested/.gitignore": "own\n", ".ignore": "searchless\n",
	})
	f.sh("(cd nested && " + testkit.Commit + ") && " + testkit.Commit + " && echo out/ >.gitignore && echo mine >>.git/info/exclude")
	f.write(testkit.Files{".env": secret, "out/gone": "a\n"})
	before := f.take()
	f.sh(`git rm -q out/dropped; rm out/gone; cp .env .env.bak; echo PORT=1 >.env.ports
		for name in out/tracked out/new mine .env .env.test nested/code nested/own searchless; do echo b >>$name; done; git add .env`)

	patch, err := before.Patch(t.Context(), f.dir, f.compare(before).Changes)
	require.NoError(t, err)
	for _, name := range []string{"out/gone", "out/new", "mine", "nested/own"} {
		assert.Contains(t, patch, "# "+name+" is left out of this patch: git ignores it\n")
	}
	for _, name := range []string{".env", ".env.bak"} {
		assert.Contains(t, patch, "# "+name+" is left out of this patch: it holds secrets\n")
	}
	for _, name := range []string{"out/tracked", "out/dropped", ".env.test", ".env.ports", "nested/code", "searchless"} {
		assert.Contains(t, patch, "diff --git a/"+name+" ")
	}
}
