package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
)

// guards applies the host's policy to the tree as delivered.
func (j *judge) guards(ctx context.Context) error {
	if len(j.change.listed) == 0 {
		return nil
	}
	guards := j.opts.Guards
	if !j.opts.NoSecretsGuard && !slices.ContainsFunc(guards, isSecretsGuard) {
		guards = slices.Concat([]Check{Secrets()}, guards)
	}
	for _, guard := range guards {
		found, err := j.runGuard(ctx, guard)
		if err != nil {
			return err
		}
		j.addFindings(guard.Name(), found.findings)
		status := found.status()
		j.evidence = append(j.evidence, Evidence{
			Source: SourceGuard, Name: guard.Name(), After: status, Counts: status != StatusPassed, Note: cmp.Or(found.Fault, found.Output),
		})
		switch status {
		case StatusPassed:
		case StatusFailed:
			places := make([]string, len(found.findings))
			for i, finding := range found.findings {
				places[i] = finding.String()
			}
			objection := cmp.Or(found.Output, clip.List(places, 1), "it gave no reason")
			f := facts{check: guard.Name(), detail: clip.Line(objection, maxCause)}
			if all := strings.TrimSpace(found.Output + "\n" + strings.Join(places, "\n")); all != f.detail {
				f.output = all
			}
			if len(found.findings) > 0 {
				f.at = place{found.findings[0].Path, found.findings[0].Line}
			}
			j.sendBack(guardObjects(f))
		default:
			j.object(guardSilent(facts{check: guard.Name(), detail: clip.Line(cmp.Or(found.Fault, "it ran out of time"), maxCause)}))
		}
	}
	return nil
}

func (j *judge) runGuard(ctx context.Context, guard Check) (*result, error) {
	if isSecretsGuard(guard) {
		return j.findSecrets(ctx)
	}
	c := &check{name: "the guard " + guard.Name(), host: guard, timeout: j.opts.CheckTimeout}
	return j.run(ctx, c, tree{"on the change", j.change.delivered})
}
