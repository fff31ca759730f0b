package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/assay/assay/internal/clip"
)

const (
	maxMessageBytes = 16 << 20
	maxPages        = 100
	maxTools        = 1000
	maxErrorBytes   = 1000
	// maxServerRequests bounds what a server may ask between the starts of two calls: mcp-go starts
	// a goroutine for each.
	maxServerRequests = 10_000
)

var (
	errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessageBytes>>20)
	errEndless  = fmt.Errorf("it lists more than %d tools or %d pages of them", maxTools, maxPages)
)

// A session is one connection to a server, and for stdio one process.
type session struct {
	client  *client.Client
	process *process // nil unless the transport is stdio
	timeout time.Duration
	tools   []protocol.Tool
	asked   atomic.Int64

	// life ends at the first fault, which is its cause.
	life   context.Context
	end    context.CancelCauseFunc
	closed sync.Once
}

func openSession(ctx context.Context, config Config) (*session, error) {
	s := &session{timeout: config.timeout()}
	s.life, s.end = context.WithCancelCause(context.Background())
	wire, err := s.dial(config)
	if err != nil {
		s.end(err)
		return nil, err
	}
	s.client = client.NewClient(wire)
	s.client.OnConnectionLost(func(err error) { s.end(fmt.Errorf("its stream ended: %w", err)) })
	if err := s.within(ctx, s.greet); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) dial(config Config) (_ transport.Interface, err error) {
	silent := slog.New(slog.DiscardHandler)
	switch config.transport() {
	case HTTP:
		return transport.NewStreamableHTTP(config.URL, transport.WithHTTPHeaders(config.Headers),
			transport.WithHTTPLogger(silent), transport.WithHTTPMaxMessageBytes(maxMessageBytes))
	case SSE:
		return transport.NewSSE(config.URL, transport.WithHeaders(config.Headers),
			transport.WithSSELogger(silent), transport.WithMaxMessageBytes(maxMessageBytes),
			transport.WithEndpointTimeout(2*s.timeout), transport.WithResponseTimeout(2*s.timeout)) // ours comes first
	}
	// mcp-go could start the process, but would read a line of any length from it.
	if s.process, err = startProcess(config); err != nil {
		return nil, err
	}
	context.AfterFunc(s.life, s.process.hangUp) // a write to a full pipe heeds no context
	wire := transport.NewIO(&lineLimiter{from: s.process.stdout, exceeded: s.end}, s.process.stdin, nil)
	transport.WithCommandLogger(silent)(wire)
	return wire, nil
}

// greet agrees on a version of the protocol, and lists the tools.
func (s *session) greet(ctx context.Context) error {
	if err := s.client.Start(ctx); err != nil {
		return err
	}
	if wire, ok := s.client.GetTransport().(transport.BidirectionalInterface); ok {
		wire.SetRequestHandler(s.answer)
	}
	var hello protocol.InitializeRequest
	hello.Params.ClientInfo = protocol.Implementation{Name: "assay", Version: "1"}
	// The handshake comes before discovery, since an older server may not survive another first request.
	hello.Params.ProtocolVersion = protocol.LATEST_LEGACY_PROTOCOL_VERSION
	welcome, err := s.client.Initialize(ctx, hello)
	if err != nil && s.alive() {
		hello.Params.ProtocolVersion = ""
		welcome, err = s.client.Initialize(ctx, hello)
	}
	if err != nil {
		return err
	}
	err = s.listTools(ctx)
	if welcome.Capabilities.Tools == nil && errors.Is(err, protocol.ErrMethodNotFound) {
		return nil
	}
	return err
}

// listTools keeps each tool once. A cursor may repeat while it brings new tools, since what it means is the server's affair.
func (s *session) listTools(ctx context.Context) error {
	var request protocol.ListToolsRequest
	names, cursors := map[string]bool{}, map[protocol.Cursor]bool{}
	for range maxPages {
		page, err := s.client.ListToolsByPage(ctx, request)
		if err != nil {
			return err
		}
		had := len(s.tools)
		for _, tool := range page.Tools {
			if !names[tool.Name] {
				names[tool.Name], s.tools = true, append(s.tools, tool)
			}
		}
		if len(s.tools) > maxTools {
			break
		}
		if page.NextCursor == "" || cursors[page.NextCursor] && len(s.tools) == had {
			return nil
		}
		request.Params.Cursor, cursors[page.NextCursor] = page.NextCursor, true
	}
	return errEndless
}

// answer replies to a server's own request. A server gets no model, no folders and no person.
func (s *session) answer(_ context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	if s.asked.Add(1) > maxServerRequests {
		s.end(fmt.Errorf("it sent more than %d requests of its own", maxServerRequests))
	}
	if request.Method == string(protocol.MethodPing) {
		return transport.NewJSONRPCResultResponse(request.ID, json.RawMessage("{}")), nil
	}
	return transport.NewJSONRPCErrorResponse(request.ID, protocol.METHOD_NOT_FOUND, "this client only calls tools", nil), nil
}

func (s *session) call(ctx context.Context, tool string, args json.RawMessage) (result *protocol.CallToolResult, err error) {
	s.asked.Store(0)
	var request protocol.CallToolRequest
	request.Params.Name, request.Params.Arguments = tool, args
	err = s.within(ctx, func(ctx context.Context) (err error) {
		result, err = s.client.CallTool(ctx, request)
		return err
	})
	if err != nil && !s.alive() {
		err = fmt.Errorf("%w; the call may or may not have taken effect, and the next one connects anew", err)
	}
	return result, err
}

// within runs an exchange with the server. The session survives an error that the server sent as
// its answer; after any other, and when ctx or the time runs out, it is closed.
func (s *session) within(ctx context.Context, exchange func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("it did not answer in %s", s.timeout))
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()

	err := exchange(s.life)
	if err == nil {
		return nil
	}
	if _, broken := errors.AsType[*transport.Error](err); !broken && s.alive() {
		return brief(err)
	}
	fault := context.Cause(s.life)
	s.close()
	switch {
	case fault != nil:
		return fault
	case s.process != nil:
		return s.process.obituary()
	}
	return brief(err)
}

// brief bounds an error's text, and drops the URL from it, which may hold a key.
func brief(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if text := clip.Line(err.Error(), maxErrorBytes); text != err.Error() {
		return errors.New(text)
	}
	return err
}

func (s *session) alive() bool {
	return s.life.Err() == nil && (s.process == nil || s.process.running())
}

func (s *session) close() {
	s.closed.Do(func() {
		s.end(errClosed)
		_ = s.client.Close() // a server that cannot be told is gone all the same
		if s.process != nil {
			s.process.stop()
		}
	})
}
