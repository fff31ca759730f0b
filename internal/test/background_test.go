package test_test

import (
	"context"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/snapshot"
)

// server answers each connection on a loopback port of its own choice, which it writes to a file. It leaves a file when it is told to end.
const server = `import signal, socket, sys
signal.signal(signal.SIGTERM, lambda *_: (open("farewell", "w").close(), sys.exit()))
listener = socket.create_server(("127.0.0.1", 0))
with open("port", "w") as file:
    file.write(str(listener.getsockname()[1]))
print("listening")
while True:
    connection, _ = listener.accept()
    print("served")
    connection.sendall(b"pong\n")
    connection.close()
`

const callServer = `until test -s port; do sleep 0.05; done; cat </dev/tcp/127.0.0.1/$(cat port)`

func inBackground(command string) scripted.Reply {
	return scripted.Call("run_command", scripted.Args{"command": command, "background": true})
}

func newServerTrial(t *testing.T) *trial {
	t.Helper()
	testkit.Need(t, "python3", "bash")
	tr := newTrial(t, assay.WithRepairs(0))
	testkit.Write(t, tr.task.Dir, testkit.Files{"server.py": server})
	return tr
}

func (tr *trial) assertServerIsGone() {
	tr.t.Helper()
	_, err := net.Dial("tcp", "127.0.0.1:"+tr.read("port"))
	assert.ErrorContains(tr.t, err, "refused")
}

func TestAServerLastsForItsStep(t *testing.T) {
	t.Parallel()
	tr := newServerTrial(t)
	tr.task.Plan = []assay.Step{{Kind: "code", Goal: "Serve.", Verify: callServer}, {Kind: "code", Goal: "Look again."}}
	check := scripted.Call("check_command", scripted.Args{"id": 1})
	model := scripted.New(inBackground("python3 server.py"), shell(callServer), check, fix(), scripted.Say("Done."), check)
	result := tr.run(model)

	said := heard(t, model, "write_file")
	assert.Regexp(t, `(?s)with id 1.*exit status 0\npong\n.*with id 1\n.*served\n.*each ends with its step`, said)
	assert.Equal(t, 1, strings.Count(said, "listening"))
	assert.Equal(t, assay.StepConfirmed, result.Steps[0].Status)
	tr.assertServerIsGone()

	require.Contains(t, result.Files, snapshot.Change{Path: "farewell", Kind: snapshot.Added})
	store, err := snapshot.Open(tr.state)
	require.NoError(t, err)
	undo, err := store.Load(tr.task.Dir, result.Snapshot)
	require.NoError(t, err)
	_, err = undo.RestoreWith(t.Context(), snapshot.RestoreOptions{RunOnly: true, RemoveAdded: true})
	require.NoError(t, err)
	assert.NoFileExists(t, filepath.Join(tr.task.Dir, "farewell"), "it was written between commands, and is still the run's")
}

func TestAProfileThatMayStartACommandMayStopIt(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithPipeline(assay.DoSteps()), assay.WithRole(assay.Profile{Name: assay.Coder, Tools: []string{"write_file", "run_command"}}))
	model := scripted.New(inBackground("echo up; sleep 600"), scripted.Call("check_command", scripted.Args{"id": 1, "stop": true}))
	tr.run(model)
	assert.Contains(t, heard(t, model, "write_file"), "\nstopped")
}

func TestAServerEndsWithARunThatIsCancelled(t *testing.T) {
	t.Parallel()
	tr := newServerTrial(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := shell("true")
	last.Before = func(context.Context) { cancel() }
	_, err := tr.try(ctx, scripted.New(inBackground("python3 server.py"), shell(callServer), last))
	require.ErrorIs(t, err, context.Canceled)
	tr.assertServerIsGone()
}

func TestABackgroundCommandIsHeldToWhatTheTaskMayEdit(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.task.Edit = []string{"greeting.txt"}
	testkit.Write(t, tr.task.Dir, testkit.Files{"late.sh": `trap 'touch stray' TERM; touch "$TMPDIR/up"; echo up; sleep 600 & wait`})
	result := tr.run(scripted.New(inBackground("sh late.sh; true"), shell(`until test -e "$TMPDIR/up"; do sleep 0.05; done`), fix()))
	assert.Len(t, result.Files, 1)
	assert.Contains(t, tr.warnings(), "took back changes to stray")
}
