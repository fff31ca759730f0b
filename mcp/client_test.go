package mcp_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/mcp"
)

func TestMistakesInAConfigAreNamed(t *testing.T) {
	t.Parallel()
	const address = "http://127.0.0.1:1"
	for want, spoil := range map[string]func(*mcp.Config){
		"no fence":                  func(c *mcp.Config) { c.Allow = nil },
		"must start with a letter":  func(c *mcp.Config) { c.Name = "a__b" },
		"up to 32":                  func(c *mcp.Config) { c.Name = strings.Repeat("a", 33) },
		"two MCP servers":           func(c *mcp.Config) { c.Name = "other" },
		"either a command or a url": func(c *mcp.Config) { c.URL = address },
		"no url or headers":         func(c *mcp.Config) { c.Headers = map[string]string{"A": "b"} },
		"sse takes a url":           func(c *mcp.Config) { c.Transport = mcp.SSE },
		`not "pigeon"`:              func(c *mcp.Config) { c.Transport = "pigeon" },
		"must start with http":      func(c *mcp.Config) { c.Command, c.URL = "", "localhost:80" },
		"HTTP does not allow":       func(c *mcp.Config) { c.Command, c.URL, c.Headers = "", address, map[string]string{"A": "b\nC: d"} },
		"an entry has no name":      func(c *mcp.Config) { c.Env = []string{"=x"} },
		"negative":                  func(c *mcp.Config) { c.Timeout = -1 },
		"both capture and restore":  func(c *mcp.Config) { c.Capture = `save {"to": "{path}"}` },
		"must each have {path}":     func(c *mcp.Config) { c.Capture, c.Restore = `save {"to": "{path}"}`, "load" },
		"a JSON object":             func(c *mcp.Config) { c.StateProbe = "get [1]" },
	} {
		config := mcp.Config{Name: "app", Command: "true", Allow: []string{"a"}}
		spoil(&config)
		_, err := mcp.Connect(t.Context(), mcp.Config{Name: "other", Command: "true", ReadOnly: true}, config)
		require.ErrorContains(t, err, want)
	}
}

func TestTheFenceDecidesWhatIsOffered(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		allow    []string
		readOnly bool
		offered  []string
	}{
		"names on both pages": {[]string{"echo", "env"}, false, []string{"app__echo", "app__env"}},
		"a prefix":            {[]string{"s*"}, false, []string{"app__set", "app__save", "app__spawn"}},
		"read-only":           {nil, true, []string{"app__echo", "app__get"}},
		"both":                {[]string{"get", "set"}, true, []string{"app__get"}},
	} {
		config := untidy("")
		config.Allow, config.ReadOnly = c.allow, c.readOnly
		servers := connect(t, config)
		var names []string
		for _, tool := range servers.Tools() {
			names = append(names, tool.Spec.Name)
			assert.Equal(t, c.readOnly, tool.ReadOnly, name)
		}
		assert.Equal(t, c.offered, names, name)
		assert.Equal(t, c.offered, servers.Statuses()[0].Offered, name)
		assert.Contains(t, servers.Statuses()[0].Withheld, "crash", name)
		assert.Empty(t, servers.Resources(), name)
	}
}

func TestNamesAndSchemasSuitEveryModelService(t *testing.T) {
	t.Parallel()
	config := untidy("odd")
	config.Allow, config.StateProbe = []string{"*", "typo"}, "absent"
	servers := connect(t, config)
	answers := map[string]string{}
	for _, tool := range servers.Tools() {
		assert.Regexp(t, `^app__[a-zA-Z0-9_-]{1,59}$`, tool.Spec.Name)
		assert.JSONEq(t, `{"type": "object", "properties": {}, "required": []}`, string(tool.Spec.Schema))
		answers[tool.Spec.Name], _ = tool.Run(t.Context(), nil, nil)
	}
	assert.Len(t, servers.Tools(), 6)
	assert.Len(t, answers, 6)
	assert.Equal(t, "I am a_b", answers["app__a_b"])
	assert.Equal(t, "I am größe", answers["app__gr__e"])
	assert.Contains(t, named(servers, "app__either").Spec.Description, `"anyOf": [{"required":["a"]}]`)
	assert.Equal(t, []string{
		"MCP server app: app__huge is withheld: its schema is larger than 64 KiB",
		`MCP server app: it has no tool "typo"`, `MCP server app: it has no tool "absent"`,
	}, servers.Warnings())
}

