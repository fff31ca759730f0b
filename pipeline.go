package assay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/schema"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// A Stage is one part of a pipeline. Give the stages in their order to [WithPipeline] or [Task.Pipeline].
//
// The snapshot before the first stage and the verdict on the final tree are no stages, so no pipeline can lose
// them. A stage that has finished is not run again when the run is resumed. One that was cut short starts again,
// so make it safe to repeat. The same Stage may serve several runs, or the candidates of one, at once.
type Stage interface {
	// Name is 1 to 64 letters, digits, _ or -. A run that is resumed knows the stage by it.
	Name() string
	// Run does the stage's work. An error or a panic ends the run; [End] makes an error that says how.
	Run(ctx context.Context, run *Run) error
}

// NewStage makes a Stage of a function.
func NewStage(name string, run func(context.Context, *Run) error) Stage { return funcStage{name, run} }

type funcStage struct {
	name string
	run  func(context.Context, *Run) error
}

func (s funcStage) Name() string                            { return s.name }
func (s funcStage) Run(ctx context.Context, run *Run) error { return s.run(ctx, run) }

// A builtinStage is known to change the project only through the Run, so that what a person saves while it
// lasts is not taken for the run's doing.
type builtinStage struct {
	funcStage
	inner []Stage // that it runs
}

func builtin(name string, run func(context.Context, *Run) error, inner ...Stage) Stage {
	return builtinStage{funcStage{name, run}, inner}
}

// onlyPrepares reports whether the stage with this key is one of ours that come before the work, and change nothing.
func onlyPrepares(key string) bool {
	return key == stageContract || key == stagePlan || key == stageApprove
}

// stageNames returns the names of stages, and of those that built-in ones run.
func stageNames(stages []Stage) (names []string) {
	for _, stage := range stages {
		ours, _ := stage.(builtinStage)
		names = append(append(names, stage.Name()), stageNames(ours.inner)...)
	}
	return names
}

// has reports whether the task's pipeline has a stage of that name.
func (t Task) has(stage string) bool { return slices.Contains(stageNames(t.Pipeline), stage) }

// The names of the built-in stages, as ledgers have them.
const (
	stageContract = "contract"
	stagePlan     = "plan"
	stageApprove  = "approve"
	stageSteps    = "steps"
	stageReview   = "review"
	stageVerdict  = "verdict"
	stageKeep     = "keep_contract"
)

// DefaultPipeline returns the stages that an Agent has without [WithPipeline], in a new slice to edit.
func DefaultPipeline() []Stage {
	return []Stage{WriteContract(), WritePlan(), ApprovePlan(), DoSteps(), ReviewChange(), Judge()}
}

// QuickPipeline returns a contract, one worker and the verdict, in a new slice to edit. It has no planner and no reviewer.
// An Approver is still asked before the work begins.
func QuickPipeline() []Stage { return []Stage{WriteContract(), ApprovePlan(), DoSteps(), Judge()} }

// If runs stages only if condition holds when the run gets there. The condition may ask for [Run.Verdict], and
// must change nothing. A run that was cut short among the stages asks it again.
func If(condition func(context.Context, *Run) (bool, error), stages ...Stage) Stage {
	return builtin("if", func(ctx context.Context, run *Run) error {
		if holds, err := condition(ctx, run); err != nil || !holds {
			return err
		}
		return run.Do(ctx, stages...)
	}, stages...)
}

// AsStage makes a Stage of a plugin that needs no Args. It runs as a step would, with the plugin's description as
// its goal and one recovery, but is no part of the plan. If it fails again, the run ends with its error.
func AsStage(plugin StepPlugin) Stage {
	spec := plugin.Spec()
	step := Step{Kind: spec.Name, Goal: cmp.Or(spec.Description, spec.Name)}
	return builtin(spec.Name, func(ctx context.Context, run *Run) error {
		kinds, err := newStepKinds([]StepPlugin{plugin})
		if err == nil {
			err = kinds.checkStep(step)
		}
		var result StepResult
		if err == nil {
			result, err = run.RunPlugin(ctx, plugin, step)
		}
		if err != nil {
			return fmt.Errorf("the stage %s: %w", spec.Name, err)
		}
		if summary := clip.Middle(result.Summary, maxNote); summary != "" {
			run.Emit(Event{Text: summary})
			run.Note(spec.Name + ": " + summary)
		}
		return nil
	})
}

func checkStages(stages []Stage) error {
	for i, stage := range stages {
		if stage == nil {
			return fmt.Errorf("stage %d is nil", i+1)
		}
		if name := stage.Name(); !portableName.MatchString(name) {
			return fmt.Errorf("the stage name %q must be 1 to 64 letters, digits, _ or -", name)
		}
		ours, _ := stage.(builtinStage)
		if err := checkStages(ours.inner); err != nil {
			return fmt.Errorf("within %s: %w", stage.Name(), err)
		}
	}
	return nil
}

