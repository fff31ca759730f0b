package test_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
)

func TestNoSuiteRunsBeforeTheModelIsAsked(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.task.Accept, tr.task.Verify.Suites = []string{"true"}, []verify.Suite{{Command: "sleep 600"}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.task.OnEvent = func(event assay.Event) {
		if event.Kind == assay.EventModelReplied {
			cancel()
		}
	}
	model := scripted.New()
	_, err := tr.try(ctx, model)
	require.ErrorIs(t, err, context.Canceled)
	assert.Contains(t, heard(t, model, "submit_contract"), "Tests: `sleep 600`")
}

type checkFunc func(context.Context, verify.Input) (verify.Outcome, error)

func (checkFunc) Name() string { return "slow" }

func (f checkFunc) Run(ctx context.Context, in verify.Input) (verify.Outcome, error) {
	return f(ctx, in)
}

func TestASlowAcceptanceCheckGoesOnBesideTheWriter(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, check checkFunc, writer func(context.Context) error) *scripted.Provider {
		tr := newTrial(t, assay.WithPipeline(assay.WriteContract(), assay.WritePlan()),
			assay.WithModelMiddleware(func(ctx context.Context, from assay.Caller, req providers.Request, next nextModel) (*providers.Response, error) {
				if from.Role == assay.ContractWriter {
					if err := writer(ctx); err != nil {
						return nil, err
					}
				}
				return next(ctx, req)
			}))
		model := scripted.New()
		tr.task.Accept, tr.task.Verify.Checks = nil, []verify.Check{check}
		assert.Equal(t, assay.StopDone, tr.run(model).Stop)
		return model
	}
	t.Run("and stops it by failing", func(t *testing.T) {
		t.Parallel()
		writing := make(chan struct{})
		model := run(t, func(context.Context, verify.Input) (verify.Outcome, error) {
			<-writing
			return verify.Outcome{}, nil
		}, func(ctx context.Context) error {
			close(writing)
			<-ctx.Done()
			return ctx.Err()
		})
		assert.Contains(t, heard(t, model, "submit_plan"), "The acceptance check slow fails before any change")
	})
	t.Run("and ends with it", func(t *testing.T) {
		t.Parallel()
		var ended atomic.Bool
		model := run(t, func(ctx context.Context, _ verify.Input) (verify.Outcome, error) {
			if !ended.Load() {
				<-ctx.Done()
				ended.Store(true)
			}
			return verify.Outcome{}, nil
		}, func(context.Context) error { return nil })
		assert.Len(t, asked(model, "submit_contract"), 1)
		assert.NotContains(t, heard(t, model, "submit_plan"), "fails before any change")
	})
}

type retrieverFunc func(assay.Query) []assay.Hit

func (f retrieverFunc) Retrieve(_ context.Context, query assay.Query) ([]assay.Hit, error) {
	return f(query), nil
}

func TestNoLineIsRetrievedTwiceEvenAfterAResume(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithRetriever(retrieverFunc(func(query assay.Query) []assay.Hit {
		if query.Purpose == "" {
			return []assay.Hit{{Path: "CLAUDE.md", StartLine: 1, EndLine: 1, Text: "Think of rivers."}, {Path: "a.txt", StartLine: 1, EndLine: 2, Text: "Nile\nRhine"}}
		}
		return []assay.Hit{{Path: "a.txt", StartLine: 2, EndLine: 3, Text: "Rhine\nVolga"}}
	})))
	testkit.Write(t, tr.task.Dir, testkit.Files{"CLAUDE.md": "Think of rivers.\n"})
	tr.task.ID, tr.task.Plan = "rivers", []assay.Step{{Kind: "code", Goal: "One."}, {Kind: "code", Goal: "Two."}}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr.task.OnEvent = func(event assay.Event) {
		if event.Kind == assay.EventStepEnded {
			cancel()
		}
	}
	first, second := scripted.New(fix()), scripted.New()
	_, err := tr.try(ctx, first)
	require.ErrorIs(t, err, context.Canceled)
	tr.run(second)
	for _, told := range []string{heard(t, first, "write_file"), heard(t, second, "write_file")} {
		for _, line := range []string{"Think of rivers.", "Nile", "Rhine", "Volga"} {
			assert.Equal(t, 1, strings.Count(told, line), line)
		}
	}
	assert.NotRegexp(t, "Nile|Volga", heard(t, second, "submit_review"), "those are from before the change")
}
