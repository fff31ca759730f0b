package assay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/internal/schema"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/verify/sandbox"
)

// A Step is one item of a plan.
type Step struct {
	// Kind names the plugin that runs the step: "code", "test", "command", or a host's own.
	Kind string `json:"kind"`
	Goal string `json:"goal"`
	// Command is what a "command" step runs.
	Command string `json:"command,omitempty"`
	// Verify is a shell command that must pass for the step to be confirmed. It steers the work,
	// and has no weight in the verdict. See [Task.Accept] for calling a tool instead.
	Verify string `json:"verify,omitempty"`
	// Args is a JSON object that fits the schema of the step's plugin.
	Args json.RawMessage `json:"args,omitempty"`
}

const (
	kindCode    = "code"
	kindTest    = "test"
	kindCommand = "command"
)

// checkTries is how often a step's Verify command may fail before the step is left unconfirmed.
const checkTries = 3

// DoSteps returns the stage that carries out the plan's steps, and runs afterEach when each has ended, however it
// ended. With no plan so far, the steps are those of [Task.Plan], or else the whole task is one.
func DoSteps(afterEach ...Stage) Stage {
	return builtin(stageSteps, func(ctx context.Context, run *Run) error {
		if err := run.Plan(); err != nil {
			return err
		}
		for i := 0; i < len(run.Steps()); i++ { // a stage may add steps
			if err := run.DoStep(ctx, i, afterEach...); err != nil {
				return err
			}
		}
		return nil
	}, afterEach...)
}

// EndIfStepFailed returns a stage that ends the run as [StopStepFailed] if any step so far is [StepFailed] or
// [StepUnconfirmed]. Give it to [DoSteps], so that no later step runs.
func EndIfStepFailed() Stage {
	return builtin("end_if_step_failed", func(_ context.Context, run *Run) error {
		for i, step := range run.Steps() {
			if step.Status == StepFailed || step.Status == StepUnconfirmed {
				return End(StopStepFailed, fmt.Sprintf("step %d is %s: %s", i+1, step.Status, clip.Line(step.Note, maxLabel)))
			}
		}
		return nil
	})
}

// Plugins returns the kinds of step: the built-in ones, and those from [WithPlugins].
func (r *Run) Plugins() []StepPlugin { return slices.Clone(r.opts.plugins) }

// Steps returns the plan, with how far each step has got. It is empty until [Run.Plan] is called.
func (r *Run) Steps() []StepReport { return slices.Clone(r.job.steps) }

// Plan adds steps to the plan, and tells the models and the host of it. In the first call, [Task.Plan] takes their place
// if it is set, the whole task is one step if there is none, and [Task.Finally] follows them.
func (r *Run) Plan(steps ...Step) error {
	if err := r.opts.kinds.check(steps); err != nil {
		return err
	}
	switch task := r.job.task; {
	case len(r.job.steps) > 0 && len(steps) == 0:
		return nil
	case len(r.job.steps) > 0:
		r.done.Added += len(steps)
	case len(task.Plan) > 0:
		steps = slices.Concat(task.Plan, task.Finally)
	case len(steps) > 0:
		steps = slices.Concat(steps, task.Finally)
	default:
		steps = slices.Concat([]Step{{Kind: kindCode, Goal: "Do the task."}}, task.Finally)
	}
	for _, step := range steps {
		r.job.steps = append(r.job.steps, StepReport{Step: step, Status: StepPending})
	}
	plan := make([]Step, len(r.job.steps))
	for i, step := range r.job.steps {
		plan[i] = step.Step
	}
	r.Note(prompts.Render("planned", plan))
	r.job.events.emit(Event{Kind: EventPlanned, Plan: plan})
	return nil
}

// interfaceHeading begins the note that holds the interface, by which that is also found when a run is resumed.
func interfaceHeading() string { return prompts.Text("interface") + "\n" }

// SetInterface tells every model and the host what the task left open, such as names, routes and formats, so that tests can be
// written before the code. Unlike a [Run.Note], it survives the shortening of a history.
func (r *Run) SetInterface(text string) {
	r.Note(interfaceHeading() + text)
	for line := range strings.Lines("The interface:\n" + text) {
		if line = strings.TrimSpace(line); line != "" {
			r.job.events.progress(line)
		}
	}
}