func (o *taskOptions) checkPipeline(stages []Stage) error {
	if len(stages) == 0 {
		return errors.New("a pipeline needs a stage")
	}
	if err := checkStages(stages); err != nil {
		return err
	}
	if from, _ := candidatesPart(stages); from < 0 && o.candidates.N > 0 {
		return errors.New("candidates begin at the stage DoSteps, which the pipeline lacks")
	}
	return nil
}

// WriteContract returns the stage in which the [ContractWriter] writes tests from the task alone, which the workers
// never see. It should come first, and must come before any change. It does nothing if the host gave a contract, or an acceptance
// check that the work could turn green. A test of the project's that fails is no such check: it may have nothing to do with the task.
//
// The acceptance checks get five seconds' start on the writer, which is stopped as soon as one is known to fail.
func WriteContract() Stage { return builtin(stageContract, writeContract) }

// draftArgs are a contract's tests, as its writer gives them.
type draftArgs struct {
	Files []struct {
		Path    string `json:"path"`
		Content string `json:"content"`
	} `json:"files" jsonschema:"new test files; none if the task cannot be tested"`
	Command string `json:"command" jsonschema:"runs only these tests, at the project's root"`
}

func (in draftArgs) contract() *verify.Contract {
	contract := &verify.Contract{Files: map[string]string{}, Command: in.Command}
	for _, file := range in.Files {
		contract.Files[file.Path] = file.Content
	}
	return contract
}

type contractArgs struct {
	draftArgs
	Supersedes []string `json:"supersedes,omitempty" jsonschema:"the names of existing tests that assert what the task asks to change"`
}

func writeContract(ctx context.Context, run *Run) error {
	base, checks := run.Checks()
	dir := run.Workspace().Dir()
	if _, ok := run.Role(ContractWriter); !ok || !mayWriteContract(checks) {
		return nil
	}
	return unlessACheckFails(ctx, run, base, dir, checks, func(ctx context.Context) error {
		return consultWriter(ctx, run, prompts.Text("contract"))
	})
}

// consultWriter makes what the writer hands in the run's contract.
func consultWriter(ctx context.Context, run *Run, prompt string) error {
	if run.Task().has(stageKeep) {
		prompt += "\n\n" + prompts.Text("contract_to_keep")
	}
	take := func(contract *verify.Contract) error {
		err := run.SetContract(ctx, contract)
		if errors.Is(err, ErrContractTooLate) {
			run.Emit(Event{Kind: EventWarning, Text: "going on without the contract: " + err.Error()})
			return nil
		}
		return err
	}
	base, checks := run.Checks()
	return askForContract(ctx, run, prompt, take, tryTool("Run tests on a copy of the project as it is now, before you hand them in.",
		func(ctx context.Context, contract *verify.Contract) (verify.Status, string, error) {
			return contract.Try(ctx, base, run.Workspace().Dir(), checks)
		}))
}

// reviseContract has the writer hold its tests against the user's corrections, while nothing has changed.
func reviseContract(ctx context.Context, run *Run) error {
	_, checks := run.Checks()
	if _, ok := run.Role(ContractWriter); !ok || checks.Contract == nil || run.Task().Verify.Contract != nil {
		return nil
	}
	if files, _, err := run.Diff(ctx); err != nil || len(files) > 0 {
		return err
	}
	return consultWriter(ctx, run, prompts.Render("revise_contract", checks.Contract))
}

func mayWriteContract(checks verify.Options) bool {
	return checks.Contract == nil && checks.Policy.Mode != sandbox.Plan
}

// headStart is how long the acceptance checks may run on the base before the model is asked.
const headStart = 5 * time.Second

// unlessACheckFails calls write unless an acceptance check fails on base, which it notes. Checks that are slow go on
// beside write, until either has an answer.
func unlessACheckFails(ctx context.Context, run *Run, base verify.Base, dir string, checks verify.Options, write func(context.Context) error) error {
	if len(checks.Accept)+len(checks.Checks)+len(checks.Live) == 0 {
		return write(ctx)
	}
	run.Emit(Event{Text: "Running the acceptance checks before any change"})
	checks.OnProgress = nil // it would cut into the writer's words
	racing, stop := context.WithCancel(ctx)
	defer stop()
	var (
		failing            string
		checkErr, writeErr error
	)
	checked := make(chan struct{})
	go func() {
		defer close(checked)
		defer recoverAs(&checkErr)
		if failing, checkErr = verify.FirstFailing(racing, base, dir, checks); racing.Err() != nil {
			checkErr = nil
		} else if failing != "" || checkErr != nil {
			stop()
		}
	}()
	select {
	case <-checked:
	case <-time.After(headStart):
	}
	if racing.Err() == nil {
		writeErr = write(racing)
	}
	stop()
	switch <-checked; {
	case checkErr != nil:
		return &verdictError{checkErr}
	case failing != "":
		run.Note(prompts.Render("failing", failing))
		return context.Cause(ctx) // a fault of the writer's no longer matters
	}
	return cmp.Or(writeErr, context.Cause(ctx))
}

