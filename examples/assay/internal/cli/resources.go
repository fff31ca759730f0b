package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/config"
	"github.com/assay/assay/examples/assay/internal/servers"
	"github.com/assay/assay/mcp"
	"github.com/assay/assay/snapshot"
)

// externalTools returns the options that give an agent the web tools and the MCP servers, which run
// until stop is called.
func (a *app) externalTools(ctx context.Context, cfg *config.Config) (opts []assay.Option, stop func(), err error) {
	web, err := cfg.Web.Tools()
	if err != nil {
		return nil, nil, err
	}
	client, err := a.connect(ctx, cfg.MCP.Servers)
	if err != nil {
		return nil, nil, err
	}
	opts = []assay.Option{assay.WithTools(web...), assay.WithTools(client.Tools()...), assay.WithResources(client.Resources()...)}
	return opts, func() { client.Close() }, nil
}

func (a *app) connect(ctx context.Context, entries []config.Server) (*mcp.Client, error) {
	if len(entries) > 0 {
		defer a.log.Progress("Starting MCP servers").Stop()
	}
	client, warnings, err := servers.Connect(ctx, a.dir, entries)
	for _, warning := range warnings {
		a.log.Warn(warning)
	}
	return client, err
}

// restorable returns the servers whose state joins a snapshot.
func restorable(cfg *config.Config) []config.Server {
	return slices.DeleteFunc(slices.Clone(cfg.MCP.Servers), func(s config.Server) bool { return s.Snapshot == config.ServerSnapshot{} })
}

// saveResources adds the servers' state to a snapshot. The files are safe already, so what fails
// here is a warning.
func (a *app) saveResources(ctx context.Context, cfg *config.Config, taken *snapshot.Snapshot) {
	client, err := a.connect(ctx, restorable(cfg))
	if err != nil {
		a.log.Warn("no server's state is in the snapshot: " + err.Error())
		return
	}
	defer client.Close()
	for _, resource := range client.Resources() {
		if err := resource.Save(ctx, taken); err != nil {
			a.log.Warn(err.Error())
		} else {
			a.log.Say("Saved the state of %s.", resource.Name)
		}
	}
}

// restoreWithResources is "assay restore --resources". It changes nothing until every server has
// started and has saved its present state for the undo.
func (a *app) restoreWithResources(cmd *cobra.Command, wanted *snapshot.Snapshot, opts snapshot.RestoreOptions) error {
	cfg, err := a.settings(cmd)
	if err != nil {
		return err
	}
	entries := restorable(cfg)
	if len(entries) == 0 {
		return errors.New(`no MCP server has a snapshot setting: leave out --resources`)
	}
	client, err := a.connect(cmd.Context(), entries)
	if err != nil {
		return err
	}
	defer client.Close()
	if len(client.Resources()) < len(entries) {
		return errors.New("nothing is restored, because a server did not start: mend it, or leave out --resources")
	}
	restored, reverted, err := a.revertAll(cmd.Context(), wanted, opts, client.Resources())
	if err != nil {
		a.status = exitFailed
	}
	if restored == nil {
		return err
	}
	return errors.Join(err, a.answer(struct {
		*snapshot.Restored
		Resources []string `json:"resources"`
	}{restored, reverted}, func() { a.out.RestoredWith(wanted.ID, restored, reverted, a.restoreLine(restored.Undo)+" --resources") }))
}

// revertAll returns what it did to the files, and the names of the resources that it put back.
func (a *app) revertAll(ctx context.Context, wanted *snapshot.Snapshot, opts snapshot.RestoreOptions, resources []assay.Resource) (*snapshot.Restored, []string, error) {
	store, err := snapshot.Open("")
	if err != nil {
		return nil, nil, err
	}
	// Only Restore makes the undo snapshot, and by then a server that keeps its state in the project
	// has lost it. So the state is captured first, and moved there.
	staging, err := os.MkdirTemp(store.Dir(), "resources-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(staging)
	for _, resource := range resources {
		if err := resource.Capture(ctx, filepath.Join(staging, resource.Name)); err != nil {
			return nil, nil, fmt.Errorf("nothing is restored, because the present state of %s cannot be saved: %w", resource.Name, err)
		}
	}
	restored, err := wanted.RestoreWith(ctx, opts)
	if restored == nil {
		return nil, nil, err
	}
	reverted, failures := []string{}, []error{err}
	undo, err := store.Load(a.dir, restored.Undo)
	if err != nil {
		return restored, reverted, err
	}
	for _, resource := range resources {
		resource.Capture = func(_ context.Context, path string) error {
			return os.Rename(filepath.Join(staging, resource.Name), path)
		}
		if err := resource.Save(ctx, undo); err != nil {
			failures = append(failures, err)
		} else if err := resource.Revert(ctx, wanted); err != nil {
			failures = append(failures, err)
		} else {
			reverted = append(reverted, resource.Name)
		}
	}
	return restored, reverted, errors.Join(failures...)
}
