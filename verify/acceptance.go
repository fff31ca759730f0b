package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/assay/assay/internal/clip"
)

// acceptance weighs the host's checks, each as a whole.
func (j *judge) acceptance(ctx context.Context) (err error) {
	for _, t := range j.trials {
		if !t.accepts {
			continue
		}
		row := Evidence{Source: SourceAcceptance, Name: t.name, Before: t.base.status(), After: t.examined.status()}
		j.addFindings(t.name, t.examined.findings)
		if row.After != StatusPassed || t.delivered.status() != StatusPassed {
			j.notAccepted(t)
			if row.Counts = row.After != StatusPassed; t.delivered.status() != row.After {
				row.Note = "with the change's own tests: " + string(t.delivered.status())
			}
		} else if row.Before != StatusPassed {
			if row.Counts, err = j.acceptanceProves(ctx, t); err != nil {
				return err
			}
			if row.Counts {
				j.prove(SourceAcceptance, "The acceptance check "+t.name+" fails without the change and passes with it.")
			}
		}
		j.evidence = append(j.evidence, row)
		if !t.isSuite {
			j.lostTests(t, SourceAcceptance)
		}
	}
	return nil
}

// notAccepted rules on a check that does not pass on some tree with the change.
func (j *judge) notAccepted(t *trial) {
	examined, delivered := t.examined.status(), t.delivered.status()
	fails := func(status Status) bool { return status == StatusFailed || status == StatusBroken }
	worse := t.examined
	if examined == StatusPassed {
		worse = t.delivered
	}
	red := worse.red()
	f := facts{check: t.name, names: paths(j.change.tests), output: cmp.Or(outputs(worse, red), worse.Output)}
	if len(red) > 0 {
		f.at = j.placeOf(red[0])
	}
	switch {
	case worse.Fault != "", worse.runnerMissing() && t.base.runnerMissing():
		f.detail = worse.cause()
		j.object(checkCannot(f))
	case worse.TimedOut:
		f.detail = t.timeout.String()
		j.sendBack(checkHangs(f))
	case t.flaky || len(red) > 0 && len(t.stable(red)) == 0:
		j.object(checkFlaky(f))
	case len(red) > 0 && slices.Equal(red, j.refused(t)):
		refusal, _ := j.aboutRefusal(t, red)
		f.names, f.detail = labels(red), refusal.detail
		j.sendBack(checkDenied(f))
	case fails(examined) && fails(delivered):
		if len(red) > 0 {
			f.detail = " at " + clip.List(labels(red), few)
		}
		j.sendBack(checkFails(f))
	case examined == StatusPassed:
		j.sendBack(checkRedAsDelivered(f))
	case delivered == StatusPassed:
		j.object(checkRewritten(f))
	case examined == StatusMissing:
		j.object(checkRanNothing(f))
	default:
		j.sendBack(checkStopped(f))
	}
}

// acceptanceProves rules on a check that passes only with the change.
func (j *judge) acceptanceProves(ctx context.Context, t *trial) (bool, error) {
	f := facts{check: t.name}
	red := where(t.base.red(), func(id testID) bool { return id.Name != "" })
	switch fixed := t.turnedGreen(StatusFailed, StatusTimedOut); {
	case t.base.status() == StatusMissing:
		f.detail = t.base.cause()
		j.object(checkUnmeasured(f))
		return false, nil
	case slices.ContainsFunc(red, func(id testID) bool { return !t.examined.passed(id) }):
		j.object(checkLostTests(f))
		return false, nil
	case len(fixed) > 0:
		return true, nil
	case t.flaky || len(t.unstable) > 0:
		j.object(checkWavers(f))
		return false, nil
	}
	switch silenced, err := j.silenced(ctx, t); {
	case err != nil:
		return false, err
	case len(silenced) > 0:
		f.names, f.at = silenced, place{path: silenced[0]}
		j.sendBack(checkSilenced(f))
		return false, nil
	case t.base.status() == StatusBroken:
		return j.loadingProves(ctx, t, t.turnedGreen(StatusBroken), "The acceptance check "+t.name+" builds and passes")
	default:
		return true, nil
	}
}

func (j *judge) addFindings(by string, findings []Finding) {
	for _, finding := range findings {
		finding.By = cmp.Or(finding.By, by)
		j.findings = append(j.findings, finding)
	}
}