// askForContract consults the writer. Take is not called if it hands in no tests.
func askForContract(ctx context.Context, run *Run, prompt string, take func(*verify.Contract) error, more ...Tool) error {
	run.Emit(Event{Text: "Writing tests from the task"})
	submit := submitTool("submit_contract", "Hand in the tests.", func(in contractArgs) error {
		if len(in.Files) == 0 {
			return nil
		}
		contract := in.contract()
		contract.Supersedes = in.Supersedes
		return take(contract)
	})
	return consultOnTask(ctx, run, Profile{Name: ContractWriter}, prompt, submit, more...)
}

func tryTool(doc string, try func(context.Context, *verify.Contract) (verify.Status, string, error)) Tool {
	return NewTool("try_contract", doc, func(ctx context.Context, _ *sandbox.Workspace, in draftArgs) (string, error) {
		status, output, err := try(ctx, in.contract())
		return fmt.Sprintf("Result: %s.\n%s", status.Title(), output), err
	})
}

// WritePlan returns the stage that settles the steps: those of [Task.Plan], else the [Planner]'s, else the whole task as
// one. A second one in a pipeline has the planner add to them.
func WritePlan() Stage { return builtin(stagePlan, writePlan) }

// maxPlannedSteps bounds a model's plan. A host's may be as long as it likes.
const maxPlannedSteps = 20

type planArgs struct {
	Title string `json:"title,omitempty" jsonschema:"the subject of a commit for the whole change"`
	Steps []struct {
		Kind    string         `json:"kind"`
		Goal    string         `json:"goal"`
		Command string         `json:"command,omitempty" jsonschema:"what a command step runs"`
		Verify  string         `json:"verify,omitempty" jsonschema:"a shell command that passes once the step is done"`
		Args    schema.RawArgs `json:"args,omitempty" jsonschema:"for a kind that has a schema"`
	} `json:"steps"`
}

func writePlan(ctx context.Context, run *Run) error {
	_, ok := run.Role(Planner)
	if hostPlanned := len(run.Task().Plan) > 0 && len(run.Steps()) == 0; !ok || hostPlanned {
		return run.Plan()
	}
	steps, err := askPlanner(ctx, run, "")
	if err != nil {
		return err
	}
	return run.Plan(steps...)
}

// askPlanner returns no steps if the planner cannot manage any. More follows its usual prompt.
func askPlanner(ctx context.Context, run *Run, more string) (steps []Step, err error) {
	kinds, err := newStepKinds(run.Plugins())
	if err != nil {
		return nil, err
	}
	run.Emit(Event{Text: "Planning"})
	submit := submitTool("submit_plan", "Hand in the plan.", func(in planArgs) (err error) {
		if steps, err = kinds.accept(in); err == nil {
			run.SetTitle(in.Title)
		}
		return err
	})
	err = consultOnTask(ctx, run, Profile{Name: Planner}, strings.TrimSpace(prompts.Render("plan", kinds)+"\n\n"+more), submit)
	return steps, err
}

func (kinds stepKinds) accept(plan planArgs) ([]Step, error) {
	if n := len(plan.Steps); n == 0 || n > maxPlannedSteps {
		return nil, fmt.Errorf("a plan needs 1 to %d steps, and this one has %d", maxPlannedSteps, n)
	}
	steps := make([]Step, len(plan.Steps))
	for i, s := range plan.Steps {
		steps[i] = Step{Kind: s.Kind, Goal: s.Goal, Command: s.Command, Verify: s.Verify, Args: json.RawMessage(s.Args)}
	}
	if err := kinds.check(steps); err != nil {
		return nil, err
	}
	return steps, nil
}

// ApprovePlan returns the stage that puts the steps to the Approver, as [Run.Approve] does. After a [Correction] the
// [Planner], if the plan is its own, makes another, and the Approver is asked again, ten times at most. Once a corrected plan is
// approved, the [ContractWriter] may mend its tests.
func ApprovePlan() Stage { return builtin(stageApprove, approvePlan) }

const maxCorrections = 10

func approvePlan(ctx context.Context, run *Run) error {
	if err := run.Plan(); err != nil {
		return err
	}
	var unplanned string // the corrections that only the workers can follow
	for corrections := 0; ; corrections++ {
		err := run.Approve(ctx, prompts.Render("planned", run.Steps())+unplanned)
		if err == nil && run.Corrected() {
			return reviseContract(ctx, run)
		}
		correction, ok := errors.AsType[*Correction](err)
		if !ok || corrections == maxCorrections {
			return err
		}
		if replanned, err := replan(ctx, run); err != nil {
			return err
		} else if !replanned {
			unplanned += "\n\nWith your correction: " + correction.Text
		}
	}
}

// replan reports whether there is a planner that has replaced its plan.
func replan(ctx context.Context, run *Run) (bool, error) {
	if _, ok := run.Role(Planner); !ok || !run.Task().has(stagePlan) || len(run.Task().Plan) > 0 {
		return false, nil
	}
	steps, err := askPlanner(ctx, run, prompts.Text("replan"))
	if err != nil || len(steps) == 0 {
		return false, err
	}
	return true, run.Replan(steps...)
}
