package mcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/mcp"
)

// A remote is a server on loopback HTTP that wants a key.
type remote struct {
	*httptest.Server
	config mcp.Config
	forget atomic.Bool // answer the next request as if its session had expired
}

func newRemote(t *testing.T, kind mcp.Transport) *remote {
	t.Helper()
	r := &remote{}
	tools := server.NewMCPServer("remote", "1")
	for name, act := range map[string]func(text string) string{
		"echo":  func(text string) string { return text },
		"flood": func(string) string { return strings.Repeat("x", 17<<20) },
		"hang":  func(string) string { <-t.Context().Done(); return "" },
		"crash": func(string) string { r.CloseClientConnections(); return "" },
	} {
		tools.AddTool(protocol.NewTool(name), func(_ context.Context, call protocol.CallToolRequest) (*protocol.CallToolResult, error) {
			return protocol.NewToolResultText(act(call.GetString("text", ""))), nil
		})
	}
	var handler http.Handler = server.NewStreamableHTTPServer(tools, server.WithStateful(true))
	if kind == mcp.SSE {
		handler = server.NewSSEServer(tools, server.WithSSEEndpoint("/mcp"))
	}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.Header.Get("Authorization") != "Bearer dummy":
			w.WriteHeader(http.StatusUnauthorized)
		case r.forget.Swap(false):
			w.WriteHeader(http.StatusNotFound)
		default:
			handler.ServeHTTP(w, request)
		}
	}))
	r.Start()
	t.Cleanup(r.Close)
	r.config = mcp.Config{Name: "far", Transport: kind, URL: r.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer dummy"}, Allow: []string{"*"}}
	return r
}

func TestAFaultOverHTTPCostsOneCall(t *testing.T) {
	t.Parallel()
	for _, kind := range []mcp.Transport{mcp.HTTP, mcp.SSE} {
		for tool, want := range map[string]string{"hang": "did not answer in 1s", "flood": "exceeds the size bound", "crash": "connects anew"} {
			t.Run(string(kind)+"/"+tool, func(t *testing.T) {
				t.Parallel()
				config := newRemote(t, kind).config
				if tool == "hang" {
					config.Timeout = time.Second
				}
				servers := connect(t, config)
				_, err := call(t, servers, "far__"+tool, "")
				require.ErrorContains(t, err, want)
				assert.Equal(t, "back", mustCall(t, servers, "far__echo", `{"text": "back"}`))
			})
		}
	}
}

func TestAnExpiredSessionCostsNoCall(t *testing.T) {
	t.Parallel()
	r := newRemote(t, mcp.HTTP)
	servers := connect(t, r.config)
	r.forget.Store(true)
	assert.Equal(t, "hi", mustCall(t, servers, "far__echo", `{"text": "hi"}`))
}

func TestARemoteThatRefusesCostsAWarningWithoutTheURL(t *testing.T) {
	t.Parallel()
	for _, kind := range []mcp.Transport{mcp.HTTP, mcp.SSE} {
		r := newRemote(t, kind)
		r.config.Headers, r.config.URL = nil, r.config.URL+"?key=dummy"
		require.ErrorContains(t, connect(t, r.config).Statuses()[0].Err, "authorization required")

		r.Close()
		err := connect(t, r.config).Statuses()[0].Err
		require.ErrorContains(t, err, ": connection re") // refused, or reset while a child that is being started still holds the socket
		assert.NotContains(t, err.Error(), "dummy")
	}
}

func TestARedirectTakesNoHeaderToAnotherOrigin(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		assert.Fail(t, "the redirect was followed", "with %v", request.Header)
	}))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	for _, kind := range []mcp.Transport{mcp.HTTP, mcp.SSE} {
		config := mcp.Config{Name: "far", Transport: kind, URL: moved.URL, ReadOnly: true, Headers: map[string]string{"X-Key": "dummy"}}
		require.ErrorContains(t, connect(t, config).Statuses()[0].Err, "cross-origin redirect")
	}
}
