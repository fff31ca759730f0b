package replay

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

// goPackageScript links a program once, and keeps it in the temporary folder, which lasts as long as the verdict. That program
// has none of the tests in it: they are most of what there is to compile, and may differ between the sides. It is started again
// after a call that has ended it, six times at most.
//
// What runs is a copy. That has one name on both sides, which code can see, and takes the mode of an empty file: a sealed command may be
// unable to set a file's mode, as the linker of C does.
const goPackageScript = `(
cd %[1]s || exit
kept="${TMPDIR:?}"/%[2]s program="$TMPDIR"/assay-call
[ -s "$kept" ] || GOGC=800 GOMEMLIMIT=2GiB %[3]s -buildvcs=false -pgo=off -ldflags='-s -w' -o "$kept" %[4]s || exit
cp -f %[7]s "$program" && cp "$kept" "$program" || exit
for start in 1 2 3 4 5 6; do
	ASSAY_CALLS=%[5]s ASSAY_OUTCOMES=%[6]s "$program" >/dev/null 2>&1
	[ $? != 97 ] || break
done
)
`

// goScript makes the calls package by package.
func goScript(shell Shell, b batch) (string, error) {
	byFolder := map[string][]int{}
	for n, c := range b.Calls {
		dir := path.Dir(b.Functions[c.Function].Path)
		byFolder[dir] = append(byFolder[dir], n)
	}
	var script strings.Builder
	for _, dir := range slices.Sorted(maps.Keys(byFolder)) {
		first := b.Calls[byFolder[dir][0]]
		name := fmt.Sprintf("assay-%d", slices.IndexFunc(b.Functions, func(f *Function) bool { return path.Dir(f.Path) == dir }))
		files, program := goProgram(shell.Root, b.Functions[first.Function].Path)
		if files == nil {
			continue
		}
		overlay, overlayErr := shell.GoOverlay(name, dir, files)
		calls, callsErr := shell.Write(name+".calls", goCalls(b, byFolder[dir]))
		executable, executableErr := shell.Write(name, nil)
		if err := errors.Join(overlayErr, callsErr, executableErr); err != nil {
			return "", err
		}
		fmt.Fprintf(&script, goPackageScript, quote("./"+dir), name+"-"+b.Side, goBuild(first.Place)+" "+quote(overlay), program,
			quote(calls), quote(filepath.Join(shell.Folder, "outcomes")), quote(executable))
	}
	return script.String(), nil
}

// goProgram returns the files that make a program of a file's package, and how go build is told of it in that package's folder.
func goProgram(root, name string) (files map[string][]byte, program string) {
	read := func(name string) []byte {
		if content := readNotes(root, name); content != "" {
			return []byte(content)
		}
		return nil
	}
	module, ok := goModuleOf(name, read)
	parsed, dir := parseGo(read(name)), path.Dir(name)
	if !ok || parsed == nil {
		return nil, ""
	}
	files = module.runtime("call")
	if parsed.Name.Name == "main" { // which cannot be imported; init functions run in the order of their files' names
		files[path.Join(dir, "zzzz_assay.go")] = fmt.Appendf(nil, "package main\n\nimport assayCall %s\n\nfunc init() { assayCall.Main() }\n", module.importOf("call"))
		return files, "."
	}
	within, _ := filepath.Rel(module.dir, dir)
	files[path.Join(dir, goRuntimeFolder, "main", "main.go")] =
		fmt.Appendf(nil, "package main\n\nimport _ %q\nimport %s\n\nfunc main() { call.Main() }\n", path.Join(module.path, within), module.importOf("call"))
	return files, "./" + goRuntimeFolder + "/main"
}

var goSetting = lazy.Regexp(`^(-tags|-race|-trimpath|CGO_ENABLED|GOEXPERIMENT|GOWORK)=[\w.,]+$`)

// goBuild returns the command that builds as the test did which has recorded a place.
func goBuild(place string) string {
	command := "go build"
	for setting := range strings.SplitSeq(place, "\t") {
		switch {
		case !goSetting().MatchString(setting):
		case strings.HasPrefix(setting, "-"):
			command += " " + setting
		default:
			command = setting + " " + command
		}
	}
	return command
}

// goCalls writes some calls of a batch as a number or a string a line. To read JSON, the program would need a package that the
// build cache may lack.
func goCalls(b batch, numbers []int) []byte {
	const microseconds = 1e6
	out := fmt.Appendf(nil, "%d\n%d\n%d\n%d\n", b.Repeats, int(b.CallSeconds*microseconds), int(b.Seconds*microseconds)/len(b.Calls), int(b.LongestSeconds*microseconds)/len(b.Calls))
	var write func(value)
	write = func(v value) {
		out = fmt.Appendf(out, "%q\n%q\n%q\n%q\n%d\n", v.Kind, v.Type, v.Name, v.Text, len(v.Items))
		for _, item := range v.Items {
			if write(item); v.Kind == table && item.Key != nil {
				write(*item.Key)
			}
		}
	}
	for _, n := range numbers {
		out = fmt.Appendf(out, "%d\n%d\n", n, b.Calls[n].Function)
		write(b.Calls[n].args())
	}
	return out
}
