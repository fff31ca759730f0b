//go:build unix

package tools_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/internal/test/testkit"
)

func withBackground(p project) context.Context {
	ctx, stop := tools.WithBackground(p.t.Context(), p.ws, func(text string) { p.t.Error(text) })
	p.t.Cleanup(stop)
	return ctx
}

func TestOnlyFourCommandsAreInTheBackground(t *testing.T) {
	t.Parallel()
	p := newProject(t, nil)
	ctx, sleep := withBackground(p), tools.RunArgs{Command: "echo up; sleep 600", Background: true}
	for range 4 {
		_, err := tools.Run(ctx, p.ws, sleep)
		require.NoError(t, err)
	}
	_, err := tools.Run(ctx, p.ws, sleep)
	require.ErrorContains(t, err, "stop one of [1 2 3 4]")

	said, err := tools.Check(ctx, p.ws, tools.CheckArgs{ID: 2, Stop: true})
	require.NoError(t, err)
	assert.Regexp(t, "^stopped", said)
	_, err = tools.Check(ctx, p.ws, tools.CheckArgs{ID: 2})
	require.ErrorContains(t, err, "the ids are [1 3 4]")
	said, err = tools.Run(ctx, p.ws, sleep)
	require.NoError(t, err)
	assert.Contains(t, said, "with id 5")
}

func TestABackgroundCommandCanFailOrBeRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, testkit.Files{"src/draft": "unsaved"})
	ctx := withBackground(p)
	_, err := tools.Run(ctx, p.ws, tools.RunArgs{Command: "rm -r src", Background: true})
	require.ErrorContains(t, err, "uncommitted work (src/draft)")

	_, err = tools.Run(ctx, p.ws, tools.RunArgs{Command: "printf 'port taken'; exit 3", Background: true})
	for err == nil {
		_, err = tools.Check(ctx, p.ws, tools.CheckArgs{ID: 1})
	}
	require.EqualError(t, err, "exit status 3\nport taken")
	assert.Contains(t, complaint(p, tools.Run, tools.RunArgs{Command: "true", Background: true}), "no command can run in the background")
}
