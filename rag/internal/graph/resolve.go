package graph

import (
	"slices"
	"strings"

	"github.com/assay/assay/rag/internal/facts"
	"github.com/assay/assay/rag/internal/filetype"
	"github.com/assay/assay/rag/internal/modules"
)

// maxHops limits a chain of re-exports or of base classes.
const maxHops = 4

// Evidence says why a name is taken to mean a symbol. Less is stronger.
type Evidence int

// The kinds of evidence.
const (
	SameFile Evidence = iota
	SamePackage
	Imported
	UniqueName
	AmbiguousName
)

func (e Evidence) String() string {
	return [...]string{"same_file", "same_package", "import", "unique_name", "ambiguous_name"}[e]
}

// A meaning is what a name may refer to.
type meaning struct {
	targets  []Node
	evidence Evidence
}

func (m meaning) found() bool { return len(m.targets) > 0 }

// A site is a place where a name is used.
type site struct {
	*Graph
	file, line int
	language   *filetype.Language
}

func (g *Graph) site(file, line int) site { return site{g, file, line, g.Files[file].Language()} }

func (g *Graph) resolve(file int, ref facts.Ref) meaning {
	s := g.site(file, ref.Line)
	switch ref.Qualifier {
	case "":
		return s.bare(ref)
	case facts.Opaque:
		return s.anyMember(ref.Name)
	case "self", "this", "cls", "Self", "static":
		if m := s.member(s.enclosingType(), ref.Name, maxHops); m.found() {
			return m
		}
		return s.anyMember(ref.Name)
	}
	return s.qualified(ref)
}

// where returns the definitions of a name that the site's language can refer to, and that pass a test.
func (s site) where(name string, keep func(Definition) bool) []Node {
	var found []Node
	for _, d := range s.Definitions(name) {
		if s.Files[d.File].Language().Family == s.language.Family && keep(d) {
			found = append(found, d.Node)
		}
	}
	return found
}

func global(d Definition) bool { return d.Scope() == facts.Global }

func byName(targets []Node) meaning {
	if len(targets) > 1 {
		return meaning{targets, AmbiguousName}
	}
	return meaning{targets, UniqueName}
}

func (s site) anyMember(name string) meaning {
	return byName(s.where(name, func(d Definition) bool {
		return d.Scope() == facts.Member || global(d) && !s.language.Closed && !d.Value()
	}))
}

func (s site) enclosing() *facts.Symbol { return s.Symbol(Node{s.file, s.Outline(s.file).At(s.line)}) }

// enclosingType returns the name of the innermost type around the site, or "".
func (s site) enclosingType() string {
	symbols := s.Outline(s.file).Symbols
	for i := s.Outline(s.file).At(s.line); i >= 0; i-- {
		switch symbol := &symbols[i]; {
		case symbol.End < s.line:
		case symbol.Kind.Type():
			return symbol.Name
		case symbol.Scope == facts.Member:
			return facts.Last(symbol.Owner)
		}
	}
	return ""
}

func (s site) bare(ref facts.Ref) meaning {
	if m := s.lexical(ref.Name); m.found() {
		return m
	}
	if s.language.ImplicitSelf && ref.Use != facts.Inherit {
		if m := s.member(s.enclosingType(), ref.Name, maxHops); m.found() {
			return m
		}
	}
	if imp, ok := s.binding(s.file, ref.Name); ok {
		return meaning{s.follow(s.file, imp, nil, maxHops), Imported}
	}
	if m := s.nearest(ref.Name, global); m.evidence < UniqueName {
		return m
	}
	if found := s.throughStars(s.file, []string{ref.Name}, maxHops); len(found) > 0 || s.language.Closed {
		return meaning{found, Imported}
	}
	// A plain lower-case word that is not called is far likelier a variable than something far away.
	if ref.Use == facts.Mention && ref.Name == strings.ToLower(ref.Name) && !strings.Contains(ref.Name, "_") {
		return meaning{}
	}
	return byName(s.where(ref.Name, func(d Definition) bool {
		return global(d) || d.Scope() == facts.Member && s.language.ImplicitSelf && ref.Use == facts.Call
	}))
}

