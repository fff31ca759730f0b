package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/assay/assay"
)

// A Client is connected to any number of servers. It is safe for concurrent use; calls to one
// server take turns, so that ending a call that hangs harms no other.
type Client struct {
	links     []*link
	statuses  []Status
	tools     []assay.Tool
	resources []assay.Resource
}

// A Status is what [Connect] found of one server.
type Status struct {
	Name string
	// Err says why the server did not start, or why its Capture or Restore cannot work. It then has no
	// tools and is no resource.
	Err error
	// Offered holds the names by which the model calls the tools inside the fence.
	Offered []string
	// Withheld holds the server's own names for the others.
	Withheld []string
	// Problems are the ways in which the Config does not fit the server.
	Problems []string
}

// Connect starts the servers and lists their tools. ctx limits only that: the servers run until
// [Client.Close]. A mistake in a Config is an error, and then nothing is started. A server that does
// not start is no error: see [Client.Warnings].
func Connect(ctx context.Context, configs ...Config) (*Client, error) {
	for i, config := range configs {
		if err := config.Validate(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(configs[:i], func(other Config) bool { return other.Name == config.Name }) {
			return nil, fmt.Errorf("two MCP servers are named %s", config.Name)
		}
	}
	c := &Client{}
	offers := make([]offer, len(configs))
	var started sync.WaitGroup
	for i, config := range configs {
		l := newLink(config)
		c.links = append(c.links, l)
		started.Go(func() { offers[i] = l.offer(ctx) })
	}
	started.Wait()
	if err := ctx.Err(); err != nil {
		c.Close()
		return nil, err
	}
	for i, o := range offers {
		c.statuses, c.tools = append(c.statuses, o.Status), append(c.tools, o.tools...)
		if o.Err == nil && len(configs[i].hooks()) > 0 {
			c.resources = append(c.resources, o.resource)
		}
	}
	return c, nil
}

// Tools returns the tools inside the fences, each named SERVER__TOOL, for [assay.WithTools].
func (c *Client) Tools() []assay.Tool { return slices.Clone(c.tools) }

// Resources returns the servers that have a state probe or a snapshot, for [assay.WithResources].
func (c *Client) Resources() []assay.Resource { return slices.Clone(c.resources) }

// Statuses returns what became of each Config, in their order.
func (c *Client) Statuses() []Status { return slices.Clone(c.statuses) }

// Warnings returns a line for each server that is left out, and for each of a [Status]'s Problems.
// They may hold a server's words: show them as text.
func (c *Client) Warnings() []string {
	var warnings []string
	for _, status := range c.statuses {
		if errors.Is(status.Err, errNoSnapshot) {
			warnings = append(warnings, fmt.Sprintf("MCP server %s is left out, because %v", status.Name, status.Err))
		} else if status.Err != nil {
			warnings = append(warnings, fmt.Sprintf("MCP server %s did not start, so its tools are left out: %v", status.Name, status.Err))
		}
		for _, problem := range status.Problems {
			warnings = append(warnings, fmt.Sprintf("MCP server %s: %s", status.Name, problem))
		}
	}
	return warnings
}

// Close ends the calls that are under way, and the servers' processes with their children. It
// waits for that, a few seconds at most. Later calls fail.
func (c *Client) Close() error {
	var closed sync.WaitGroup
	for _, l := range c.links {
		closed.Go(l.close)
	}
	closed.Wait()
	return nil
}
