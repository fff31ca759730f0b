package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/config"
	"github.com/assay/assay/examples/assay/internal/input"
	"github.com/assay/assay/examples/assay/internal/models"
	"github.com/assay/assay/examples/assay/internal/screen"
	"github.com/assay/assay/examples/internal/decode"
	"github.com/assay/assay/providers"
)

// How much is read of a file before the library gets to judge its size.
const (
	maxPromptFile = 2 << 20
	maxImageFile  = 20 << 20
)

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run TASK",
		Short: "Have a model do a task, and judge the change",
		Long: `Takes a snapshot, has the model plan and do the task in the project's folder, and
judges the change. "assay restore" takes it back. With --branch, the folder stays as it is.

` + exitStatusHelp,
		SuggestFor: []string{"fix", "do"},
	}
	cmd.RunE = a.newRunner(cmd).run
	return cmd
}

// A runner is "assay run" or the bare "assay TASK", with the flags that are no settings.
type runner struct {
	*app
	id, promptFile string
	base, branch   string
	images, edit   []string
	files          reportFiles
	unattended     bool // nobody is asked, even on a terminal
	onlyReads      bool // it asks or reviews, so there is no plan to approve
}

func (a *app) newRunner(cmd *cobra.Command) *runner {
	r := &runner{app: a}
	flags := cmd.Flags()
	flags.StringVar(&r.promptFile, "prompt-from-file", "", "read the task from `FILE`; - is stdin")
	flags.StringArrayVar(&r.images, "image", nil, "show the model a PNG, JPEG, GIF or WebP `FILE` (repeats)")
	flags.StringVar(&r.id, "id", "", "name the run; the same `ID` again resumes it, or gives its result")
	flags.StringVar(&r.base, "base", "", "the task is about what has changed since this git `REVISION`")
	flags.StringArrayVar(&r.edit, "edit", nil, "let the run change only what matches this `GLOB`, such as 'src/**' (repeats)")
	r.addSettingFlags(flags)
	return r
}

// addSettingFlags adds the flags that also serve a run which is resumed.
func (r *runner) addSettingFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&r.branch, "branch", "", "work on a copy of the last commit, and commit the change to a new branch of this `NAME`")
	flags.Bool("no-retrieval", false, "give the model no index: no retrieved code, search or known errors")
	addModelFlags(flags)
	addWorkerFlags(flags)
	addLimitFlags(flags)
	addCheckFlags(flags)
	addLogFlags(flags)
	r.files.addFlags(flags)
}

func (r *runner) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	cfg, err := r.settings(cmd)
	if err != nil {
		return err
	}
	task, err := r.task(ctx, cfg, args)
	if err != nil {
		return err
	}
	for _, name := range []string{"id", "base"} { // a script's unset variable must not pass for no flag
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	return r.start(cmd, cfg, task)
}

func (r *runner) start(cmd *cobra.Command, cfg *config.Config, task assay.Task) error {
	if err := r.files.check(); err != nil {
		return err
	}
	if err := r.prepareBranch(cmd, &task); err != nil {
		return err
	}
	result, err := r.runWithProgress(cmd.Context(), cfg, task)
	if errors.Is(err, assay.ErrChangeGone) {
		return r.offerPatch(cmd.Context(), task.ID, err)
	}
	if result == nil {
		return err
	}
	r.advise(err)
	return r.conclude(cmd.Context(), cfg, result, resumeLine(result.RunID, flagsToRepeat(cmd.Flags())))
}

func (r *runner) advise(err error) {
	if advice := models.Advice(err); advice != "" {
		r.log.Fail(fmt.Errorf("%w: %s", err, advice))
	}
}

// blankTask returns what the settings say about any task.
func (r *runner) blankTask(cfg *config.Config) assay.Task {
	checks := cfg.AgentChecks()
	checks.Accept = nil // the ledger keeps only the task's own
	return assay.Task{
		Dir: r.dir, Accept: cfg.Accept, Verify: checks,
		Budget: assay.Budget{Turns: cfg.MaxTurns, Tokens: cfg.BudgetTokens, USD: cfg.BudgetUSD, Time: cfg.Timeout},
	}
}

func (r *runner) task(ctx context.Context, cfg *config.Config, args []string) (assay.Task, error) {
	task := r.blankTask(cfg)
	task.ID, task.Base, task.Edit = r.id, r.base, r.edit
	var err error
	if task.Prompt, err = r.prompt(ctx, args); err != nil {
		return task, err
	}
	if strings.TrimSpace(task.Prompt) == "" {
		return task, errors.New(`the task is empty: say what should be done, as in assay "Fix the failing test"`)
	}
	for _, name := range r.images {
		image, err := readImage(ctx, name)
		if err != nil {
			return task, err
		}
		task.Images = append(task.Images, image)
	}
	return task, nil
}

func (r *runner) prompt(ctx context.Context, args []string) (string, error) {
	if r.promptFile == "" {
		return strings.Join(args, " "), nil
	}
	if len(args) > 0 {
		return "", errors.New("give the task either as an argument or with --prompt-from-file, not both")
	}
	return readPrompt(ctx, r.promptFile)
}

func readPrompt(ctx context.Context, name string) (string, error) {
	data, err := input.File(ctx, name, maxPromptFile)
	if err != nil {
		return "", err
	}
	return decode.Text(name, data)
}

func readImage(ctx context.Context, name string) (providers.Image, error) {
	data, err := input.File(ctx, name, maxImageFile)
	if err != nil {
		return providers.Image{}, err
	}
	switch kind := http.DetectContentType(data); kind {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return providers.Image{MediaType: kind, Data: data}, nil
	default:
		return providers.Image{}, fmt.Errorf("%s is no picture that a model can read: save it as PNG, JPEG, GIF or WebP", name)
	}
}

func (r *runner) runWithProgress(ctx context.Context, cfg *config.Config, task assay.Task) (*assay.Result, error) {
	return withAgent(ctx, r, cfg, task.OnEvent, func(agent *assay.Agent, progress *screen.Progress, show func(assay.Event)) (*assay.Result, error) {
		r.recall(ctx, task, progress)
		task.OnEvent = show
		return agent.RunTask(ctx, task)
	})
}

func stopStatus(stop assay.Stop, whenDone int) int {
	switch stop {
	case assay.StopDone:
		return whenDone
	case assay.StopCanceled:
		return exitInterrupted
	default:
		return exitFailed
	}
}

func (r *runner) conclude(ctx context.Context, cfg *config.Config, result *assay.Result, resume string) error {
	r.status = stopStatus(result.Stop, verdictStatus(cfg, &result.Report))
	r.save(r.files, result, result.Patch)
	document := struct {
		*assay.Result
		Branch *delivery `json:"branch,omitempty"`
	}{Result: result}
	if result.Recalled {
		r.log.Say("The run %s has ended already, and is not run again", result.RunID)
	}
	if r.branch != "" {
		document.Branch = r.deliver(ctx, result)
	}
	end := func(s *screen.Screen) {
		if made := document.Branch; made != nil {
			s.Say("Committed %.12s to the new branch %s", made.Commit, made.Name)
		}
		if !result.Stop.Final() {
			s.Resume(result.Stop, resume)
		}
		s.Ending(result)
	}
	if r.json {
		end(r.log)
	}
	return r.answer(document, func() {
		r.out.Result(result, r.restoreLine(result.Snapshot))
		end(r.out)
	})
}
