package doctor

import (
	"context"
	"strings"

	"github.com/assay/assay/examples/assay/internal/config"
	"github.com/assay/assay/verify/sandbox"
)

// confinement starts a command of each purpose as a run would.
func confinement(ctx context.Context, cfg *config.Config, dir string) Check {
	const name = "sandbox"
	if err := startCommands(ctx, cfg, dir); err != nil {
		return Check{name, Failed, err.Error(), "change the key sandbox"}
	}
	if cfg.Sandbox.Off {
		return Check{name, Warning, "it is switched off, so commands run with all your rights", "remove the key sandbox.off"}
	}
	mechanism, err := sandbox.InUse()
	if err != nil {
		return Check{name, Warning, err.Error(), "use Linux with bubblewrap or Landlock, or macOS; or run assay in a container"}
	}
	found := "commands are confined by " + mechanism.Name + ", and have the network"
	if denied := cfg.Sandbox.DenyNetwork; len(denied) > 0 {
		found = "commands are confined by " + mechanism.Name + ", with no network for: " + strings.Join(denied, ", ")
	}
	if mechanism.PassedOver != "" {
		found += " (" + mechanism.PassedOver + ")"
	}
	return Check{name, OK, found, ""}
}

// open returns the project as checks get it, without the rules, which are about a run's commands.
func open(cfg *config.Config, dir string) (*sandbox.Workspace, error) {
	policy := cfg.Policy()
	policy.Rules = nil
	return sandbox.Open(dir, sandbox.Options{Policy: policy})
}

func startCommands(ctx context.Context, cfg *config.Config, dir string) error {
	ws, err := open(cfg, dir)
	if err != nil {
		return err
	}
	defer ws.Close()
	for _, purpose := range []sandbox.Purpose{sandbox.Setup, sandbox.Work, sandbox.Check} {
		if _, err := ws.Run(ctx, sandbox.Command{Script: "true", Purpose: purpose, Timeout: toolchainTime}); err != nil {
			return err
		}
	}
	return nil
}