// lexical finds a name among what the file defines around the site, from the inside out.
func (s site) lexical(name string) meaning {
	here := s.where(name, func(d Definition) bool { return d.File == s.file })
	if len(here) == 0 {
		return meaning{}
	}
	inside := s.enclosing()
	for scope := inside.Qualified(); ; scope, _ = facts.Split(scope) {
		visible := slices.DeleteFunc(slices.Clone(here), func(n Node) bool {
			symbol := s.Symbol(n)
			return symbol.Owner != scope || symbol.Scope == facts.Member && !s.language.ImplicitSelf || s.isBound(symbol)
		})
		if len(visible) > 0 || scope == "" {
			return meaning{visible, SameFile}
		}
	}
}

// isBound reports whether a variable only holds an import, as in const a = require("a").
func (s site) isBound(symbol *facts.Symbol) bool {
	_, bound := s.binding(s.file, symbol.Name)
	return bound && symbol.Kind.Value()
}

// nearest returns the definitions of a name with the strongest evidence.
func (s site) nearest(name string, keep func(Definition) bool) meaning {
	all := s.where(name, keep)
	if len(all) == 0 {
		return byName(nil)
	}
	near := [...]func(Node) bool{
		SameFile:    func(n Node) bool { return n.File == s.file },
		SamePackage: func(n Node) bool { return modules.SamePackage(s.module(s.file), s.module(n.File)) },
		Imported:    func(n Node) bool { return s.importsAll(n.File) },
	}
	for evidence, isNear := range near {
		if found := slices.DeleteFunc(slices.Clone(all), func(n Node) bool { return !isNear(n) }); len(found) > 0 {
			return meaning{found, Evidence(evidence)}
		}
	}
	return byName(all)
}

func (g *Graph) module(file int) modules.File {
	f := &g.Files[file]
	return modules.File{Path: f.Path, Package: f.Package, Language: f.Language()}
}

// importsAll reports whether the site's file imports every name of another.
func (s site) importsAll(other int) bool {
	return slices.ContainsFunc(s.Outline(s.file).Imports, func(imp facts.Import) bool {
		return imp.Name == facts.All && slices.ContainsFunc(s.Resolver().Resolve(s.file, imp.Path), func(file int) bool {
			return file == other || modules.Implements(s.module(other), s.module(file))
		})
	})
}

// member finds a name in a type that the site can see, or else in its bases.
func (s site) member(typeName, name string, hops int) meaning {
	if typeName == "" {
		return meaning{}
	}
	visible := func(d Definition) bool { return d.Scope() != facts.Local || d.File == s.file }
	if m := s.nearest(typeName+"."+name, visible); m.evidence < UniqueName || m.found() && !s.language.Closed {
		return m
	}
	return s.inherited(s.nearest(typeName, func(d Definition) bool { return d.Type() }), name, hops)
}

// inherited finds a name in the bases of some types.
func (s site) inherited(types meaning, name string, hops int) meaning {
	if hops == 0 || types.evidence == AmbiguousName {
		return meaning{}
	}
	for _, typ := range types.targets {
		for _, base := range s.bases(typ) {
			m := s.site(base.To.File, 0).member(s.Symbol(base.To).Name, name, hops-1)
			if m.found() {
				return meaning{m.targets, max(m.evidence, base.Evidence, types.evidence)}
			}
		}
	}
	return meaning{}
}

func (s site) qualified(ref facts.Ref) meaning {
	for head := ref.Qualifier; head != ""; head, _ = facts.Split(head) {
		imp, ok := s.binding(s.file, head)
		if !ok {
			continue
		}
		rest := strings.Split(ref.Qualifier[len(head):]+"."+ref.Name, ".")[1:]
		if found := s.follow(s.file, imp, rest, maxHops); len(found) > 0 || s.Resolver().Imported(s.file, imp) == nil {
			return meaning{found, Imported}
		}
		owners := meaning{s.follow(s.file, imp, rest[:len(rest)-1], maxHops), Imported}
		if m := s.inherited(owners, ref.Name, maxHops); m.found() || len(rest) == 1 && imp.Name == "" {
			return m
		}
		return s.anyMember(ref.Name)
	}
	if m := s.member(facts.Last(ref.Qualifier), ref.Name, maxHops); m.found() {
		return m
	}
	if s.language.Imports == filetype.ByCrate || s.language.Imports == filetype.ByPackage { // which can name a module in full
		if found := s.follow(s.file, facts.Import{}, strings.Split(ref.Qualifier+"."+ref.Name, "."), maxHops); len(found) > 0 {
			return meaning{found, Imported}
		}
	}
	return s.anyMember(ref.Name)
}
