package graph

import (
	"slices"
	"strings"

	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/filetype"
	"github.com/assay/assay/rag/internal/modules"
)

// binding returns the import that a file knows by a name.
func (g *Graph) binding(file int, name string) (facts.Import, bool) {
	bound := g.bindings[file]
	if bound == nil {
		bound = map[string]facts.Import{}
		for _, imp := range g.Outline(file).Imports {
			if imp.Name != facts.All {
				bound[g.localName(file, imp)] = imp
			}
		}
		g.bindings[file] = bound
	}
	imp, ok := bound[name]
	return imp, ok
}

func (g *Graph) localName(file int, imp facts.Import) string {
	if imp.Alias != "" {
		return imp.Alias
	}
	if files := g.Resolver().Resolve(file, imp.Path); files != nil {
		return g.Files[files[0]].Package
	}
	return modules.GoName(imp.Path)
}

// follow returns what some names mean when they come after an import of a file's.
func (s site) follow(file int, imp facts.Import, names []string, hops int) []Node {
	if imp.Name != "" && imp.Name != facts.All {
		names = append([]string{imp.Name}, names...)
	}
	if len(names) == 0 {
		names = []string{facts.Default}
	}
	if imp.Path == "" && imp.Alias == facts.Default {
		return s.exported([]int{file}, names, hops)
	}
	module := imp.Path
	for i, name := range names {
		if found := s.exported(s.Resolver().Resolve(file, module), names[i:], hops); len(found) > 0 {
			return found
		}
		if style := s.language.Imports; style != filetype.ByPython && style != filetype.ByCrate && style != filetype.ByPackage {
			break
		}
		module = modules.Submodule(module, name)
	}
	if outer, last := facts.Split(imp.Path); outer != "" && len(names) == 1 { // a member of a type, imported by itself
		return s.exported(s.Resolver().Resolve(file, outer), []string{last, names[0]}, 0)
	}
	return nil
}

// exported returns what a name, or a member of one, means in a module: its own, or what it passes on.
func (s site) exported(files []int, names []string, hops int) []Node {
	if len(files) == 0 {
		return nil
	}
	// A Lua module is a table, and may be called anything in its own file.
	tables := s.language.Name == "lua"
	found := s.where(strings.Join(names[max(len(names)-2, 0):], "."), func(d Definition) bool {
		_, inModule := slices.BinarySearch(files, d.File)
		return inModule && (len(names) > 1 || global(d) || tables)
	})
	if s.language.Imports == filetype.ByNode && len(names) == 1 && (len(found) == 0 || s.site(found[0].File, 0).isBound(s.Symbol(found[0]))) {
		if members := s.assigned(files[0], names[0]); len(members) > 0 {
			return members
		}
	}
	if len(found) > 0 || hops == 0 || len(files) > 1 || s.language.Imports == filetype.ByGoMod {
		return found
	}
	if imp, ok := s.binding(files[0], names[0]); ok {
		return s.follow(files[0], imp, names[1:], hops-1)
	}
	if names[0] == facts.Default && len(names) > 1 { // a CommonJS module is its own default
		return s.exported(files, names[1:], hops-1)
	}
	return s.throughStars(files[0], names, hops-1)
}

// assigned returns the functions of a name that a file gives to an object, which a CommonJS module may export as a whole.
func (s site) assigned(file int, name string) []Node {
	return s.where(name, func(d Definition) bool {
		return d.File == file && d.Scope() == facts.Member && !d.Value() &&
			!slices.ContainsFunc(s.Definitions(s.Symbol(d.Node).Owner), func(owner Definition) bool { return owner.File == file && owner.Type() })
	})
}

// throughStars looks for names in the modules of which a file imports everything.
func (s site) throughStars(file int, names []string, hops int) []Node {
	if len(s.Definitions(names[len(names)-1])) == 0 || s.language.Imports == filetype.BySuffix {
		return nil
	}
	key := starQuestion{file, hops, strings.Join(names, ".")}
	found, known := s.stars[key]
	for _, imp := range s.Outline(file).Imports {
		if !known && len(found) == 0 && imp.Name == facts.All {
			found = s.follow(file, imp, names, hops)
		}
	}
	s.stars[key] = found
	return found
}

// A starQuestion is answered once, since the ways through modules that all import each other are countless.
type starQuestion struct {
	file, hops int
	name       string
}

// Cycles returns one shortest ring of imports for each group of files that all depend on each other,
// with the size of the group. The largest come first.
func (g *Graph) Cycles() []Cycle {
	imports := g.Resolver().Graph(g.Imports())
	next := func(file int) []int {
		var files []int
		for _, target := range imports.Edges[file] {
			if !slices.Contains(imports.Targets[target], file) {
				files = append(files, imports.Targets[target]...)
			}
		}
		return files
	}
	var cycles []Cycle
	for _, group := range components(len(g.Files), next) {
		if len(group) > 1 {
			first := slices.Min(group)
			ring := shortest([]int{first}, next, func(file int) bool { return file == first })
			cycles = append(cycles, Cycle{ring, len(group)})
		}
	}
	slices.SortStableFunc(cycles, func(a, b Cycle) int { return b.Tangled - a.Tangled })
	return cycles
}

// A Cycle is a ring of files, each of which imports the next.
type Cycle struct {
	Ring    []int // ends with its first file
	Tangled int
}
