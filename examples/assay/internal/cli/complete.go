package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/screen"
	"github.com/assay/assay/providers/byname"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify/branch"
)

// maxHint bounds what a shell shows beside a choice.
const maxHint = 60

// addCompletions is called only when a shell asks. What a value can be is told from its name in the help,
// and one of which nothing is known gets no file names.
func (a *app) addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = false }) // those of a bare task
	for _, cmd := range tree(root) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if complete := a.flagCompletion(flag); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists, and has none yet
			}
		})
		if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = a.completeArgument
		}
	}
}

func (a *app) flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	if words, ok := map[string][]string{
		"provider":  byname.Names(),
		"mode":      {"plan", "normal", "auto"},
		"pipeline":  {"default", "quick"},
		"require":   {"verified", "no_regression", "tested", "unverified"},
		"effort":    {"low", "medium", "high"},
		"log-level": {"debug", "info", "warn", "error"},
		"preset":    {"default", "cheap", "thorough", "strict", "draft", "review", "code"},
		"transport": {"stdio", "http", "sse"},
		policyFlag:  {"smart", "always", "never"},
		"scripted":  {"honest", "wrong", "cheater"},
	}[flag.Name]; ok {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	switch value, _ := pflag.UnquoteUsage(flag); value {
	case "FILE", "PATH":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "FOLDER":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "REVISION":
		return choices(a.revisions)
	case "ID":
		return choices(a.runIDs)
	case "ROLE":
		return cobra.FixedCompletions([]string{assay.ContractWriter, assay.Planner, assay.Coder, assay.Tester, assay.Reviewer}, cobra.ShellCompDirectiveNoFileComp)
	default:
		return nil
	}
}

func (a *app) completeArgument(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	path := strings.TrimPrefix(cmd.CommandPath(), "assay ")
	switch name := argumentName(cmd, len(args)); {
	case name == "ID" && strings.HasPrefix(path, "runs "), path == "chat" && len(args) == 0 && cmd.Flags().Changed("resume"):
		return choices(a.runIDs)(cmd, args, typed)
	case name == "ID":
		return choices(a.snapshotIDs)(cmd, args, typed)
	case name == "NAME" && (path == "mcp get" || path == "mcp remove"):
		return choices(a.serverNames)(cmd, args, typed)
	case name == "FOLDER" || name == "SOURCE":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case slices.Contains([]string{"FILE", "CANDIDATES", "BEFORE", "AFTER", "FOCUS"}, name):
		return nil, cobra.ShellCompDirectiveDefault
	default:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}

// argumentName returns what a command's usage calls the argument at an index, or "" if there can be none.
func argumentName(cmd *cobra.Command, index int) string {
	names := strings.Fields(cmd.Use)[1:]
	if strings.Contains(cmd.Use, "...") {
		index = min(index, len(names)-1)
	}
	if index >= len(names) || strings.HasPrefix(names[0], "-") {
		return ""
	}
	return strings.Trim(names[index], "[].")
}

// A choice is a word to complete to.
type choice struct{ word, hint string }

// choices offers what list finds, in its order. A word that needs quotes is left out, since it may be a stranger's.
func choices(list func(*cobra.Command) []choice) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (offered []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, c := range list(cmd) {
			if strings.HasPrefix(c.word, typed) && shellWord(c.word) == c.word && !slices.Contains(args, c.word) {
				offered = append(offered, cobra.CompletionWithDesc(c.word, screen.Title(c.hint, maxHint)))
			}
		}
		return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// The lists below hold what could be read: a shell has no place for an error.

func (a *app) runIDs(cmd *cobra.Command) (found []choice) {
	runs, _ := a.runs(cmd.Context(), false)
	for _, run := range runs {
		if takes(cmd, run) {
			found = append(found, choice{run.ID, string(run.Stop) + ": " + run.Prompt})
		}
	}
	return found
}

func takes(cmd *cobra.Command, run assay.RunSummary) bool {
	switch cmd.Name() {
	case "show", "prune":
		return true
	case "chat":
		return run.Conversation
	case "resume":
		return run.Resumable
	default:
		return !run.Conversation && !run.ReadOnly
	}
}

func (a *app) snapshotIDs(*cobra.Command) (found []choice) {
	store, err := snapshot.Open("")
	if err != nil {
		return nil
	}
	infos, _ := store.List(a.dir)
	for _, info := range infos {
		found = append(found, choice{info.ID, string(info.Kind) + ", " + screen.Count(info.Files, "file")})
	}
	return found
}

func (a *app) serverNames(cmd *cobra.Command) (found []choice) {
	if cfg, err := a.settings(cmd); err == nil {
		for _, server := range cfg.MCP.Servers {
			found = append(found, choice{word: server.Name})
		}
	}
	return found
}

func (a *app) revisions(cmd *cobra.Command) (found []choice) {
	names, err := branch.Revisions(cmd.Context(), a.dir)
	if err != nil {
		return nil
	}
	for _, name := range append([]string{"HEAD"}, names...) {
		found = append(found, choice{word: name})
	}
	return found
}
