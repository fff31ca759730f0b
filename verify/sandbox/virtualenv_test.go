//go:build unix

package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify/sandbox"
)

func TestWhichVirtualEnvironmentACommandGets(t *testing.T) {
	dir := testkit.Project(t, testkit.Files{"api/src/a": "", "web/a": "", "own/python": "echo own"})
	testkit.Shell(t, dir, `for env in .venv py312 api/env; do
		mkdir -p $env/bin; touch $env/pyvenv.cfg; echo 'echo "${VIRTUAL_ENV##*/}"' > $env/bin/python; chmod +x $env/bin/python own/python
	done`)
	python := func(activates bool, cmd sandbox.Command) string {
		cmd.Script = "python </dev/null 2>/dev/null"
		exit, err := open(t, dir, sandbox.Options{VirtualEnv: activates}).Run(t.Context(), cmd)
		require.NoError(t, err)
		return exit.Output
	}
	t.Setenv("VIRTUAL_ENV", "")
	assert.Equal(t, ".venv\n", python(true, sandbox.Command{}))
	assert.Equal(t, ".venv\n", python(true, sandbox.Command{Dir: "web"}))
	assert.Equal(t, "env\n", python(true, sandbox.Command{Dir: "api/src"}))
	assert.Equal(t, "own\n", python(true, sandbox.Command{Env: []string{"PATH=" + filepath.Join(dir, "own") + ":" + os.Getenv("PATH")}}))
	assert.Empty(t, python(true, sandbox.Command{ReadOnly: true}), "nobody is asked about such a command")
	assert.Empty(t, python(false, sandbox.Command{}))
	t.Setenv("VIRTUAL_ENV", filepath.Join(dir, "py312"))
	assert.Equal(t, "py312\n", python(true, sandbox.Command{}))
}
