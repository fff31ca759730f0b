// Package scripted is a deterministic [providers.Provider] for tests and examples.
//
// It tells who is asking by the tools on offer, so a script names only what it cares about:
//
//   - A request that offers a tool named submit_* gets the first unused reply that calls that tool, or is [For] it.
//     If there is none it gets a neutral answer: a plan of one code step, a review that approves,
//     or a contract without files. For any other submit_* tool it gets the text "Done.".
//   - Any other request gets the first of the other unused replies, and past the end of the script the
//     text "Done.".
//
// These are the tools with which the roles of a run hand in their results, and their least arguments:
//
//	submit_contract  {files: [{path, content}], command, supersedes}
//	submit_plan      {steps: [{kind, goal}]}
//	submit_review    {approved, findings: [{path, line, message}]}
//	submit_answer    {summary, claims: [{text, confidence, citations: [{path, start_line, end_line, quote}]}], open_questions}
//
// A worker has read_file{path}, write_file{path, content}, edit_file{path, old_text, new_text}, run_command{command},
// ask_user{question} and give_up{reason}, among others. [Provider.Requests] has every schema.
package scripted

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/providers"
	"github.com/assay/assay/providers/internal/tokens"
)

// A Provider answers requests from a script. It is safe for concurrent use.
type Provider struct {
	// Price, if set before the first request, lets a host test a budget in dollars.
	Price *providers.Price

	mu       sync.Mutex
	unused   []Reply
	requests []providers.Request
}

// New returns a Provider that gives each of the replies at most once.
func New(replies ...Reply) *Provider {
	return &Provider{unused: slices.Clone(replies)}
}

// Model describes a model named "scripted" with the default context window.
func (p *Provider) Model() providers.Model {
	return providers.Model{Service: "scripted", Name: "scripted", ContextWindow: providers.DefaultContextWindow, Price: p.Price}
}

// Requests returns all that p was asked, in order, as it was when it was asked.
func (p *Provider) Requests() []providers.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Generate gives the reply that the script has for req. It streams text word by word, and counts
// one token for every four bytes of the request and of the reply.
func (p *Provider) Generate(ctx context.Context, req providers.Request) (*providers.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reply, number := p.take(req)
	if reply.Before != nil {
		reply.Before(ctx)
	}
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		if req.OnDelta != nil && word != "" && ctx.Err() == nil {
			req.OnDelta(providers.Delta{Text: word})
		}
	}
	if err := cmp.Or(ctx.Err(), reply.Err); err != nil {
		return nil, err
	}
	message := providers.Message{Role: providers.Assistant, Text: reply.Text}
	for i, call := range reply.Calls {
		// The length of the history keeps IDs unique in a conversation that another Provider began.
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d_%d", number, len(req.Messages), i))
		call.Args = cmp.Or(call.Args, "{}")
		message.Calls = append(message.Calls, call)
	}
	usage := providers.Usage{InputTokens: tokens.OfRequest(req), OutputTokens: tokens.OfMessage(message)}
	return &providers.Response{Message: message, Cut: reply.Cut, Usage: usage, Model: p.Model()}, nil
}

// take records req, and returns its reply and how many requests there have been.
func (p *Provider) take(req providers.Request) (reply Reply, number int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, clone(req))

	var submits []string
	for _, tool := range req.Tools {
		if isSubmit(tool.Name) {
			submits = append(submits, tool.Name)
		}
	}
	i := slices.IndexFunc(p.unused, func(r Reply) bool {
		if r.submit != "" {
			return slices.Contains(submits, r.submit)
		}
		if len(submits) == 0 {
			return !r.callsAny(isSubmit)
		}
		return r.callsAny(func(tool string) bool { return slices.Contains(submits, tool) })
	})
	if i < 0 {
		return neutral(submits), len(p.requests)
	}
	reply = p.unused[i]
	p.unused = slices.Delete(p.unused, i, i+1)
	return reply, len(p.requests)
}

func isSubmit(tool string) bool { return strings.HasPrefix(tool, "submit_") }

// neutral answers a request about which the script says nothing.
func neutral(submits []string) Reply {
	for _, tool := range submits {
		switch tool {
		case "submit_plan":
			return Call(tool, Args{"steps": []Args{{"kind": "code", "goal": "Do the task."}}})
		case "submit_review":
			return Call(tool, Args{"approved": true, "findings": []Args{}})
		case "submit_contract":
			return Call(tool, Args{"files": []Args{}, "command": ""})
		}
	}
	return Say("Done.")
}

// clone copies req, because its caller may go on to edit the history in place.
func clone(req providers.Request) providers.Request {
	req.Tools = slices.Clone(req.Tools)
	req.Messages = slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].Images = slices.Clone(m.Images)
		req.Messages[i].Calls = slices.Clone(m.Calls)
		req.Messages[i].Results = slices.Clone(m.Results)
	}
	return req
}