func TestRepliesBecomeBoundedText(t *testing.T) {
	t.Parallel()
	servers := connect(t, untidy(""))
	pid := mustCall(t, servers, "app__pid", "")
	raw := func(result string) (string, error) {
		return call(t, servers, "app__raw", fmt.Sprintf(`{"text": %q}`, result))
	}
	for result, want := range map[string]string{
		`{"content": []}`:                 "(no output)",
		`{"structuredContent": {"n": 1}}`: `{"n":1}`,
		`{"content": [{"type": "text", "text": "a"}, {"type": "image", "data": "AA==", "mimeType": "image/png"}], "structuredContent": {}}`: "a\n[image/png, not shown]",
		`{"content": [{"type": "resource", "resource": {"uri": "db:x", "text": "b"}}]}`:                                                     "db:x:\nb",
	} {
		text, err := raw(result)
		require.NoError(t, err)
		assert.Equal(t, want, text)
	}
	big := mustCall(t, servers, "app__big", "")
	assert.Contains(t, big, "left out")
	assert.Less(t, len(big), 30_100)

	_, err := raw(`{"isError": true, "content": [{"type": "text", "text": "no such row"}]}`)
	require.EqualError(t, err, "raw failed: no such row")
	_, err = raw(`7`)
	require.ErrorContains(t, err, "MCP server app: ")
	_, err = call(t, servers, "app__unknown", "")
	require.ErrorContains(t, err, "never heard of it")
	require.NotErrorIs(t, err, assay.ErrUnavailable)
	_, err = call(t, servers, "app__echo", "[]")
	require.ErrorContains(t, err, "must be a JSON object")
	assert.Equal(t, pid, mustCall(t, servers, "app__pid", ""), "a server that answers is not restarted")
}

func TestAServerThatDoesNotStartCostsAWarning(t *testing.T) {
	t.Parallel()
	mute := untidy("mute")
	mute.Timeout = 100 * time.Millisecond
	for want, config := range map[string]mcp.Config{
		"no-such-program":                         {Command: "no-such-program"},
		"(exit status 2) after printing: bad key": {Command: "sh", Args: []string{"-c", "echo bad key >&2; exit 2"}},
		"did not answer in 100ms":                 mute,
		"100 pages":                               untidy("endless"),
	} {
		config.Name, config.ReadOnly, config.StateProbe = "broken", true, "get"
		servers := connect(t, config, untidy(""))
		require.Len(t, servers.Warnings(), 1)
		assert.Contains(t, servers.Warnings()[0], "MCP server broken did not start")
		assert.Contains(t, servers.Warnings()[0], want)
		assert.NotEmpty(t, servers.Tools())
		assert.Empty(t, servers.Resources())
	}
}

func TestConnectHeedsItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := mcp.Connect(ctx, untidy("mute"))
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAServerWithoutTheHandshakeIsDiscovered(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "hi", mustCall(t, connect(t, untidy("modern")), "app__echo", `{"text": "hi"}`))
}

func TestConcurrentCallsGetTheirOwnReplies(t *testing.T) {
	t.Parallel()
	servers := connect(t, untidy(""))
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			if i%20 == 5 {
				_, err := call(t, servers, "app__crash", "")
				assert.ErrorContains(t, err, "out of cheese")
				return
			}
			text, err := call(t, servers, "app__echo", fmt.Sprintf(`{"text": "%d"}`, i))
			assert.Equal(t, fmt.Sprint(i), text, err)
		})
	}
	calls.Wait()
}

func TestAResourceUsesToolsOutsideTheFence(t *testing.T) {
	t.Parallel()
	config := untidy("")
	config.Allow, config.StateProbe = []string{"set"}, "mcp:app__get"
	config.Capture, config.Restore = `mcp:app__save {"text": "{path}"}`, `load {"text": "{path}"}`
	servers := connect(t, config)
	require.Len(t, servers.Resources(), 1)
	resource, path := servers.Resources()[0], filepath.Join(t.TempDir(), `a "quoted\ name`)
	probe := func() string {
		state, err := resource.Probe(t.Context())
		require.NoError(t, err)
		return state
	}

	mustCall(t, servers, "app__set", `{"text": "before"}`)
	require.NoError(t, resource.Capture(t.Context(), path))
	mustCall(t, servers, "app__set", `{"text": "after"}`)
	assert.Equal(t, "after", probe())
	require.NoError(t, resource.Restore(t.Context(), path))
	assert.Equal(t, "before", probe())
	assert.FileExists(t, path)
}

func TestAServerWhoseSnapshotCannotWorkIsLeftOut(t *testing.T) {
	t.Parallel()
	for want, calls := range map[string][2]string{
		`it has no tool "export"`:                   {"export", "load"},
		`it has no tool "import"`:                   {"save", "import"},
		`it has no tool "mcp:other__save"`:          {"mcp:other__save", "load"},
		`its tool "load" needs the argument "from"`: {"save", "load"},
	} {
		config := untidy("strict")
		config.Capture, config.Restore = calls[0]+` {"text": "{path}"}`, calls[1]+` {"text": "{path}"}`
		servers := connect(t, config)
		assert.Equal(t, []string{"MCP server app is left out, because its snapshot cannot work: " + want}, servers.Warnings())
		assert.Empty(t, servers.Tools())
		assert.Empty(t, servers.Resources())
	}
}

func TestACursorThatNeverMovesGivesEachToolOnce(t *testing.T) {
	t.Parallel()
	config := untidy("stuck")
	config.Allow = []string{"echo"}
	assert.Equal(t, []mcp.Status{{Name: "app", Offered: []string{"app__echo"}, Withheld: []string{"wipe"}}}, connect(t, config).Statuses())
}
