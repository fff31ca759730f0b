package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/verify/sandbox"
)

// A Transport is a way to reach a server.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio" // a child process
	HTTP  Transport = "http"  // streamable HTTP
	SSE   Transport = "sse"   // the protocol's older HTTP transport
)

const defaultTimeout = time.Minute

// A Config says how to reach one server, and which of its tools to offer.
type Config struct {
	// Name starts the names of the server's tools: up to 32 letters, digits and single _ or -.
	Name string
	// Transport is by default [Stdio] with a Command and [HTTP] with a URL.
	Transport Transport

	Command string // a program, which no shell reads
	Args    []string
	Dir     string // where Command runs; by default the host's own folder
	// Env adds to the allow-listed environment: "NAME" passes the host's value on, "NAME=value" sets one.
	Env []string

	URL     string
	Headers map[string]string

	// Allow and ReadOnly are the fence: at least one is required, and a tool must pass each that is
	// set. Allow holds the server's own names for its tools; one that ends in * stands for all that
	// start so.
	Allow []string
	// ReadOnly admits only the tools that the server marks as read-only, and takes its word for it.
	ReadOnly bool

	// Timeout limits the server's start, and each call. The default is a minute.
	Timeout time.Duration

	// StateProbe, Capture and Restore make the server an [assay.Resource]. Each is the server's own
	// name for a tool, or mcp:SERVER__TOOL, and then optionally a JSON object of arguments. The tool
	// need not pass the fence.
	// StateProbe's reply must change when the server's state does.
	StateProbe string
	// Capture saves that state in the file "{path}", and Restore loads it: `save {"to": "{path}"}`.
	// Set both or neither.
	Capture, Restore string
}

// serverName has no "__" and no "_" at its end, so two servers cannot give their tools one name.
var serverName = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9]*([_-][a-zA-Z0-9]+)*$`)

const maxServerName = 32

// Validate reports the first mistake in c. It starts nothing.
func (c Config) Validate() error {
	if len(c.Name) > maxServerName || !serverName().MatchString(c.Name) {
		return fmt.Errorf("the MCP server name %.80q must start with a letter, and be up to %d letters and digits with single _ or - between them", c.Name, maxServerName)
	}
	if err := cmp.Or(c.checkTransport(), c.checkFence(), c.checkHooks()); err != nil {
		return c.blame(err)
	}
	return nil
}

func (c Config) blame(err error) error { return fmt.Errorf("MCP server %s: %w", c.Name, err) }

func (c Config) transport() Transport {
	if c.URL != "" {
		return cmp.Or(c.Transport, HTTP)
	}
	return cmp.Or(c.Transport, Stdio)
}

func (c Config) timeout() time.Duration { return cmp.Or(c.Timeout, defaultTimeout) }

// policy gives the server what a command of a run would get, and what Env adds.
func (c Config) policy() sandbox.Policy {
	return sandbox.Policy{Unconfined: true, Env: map[sandbox.Purpose][]string{sandbox.Work: c.Env}}
}

func (c Config) checkTransport() error {
	switch kind := c.transport(); {
	case c.Timeout < 0:
		return errors.New("the timeout is negative")
	case (c.Command == "") == (c.URL == ""):
		return errors.New("give either a command or a url")
	case kind == Stdio && (c.URL != "" || len(c.Headers) > 0):
		return errors.New("stdio takes a command, and no url or headers")
	case kind == Stdio:
		return c.policy().Validate()
	case kind != HTTP && kind != SSE:
		return fmt.Errorf("the transport must be stdio, http or sse, not %q", kind)
	case c.Command != "" || len(c.Args)+len(c.Env) > 0:
		return fmt.Errorf("%s takes a url, and no command, args or env", kind)
	}
	if address, err := url.Parse(c.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("the url must start with http:// or https:// and name a host")
	}
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %q has a character that HTTP does not allow", name)
		}
	}
	return nil
}

func (c Config) checkFence() error {
	if len(c.Allow) == 0 && !c.ReadOnly {
		return errors.New("it has no fence: list the tools that the model may call under allow, or set read_only")
	}
	return nil
}

func (c Config) checkHooks() error {
	if (c.Capture == "") != (c.Restore == "") {
		return errors.New("a snapshot needs both capture and restore")
	}
	if c.Capture != "" && (!hook(c.Capture).takesPath() || !hook(c.Restore).takesPath()) {
		return fmt.Errorf(`capture and restore must each have %s among their arguments, as in: save {"to": "%[1]s"}`, pathMark)
	}
	for _, h := range c.hooks() {
		if err := h.check(); err != nil {
			return err
		}
	}
	return nil
}

func (c Config) hooks() []hook {
	return slices.DeleteFunc([]hook{hook(c.StateProbe), hook(c.Capture), hook(c.Restore)}, func(h hook) bool { return h == "" })
}

// admits reports whether a tool passes the fence.
func (c Config) admits(name string, readOnly bool) bool {
	allowed := len(c.Allow) == 0 || slices.ContainsFunc(c.Allow, func(pattern string) bool { return matches(pattern, name) })
	return allowed && (readOnly || !c.ReadOnly)
}

func matches(pattern, name string) bool {
	prefix, open := strings.CutSuffix(pattern, "*")
	return pattern == name || open && strings.HasPrefix(name, prefix)
}
