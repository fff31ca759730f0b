// Package briefing sums up a project for a model that has never seen it.
package briefing

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/verify"
)

// Bounds that keep a summary near a thousand tokens, plus the project's instructions.
const (
	maxLanguages   = 5
	maxListed      = 8
	maxLayoutLines = 40
	maxInstructed  = 30 // folders
)

// A Project is what is worth knowing before the first file is read.
type Project struct {
	Languages        []string // commonest first
	Frameworks       []string
	Suites           []Suite
	Layout           []string // one line for each entry at the root
	InstructionsFile string   // the root's AGENTS.md, or what stands in for it
	Instructions     string
	MoreInstructions []string // the paths of those below it
	Memory           string   // what the team wants every run to know
	Skills           []Skill
}

// Options say what a briefing is for.
type Options struct {
	Suites []verify.Suite // the host's, in place of those that would be found
	Window int            // of the model, in bytes
	// Warn is told of each file of instructions that the model does not get in full.
	Warn func(text string)
}

// Survey looks over tree, which holds the files of the folder dir without its dependency trees.
func Survey(tree fs.FS, dir string, opts Options) (*Project, error) {
	project := &Project{}
	for _, name := range instructionFiles() {
		if project.Instructions == "" {
			project.InstructionsFile, project.Instructions = name, quote(tree, name, opts.Window/8, opts.Warn)
		}
	}
	project.Memory, project.Skills = quote(tree, memoryFile, opts.Window/16, opts.Warn), skills(tree, opts.Warn)
	languages, frameworks, filesBelow := map[string]int{}, map[string]int{}, map[string]int{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		top, _, _ := strings.Cut(name, "/")
		filesBelow[top]++
		if language := languageOf(name); language != "" {
			languages[language]++
		}
		for _, framework := range frameworksIn(tree, name) {
			frameworks[framework]++
		}
		if instructs(tree, name) {
			project.MoreInstructions = append(project.MoreInstructions, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if all := project.MoreInstructions; len(all) > maxInstructed {
		opts.Warn(fmt.Sprintf("the model is told of the instructions of %d folders, and not of %s", maxInstructed, clip.List(all[maxInstructed:], maxListed)))
		project.MoreInstructions = all[:maxInstructed]
	}
	project.Languages, project.Frameworks = commonest(languages, maxLanguages), commonest(frameworks, maxListed)
	if project.Layout, err = layout(tree, filesBelow); err != nil {
		return nil, err
	}
	project.Suites, err = suites(tree, dir, opts.Suites)
	return project, err
}

func commonest(counts map[string]int, limit int) []string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	return names[:min(limit, len(names))]
}

func layout(tree fs.FS, filesBelow map[string]int) ([]string, error) {
	entries, err := fs.ReadDir(tree, ".")
	if err != nil {
		return nil, err
	}
	var folders, files []string
	for _, entry := range entries {
		if !entry.IsDir() {
			files = append(files, entry.Name())
			continue
		}
		children, err := fs.ReadDir(tree, entry.Name())
		if err != nil {
			return nil, err
		}
		names := make([]string, len(children))
		for i, child := range children {
			names[i] = child.Name()
		}
		folders = append(folders, fmt.Sprintf("%s/ (%d files) %s", entry.Name(), filesBelow[entry.Name()], clip.List(names, maxListed)))
	}
	if rest := len(folders) - maxLayoutLines; rest > 0 {
		folders = append(folders[:maxLayoutLines], fmt.Sprintf("(%d more folders)", rest))
	}
	if len(files) > 0 {
		folders = append(folders, clip.List(files, maxLayoutLines))
	}
	return folders, nil
}
