package branch_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/branch"
)

func TestGitsVariablesComeBeforeItsSettings(t *testing.T) {
	dir := testkit.Project(t, testkit.Files{"a": "one\n"})
	patch := testkit.Shell(t, dir, testkit.Commit+`; git config user.name User; git config user.email user@example.com
		git config committer.name Clerk; echo two > a; git diff`)
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_AUTHOR_NAME": "Ada", "GIT_AUTHOR_EMAIL": "ada@example.com", "GIT_AUTHOR_DATE": "2001-02-03T04:05:06Z",
		"GIT_COMMITTER_NAME": "", "GIT_COMMITTER_EMAIL": "",
	} {
		t.Setenv(name, value)
	}
	commit, err := branch.Commit(t.Context(), dir, branch.Change{Parent: "HEAD", Report: &verify.Report{Patch: patch}})
	require.NoError(t, err)
	assert.Equal(t, "Ada ada@example.com 2001-02-03, Clerk user@example.com\n", testkit.Shell(t, dir, "git log -1 --format='%an %ae %as, %cn %ce' "+commit))
}
