package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/assay/assay"
)

const pathMark = "{path}"

// A hook is a call that the host configured: a tool's name, and optionally its arguments.
type hook string

func (h hook) parts() (tool, args string) {
	tool, args, _ = strings.Cut(strings.TrimSpace(string(h)), " ")
	return tool, cmp.Or(strings.TrimSpace(args), "{}")
}

func (h hook) check() error {
	if tool, args := h.parts(); tool == "" || !isObject([]byte(args)) {
		return fmt.Errorf("%q must be a tool's name, then optionally a space and a JSON object", h)
	}
	return nil
}

func (h hook) takesPath() bool {
	_, args := h.parts()
	return strings.Contains(args, pathMark)
}

func isObject(text []byte) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(text, &fields) == nil && fields != nil
}

// A boundHook is a hook with the server's own name for its tool.
type boundHook struct{ tool, args string }

// bind finds the hook's tool by the server's own name, or else by the model's, with or without "mcp:" before it.
func (h hook) bind(server string, listed []protocol.Tool) (boundHook, error) {
	name, args := h.parts()
	i := slices.IndexFunc(listed, func(tool protocol.Tool) bool { return tool.Name == name })
	if i < 0 {
		offered, full := safeNames(server, listed), strings.TrimPrefix(name, "mcp:")
		i = slices.IndexFunc(listed, func(tool protocol.Tool) bool { return full == offered[tool.Name] || full == server+"__"+tool.Name })
	}
	if i < 0 {
		return boundHook{}, fmt.Errorf("it has no tool %q", name)
	}
	var given map[string]json.RawMessage
	_ = json.Unmarshal([]byte(args), &given) // check has seen an object
	for _, required := range listed[i].InputSchema.Required {
		if given[required] == nil {
			return boundHook{}, fmt.Errorf("its tool %q needs the argument %.80q", name, required)
		}
	}
	return boundHook{listed[i].Name, args}, nil
}

// errNoSnapshot keeps a server out of use: what the model did with it could not be undone, as the host expects.
var errNoSnapshot = errors.New("its snapshot cannot work")

// resource returns the server's outside state, with the functions for which there is a hook.
func (l *link) resource(listed []protocol.Tool) (assay.Resource, error) {
	c, resource := l.config, assay.Resource{Name: l.config.Name}
	if probe, err := hook(c.StateProbe).bind(c.Name, listed); err == nil && c.StateProbe != "" { // a misfit is only a problem
		resource.Probe = func(ctx context.Context) (string, error) { return l.call(ctx, probe.tool, json.RawMessage(probe.args)) }
	}
	if c.Capture == "" {
		return resource, nil
	}
	capture, captureErr := hook(c.Capture).bind(c.Name, listed)
	restore, restoreErr := hook(c.Restore).bind(c.Name, listed)
	if err := cmp.Or(captureErr, restoreErr); err != nil {
		return resource, fmt.Errorf("%w: %w", errNoSnapshot, err)
	}
	resource.Capture, resource.Restore = l.withPath(capture), l.withPath(restore)
	return resource, nil
}

func (l *link) withPath(h boundHook) func(ctx context.Context, path string) error {
	return func(ctx context.Context, path string) error {
		quoted, err := json.Marshal(path)
		if err != nil {
			return err
		}
		// In valid JSON the mark can only stand inside a string.
		_, err = l.call(ctx, h.tool, json.RawMessage(strings.ReplaceAll(h.args, pathMark, string(quoted[1:len(quoted)-1]))))
		return err
	}
}
