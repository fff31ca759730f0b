package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify/sandbox"
)

// machine is a made-up home folder, state folder and neighbour around a project.
type machine struct {
	*testing.T
	top string
}

func newMachine(t *testing.T) machine {
	t.Helper()
	testkit.NeedConfinement(t, sandbox.Available())
	top, err := os.MkdirTemp("/var/tmp", "assay-test") //nolint:usetesting // commands do not see /tmp
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(top)) })
	top, err = filepath.EvalSymlinks(top)
	require.NoError(t, err)
	testkit.Write(t, top, testkit.Files{
		"project/f": "mine", "neighbour/f": "theirs", "state/snapshot": "hunter2", "state/0/copy/f": "copy", "state/1/copy/f": "hunter2",
		"home/notes": "hunter2", "home/.ssh/id": "hunter2", "home/.aws/credentials": "hunter2", "home/dotfiles/netrc": "hunter2",
		"home/.cargo/credentials.toml": "hunter2", "home/.cargo/bin/cargo": "", "home/.cargo/registry/index": "",
		"home/.npmrc": "//registry.example/:_authToken=hunter2", "home/.config/pip/pip.conf": "# password = x\nindex-url = https://a.example",
		"home/.m2/settings.xml": "<server><password>hunter2</password></server>", "home/.yarnrc.yml": "npmAuthToken: ${TOKEN}",
	})
	return machine{t, top}
}

func uses(mechanism string) bool {
	inUse, _ := sandbox.InUse()
	return inUse.Name == mechanism
}

func (m machine) path(name string) string { return filepath.Join(m.top, name) }

// cell is a workspace whose scripts find the machine's root in $TOP.
type cell struct {
	machine
	*sandbox.Workspace
}

func (m machine) open(dir string, opts sandbox.Options) cell {
	opts.Hidden = []string{m.path("state")}
	env := append([]string{"TOP=" + m.top, "HOME=" + m.path("home"), "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=", "CARGO_HOME=", "GIT_CONFIG_NOSYSTEM=1"}, opts.Env[sandbox.Work]...)
	opts.Env = map[sandbox.Purpose][]string{sandbox.Setup: env, sandbox.Work: env, sandbox.Check: env}
	return cell{m, open(m.T, m.path(dir), opts)}
}

// run hands the script to a second shell, so that confinement and not the gate is what stops it.
func (c cell) run(cmd sandbox.Command) sandbox.Exit {
	c.Helper()
	cmd.Env = append(cmd.Env, "SCRIPT="+cmd.Script)
	cmd.Script = "printenv SCRIPT | bash"
	exit, err := c.Run(c.Context(), cmd)
	require.NoError(c, err)
	return exit
}

func (c cell) can(scripts ...string) {
	c.Helper()
	for _, script := range scripts {
		exit := c.run(sandbox.Command{Script: script})
		assert.True(c, exit.OK(), "%s: %s", script, exit.Output)
	}
}

func (c cell) cannot(scripts ...string) {
	c.Helper()
	for _, script := range scripts {
		exit := c.run(sandbox.Command{Script: script})
		assert.False(c, exit.OK(), script)
		assert.Regexp(c, "Permission denied|not permitted|cross-device|Read-only file system|No such file|resource busy", exit.Output, script)
	}
}

func TestACommandWritesOnlyWhatIsItsOwn(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c := m.open("project", sandbox.Options{})
	c.can("mkdir -p a/b && echo x > a/b/f && ln a/b/f g && mv a/b/f h && rm -r a", `f=$(mktemp) && echo x > $f && mv $f .`,
		"echo x > /dev/null > /dev/stdout", "head -c1 /dev/urandom", "cat <(echo x) ../neighbour/f", "touch ~/.cargo/registry/new")
	c.cannot("echo x > ../neighbour/f", "touch ../new", "rm ../neighbour/f", "mv ../neighbour/f .", "ln ../neighbour/f hard",
		"ln -s ../neighbour/f soft && echo x > soft", "echo x > ~/.cargo/bin/cargo", "echo x > ~/.bashrc", "rm -r ../state")
	assert.FileExists(t, m.path("state/snapshot"))
	assert.Equal(t, "theirs", testkit.Read(t, m.top, "neighbour/f"))
	assert.False(t, c.run(sandbox.Command{Script: "echo x > f", ReadOnly: true}).OK())
	testkit.Write(t, m.top, testkit.Files{"neighbour/f": "the host is as free as before"})
}

