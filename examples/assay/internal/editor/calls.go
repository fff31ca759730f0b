package editor

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/assay/assay"
	"github.com/assay/assay/examples/assay/internal/escape"
	"github.com/assay/assay/examples/assay/internal/screen"
	"github.com/assay/assay/verify/sandbox"
)

const maxTitle = 100

// A card is a tool call in the editor. It has an ID of its own, since a delegate may repeat its parent's.
type card struct {
	id           acp.ToolCallId
	title        string
	kind         acp.ToolKind
	role, callID string
}

func newCard(heading string, kind acp.ToolKind) card {
	return card{id: acp.ToolCallId(rand.Text()), title: title(heading), kind: kind}
}

func kindOf(tool string) acp.ToolKind {
	switch tool {
	case "read_file", "list_dir", "outline", "symbol", "map", "git_status", "git_diff":
		return acp.ToolKindRead
	case "write_file", "edit_file", "append_file":
		return acp.ToolKindEdit
	case "grep", "glob", "search", "references", "web_search":
		return acp.ToolKindSearch
	case "run_command", "check_command":
		return acp.ToolKindExecute
	case "web_fetch":
		return acp.ToolKindFetch
	case "delegate":
		return acp.ToolKindThink
	case "propose_plan":
		return acp.ToolKindSwitchMode
	default:
		return acp.ToolKindOther
	}
}

func (t *thread) startCall(event assay.Event) {
	var args struct {
		Path string
		Line *int64 `json:"start_line"`
	}
	_ = json.Unmarshal([]byte(event.ToolCall.Args), &args) // the run itself reports a malformed call
	heading := event.ToolCall.Name + " " + screen.Subject(event.ToolCall)
	if kindOf(event.ToolCall.Name) == acp.ToolKindExecute {
		heading = cmp.Or(screen.Subject(event.ToolCall), heading) // editors show it as a command line
	}
	if event.Parent != "" {
		heading = event.Role + ": " + heading
	}
	c := newCard(heading, kindOf(event.ToolCall.Name))
	c.role, c.callID = event.Role, event.ToolCall.ID
	t.cards = append(t.cards, c)

	start := acp.StartToolCall(c.id, c.title, acp.WithStartKind(c.kind), acp.WithStartName(event.ToolCall.Name), acp.WithStartStatus(acp.ToolCallStatusInProgress))
	if json.Valid([]byte(event.ToolCall.Args)) {
		start.ToolCall.RawInput = json.RawMessage(event.ToolCall.Args)
	}
	if path, inside := t.locate(args.Path); inside && c.kind != acp.ToolKindOther {
		start.ToolCall.Locations = []acp.ToolCallLocation{{Path: path, Line: args.Line}}
	}
	t.send(start)
}

func (t *thread) endCall(event assay.Event, disk onDisk) {
	i := slices.IndexFunc(t.cards, func(c card) bool { return c.role == event.Role && c.callID == event.ToolCall.ID })
	if i < 0 {
		return
	}
	end := acp.UpdateToolCall(t.cards[i].id, acp.WithUpdateStatus(outcome(!event.ToolResult.Failed)))
	switch {
	case event.Patch != "":
		content, locations := t.changes(event.Patch, disk)
		end.ToolCallUpdate.Content, end.ToolCallUpdate.Locations = acp.PatchSet(content), acp.PatchSet(locations)
	case t.cards[i].kind != acp.ToolKindSwitchMode: // a plan stays in view
		end.ToolCallUpdate.Content = acp.PatchSet([]acp.ToolCallContent{verbatim(event.ToolResult.Text)})
	}
	t.cards = slices.Delete(t.cards, i, i+1)
	t.send(end)
}

func outcome(ok bool) acp.ToolCallStatus {
	if ok {
		return acp.ToolCallStatusCompleted
	}
	return acp.ToolCallStatusFailed
}

// cardFor returns the card of the call that led to a proposal, or else a new one.
func (t *thread) cardFor(proposal sandbox.Proposal) (_ card, ofCall bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range slices.Backward(t.cards) {
		if c.callID == proposal.CallID {
			return c, true
		}
	}
	c := newCard(string(proposal.Kind)+" "+proposal.Subject, acp.ToolKindOther)
	t.send(acp.StartToolCall(c.id, c.title, acp.WithStartKind(c.kind)))
	return c, false
}

// locate returns the absolute path of a model's, and whether that is in the project.
func (t *thread) locate(name string) (path string, inside bool) {
	if filepath.IsAbs(name) {
		name, _ = filepath.Rel(t.dir, name)
	}
	return filepath.Join(t.dir, name), filepath.IsLocal(name)
}

func title(text string) string { return screen.Title(text, maxTitle) }

func verbatim(text string) acp.ToolCallContent { return acp.ToolContent(acp.TextBlock(fenced(text))) }

// fenced returns Markdown that shows text as it is, with its control characters spelled out.
func fenced(text string) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	for i, line := range lines {
		lines[i] = escape.Text(line)
	}
	return fence(strings.Join(lines, "\n"))
}

// fence returns a block of code that nothing in text can end.
func fence(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	ticks := strings.Repeat("`", longest+1)
	return ticks + "\n" + text + "\n" + ticks
}
