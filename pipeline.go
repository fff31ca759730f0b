package assay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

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

// The names of the built-in stages, as ledgers have them.
const (
	stageContract = "contract"
	stagePlan     = "plan"
	stageApprove  = "approve"
	stageSteps    = "steps"
	stageReview   = "review"
	stageVerdict  = "verdict"
)

// DefaultPipeline returns the stages that an Agent has without [WithPipeline], in a new slice to edit.
func DefaultPipeline() []Stage {
	return []Stage{WriteContract(), WritePlan(), ApprovePlan(), DoSteps(), ReviewChange(), Judge()}
}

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
// never see. It should come first, and must come before any change. It does nothing if the host gave a contract, or an acceptance check that the
// work could turn green. A test of the project's that fails is no such check: it may have nothing to do with the task.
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
	if needed, err := needsContract(ctx, run, base, dir, checks); !needed {
		return err
	}
	take := func(contract *verify.Contract) error {
		err := run.SetContract(ctx, contract)
		if errors.Is(err, ErrContractTooLate) {
			run.Emit(Event{Kind: EventWarning, Text: "going on without the contract: " + err.Error()})
			return nil
		}
		return err
	}
	return askForContract(ctx, run, take, tryTool("Run tests on a copy of the project as it is now, before you hand them in.",
		func(ctx context.Context, contract *verify.Contract) (verify.Status, string, error) {
			return contract.Try(ctx, base, dir, checks)
		}))
}

func mayWriteContract(checks verify.Options) bool {
	return checks.Contract == nil && checks.Policy.Mode != sandbox.Plan
}

// needsContract reports whether the host gave no acceptance check that fails on base. It notes all checks that do.
func needsContract(ctx context.Context, run *Run, base verify.Base, dir string, checks verify.Options) (bool, error) {
	run.Emit(Event{Text: "Running the checks before any change"})
	failing, err := verify.Failing(ctx, base, dir, checks)
	if err != nil {
		return false, &verdictError{err}
	}
	var names []string
	for _, check := range failing {
		names = append(names, check.Name)
	}
	if len(names) > 0 {
		run.Note(prompts.Render("failing", clip.List(slices.Compact(names), maxListed)))
	}
	return !slices.ContainsFunc(failing, func(check verify.Evidence) bool { return check.Source == verify.SourceAcceptance }), nil
}

// askForContract consults the writer. Take is not called if it hands in no tests.
func askForContract(ctx context.Context, run *Run, take func(*verify.Contract) error, more ...Tool) error {
	run.Emit(Event{Text: "Writing tests from the task"})
	submit := submitTool("submit_contract", "Hand in the tests.", func(in contractArgs) error {
		if len(in.Files) == 0 {
			return nil
		}
		contract := in.contract()
		contract.Supersedes = in.Supersedes
		return take(contract)
	})
	return consultOnTask(ctx, run, Profile{Name: ContractWriter}, prompts.Text("contract"), submit, more...)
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
	Steps []struct {
		Kind    string         `json:"kind"`
		Goal    string         `json:"goal"`
		Command string         `json:"command,omitempty" jsonschema:"what a command step runs"`
		Verify  string         `json:"verify,omitempty" jsonschema:"a shell command that passes once the step is done"`
		Args    schema.RawArgs `json:"args,omitempty" jsonschema:"for a kind that has a schema"`
	} `json:"steps"`
}

func writePlan(ctx context.Context, run *Run) error {
	planner, ok := run.Role(Planner)
	if hostPlanned := len(run.Task().Plan) > 0 && len(run.Steps()) == 0; !ok || hostPlanned {
		return run.Plan()
	}
	kinds, err := newStepKinds(run.Plugins())
	if err != nil {
		return err
	}
	run.Emit(Event{Text: "Planning"})
	var steps []Step
	submit := submitTool("submit_plan", "Hand in the plan.", func(in planArgs) (err error) {
		steps, err = kinds.accept(in)
		return err
	})
	if err := consultOnTask(ctx, run, planner, prompts.Render("plan", kinds), submit); err != nil {
		return err
	}
	return run.Plan(steps...)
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

// ApprovePlan returns the stage that puts the steps to the Approver, as [Run.Approve] does.
func ApprovePlan() Stage {
	return builtin(stageApprove, func(ctx context.Context, run *Run) error {
		if err := run.Plan(); err != nil {
			return err
		}
		return run.Approve(ctx, prompts.Render("planned", run.Steps()))
	})
}
