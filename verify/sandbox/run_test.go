//go:build unix

package sandbox_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify/sandbox"
)

func run(t *testing.T, cmd sandbox.Command) sandbox.Exit {
	t.Helper()
	exit, err := open(t, testkit.Project(t, nil), sandbox.Options{}).Run(t.Context(), cmd)
	require.NoError(t, err)
	return exit
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// sleeper returns a command that waits, and by which its process is found: inside a sandbox, it may have another ID.
func sleeper() string { return fmt.Sprintf("sleep 600.%d", rand.Uint32()) }

func requireEnds(t *testing.T, sleeper string) {
	t.Helper()
	require.Eventually(t, func() bool {
		listed, err := exec.CommandContext(t.Context(), "ps", "-A", "-o", "args=").Output()
		return err == nil && !slices.Contains(strings.Split(string(listed), "\n"), sleeper)
	}, 20*time.Second, 10*time.Millisecond)
}

func TestStatusAndOutput(t *testing.T) {
	for script, want := range map[string]sandbox.Exit{
		"echo a; echo b >&2; echo c; exit 37":       {Code: 37, Output: "a\nb\nc\n"},
		"cat; echo after":                           {Output: "after\n"},
		"kill -KILL $$":                             {Code: 137},
		`printf 'a\377\376b'`:                       {Output: "a\uFFFD\uFFFDb"}, // one each, or a secret with such bytes is not masked
		"(: </dev/tty) 2>/dev/null || echo no-term": {Output: "no-term\n"},
	} {
		exit := run(t, sandbox.Command{Script: script})
		assert.Equal(t, want, exit)
		assert.Equal(t, want.Code == 0, exit.OK())
	}
}

func TestFloodKeepsHeadAndTail(t *testing.T) {
	streamed := 0
	exit := run(t, sandbox.Command{
		Script: "echo first; yes é | head -c 3000000; echo last",
		Output: writerFunc(func(p []byte) { streamed += len(p) }),
	})
	assert.Equal(t, 3_000_011, streamed)
	assert.Regexp(t, `(?s)^first\n.*2976011 bytes of output cut.*last\n$`, exit.Output)
	assert.Less(t, len(exit.Output), 25_000)
	assert.True(t, utf8.ValidString(exit.Output))
}

func TestSlowReaderLosesNoOutput(t *testing.T) {
	streamed := 0
	run(t, sandbox.Command{Script: "echo; head -c 60000 /dev/zero", Output: writerFunc(func(p []byte) {
		streamed += len(p)
		time.Sleep(100 * time.Millisecond)
	})})
	assert.Equal(t, 60_001, streamed)
}

func TestBackgroundChildrenEndWithTheShell(t *testing.T) {
	testkit.Need(t, "bash")
	scripts := []string{"%s &", "set -m; %s &", "nohup %s >/dev/null 2>&1 & disown", "( (trap '' HUP TERM; %s) & )"}
	if runtime.GOOS == "linux" {
		scripts = append(scripts, "setsid %s &", "(setsid env -i %s >/dev/null 2>&1 </dev/null &)")
	}
	for _, script := range scripts {
		child := sleeper()
		started := fmt.Sprintf(script+"\nuntil ps -A -o args= | grep -qx '%[1]s'; do sleep 0.01; done", child)
		require.Equal(t, sandbox.Exit{}, run(t, sandbox.Command{Script: started, Timeout: time.Minute}))
		requireEnds(t, child)
	}
}

func TestACommandIsHeldToItsLimits(t *testing.T) {
	t.Parallel()
	ws := open(t, testkit.Project(t, nil), sandbox.Options{Policy: sandbox.Policy{MaxMemory: 64 << 20, MaxProcesses: 20}})
	limits := map[string]string{"for i in $(seq 30); do sleep 600 & done; wait": "more than 20 processes. The setting `sandbox.max_processes`"}
	if runtime.GOOS == "linux" {
		limits["for i in 1 2 3; do dd if=/dev/zero bs=30M count=1 | sleep 600 & done; wait"] = "more than 64 MiB of memory. The setting `sandbox.max_memory_mb`"
	}
	for script, want := range limits {
		exit, err := ws.Run(t.Context(), sandbox.Command{Script: script, Timeout: time.Minute})
		require.NoError(t, err)
		assert.Equal(t, 137, exit.Code)
		assert.Contains(t, exit.Output, want)
	}
}

func TestNothingWaitsForAPerson(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git", "python3")
	dir := testkit.Project(t, testkit.Files{"f": ""})
	testkit.Shell(t, dir, testkit.Commit+"; git config user.name test; git config user.email test@example.com"+
		"; git config core.editor 'sleep 600;:'; git config core.pager 'sleep 600'; echo x > f")
	ws := open(t, dir, sandbox.Options{})
	for _, script := range []string{
		"read -r -p 'Sure? ' answer", "python3", "python3 -c 'input()'", "sh", "git -p log", "git add -p", "git commit -a",
		"git commit --amend", "$EDITOR f", "$PAGER f", "cp f g; rm -i g",
	} {
		exit, err := ws.Run(t.Context(), sandbox.Command{Script: script, Timeout: time.Minute})
		require.NoError(t, err, script)
		assert.False(t, exit.TimedOut, script)
	}
}

func TestTimeoutEndsEveryKindOfHang(t *testing.T) {
	t.Parallel()
	for _, hang := range []string{
		"kill -STOP $$", "exec >&- 2>&-; sleep 600", "mkfifo p; cat p", "while :; do :; done", "yes >&2", "cat /dev/zero",
	} {
		t.Run(hang, func(t *testing.T) {
			t.Parallel()
			exit := run(t, sandbox.Command{Script: hang, Timeout: 500 * time.Millisecond})
			assert.True(t, exit.TimedOut)
			assert.Less(t, len(exit.Output), 25_000)
		})
	}
}

func TestTimeoutEndsWhatIgnoresTerm(t *testing.T) {
	child := sleeper()
	exit := run(t, sandbox.Command{Script: "trap '' TERM; " + child + " & wait", Timeout: time.Second})
	assert.True(t, exit.TimedOut)
	assert.Equal(t, 137, exit.Code)
	requireEnds(t, child)
}

func TestTimeoutIsNeverOK(t *testing.T) {
	exit := run(t, sandbox.Command{Script: "trap 'echo tidied; exit 0' TERM; sleep 600 & wait", Timeout: time.Second})
	assert.Contains(t, exit.Output, "tidied")
	assert.False(t, exit.OK())
}

func TestCancelEndsTheCommand(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	child := sleeper()
	_, err := open(t, testkit.Project(t, nil), sandbox.Options{}).Run(ctx, sandbox.Command{
		Script: "trap '' TERM; " + child + " & sleep 0.1; echo; wait", Output: writerFunc(func([]byte) { cancel() }),
	})
	require.ErrorIs(t, err, context.Canceled)
	requireEnds(t, child)
}

func TestCommandEndsWhenTheHostIsKilled(t *testing.T) {
	if child := os.Getenv("ACT_AS_HOST"); child != "" {
		script := "$(command -v setsid) " + child + " & sleep 0.2; echo; wait"
		_, _ = open(t, os.Getenv("PROJECT"), sandbox.Options{}).Run(t.Context(), sandbox.Command{Script: script, Output: os.Stdout})
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	host := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	child := sleeper()
	host.Env = append(os.Environ(), "ACT_AS_HOST="+child, "PROJECT="+t.TempDir())
	stdout, err := host.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, host.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, host.Process.Kill())
	require.Error(t, host.Wait())
	requireEnds(t, child)
}

func TestExecutorGetsACompleteCommand(t *testing.T) {
	dir := testkit.Project(t, testkit.Files{"sub/f": ""})
	executor := &recorder{}
	ws := open(t, dir, sandbox.Options{Policy: sandbox.Policy{Executor: executor}})
	_, err := ws.Run(t.Context(), sandbox.Command{Script: "make", Dir: "sub", Env: []string{"TERM=xterm"}, Output: io.Discard})
	require.NoError(t, err)
	got := executor.commands[0]
	assert.Equal(t, sandbox.Command{
		Script: "make", Dir: dir + "/sub", Env: got.Env, Purpose: sandbox.Work, Timeout: sandbox.DefaultTimeout, Output: io.Discard,
		Confinement: got.Confinement,
	}, got)
	assert.Subset(t, got.Env, []string{"TERM=xterm", "PAGER=cat", "PATH=" + os.Getenv("PATH")})
	assert.NotContains(t, got.Env, "TERM=dumb")

	for why, cmd := range map[string]sandbox.Command{
		"outside": {Dir: ".."}, "no such": {Dir: "missing"}, "not a directory": {Dir: "sub/f"},
		"KEY=VALUE": {Env: []string{"A"}}, "negative": {Timeout: -1}, "unknown purpose": {Purpose: "fun"},
	} {
		_, err := ws.Run(t.Context(), cmd)
		assert.ErrorContains(t, err, why)
	}
}

func TestEnvironmentKeepsToolchainsAndNoSecret(t *testing.T) {
	kept := []string{"GOFLAGS=-mod=mod", "LC_TIME=C", "CARGO_HOME=/c", "npm_config_cache=/n", "CONDA_PREFIX=/a@b", "GIT_AUTHOR_NAME=A"}
	for _, pair := range append(kept,
		"OPENAI_API_KEY=hunter2", "GOOGLE_APPLICATION_CREDENTIALS=hunter2", "NPM_TOKEN=hunter2", "CARGO_REGISTRY_TOKEN=hunter2",
		"npm_config__auth=hunter2", "UV_INDEX_X_PASSWORD=hunter2", "DATABASE_URL=hunter2", "BASH_ENV=hunter2",
		"MAVEN_OPTS=-Dhttp.proxyPassword=hunter2", "PIP_FIND_LINKS=https://a.example/?token=hunter2",
		"GOPROXY=https://me:hunter2@a.example,https://hunter2@b.example/x,direct", "ftp_proxy=me:hunter2/@proxy.example:80",
	) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	policy := sandbox.Policy{Env: map[sandbox.Purpose][]string{sandbox.Setup: {"NPM_TOKEN", "MODE=fast", "NOT_SET_ANYWHERE"}}}
	ws := open(t, testkit.Project(t, nil), sandbox.Options{Policy: policy})
	exit, err := ws.Run(t.Context(), sandbox.Command{Script: "env"})
	require.NoError(t, err)
	assert.NotContains(t, exit.Output, "hunter2")
	assert.Subset(t, strings.Split(exit.Output, "\n"),
		append(kept, "GOPROXY=https://a.example,https://b.example/x,direct", "ftp_proxy=proxy.example:80"))
	assert.Subset(t, policy.Environ(sandbox.Setup), []string{"NPM_TOKEN=hunter2", "MODE=fast"})
	assert.Len(t, policy.Environ(sandbox.Setup), len(policy.Environ(sandbox.Check))+2)

	exit, err = sandbox.Local{}.Exec(t.Context(), sandbox.Command{Script: "echo $NPM_TOKEN"})
	require.NoError(t, err)
	assert.Equal(t, "\n", exit.Output)
}

func TestACommandGetsItsTimeAgainWhileThatIsGranted(t *testing.T) {
	t.Parallel()
	testkit.NeedConfinement(t, sandbox.Available())
	asked := 0
	exit, err := open(t, t.TempDir(), sandbox.Options{}).Run(t.Context(), sandbox.Command{
		Script: "sleep 600", Timeout: 10 * time.Millisecond, Extend: func() bool { asked++; return asked < 3 },
	})
	require.NoError(t, err)
	assert.True(t, exit.TimedOut)
	assert.Equal(t, 3, asked)
}