func TestACommandReadsNoCredentials(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	require.NoError(t, os.Symlink("dotfiles/netrc", m.path("home/.netrc")))
	c := m.open("project", sandbox.Options{})
	c.cannot("cat ~/.ssh/id", "cat ~/.netrc", "cat ~/.npmrc", "cat ../state/snapshot", "ln ~/.ssh/id id")
	c.can("cat ~/.config/pip/pip.conf ~/.yarnrc.yml ~/.cargo/bin/cargo")
	assert.NotContains(t, c.run(sandbox.Command{Script: "grep -rh . $TOP"}).Output, "hunter2")
}

func TestTheHostAddsPaths(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c := m.open("project", sandbox.Options{Policy: sandbox.Policy{
		Writable: []string{m.path("shared"), m.path("project/out")}, Unreadable: []string{m.path("neighbour/f")},
		Readable: []string{m.path("home/.npmrc"), m.path("home/notes")},
	}})
	c.can("touch ../shared/new", "cat ~/.npmrc ~/notes", "rmdir out && ln -s ~ out")
	c.cannot("cat ../neighbour/f", "echo > ~/.npmrc", "echo > out/dotfiles/netrc")
	m.open("project", sandbox.Options{Policy: sandbox.Policy{Unconfined: true}}).can("cat ~/.ssh/id > ../new")

	part := sandbox.Options{Policy: sandbox.Policy{Unreadable: []string{m.path("project/f")}}}
	if uses("Landlock") {
		_, err := sandbox.Open(m.path("project"), part)
		require.ErrorContains(t, err, "cannot be hidden")
	} else {
		m.open("project", part).cannot("cat f")
	}
}

func TestAScratchCopyKeepsToItself(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c := m.open("state/0/copy", sandbox.Options{Disposable: true, Protected: []string{m.path("project")}, Policy: sandbox.Policy{Writable: []string{m.top}}})
	c.can("cat f $TOP/project/f > new", "touch $TOP/neighbour/new")
	c.cannot("cat ../../1/copy/f", "cat ../../snapshot", "echo x > $TOP/project/f", "mv $TOP/project $TOP/neighbour")
}

func TestTheTemporaryFolderIsPrivate(t *testing.T) {
	m := newMachine(t)
	t.Setenv("TMPDIR", t.TempDir())
	ws, err := sandbox.Open(m.path("project"), sandbox.Options{})
	require.NoError(t, err)
	first, second := cell{m, ws}, m.open("neighbour", sandbox.Options{})
	file := strings.TrimSpace(first.run(sandbox.Command{Script: `echo x > $TMPDIR/f && echo $TMPDIR/f`}).Output)
	first.can("cat " + file)
	second.cannot("cat " + file)
	if byName := "/tmp/" + filepath.Base(m.top); uses("bubblewrap") {
		first.can("echo x > "+byName, "cat "+byName)
		second.cannot("cat " + byName)
		assert.NoFileExists(t, byName)
	} else {
		first.cannot("touch " + byName)
	}
	require.NoError(t, ws.Close())
	assert.NoDirExists(t, filepath.Dir(file))
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /proc")
	}
	c := newMachine(t).open("project", sandbox.Options{})
	other := exec.CommandContext(t.Context(), "sleep", "600")
	other.Env = []string{"TOKEN=hunter2"}
	require.NoError(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() })
	c.cannot(fmt.Sprintf("cat /proc/%d/environ", other.Process.Pid))
	c.can("cat /proc/self/environ")

	if uses("bubblewrap") {
		return
	}
	// The thread that started the command would let it in, if it were still there.
	const script = `for f in /proc/$PPID/task/*/environ /proc/$PPID/environ; do read -rn1 c < $f && echo opened $f; done 2>/dev/null; echo tried`
	var commands sync.WaitGroup
	for range 20 {
		commands.Go(func() {
			exit, err := c.Run(t.Context(), sandbox.Command{Script: script})
			if assert.NoError(t, err) {
				assert.Equal(t, "tried\n", exit.Output)
			}
		})
	}
	commands.Wait()
}

