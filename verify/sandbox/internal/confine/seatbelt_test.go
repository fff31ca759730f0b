package confine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/verify/sandbox/internal/confine"
)

func TestSeatbeltPutsLongerPathsLastAndKeepsThemOutOfTheProfile(t *testing.T) {
	const odd = `/state/copy") (allow default`
	args := confine.SeatbeltArgs(confine.Spec{
		Writable: []string{odd, "/w"}, ReadOnly: []string{"/w/a/real"}, Hidden: []string{"/state"}, DenyNetwork: true,
	})
	options, profile := args[:len(args)-1], args[len(args)-1]
	assert.Equal(t, []string{"-D", "P0=/w", "-D", "P1=/state", "-D", "P2=/w/a/real", "-D", "P3=" + odd, "-D", "P4=/w/a", "-p"}, options)
	base, rules, _ := strings.Cut(profile, "\n\n(allow file-read-data")
	assert.Contains(t, base, "(deny file-write*)")
	assert.Equal(t, ` file-write* (subpath (param "P0"))) (allow network-outbound (remote unix-socket (subpath (param "P0"))))
(deny file-read-data file-write* (subpath (param "P1")))
(allow file-read-data (subpath (param "P2"))) (deny file-write* (subpath (param "P2")))
(allow file-read-data file-write* (subpath (param "P3"))) (allow network-outbound (remote unix-socket (subpath (param "P3"))))
(deny file-write-unlink (literal (param "P4")))
(allow file-read-data (vnode-type DIRECTORY))
(deny network*)
`, rules)
	assert.NotContains(t, strings.Join(confine.SeatbeltArgs(confine.Spec{}), " "), "(deny network*)")
}
