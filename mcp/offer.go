package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/lazy"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/verify/sandbox"
)

const (
	maxNameBytes        = 64 // what every model service accepts
	maxDescriptionBytes = 4000
	maxSchemaBytes      = 64 << 10
)

// An offer is what one server adds to the model's tools.
type offer struct {
	Status
	tools    []assay.Tool
	resource assay.Resource
}

// offer starts the server, and puts its tools through the fence.
func (l *link) offer(ctx context.Context) offer {
	o := offer{Status: Status{Name: l.config.Name}}
	var listed []protocol.Tool
	if o.Err = l.use(ctx, func(_ context.Context, s *session) error { listed = s.tools; return nil }); o.Err != nil {
		return o
	}
	if o.resource, o.Err = l.resource(listed); o.Err != nil {
		l.close()
		return o
	}
	names := safeNames(l.config.Name, listed)
	for _, tool := range listed {
		name := names[tool.Name]
		if hint := tool.Annotations.ReadOnlyHint; !l.config.admits(tool.Name, hint != nil && *hint) {
			o.Withheld = append(o.Withheld, tool.Name)
			continue
		}
		spec, err := specOf(name, tool)
		if err != nil {
			o.Withheld, o.Problems = append(o.Withheld, tool.Name), append(o.Problems, fmt.Sprintf("%s is withheld: %v", name, err))
			continue
		}
		o.Offered, o.tools = append(o.Offered, name), append(o.tools, l.tool(tool.Name, spec))
	}
	o.Problems = append(o.Problems, l.config.misfits(listed)...)
	if len(o.Offered)+len(o.Problems) == 0 {
		o.Problems = append(o.Problems, "it has no tool that passes the fence")
	}
	return o
}

func (l *link) tool(ownName string, spec providers.ToolSpec) assay.Tool {
	run := func(ctx context.Context, _ *sandbox.Workspace, args json.RawMessage) (string, error) {
		if len(args) == 0 || string(args) == "null" {
			args = json.RawMessage("{}")
		}
		if !isObject(args) {
			return "", errors.New("the arguments must be a JSON object")
		}
		text, err := l.call(ctx, ownName, args)
		return bounded(text), err
	}
	return assay.Tool{Spec: spec, ReadOnly: l.config.ReadOnly, Run: run}
}

// misfits returns a line for each name in c that no listed tool has.
func (c Config) misfits(listed []protocol.Tool) (problems []string) {
	for _, pattern := range c.Allow {
		if !slices.ContainsFunc(listed, func(tool protocol.Tool) bool { return matches(pattern, tool.Name) }) {
			problems = append(problems, fmt.Sprintf("it has no tool %q", pattern))
		}
	}
	if _, err := hook(c.StateProbe).bind(c.Name, listed); err != nil && c.StateProbe != "" {
		problems = append(problems, err.Error())
	}
	return problems
}

var unsafeInName = lazy.Regexp(`[^a-zA-Z0-9_-]`)

// safeNames maps a server's own names to ones that every model service accepts. A name that is too
// long, or that would become another's, gets a hash, so none depends on the order of the list.
func safeNames(server string, listed []protocol.Tool) map[string]string {
	names, uses := map[string]string{}, map[string]int{}
	for _, tool := range listed {
		names[tool.Name] = server + "__" + unsafeInName().ReplaceAllString(tool.Name, "_")
		uses[names[tool.Name]]++
	}
	for own, name := range names {
		if len(name) > maxNameBytes || uses[name] > 1 && name != server+"__"+own {
			hash := sha256.Sum256([]byte(own))
			suffix := fmt.Sprintf("_%x", hash[:4])
			names[own] = name[:min(len(name), maxNameBytes-len(suffix))] + suffix
		}
	}
	return names
}

// specOf describes a tool so that no model service refuses the whole request over it. They want an
// object, and no alternatives at the top: those move into the description.
func specOf(name string, tool protocol.Tool) (providers.ToolSpec, error) {
	schema := tool.InputSchema
	schema.Type, schema.AdditionalFields = "object", maps.Clone(schema.AdditionalFields)
	var rules strings.Builder
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not", "enum"} {
		if rule, ok := schema.AdditionalFields[keyword]; ok {
			text, _ := json.Marshal(rule) // it was JSON a moment ago
			fmt.Fprintf(&rules, "\nThe arguments must also fit this schema: {%q: %s}", keyword, text)
			delete(schema.AdditionalFields, keyword)
		}
	}
	text, err := json.Marshal(schema)
	if len(text) > maxSchemaBytes {
		err = fmt.Errorf("its schema is larger than %d KiB", maxSchemaBytes>>10)
	}
	return providers.ToolSpec{Name: name, Description: clip.Middle(tool.Description+rules.String(), maxDescriptionBytes), Schema: text}, err
}