func TestTheNetworkIsDeniedByPurpose(t *testing.T) {
	t.Parallel()
	c := newMachine(t).open("project", sandbox.Options{Policy: sandbox.Policy{DenyNetwork: []sandbox.Purpose{sandbox.Check}}})
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer tcp.Close()
	script := "echo > /dev/tcp/" + strings.Replace(tcp.Addr().String(), ":", "/", 1)
	c.can(script)
	assert.Regexp(t, "not permitted|refused", c.run(sandbox.Command{Script: script, Purpose: sandbox.Check}).Output)
	if uses("bubblewrap") {
		testkit.Need(t, "python3")
		const own = `python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname())'`
		assert.Equal(t, sandbox.Exit{}, c.run(sandbox.Command{Script: own, Purpose: sandbox.Check, Env: []string{"HOME=" + os.Getenv("HOME")}}))
	} else {
		udp := strings.Replace(script, "tcp", "udp", 1)
		assert.Contains(t, c.run(sandbox.Command{Script: udp, Purpose: sandbox.Check}).Output, "not permitted")
	}
}

func TestAnExecutorIsToldWhatToEnforce(t *testing.T) {
	t.Parallel()
	m, executor := newMachine(t), &recorder{}
	m.open("project", sandbox.Options{Policy: sandbox.Policy{Executor: executor, DenyNetwork: []sandbox.Purpose{sandbox.Work}}}).can("make")
	got := executor.commands[0].Confinement
	assert.Subset(t, got.Writable, []string{m.path("project"), got.Temp, m.path("home/.cargo/registry")})
	assert.Subset(t, got.Hidden, []string{m.path("state"), m.path("home"), m.path("home/.cargo/credentials.toml")})
	assert.True(t, got.DenyNetwork)
	assert.False(t, got.Optional)
}

func BenchmarkRun(b *testing.B) {
	for name, policy := range map[string]sandbox.Policy{"confined": {}, "unconfined": {Unconfined: true}} {
		b.Run(name, func(b *testing.B) {
			ws, err := sandbox.Open(b.TempDir(), sandbox.Options{Policy: policy, Hidden: []string{b.TempDir()}})
			require.NoError(b, err)
			defer ws.Close()
			for b.Loop() {
				_, err := ws.Run(b.Context(), sandbox.Command{Script: "true"})
				require.NoError(b, err)
			}
		})
	}
}

func TestACopyIsSeenInPlaceOfItsOriginalToo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if !uses("bubblewrap") {
		t.Skip("only bubblewrap can show a folder at another path")
	}
	testkit.Write(t, m.top, testkit.Files{"project/.git/objects/o": "object", "project/cache/f": "", "state/0/copy/.git/objects/info/alternates": ""})
	opts := sandbox.Options{Disposable: true, Protected: []string{m.path("project")}, AlsoAt: m.path("project")}
	c := m.open("state/0/copy", opts)
	c.can(`grep copy "$TOP/project/f"`, `echo new >"$TOP/project/f" && grep new f`, `grep object "$TOP/project/.git/objects/o"`)
	assert.False(t, c.run(sandbox.Command{Script: `echo x >"$TOP/project/.git/objects/o"`}).OK())
	assert.Equal(t, "mine", testkit.Read(t, m.top, "project/f"))

	opts.Writable = []string{m.path("project/cache")}
	m.open("state/0/copy", opts).can(`grep mine "$TOP/project/f"`, `echo x >"$TOP/project/cache/f"`)

	_, err := sandbox.Open(m.path("state/0/copy"), sandbox.Options{AlsoAt: m.path("project")})
	require.ErrorContains(t, err, "not a protected folder")
}
