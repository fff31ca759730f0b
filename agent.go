package assay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/sandbox"
)

const defaultRepairs = 2

// An Agent carries out tasks. It is safe for concurrent use, on different folders.
type Agent struct {
	team      team
	tasks     taskOptions
	resources []Resource

	approver sandbox.Approver
	policy   sandbox.Policy
	stateDir string
	bounds   snapshot.Options
	store    *snapshot.Store

	ledger    Ledger
	logger    *slog.Logger
	telemetry *instruments
}

// A team is the models that work on something, and what they are given to work with.
type team struct {
	provider    providers.Provider
	settings    providers.Settings
	retry       providers.Retry
	plain       bool // no model is offered tools
	streaming   bool
	roles       map[string]Profile // a role that is switched off has none
	specialists map[string]Profile

	tools       []Tool
	retriever   Retriever
	hints       func(ctx context.Context, dir, output string) string
	aroundModel []Middleware[providers.Request, *providers.Response]
	aroundTool  []Middleware[providers.ToolCall, string]
}

// taskOptions are those that only a task has use for, and no conversation, question or review.
type taskOptions struct {
	pipeline   []Stage
	plugins    []StepPlugin
	kinds      stepKinds
	repairs    int
	stronger   providers.Provider // for the last repair
	external   *ExternalAgent     // does the workers' work
	candidates CandidateOptions
}

// New returns an Agent that works with the given model. It opens the state folder, and calls no model.
// It fails where commands cannot be confined, unless [WithPolicy] allows that. Give it a plain provider:
// the Agent retries by itself, as [WithRetry] says.
func New(provider providers.Provider, opts ...Option) (*Agent, error) {
	agent := &Agent{
		team:  team{provider: provider, streaming: true, roles: builtinRoles(), specialists: map[string]Profile{}},
		tasks: taskOptions{pipeline: DefaultPipeline(), plugins: builtinSteps(), repairs: defaultRepairs},
	}
	for _, opt := range slices.Concat([]Option{WithSpecialists(builtinSpecialists()...)}, opts) {
		if opt.apply == nil {
			continue
		}
		if err := opt.apply(agent); err != nil {
			return nil, err
		}
	}
	if _, taken := toolNamed(agent.team.tools, "git_log"); !taken { // a host's own has the name first
		agent.team.tools = append(agent.team.tools, readOnly(NewTool("git_log", "List the latest commits, or show one.", gitread.Log)))
	}
	if err := agent.checkOptions(); err != nil {
		return nil, err
	}
	var err error
	if agent.tasks.kinds, err = newStepKinds(agent.tasks.plugins); err != nil {
		return nil, err
	}
	if err := agent.openState(); err != nil {
		return nil, fmt.Errorf("opening the state folder: %w", err)
	}
	return agent, nil
}

// checkOptions checks the options against each other.
func (a *Agent) checkOptions() error {
	switch {
	case a.team.provider == nil && a.tasks.external == nil:
		return errors.New("an agent needs a provider")
	case slices.Contains(a.tasks.plugins, nil) || hasNil(a.team.aroundModel) || hasNil(a.team.aroundTool):
		return errors.New("a plugin or a middleware is nil")
	case a.tasks.candidates.N > 0 && len(a.resources) > 0:
		return errors.New("candidates cannot share a resource, since they would undo each other's work on it")
	case a.tasks.external != nil:
		if err := a.makeWayForExternal(); err != nil {
			return err
		}
	}
	return cmp.Or(a.checkTools(), a.tasks.checkPipeline(a.tasks.pipeline), a.policy.Validate())
}

func (a *Agent) openState() (err error) {
	a.store, err = snapshot.Open(a.stateDir)
	if err == nil && a.ledger == nil {
		a.ledger, err = OpenLedger(a.store.Dir())
	}
	return err
}

// RunTask is [New] followed by [Agent.RunTask], for a host with one task.
func RunTask(ctx context.Context, provider providers.Provider, task Task, opts ...Option) (*Result, error) {
	agent, err := New(provider, opts...)
	if err != nil {
		return nil, err
	}
	return agent.RunTask(ctx, task)
}

// checkTools finds at once the mistakes that would otherwise end a run half way.
func (a *Agent) checkTools() error {
	all := a.team.toolbox(nil, tools.NewFiles(nil))
	seen := map[string]bool{}
	for _, tool := range all {
		if err := tool.check(); err != nil {
			return err
		}
		if seen[tool.Spec.Name] {
			return fmt.Errorf("two tools are named %q", tool.Spec.Name)
		}
		seen[tool.Spec.Name] = true
	}
	for _, rule := range a.policy.Rules {
		if _, hosts := toolNamed(a.team.tools, rule.Pattern); rule.Kind == sandbox.KindTool && seen[rule.Pattern] && !hosts {
			return fmt.Errorf("a rule on tools cannot name %q, which is built in: give a rule on writes or commands, or narrow a role's tools", rule.Pattern)
		}
	}
	for _, profile := range slices.Concat(slices.Collect(maps.Values(a.team.roles)), a.Specialists()) {
		if err := profile.checkTools(all); err != nil {
			return err
		}
	}
	return nil
}

