//go:build unix

package sandbox_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify/sandbox"
)

func TestABackgroundCommandGivesEachWholeLineOnce(t *testing.T) {
	t.Parallel()
	var calls []string
	ws := open(t, testkit.Project(t, nil), sandbox.Options{
		AroundRun: func(context.Context) (func(), error) {
			calls = append(calls, "begin")
			return func() { calls = append(calls, "end") }, nil
		},
		AfterRun: func(context.Context) string { return "a note" },
	})
	process, err := ws.Start(t.Context(), sandbox.Command{Script: `trap 'echo word; exit' TERM; printf 'one\npass'; sleep 600 & wait`})
	require.NoError(t, err)
	for process.LastOutput().IsZero() {
		time.Sleep(time.Millisecond)
	}
	assert.Equal(t, "one\n", process.Output())
	assert.Empty(t, process.Output())
	assert.Equal(t, []string{"begin"}, calls)

	exit, err := process.Stop()
	require.NoError(t, err)
	assert.Regexp(t, `^pass(Terminated.*\n)?word\na note$`, exit.Output)
	again, _ := process.Stop()
	assert.Equal(t, exit, again)
	assert.Equal(t, []string{"begin", "end"}, calls)
}

func TestABackgroundCommandIsConfinedAndItsOutputBounded(t *testing.T) {
	t.Parallel()
	testkit.NeedConfinement(t, sandbox.Available())
	outside := filepath.Join(t.TempDir(), "outside")
	ws := open(t, testkit.Project(t, nil), sandbox.Options{Policy: sandbox.Policy{DenyNetwork: []sandbox.Purpose{sandbox.Work}}})
	process, err := ws.Start(t.Context(), sandbox.Command{Script: "echo first; yes | head -c 1000000; touch " + outside + "; echo last"})
	require.NoError(t, err)
	<-process.Ended()
	output := process.Output()
	assert.Regexp(t, `(?s)^first\n.*bytes of output cut.*last\n$`, output)
	assert.Less(t, len(output), 25_000)
	assert.True(t, process.Isolated())
	assert.NoFileExists(t, outside)
	exit, err := process.Stop()
	require.NoError(t, err)
	assert.NotContains(t, exit.Output, "first")

	ws.SetMode(sandbox.Plan)
	_, err = ws.Start(t.Context(), sandbox.Command{Script: "true"})
	assert.ErrorIs(t, err, sandbox.ErrRefused)
}
