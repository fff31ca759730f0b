package briefing

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"github.com/assay/assay/internal/runners"
	"github.com/assay/assay/verify"
)

// A Suite is how some of the project's tests are run.
type Suite struct {
	Dir     string // where the commands run
	Command string
	OneFile string // an example that runs only one file or package, if one is known
}

// suites returns the given ones, or else those that are found.
func suites(tree fs.FS, dir string, given []verify.Suite) ([]Suite, error) {
	found, err := runners.Discover(tree, dir)
	if err != nil {
		return nil, err
	}
	if len(given) > 0 {
		found = configured(tree, given, found)
	}
	var all []Suite
	for _, suite := range found[:min(len(found), maxListed)] {
		all = append(all, Suite{Dir: suite.Dir, Command: suite.Command, OneFile: suite.OneFile(tree)})
	}
	return all, nil
}

func configured(tree fs.FS, wanted []verify.Suite, found []runners.Suite) (suites []runners.Suite) {
	for _, given := range wanted {
		suite := runners.Suite{Dir: path.Clean(cmp.Or(given.Dir, ".")), Command: given.Command}
		if i := slices.IndexFunc(found, func(s runners.Suite) bool { return s.Dir == suite.Dir && s.Command == suite.Command }); i >= 0 {
			suite = found[i]
		}
		suites = append(suites, suite.Recognised(runners.Inspect(tree, suite.Dir, suite.Command)))
	}
	return suites
}
