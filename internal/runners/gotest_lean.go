package runners

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

// CompileOnly returns KEY=VALUE pairs under which the command that [Suite.Only] gave for some Go tests generates no code for
// the others of their packages. Those are still type-checked, and the files in the copy stay as they are. It pays on a tree that
// is built only once. It comes after [Recorder.Arm].
func (r *Recorder) CompileOnly(tests []Test) ([]string, error) {
	if len(tests) == 0 || slices.ContainsFunc(tests, func(t Test) bool { return t.Runner != Go || t.Name == "" }) {
		return nil, nil
	}
	var folders, names []string
	for _, test := range tests {
		top, _, _ := strings.Cut(test.Name, "/")
		folders, names = append(folders, test.Group), append(names, top)
	}
	root, err := os.OpenRoot(r.copy)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for _, folder := range sortedSet(folders) {
		for name, lean := range withIdleTestsCut(root.FS(), folder, names) {
			standIn := r.path("switches", "lean"+strconv.Itoa(len(overlay.Replace)))
			overlay.Replace[filepath.Join(r.copy, name)], overlay.Replace[filepath.Join(r.project, name)] = standIn, standIn // it may be built at either
			if err := os.WriteFile(standIn, lean, 0o600); err != nil {
				return nil, err
			}
		}
	}
	if len(overlay.Replace) == 0 {
		return nil, nil
	}
	text, err := json.Marshal(overlay)
	if err != nil {
		return nil, err
	}
	file := r.path("switches", "overlay.json")
	return []string{"ASSAY_GO_OVERLAY=" + file, "ASSAY_GO_OVERLAY_FOR=" + goPattern(names)}, os.WriteFile(file, text, 0o600)
}

// withIdleTestsCut returns the test files of a folder, in which each test that cannot run returns at once. One that is named
// anywhere else might, and so might any if the tests start their own binary.
func withIdleTestsCut(tree fs.FS, folder string, wanted []string) map[string][]byte {
	sources, mentions := map[string][]byte{}, map[string]int{}
	entries, _ := fs.ReadDir(tree, folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if !strings.HasSuffix(name, ".go") {
			continue
		}
		source := readSource(tree, name)
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() >= maxSourceBytes || bytes.Contains(source, []byte("test.run")) {
			return nil
		}
		countTestNames(source, mentions)
		if strings.HasSuffix(name, "_test.go") {
			sources[name] = source
		}
	}
	lean := map[string][]byte{}
	for name, source := range sources {
		if cut := cutTests(source, func(test string) bool { return mentions[test] == 1 && !slices.Contains(wanted, test) }); len(cut) > len(source) {
			lean[name] = cut
		}
	}
	return lean
}

var goTestWord = lazy.Regexp(`\bTest[\pL\pN_]*`)

// countTestNames counts the words outside comments that may name a test.
func countTestNames(source []byte, counts map[string]int) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if strings.Contains(text, "Test") {
			for _, word := range goTestWord().FindAllString(text, -1) {
				counts[word]++
			}
		}
	}
}

// cutTests moves no line. The compiler drops what follows the return, and vet does not call it unreachable.
func cutTests(source []byte, isIdle func(test string) bool) []byte {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return source
	}
	var cut []byte
	done := 0
	for _, declaration := range file.Decls {
		fn, ok := declaration.(*ast.FuncDecl)
		if !ok || fn.Recv != nil || fn.Body == nil || fn.Type.Results != nil || fn.Name.Name == "TestMain" || !isIdle(fn.Name.Name) {
			continue
		}
		inside := int(fn.Body.Lbrace-file.FileStart) + 1
		cut, done = append(append(cut, source[done:inside]...), " if true { return };"...), inside
	}
	return append(cut, source[done:]...)
}
