package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/config"
	"github.com/assay/assay/examples/assay/internal/models"
)

func addWorkerFlags(flags *pflag.FlagSet) {
	flags.String("pipeline", "", "the pipeline's `NAME`: default, or quick for no planner and no reviewer")
	flags.Bool("keep-contract", false, "add the tests that were written from the task to the project, if they pass")
	flags.String("candidates", "", "make this `NUMBER` of candidates at once, and apply the best")
	flags.StringArray("candidate-model", nil, "the `NAME` of a model for the candidates, which take them in turn (repeats)")
	flags.Bool("first-verified", false, "end the other candidates as soon as one is verified")
	flags.String("agent", "", "another agent's `COMMAND`, which reads the task from stdin and does the work")
	flags.StringArray("agent-env", nil, "pass the variable `NAME` on to that agent (repeats)")
	flags.StringArray("agent-dir", nil, "let that agent read and write this `FOLDER` (repeats)")
}

func pipelineOf(cfg *config.Config) []assay.Stage {
	stages := assay.DefaultPipeline()
	if cfg.Pipeline == "quick" {
		stages = assay.QuickPipeline()
	}
	if cfg.KeepContract {
		stages = append(stages, assay.KeepContract())
	}
	return stages
}

func candidateOptions(ctx context.Context, cfg *config.Config, main models.Choice) ([]assay.Option, error) {
	switch {
	case cfg.Candidates <= 1 && (len(cfg.CandidateModel) > 0 || cfg.FirstVerified):
		return nil, errors.New("--candidate-model and --first-verified need --candidates of 2 or more")
	case cfg.Candidates <= 1:
		return nil, nil
	case cfg.Agent != "" && len(cfg.CandidateModel) > 0:
		return nil, errors.New("an external agent chooses its own model: leave out --candidate-model")
	}
	candidates := assay.CandidateOptions{N: cfg.Candidates, FirstVerified: cfg.FirstVerified}
	for _, name := range cfg.CandidateModel {
		choice, err := main.Other(ctx, cfg, config.Endpoint{Name: name})
		if err != nil {
			return nil, err
		}
		candidates.Models = append(candidates.Models, choice.Open())
	}
	return []assay.Option{assay.WithCandidates(candidates)}, nil
}

func externalOptions(cfg *config.Config) ([]assay.Option, error) {
	if cfg.Agent == "" {
		if len(cfg.AgentEnv)+len(cfg.AgentDir) > 0 {
			return nil, errors.New("--agent-env and --agent-dir need --agent")
		}
		return nil, nil
	}
	external := assay.ExternalAgent{Command: cfg.Agent, Env: cfg.AgentEnv}
	for _, folder := range cfg.AgentDir {
		folder, err := filepath.Abs(folder)
		if err != nil {
			return nil, err
		}
		external.Folders = append(external.Folders, folder)
	}
	return []assay.Option{assay.WithExternalAgent(external)}, nil
}
