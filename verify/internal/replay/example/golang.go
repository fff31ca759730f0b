package example

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/assay/assay/internal/lang"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/internal/shell"
	"github.com/assay/assay/verify/internal/replay"
)

const buildLimit = 2 * time.Minute

// A module is the Go module in which programs are built.
type module struct {
	dir, path string
	changed   []string // the import paths of the packages that changed
}

// runPrograms runs each Go program as one statement.
func (s Set) runPrograms(ctx context.Context, sh replay.Shell) (outcomes []Outcome, err error) {
	for i, e := range s.Examples {
		if e.Language != lang.Go {
			continue
		}
		m, found := moduleOf(sh.Root, in(lang.Go, slices.Concat(s.Changed, s.Added)))
		if !found {
			return nil, nil
		}
		o := Outcome{ID: ID{Example: i}, Code: strings.TrimSpace(e.Inputs[0]), Ending: Stuck, Text: "does not build"}
		if err := m.run(ctx, sh, &o); err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// moduleOf returns the module of the first changed file, or else that at the root.
func moduleOf(root string, changed []string) (module, bool) {
	for dir := append(changed, "go.mod")[0]; dir != "."; {
		dir = path.Dir(dir)
		content, err := fs.ReadFile(os.DirFS(root), path.Join(dir, "go.mod"))
		if err != nil {
			continue
		}
		m := module{dir: filepath.Join(root, dir), path: modfile.ModulePath(content)}
		for _, file := range changed {
			if within, err := filepath.Rel(dir, path.Dir(file)); err == nil {
				m.changed = append(m.changed, path.Join(m.path, filepath.ToSlash(within)))
			}
		}
		return m, true
	}
	return module{}, false
}

var (
	packageClause = lazy.Regexp(`(?m)^package \w+`)
	goroutines    = lazy.Regexp(`(?s)\n(\[signal .*|goroutine \d+ .*)`)
)

// run builds the program as a package of the module, so that it can import internal ones, and runs it.
func (m module) run(ctx context.Context, sh replay.Shell, o *Outcome) error {
	source := o.Code
	if !packageClause().MatchString(source) {
		source = "package main\n" + source
	}
	imported, missing, ok := importsOf(source)
	if !ok {
		return nil
	}
	supplied, err := m.find(ctx, sh, missing)
	if err != nil {
		return err
	}
	o.Supplied = supplied
	o.IsNear = slices.ContainsFunc(slices.AppendSeq(imported, maps.Values(supplied)), func(pkg string) bool { return strings.HasPrefix(pkg+"/", m.path+"/") })
	if !o.IsNear {
		return nil
	}
	clause := packageClause().FindStringIndex(source)
	head := []string{source[:clause[0]] + "package main"}
	for _, name := range slices.Sorted(maps.Keys(supplied)) {
		head = append(head, "import "+strconv.Quote(supplied[name]))
	}
	name := "assay-" + o.Scope()
	program := filepath.Join(sh.Folder, name)
	overlay, err := sh.GoOverlay(name, ".", map[string][]byte{path.Join(name, "main.go"): []byte(strings.Join(head, "; ") + source[clause[1]:])})
	if err != nil {
		return err
	}
	built, err := sh.Run(ctx, shell.Quote([]string{"cd", m.dir})+" && "+shell.Quote([]string{"go", "build", "-buildvcs=false", overlay, "-o", program, "./" + name}), buildLimit)
	if err != nil || !built.OK() {
		return err
	}
	exit, err := sh.Run(ctx, "ASSAY_TEST="+o.Scope()+" "+shell.Quote([]string{program}), statementLimit)
	o.Text = goroutines().ReplaceAllString(exit.Output, "")
	switch {
	case exit.TimedOut:
		o.Text = "does not end"
	case lacksSomething().MatchString(o.Text) || len(o.Text) > maxPrinted:
	case exit.Code != 0:
		o.Ending, o.Text = Shown, strings.TrimSpace(fmt.Sprintf("%s\nexits with status %d", strings.TrimSpace(o.Text), exit.Code))
	case o.Text == "":
		o.Ending = Quiet
	default:
		o.Ending = Shown
	}
	return err
}

// lacksSomething matches the errors of a program that wants its author's files or a network.
var lacksSomething = lazy.Regexp(`no such file or directory|permission denied|operation not permitted|read-only file system|\b(dial|listen) (tcp|udp|unix)`)

// importsOf returns what a program imports, and the names that it uses like a package and does not declare.
func importsOf(source string) (imported, missing []string, ok bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		return nil, nil, false
	}
	known := map[string]bool{}
	for _, spec := range file.Imports {
		pkg, _ := strconv.Unquote(spec.Path.Value)
		if imported = append(imported, pkg); spec.Name != nil {
			known[spec.Name.Name] = true
		}
	}
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		name, ok := selector.X.(*ast.Ident)
		if ok && name.Obj == nil && !known[name.Name] && !mayBeImported(name.Name, imported) {
			missing, known[name.Name] = append(missing, name.Name), true
		}
	}
	return imported, missing, true
}

// mayBeImported reports whether a package of that name may be among some paths, which can end as yaml.v3 and chi/v5 do.
func mayBeImported(name string, imported []string) bool {
	return slices.ContainsFunc(imported, func(pkg string) bool {
		return path.Base(pkg) == name || strings.Contains(pkg, "/"+name+"/v") || strings.Contains(pkg, "/"+name+".v") || strings.HasSuffix(pkg, "-"+name)
	})
}

// find returns the package for each of some names: one that changed, or else that of the module or the standard library with the shortest path.
func (m module) find(ctx context.Context, sh replay.Shell, names []string) (map[string]string, error) {
	found := map[string]string{}
	if len(names) == 0 {
		return found, nil
	}
	listed, err := sh.Run(ctx, shell.Quote([]string{"go", "-C", m.dir, "list", "-e", "-find", "-f", "{{.Name}} {{.ImportPath}}", "./...", "std"}), processLimit)
	for line := range strings.Lines(listed.Output) {
		name, pkg, _ := strings.Cut(strings.TrimSpace(line), " ")
		isHidden := !strings.HasPrefix(pkg, m.path) && (strings.Contains(pkg, "internal") || strings.HasPrefix(pkg, "vendor/"))
		if other := found[name]; slices.Contains(names, name) && !isHidden &&
			(other == "" || !slices.Contains(m.changed, other) && (slices.Contains(m.changed, pkg) || len(pkg) < len(other))) {
			found[name] = pkg
		}
	}
	return found, err
}
