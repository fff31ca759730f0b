package briefing

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/textfile"
)

const (
	maxSkills      = 30
	maxDescription = 300
)

// A Skill is a SKILL.md. The model is told only what it is for, and reads it when it needs it.
type Skill struct{ Name, Description, Path string }

// skills lists a skill that has no name by its folder's.
func skills(tree fs.FS, warn func(string)) []Skill {
	var found []Skill
	for _, folder := range []string{".assay", ".agents", ".claude"} {
		files, _ := fs.Glob(tree, folder+"/skills/*/SKILL.md")
		for _, file := range files {
			head, _, _ := textfile.FrontMatter([]byte(readInstructions(tree, file, warn)))
			name, description := nameAndDescription(head)
			name = clip.Line(cmp.Or(name, path.Base(path.Dir(file))), maxDescription)
			if !slices.ContainsFunc(found, func(s Skill) bool { return s.Name == name }) {
				found = append(found, Skill{Name: name, Description: clip.Line(description, maxDescription), Path: file})
			}
		}
	}
	var dropped []string
	for _, skill := range found[min(len(found), maxSkills):] {
		dropped = append(dropped, skill.Path)
	}
	if len(dropped) > 0 {
		warn(fmt.Sprintf("the model is told of %d skills, and not of %s", maxSkills, clip.List(dropped, maxListed)))
	}
	return found[:len(found)-len(dropped)]
}

// nameAndDescription reads a skill's front matter. Skills are written for agents that forgive what YAML does not,
// such as a colon in a bare sentence, so one entry that is not YAML spoils no other.
func nameAndDescription(head string) (name, description string) {
	head = strings.ReplaceAll(head, "\u00a0", " ")
	var fields struct{ Name, Description string }
	if yaml.Unmarshal([]byte(head), &fields) != nil {
		return looseField(head, "name"), looseField(head, "description")
	}
	return fields.Name, fields.Description
}

// looseField reads one entry by itself, and takes it as it stands if it is not YAML.
func looseField(head, key string) string {
	entry := regexp.MustCompile(`(?m)^` + key + `:.*(\n([ \t].*)?$)*`).FindString(head)
	var values map[string]string
	if yaml.Unmarshal([]byte(entry), &values) != nil {
		return strings.TrimSpace(strings.TrimPrefix(entry, key+":"))
	}
	return values[key]
}