// Interface returns the text of the latest [Run.SetInterface], or "".
func (r *Run) Interface() string {
	return strings.TrimPrefix(r.job.notes.ofInterface(), interfaceHeading())
}

func (n *notes) ofInterface() string {
	for _, entry := range slices.Backward(n.journal) {
		if strings.HasPrefix(entry.text, interfaceHeading()) {
			return entry.text
		}
	}
	return ""
}

// consultOnTask is [Run.Consult] for the planner and the contract's writer, one of whom may fix an open interface.
// If the planner does, a contract that had to wait for that is written next.
func consultOnTask(ctx context.Context, run *Run, role Profile, prompt string, submit Tool, more ...Tool) error {
	var fixed atomic.Pointer[string]
	if mayFixInterface(run, role.Name) {
		more = append(slices.Clip(more), interfaceTool(&fixed))
	}
	err := run.Consult(ctx, role, prompt, submit, more...)
	text := fixed.Load()
	if text == nil || *text == run.Interface() {
		return err
	}
	if run.SetInterface(*text); err != nil || role.Name != Planner || !plansAfterContract(run) {
		return err
	}
	return writeContract(ctx, run)
}

// mayFixInterface is false where no contract would gain by it, and for the writer if a planner is yet to be asked.
func mayFixInterface(run *Run, role string) bool {
	task, steps := run.Task(), run.Steps()
	_, hasWriter := run.Role(ContractWriter)
	hasBegun := slices.ContainsFunc(steps, func(step StepReport) bool { return step.Status != StepPending })
	if !hasWriter || hasBegun || task.Verify.Contract != nil || !slices.Contains(stageNames(task.Pipeline), stageContract) {
		return false
	}
	if role == Planner {
		_, checks := run.Checks()
		return checks.Contract == nil || run.Interface() != ""
	}
	_, hasPlanner := run.Role(Planner)
	return !hasPlanner || len(task.Plan)+len(steps) > 0 || !plansAfterContract(run)
}

func plansAfterContract(run *Run) bool {
	stages := stageNames(run.Task().Pipeline)
	return slices.Index(stages, stagePlan) > slices.Index(stages, stageContract)
}

// SetStatus changes what is said of the step at index in [Run.Steps]. A step that is set to [StepPending] can be done again.
func (r *Run) SetStatus(index int, status StepStatus, note string) {
	r.job.steps[index].Status, r.job.steps[index].Note = status, clip.Middle(note, maxNote)
}

// DoStep carries out the step at index in [Run.Steps], unless it has ended, and then runs the stages that follow that
// step, unless they have. A step that fails is no error, since the verdict decides what that was worth.
func (r *Run) DoStep(ctx context.Context, index int, after ...Stage) error {
	prefix := fmt.Sprintf("step %d/", index+1) // whichever stage gets to the step
	ofStep := func(key string) bool { return strings.HasPrefix(key, prefix) }
	if !r.job.steps[index].Status.ended() {
		r.done.Stages = slices.DeleteFunc(slices.Clone(r.done.Stages), ofStep)
		if err := r.doStep(ctx, index); err != nil {
			return err
		}
	}
	if slices.Contains(r.done.Stages, prefix) {
		return nil
	}
	defer func(within string, followed *StepReport) { r.within, r.followed = within, followed }(r.within, r.followed)
	r.within, r.followed = prefix, new(r.job.steps[index])
	maps.DeleteFunc(r.seen, func(key string, _ int) bool { return ofStep(key) })
	if err := r.Do(ctx, after...); err != nil {
		return err
	}
	r.done.Stages = append(slices.DeleteFunc(slices.Clone(r.done.Stages), ofStep), prefix)
	return nil
}

// EndedStep returns, to a stage that runs after a step, that step. To any other it returns false.
func (r *Run) EndedStep() (StepReport, bool) {
	if r.followed == nil {
		return StepReport{}, false
	}
	return *r.followed, true
}

