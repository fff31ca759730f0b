//go:build unix

package packages_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/engine/packages"
	"github.com/assay/assay/internal/test/testkit"
)

func TestAMovedTreeNamesItsNewPlace(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	from, to := testkit.Project(t, nil), filepath.Join(testkit.Project(t, nil), "with space")
	others := from + "2 /mirror" + from
	testkit.Write(t, from, testkit.Files{
		"env/bin/tool":              "#!" + from + "/env/bin/python\nprint('ran')\n",
		"env/bin/activate":          from + "/env:" + from + "/env2 file://" + from + " " + others,
		"env/bin/binary":            "\x00" + from,
		"env/lib/pkg/data":          from,
		"env/lib/pkg/__pycache__/a": "",
	})
	testkit.Shell(t, from, `chmod +x env/bin/tool; ln -s "$PWD/src" env/link`)
	listing, err := packages.List(t.Context(), from+"/env")
	require.NoError(t, err)
	require.NoError(t, packages.Move{From: from + "/env", To: to + "/moved", FromProject: from, ToProject: to}.Copy(t.Context(), listing))

	assert.Equal(t, to+"/moved:"+to+"/env2 file://"+to+" "+others, testkit.Read(t, to, "moved/bin/activate"))
	assert.Equal(t, "\x00"+from, testkit.Read(t, to, "moved/bin/binary"))
	assert.Equal(t, from, testkit.Read(t, to, "moved/lib/pkg/data"))
	assert.NoDirExists(t, to+"/moved/lib/pkg/__pycache__")
	assert.Equal(t, to+"/src\n", testkit.Shell(t, to, "readlink moved/link"))
	testkit.Shell(t, to, `ln -s "$(python3 -c 'import sys; print(sys.executable)')" moved/bin/python`)
	assert.Equal(t, "ran\n", testkit.Shell(t, to, "moved/bin/tool"))
}
