// Package assay carries out a coding task with a language model, and then says what, independent of
// that model, checked the result.
//
//	agent, err := assay.New(anthropic.New("claude-sonnet-4-5"))
//	...
//	result, err := agent.RunTask(ctx, assay.Task{
//		Dir:    checkout,
//		Prompt: "Fix the rounding of late fees",
//		Accept: []string{"go test ./billing"},
//		Budget: assay.Budget{USD: 2},
//	})
//	if err == nil && result.Verdict == verify.Verified {
//		openPullRequest(result.Patch, result.Markdown())
//	}
//
// # A run
//
// [Agent.RunTask] takes a snapshot of the task's folder, from which package snapshot can undo the run. It briefs the
// model on the project, and changes the folder in place through the stages of a pipeline. By default they are:
//
//  1. [WriteContract]: unless the host gave an acceptance check that fails, a model writes tests from
//     the task alone, which the workers never see.
//  2. [WritePlan] and [ApprovePlan]: a planner makes a list of [Step] values, unless the host gave [Task.Plan].
//  3. [DoSteps]: each step is run by the [StepPlugin] of its kind.
//  4. [ReviewChange]: a reviewer reads the diff.
//  5. [Judge]: package verify judges the change, and the coder may repair what it objects to.
//
// [QuickPipeline] goes without the planner and the reviewer. [WithPipeline] orders these stages, [KeepContract] and the
// host's own, each a [Stage]. Every pipeline ends in a verdict on the final tree.
//
// # The result
//
// A [Result] has no field for success. Its [Stop] says how the run ended, and its Verdict what agreed
// with the change. Only checks that assay ran itself count towards that; the model's Claim does not.
//
// # Questions and reviews
//
// [Agent.Ask] answers a [Question] with claims whose citations have been checked, and [AskFor] adds a
// value of the host's own type. [Agent.Review] gives findings on a [Change], beside its verdict.
//
// # Extending a run
//
// Each role is a [Profile] over one loop, and can have its own prompt, tools and model. [NewTool] gives
// the model a function to call, and a [StepPlugin] gives the planner a kind of step. Both work through
// a [sandbox.Workspace], so they pass the same gate and are covered by the same undo as the built-in
// ones. [Task.Verify] adds checks and guards, and [Task.OnEvent] follows the run as it goes.
//
// # Long-lived hosts
//
// Every event goes into a [Ledger], and the same [Task.ID] resumes a run from there after a crash, on
// any machine. [WithPolicy] and [WithApprover] say what needs asking and who is asked, [Task.Edit] what
// may change, and a [Middleware] stands around model and tool calls. [Agent.Converse] holds a
// conversation in place of a task.
//
// The library never prints, changes directory, reads a configuration file or handles a signal. To test
// a host without a model, use package providers/scripted.
package assay