func (r *Run) doStep(ctx context.Context, index int) error {
	if err := r.refuseInPlanMode(); err != nil {
		return err
	}
	step := &r.job.steps[index]
	if step.Status == StepUnfinished {
		r.Note(prompts.Render("interrupted", index+1))
	}
	step.Status = StepUnfinished
	if err := r.save(ctx); err != nil {
		return err
	}
	r.job.events.emit(Event{Kind: EventStepStarted, Step: new(*step), StepIndex: index})
	if step.Kind != kindCommand {
		r.Retrieve(ctx, step.Kind, step.Goal)
	}
	err := r.carryOut(ctx, step)
	step.Note = clip.Middle(step.Note, maxNote)
	if err == nil {
		r.job.notes.add(fmt.Sprintf("Step %d is %s. %s", index+1, step.Status, step.Note), r.author(step.Step))
		err = r.save(ctx) // before anyone hears that the step has ended
	}
	r.job.events.emit(Event{Kind: EventStepEnded, Step: new(*step), StepIndex: index})
	return err
}

// carryOut runs a step and its Verify command, which can still reach what the step has started in the background.
func (r *Run) carryOut(ctx context.Context, step *StepReport) error {
	ctx, stopCommands := tools.WithBackground(ctx, r.Workspace(), r.job.events.warning)
	defer stopCommands()
	result, err := r.RunPlugin(ctx, r.opts.kinds.named(step.Kind).plugin, step.Step)
	if err == nil {
		step.Note = result.Summary
		return r.confirm(ctx, step)
	}
	if endsRun(ctx, err) {
		return err
	}
	step.Status, step.Note = StepFailed, err.Error()
	return nil
}

// author returns the session that did a step, if one did.
func (r *Run) author(step Step) *session {
	if work, ok := r.opts.kinds.named(step.Kind).plugin.(workStep); ok {
		return r.workers[work.worker]
	}
	return nil
}

// RunPlugin has a plugin carry out a step, which need not be in the plan. If that fails or panics, the coder may remove
// the cause, and the plugin runs once more.
func (r *Run) RunPlugin(ctx context.Context, plugin StepPlugin, step Step) (StepResult, error) {
	result, failure := r.callPlugin(ctx, plugin, step)
	if failure == nil || endsRun(ctx, failure) {
		return result, failure
	}
	if _, err := r.Work(ctx, Profile{Name: Coder}, prompts.Render("recover", r.failedStep(ctx, step, failure))); err != nil {
		return StepResult{}, err
	}
	return r.callPlugin(ctx, plugin, step)
}

// A failedStep is a step that went wrong, as the model is told of it.
type failedStep struct {
	Step    Step
	Failure string
}

func (r *Run) failedStep(ctx context.Context, step Step, failure error) failedStep {
	return failedStep{Step: step, Failure: r.job.withHints(ctx, failure.Error())}
}

func (r *Run) callPlugin(ctx context.Context, plugin StepPlugin, step Step) (result StepResult, err error) {
	if err := cmp.Or(context.Cause(ctx), r.refuseInPlanMode(), r.job.events.secrets.Vault.CheckLiteral(step.Command+string(step.Args))); err != nil {
		return StepResult{}, err
	}
	work := func(own context.Context, profile Profile, prompt string) (string, error) {
		account, err := r.Work(own, profile, prompt)
		if err != nil && own.Err() != nil && ctx.Err() == nil {
			return "", own.Err() // the plugin's own limit fails its step, not the run
		}
		return account, err
	}
	call := func() (err error) {
		defer recoverAs(&err)
		result, err = plugin.Run(ctx, &StepInput{Step: step, Workspace: r.Workspace(), Emit: r.Emit, Work: work})
		return err
	}
	switch plugin.(type) {
	case workStep, commandStep:
		err = call()
	default: // a host's code may write without the workspace
		err = r.job.dir.Act(ctx, call)
	}
	return result, err
}