// Specialists returns, by name, the built-in profiles and those from [WithSpecialists].
func (a *Agent) Specialists() []Profile { return a.team.specialistList() }

func (t *team) specialistList() []Profile {
	profiles := slices.SortedFunc(maps.Values(t.specialists), func(a, b Profile) int { return strings.Compare(a.Name, b.Name) })
	for i := range profiles {
		profiles[i].Tools = slices.Clone(profiles[i].Tools) // all agents share the built-in ones
	}
	return profiles
}

// modelOf returns the provider that answers for a role.
func (t *team) modelOf(role string) providers.Provider {
	return t.roles[role].over(Profile{Provider: t.provider}).Provider
}

// window returns the smallest context window of any role, in tokens.
func (t *team) window() int {
	window := math.MaxInt32
	for role := range t.roles {
		window = min(window, cmp.Or(t.modelOf(role).Model().ContextWindow, providers.DefaultContextWindow))
	}
	return window
}

// canPrice is [Budget.canPrice] for the models of all roles.
func (t *team) canPrice(budget Budget) error {
	models := []providers.Provider{t.retry.Fallback}
	for _, role := range slices.Sorted(maps.Keys(t.roles)) {
		models = append(models, t.modelOf(role))
	}
	return budget.canPrice(models...)
}

// forReading returns the team of a question or a review, which is one role.
func (t team) forReading(role Profile) (team, error) {
	if _, none := t.provider.(noModel); none {
		t.provider = role.Provider
	}
	if t.provider == nil {
		return t, errors.New("questions and reviews need a provider: an external agent only does tasks")
	}
	t.roles = map[string]Profile{role.Name: role}
	return t, role.checkTools(t.toolbox(nil, nil))
}

// defaultExternalTime ends an external agent that hangs in a run without a limit of time.
const defaultExternalTime = 2 * time.Hour

// An ExternalAgent is another coding agent's command line, such as `claude -p`.
type ExternalAgent struct {
	// Command is run in the project for each step and repair, and reads what to do from its standard input.
	// What it prints is taken as its claim. If it fails, the run ends.
	Command string
	// Env adds to its environment, and no other command's: "NAME" passes a variable on, "NAME=value" sets one.
	Env []string
	// Folders lists absolute paths outside the project that it may read and write, such as its settings.
	Folders []string
}

// makeWayForExternal switches off the roles that the external agent replaces, or that have no model.
func (a *Agent) makeWayForExternal() error {
	delete(a.team.roles, Planner)
	if a.team.provider == nil {
		a.team.provider = noModel{}
		maps.DeleteFunc(a.team.roles, func(role string, p Profile) bool { return p.Provider == nil && role != Coder && role != Tester })
	}
	return a.tasks.external.widen(a.policy).Validate()
}

// noModel stands in for the provider of an Agent that has only an external one.
type noModel struct{}

func (noModel) Model() providers.Model { return providers.Model{Name: "none"} }

func (noModel) Generate(context.Context, providers.Request) (*providers.Response, error) {
	return nil, errors.New("there is no model, only an external agent")
}

func (e *ExternalAgent) widen(policy sandbox.Policy) sandbox.Policy {
	env := map[sandbox.Purpose][]string{sandbox.Work: slices.Concat(policy.Env[sandbox.Work], e.Env)}
	policy.Env, policy.Writable = env, slices.Concat(policy.Writable, e.Folders)
	return policy
}

// ask starts the external agent afresh, so it is told all that has happened.
func (e *ExternalAgent) ask(ctx context.Context, j *job, prompt string) (string, error) {
	parts := append([]string{j.notes.briefing}, j.notes.since(0, nil)...)
	parts = append(parts, prompts.Render("external", clip.List(j.dir.ChangedPaths(ctx), maxRecapPaths)), prompt)
	ws, err := j.dir.WorkspaceFor(e.Command, e.widen)
	if err != nil {
		return "", err
	}
	defer ws.Close()
	j.events.progress("Running " + clip.Line(e.Command, maxLabel))
	account, err := tools.MustRun(ctx, ws, sandbox.Command{
		Script: e.Command, Stdin: []byte(j.masked(strings.Join(parts, "\n\n")) + "\n"), Timeout: cmp.Or(j.task.Budget.Time, defaultExternalTime),
	})
	if err != nil {
		return "", fmt.Errorf("the external agent failed: %w", err)
	}
	return strings.TrimSpace(account), nil
}
