package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/config"
	"github.com/assay/assay/examples/assay/internal/models"
	"github.com/assay/assay/examples/assay/internal/program"
	"github.com/assay/assay/providers"
)

// agentOptions puts the settings into the library's words.
func agentOptions(ctx context.Context, cfg *config.Config, main models.Choice) ([]assay.Option, error) {
	opts, err := modelOptions(ctx, cfg, main)
	if err != nil {
		return nil, err
	}
	candidates, candidatesErr := candidateOptions(ctx, cfg, main)
	external, externalErr := externalOptions(cfg)
	if err := cmp.Or(candidatesErr, externalErr); err != nil {
		return nil, err
	}
	opts = slices.Concat(opts, candidates, external)
	bounds := cfg.SnapshotBounds()
	policy := cfg.Policy()
	policy.Mode = cfg.RunMode()
	opts = append(opts,
		assay.WithPipeline(pipelineOf(cfg)...),
		assay.WithSettings(cfg.Settings()),
		assay.WithPolicy(policy),
		assay.WithSnapshotBounds(bounds.MaxFiles, bounds.MaxBytes),
		assay.WithoutRoles(cfg.SkipRoles...),
	)
	for _, plugin := range cfg.Plugins {
		opts = append(opts, assay.WithPlugins(program.Plugin(plugin)))
	}
	if cfg.Repairs != nil {
		opts = append(opts, assay.WithRepairs(*cfg.Repairs))
	}
	if cfg.NoStream {
		opts = append(opts, assay.WithoutStreaming())
	}
	if cfg.NoTools {
		opts = append(opts, assay.WithoutToolCalls())
	}
	return opts, nil
}

// modelOptions gives the roles, the last repair and the fallback their own models.
func modelOptions(ctx context.Context, cfg *config.Config, main models.Choice) ([]assay.Option, error) {
	others := cfg.Others()
	opened := map[*config.Endpoint]providers.Provider{}
	for _, key := range slices.Sorted(maps.Keys(others)) {
		choice, err := main.Other(ctx, cfg, *others[key])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		opened[others[key]] = choice.Open()
	}
	opts := []assay.Option{
		assay.WithEscalation(opened[&cfg.Escalation]),
		assay.WithRetry(providers.Retry{Fallback: opened[&cfg.Fallback]}),
	}
	for name, role := range cfg.Roles.ByName() {
		opts = append(opts, assay.WithRole(assay.Profile{Name: name, Provider: opened[&role.Endpoint], Settings: role.Settings()}))
	}
	return opts, nil
}