// confirm runs the step's Verify command, and lets a worker mend what that finds.
func (r *Run) confirm(ctx context.Context, step *StepReport) error {
	if step.Verify == "" {
		step.Status = StepDone
		return nil
	}
	worker := Profile{Name: Coder}
	if step.Kind == kindTest {
		worker.Name = Tester
	}
	for try := 1; ; try++ {
		r.job.events.progress("Checking the step: " + step.Verify)
		failure := r.runStepCheck(ctx, step.Verify)
		switch {
		case failure == nil:
			step.Status = StepConfirmed
			return nil
		case ctx.Err() != nil:
			return failure
		case try == checkTries || errors.Is(failure, sandbox.ErrRefused):
			step.Status, step.Note = StepUnconfirmed, "Its verify command does not pass: "+failure.Error()
			return nil
		}
		if _, err := r.Work(ctx, worker, prompts.Render("step_check", r.failedStep(ctx, step.Step, failure))); err != nil {
			return err
		}
	}
}

func (r *Run) runStepCheck(ctx context.Context, command string) error {
	call, err := r.job.toolCheck(command)
	switch {
	case call != nil:
		err = call(ctx)
	case err == nil:
		_, err = tools.MustRun(ctx, r.Workspace(), sandbox.Command{Script: command, Purpose: sandbox.Check, Timeout: r.job.checks.CheckTimeout})
	}
	return err
}

func builtinSteps() []StepPlugin {
	return []StepPlugin{
		workStep{kind: kindCode, worker: Coder, doc: "The model reads, edits and runs commands until the goal is met."},
		workStep{kind: kindTest, worker: Tester, doc: "The model writes or extends tests."},
		commandStep{},
	}
}

// A workStep hands its goal to a worker.
type workStep struct{ kind, doc, worker string }

func (w workStep) Spec() providers.ToolSpec {
	return providers.ToolSpec{Name: w.kind, Description: w.doc}
}

func (w workStep) Run(ctx context.Context, in *StepInput) (StepResult, error) {
	account, err := in.Work(ctx, Profile{Name: w.worker}, prompts.Render("step", in.Step))
	return StepResult{Summary: account}, err
}

type commandStep struct{}

func (commandStep) Spec() providers.ToolSpec {
	return providers.ToolSpec{Name: kindCommand, Description: "Runs `command` in a shell, without the model."}
}

func (commandStep) Run(ctx context.Context, in *StepInput) (StepResult, error) {
	output, err := tools.MustRun(ctx, in.Workspace, sandbox.Command{Script: in.Step.Command})
	return StepResult{Summary: output}, err
}

// stepKinds is the plugins of an Agent, in the order in which the planner is offered them.
type stepKinds []stepKind

type stepKind struct {
	providers.ToolSpec
	plugin StepPlugin
	args   *schema.Object
}

func newStepKinds(plugins []StepPlugin) (stepKinds, error) {
	var kinds stepKinds
	for _, plugin := range plugins {
		spec := plugin.Spec()
		if !portableName.MatchString(spec.Name) {
			return nil, fmt.Errorf("the step kind %q must be 1 to 64 letters, digits, _ or -", spec.Name)
		}
		if kinds.named(spec.Name) != nil {
			return nil, fmt.Errorf("two plugins run steps of the kind %q", spec.Name)
		}
		args, err := schema.Parse(spec.Schema)
		if err != nil {
			return nil, fmt.Errorf("the schema of the step kind %q: %w", spec.Name, err)
		}
		kinds = append(kinds, stepKind{ToolSpec: spec, plugin: plugin, args: args})
	}
	return kinds, nil
}

func (kinds stepKinds) named(name string) *stepKind {
	if i := slices.IndexFunc(kinds, func(kind stepKind) bool { return kind.Name == name }); i >= 0 {
		return &kinds[i]
	}
	return nil
}

func (kinds stepKinds) check(steps []Step) error {
	for i, step := range steps {
		if err := kinds.checkStep(step); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

func (kinds stepKinds) checkStep(step Step) error {
	switch kind := kinds.named(step.Kind); {
	case kind == nil:
		names := make([]string, len(kinds))
		for i, known := range kinds {
			names[i] = known.Name
		}
		return fmt.Errorf("there is no kind %q; the kinds are %s", step.Kind, strings.Join(names, ", "))
	case strings.TrimSpace(step.Goal) == "":
		return errors.New("it has no goal")
	case step.Kind == kindCommand && strings.TrimSpace(step.Command) == "":
		return errors.New("a command step needs a command")
	default:
		return kind.args.Check(step.Args)
	}
}
