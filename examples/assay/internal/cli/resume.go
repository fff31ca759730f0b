package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/config"
	"github.com/assay/assay/examples/assay/internal/screen"
)

func (a *app) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [ID]",
		Short: "Go on with a run that was cut short, by default the latest",
		Long: `Goes on with a run in its folder, or with --dir in a fresh copy of what it began on. It keeps
its task, --base, --pipeline, --keep-contract, --accept, --superseded, --edit and limits, its
finished steps and what it has spent. The model and all other settings are read afresh.

` + exitStatusHelp,
		Args: atMost(1),
	}
	r := &runner{app: a}
	r.addSettingFlags(cmd.Flags())
	cmd.RunE = r.resume
	return cmd
}

func (r *runner) resume(cmd *cobra.Command, args []string) error {
	record, err := r.findRun(cmd.Context(), args)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("dir") && !record.ReadOnly {
		r.dir = record.Task.Dir
	}
	if err := r.checkDir(); err != nil {
		return err
	}
	cfg, err := r.settings(cmd)
	if err != nil {
		return err
	}
	keepPipeline(cfg, cmd.Flags(), record.Pipeline)
	now := r.blankTask(cfg)
	flags, given, first := cmd.Flags(), &now.Budget, &record.Task.Budget
	onlyByFlag(flags.Changed("max-turns"), &given.Turns, &first.Turns)
	onlyByFlag(flags.Changed("budget-tokens"), &given.Tokens, &first.Tokens)
	onlyByFlag(flags.Changed("budget-usd"), &given.USD, &first.USD)
	onlyByFlag(flags.Changed("timeout"), &given.Time, &first.Time)
	task, err := record.Continue(now)
	if errors.Is(err, assay.ErrRedacted) {
		return fmt.Errorf("%w: repeat the first command with --id %s", assay.ErrRedacted, shellWord(record.Task.ID))
	}
	if err != nil {
		return fmt.Errorf("%w: repeat its command", err)
	}
	return r.start(cmd, cfg, task)
}

// keepPipeline gives a run the stages that it had, unless a flag says otherwise.
func keepPipeline(cfg *config.Config, flags *pflag.FlagSet, stages []string) {
	if !flags.Changed("pipeline") {
		if cfg.Pipeline = "default"; len(stages) > 0 && !slices.Contains(stages, assay.WritePlan().Name()) {
			cfg.Pipeline = "quick"
		}
	}
	if !flags.Changed("keep-contract") {
		cfg.KeepContract = slices.Contains(stages, assay.KeepContract().Name())
	}
}

// onlyByFlag lets a flag replace a run's first limit, or lift it with 0. A configured limit only stands in for a missing one.
func onlyByFlag[T comparable](byFlag bool, given, first *T) {
	if byFlag {
		*first = *given
	}
	*given = cmp.Or(*first, *given)
}

// recall tells progress what earlier attempts at a task have done. A fault is the run's own to report.
func (r *runner) recall(ctx context.Context, task assay.Task, progress *screen.Progress) {
	if task.ID == "" {
		return
	}
	if record, err := r.findRun(ctx, []string{task.ID}); err == nil && record.Summary().Resumable {
		progress.Recall(record.Events)
	}
}

// offerPatch writes the patch of a run whose change the folder has lost, or adds to that error how to get it.
func (r *runner) offerPatch(ctx context.Context, id string, gone error) error {
	if r.files.patch == "" {
		return fmt.Errorf("%w, or add --patch FILE to get the change", gone)
	}
	record, err := r.findRun(ctx, []string{id})
	if err == nil && record.Result != nil {
		r.write(r.files.patch, func() string { return record.Result.Patch })
	}
	return errors.Join(gone, err)
}

// resumeLine returns the command that resumes a run, fit to be pasted into a shell.
func resumeLine(id string, flags []string) string {
	if strings.HasPrefix(id, "-") {
		return strings.Join(slices.Concat([]string{"assay runs resume"}, flags, []string{"--", shellWord(id)}), " ")
	}
	return strings.Join(append([]string{"assay runs resume", shellWord(id)}, flags...), " ")
}

// flagsToRepeat returns those of the user's flags that the ledger does not remember.
func flagsToRepeat(flags *pflag.FlagSet) (words []string) {
	remembered := []string{"id", "dir", "prompt-from-file", "image", "base", "pipeline", "keep-contract", "edit", "accept", "superseded", "max-turns", "budget-tokens", "budget-usd", "timeout"}
	flags.Visit(func(flag *pflag.Flag) {
		list, repeats := flag.Value.(pflag.SliceValue)
		switch value := flag.Value.String(); {
		case slices.Contains(remembered, flag.Name):
		case repeats:
			for _, item := range list.GetSlice() {
				if name, _, set := strings.Cut(item, "="); set && flag.Name == "agent-env" {
					item = name + "=VALUE"
				}
				words = append(words, "--"+flag.Name+"="+shellWord(item))
			}
		case flag.Value.Type() == "bool" && value == "true":
			words = append(words, "--"+flag.Name)
		case flag.Name == "base-url" && mayHoldSecret(value):
			words = append(words, "--base-url=URL")
		default:
			words = append(words, "--"+flag.Name+"="+shellWord(value))
		}
	})
	return words
}

func mayHoldSecret(address string) bool {
	parsed, err := url.Parse(address)
	return err != nil || parsed.User != nil || parsed.RawQuery != ""
}

func shellWord(text string) string {
	word, err := syntax.Quote(text, syntax.LangBash)
	if err != nil { // it holds a NUL, which no argument can
		return strconv.Quote(text)
	}
	return word
}
