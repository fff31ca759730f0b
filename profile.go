package assay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/textfile"
	"github.com/assay/assay/providers"
)

// The names of the built-in profiles. Coder and Tester are the workers: only they change the project.
const (
	ContractWriter = "contract_writer"
	Planner        = "planner"
	Coder          = "coder"
	Tester         = "tester"
	Reviewer       = "reviewer"
)

// A Profile is one way of putting a model to work. Fields left at zero are those of the built-in
// worker or specialist of the same name, else the coder's. One that has only a name must name one of those.
type Profile struct {
	Name        string
	Description string             // tells a worker when to delegate to a specialist
	Prompt      string             // the system prompt
	Tools       []string           // narrows the tools on offer to these names, which may include [ReadOnlyTools]; nil for all that are not reserved, and empty for none
	Provider    providers.Provider // in place of the Agent's
	Settings    providers.Settings // each in place of the one from [WithSettings]
	MaxTurns    int                // for one piece of work; [Budget.Turns] can only lower it
}

// ReadOnlyTools stands, among a Profile's Tools, for every tool that is read-only and not reserved.
const ReadOnlyTools = "read-only"

// knowledgeUpdate is the tool of package rag that the knowledge_builder gets where a host offers it.
const knowledgeUpdate = "knowledge_update"

// advisorTurns is how long a role that only reads may look around.
const advisorTurns = 15

func builtinRoles() map[string]Profile {
	return map[string]Profile{
		ContractWriter: {Name: ContractWriter, Prompt: prompts.Text(ContractWriter), MaxTurns: advisorTurns},
		Planner:        {Name: Planner, Prompt: prompts.Text(Planner), MaxTurns: advisorTurns},
		Coder:          {Name: Coder, Prompt: prompts.Text(Coder)},
		Tester:         {Name: Tester, Prompt: prompts.Text(Tester)},
		Reviewer:       {Name: Reviewer, Prompt: prompts.Text(Reviewer), MaxTurns: advisorTurns},
	}
}

// over fills the zero fields of p from defaults.
func (p Profile) over(defaults Profile) Profile {
	p.Name = cmp.Or(p.Name, defaults.Name)
	p.Description = cmp.Or(p.Description, defaults.Description)
	p.Prompt = cmp.Or(p.Prompt, defaults.Prompt)
	p.MaxTurns = cmp.Or(p.MaxTurns, defaults.MaxTurns)
	p.Settings = providers.Settings{
		Temperature:     cmp.Or(p.Settings.Temperature, defaults.Settings.Temperature),
		MaxOutputTokens: cmp.Or(p.Settings.MaxOutputTokens, defaults.Settings.MaxOutputTokens),
		Effort:          cmp.Or(p.Settings.Effort, defaults.Settings.Effort),
	}
	if p.Tools == nil {
		p.Tools = defaults.Tools
	}
	if p.Provider == nil {
		p.Provider = defaults.Provider
	}
	return p
}

// onlyNames reports whether p does no more than name a profile.
func (p Profile) onlyNames() bool {
	return p.sameAs(Profile{Name: p.Name, Description: p.Description})
}

// sameAs compares providers by identity: what is inside one is not ours to read, and may be in use.
func (p Profile) sameAs(other Profile) bool {
	if p.Provider != nil && !reflect.ValueOf(p.Provider).Comparable() || p.Provider != other.Provider {
		return false
	}
	p.Provider, other.Provider = nil, nil
	return reflect.DeepEqual(p, other)
}

// complete fills the zero fields of a profile that a host gave for some work.
func (t *team) complete(profile Profile) (Profile, error) {
	specialist, isSpecialist := t.specialists[profile.Name]
	switch {
	case profile.Name == Tester:
		return profile.over(t.roles[Tester]), nil
	case isSpecialist:
		return profile.over(specialist), nil
	case profile.Name != "" && profile.Name != Coder && profile.onlyNames(): // a slip must not earn the coder's tools
		return Profile{}, fmt.Errorf("there is no worker or specialist named %q", profile.Name)
	default:
		return profile.over(t.roles[Coder]), nil
	}
}

// pick returns those of tools that p asks for. Whoever may start a command may also read and stop it.
func (p Profile) pick(tools []Tool) []Tool {
	if slices.Contains(p.Tools, toolRun) {
		p.Tools = append(slices.Clip(p.Tools), toolCheckCommand)
	}
	return slices.DeleteFunc(tools, func(tool Tool) bool {
		implied := p.Tools == nil || tool.ReadOnly && slices.Contains(p.Tools, ReadOnlyTools)
		wanted := slices.Contains(p.Tools, tool.Spec.Name) || implied && !tool.Reserved
		return !wanted
	})
}

func (p Profile) checkTools(offered []Tool) error {
	for _, name := range p.Tools {
		if _, ok := toolNamed(offered, name); !ok && name != ReadOnlyTools && name != knowledgeUpdate {
			return fmt.Errorf("the profile %q asks for the tool %q, which is not on offer", p.Name, name)
		}
	}
	return nil
}

// softwareEngineer is the specialist that a conversation starts with.
const softwareEngineer = "software_engineer"

// maxProfileBytes is far more than any model's window leaves for a system prompt.
const maxProfileBytes = 1 << 20

var builtinSpecialists = sync.OnceValue(func() []Profile {
	var profiles []Profile
	for _, markdown := range prompts.Profiles() {
		profile, err := ParseProfile(markdown, nil)
		if err != nil {
			panic(err)
		}
		profiles = append(profiles, profile)
	}
	return profiles
})

// ParseProfile reads a profile from Markdown: the prompt, after front matter with a name and a description, and
// optionally tools, max_turns and model. If it names a model, provider is asked for that; it may be nil otherwise.
func ParseProfile(markdown []byte, provider func(model string) (providers.Provider, error)) (Profile, error) {
	if len(markdown) > maxProfileBytes {
		return Profile{}, fmt.Errorf("a profile may have %d bytes, and this one has %d", maxProfileBytes, len(markdown))
	}
	if err := textfile.Check(markdown); err != nil {
		return Profile{}, err
	}
	head, body, ok := textfile.FrontMatter(markdown)
	if !ok {
		return Profile{}, errors.New("a profile must be text that starts with front matter between two lines of ---")
	}
	var fields struct {
		Name, Description, Model string
		Tools                    nameList
		MaxTurns                 int `yaml:"max_turns"`
	}
	decoder := yaml.NewDecoder(bytes.NewBufferString(head))
	decoder.KnownFields(true)
	if err := decoder.Decode(&fields); err != nil && !errors.Is(err, io.EOF) {
		return Profile{}, fmt.Errorf("the profile's front matter takes name, description, tools, max_turns and model: %w", err)
	}
	profile := Profile{Name: fields.Name, Description: strings.TrimSpace(fields.Description), Prompt: body, Tools: fields.Tools, MaxTurns: fields.MaxTurns}
	var err error
	switch {
	case profile.Name == "" || profile.MaxTurns < 0:
		err = errors.New("a profile needs a name, and its max_turns cannot be negative")
	case fields.Model != "" && provider == nil:
		err = fmt.Errorf("the profile %q names the model %q, and no model can be chosen here", profile.Name, fields.Model)
	case fields.Model != "":
		profile.Provider, err = provider(fields.Model)
	}
	return profile, err
}

// A nameList is a YAML list, or names with commas between them.
type nameList []string

func (l *nameList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(l))
	}
	*l = strings.Fields(strings.ReplaceAll(node.Value, ",", " "))
	return nil
}
