package assay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/loop"
	"github.com/assay/assay/internal/engine/plain"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/providers"
	"github.com/assay/assay/verify/sandbox"
)

// A session is one profile's conversation within a job. It stands between the loop and both the
// model and the tools, and adds the run's budget, events and stall detection.
type session struct {
	job     *job
	profile Profile
	parent  string // the role that delegated to it
	model   providers.Provider
	files   *tools.Files
	tools   []Tool
	stalls  loop.StallWatch
	chat    loop.Conversation

	briefed bool
	told    int             // how many entries of the run's journal it has been given
	shown   map[string]bool // the files, with their content, that it was given unasked
	asked   string          // what it is working on
}

// newSession starts a conversation. Narrow, if set, takes away from the profile's tools. With a submit tool,
// the conversation ends when that is called.
func (j *job) newSession(profile Profile, narrow func([]Tool) []Tool, submit *Tool) (*session, error) {
	profile = profile.over(Profile{Provider: j.team.provider, Settings: j.team.settings})
	s := &session{job: j, profile: profile, files: tools.NewFiles(j.events.secrets.Vault), shown: map[string]bool{}}
	s.tools = j.team.toolbox(s, s.files)
	if err := cmp.Or(profile.checkTools(s.tools), j.task.Budget.canPrice(profile.Provider)); err != nil {
		return nil, err
	}
	s.tools = profile.pick(s.tools)
	if narrow != nil {
		s.tools = narrow(s.tools)
	}
	turns := cmp.Or(j.task.Budget.Turns, profile.MaxTurns, defaultTurns)
	s.model = j.retrying(profile.Provider)
	s.chat = loop.Conversation{
		Provider:  s,
		System:    profile.Prompt,
		Call:      s.call,
		ReadOnly:  s.readOnly,
		MaxTurns:  min(turns, cmp.Or(profile.MaxTurns, turns)),
		Mask:      j.events.secrets.Vault.Mask,
		Recap:     s.recap,
		Summarise: s.summarise,
		OnCompact: s.compacted,
	}
	if submit != nil {
		s.tools, s.chat.Submit = append(s.tools, *submit), submit.Spec.Name
	}
	s.files.SetPageSize(int(shownShare * float64(s.chat.Room())))
	for _, tool := range s.tools {
		s.chat.Tools = append(s.chat.Tools, tool.Spec)
	}
	if j.team.plain || j.toolless[s.Model().Name] {
		return s, s.useTextEdits()
	}
	return s, nil
}

// ask sends prompt, after whatever this conversation has not yet been told of the run.
func (s *session) ask(ctx context.Context, prompt string, images []providers.Image) (string, error) {
	var parts []string
	if !s.briefed {
		s.briefed = true
		parts, images = []string{s.job.notes.briefingFor(s.profile.Name)}, slices.Concat(s.job.task.Images, images)
	}
	parts = append(parts, s.job.notes.since(s.told, s)...)
	s.told, s.asked = len(s.job.notes.journal), prompt
	account, err := s.send(ctx, parts, prompt, images)
	if !refusesTools(err) || s.chat.Transcribe != nil {
		return account, err
	}
	s.job.toolless[s.Model().Name] = true
	s.job.events.warn("asking for edits as text", err)
	if err := s.useTextEdits(); err != nil {
		return "", err
	}
	return s.send(ctx, nil, prompts.Text("plain_begin"), nil)
}

func (s *session) send(ctx context.Context, news []string, prompt string, images []providers.Image) (string, error) {
	if files := s.filesFor(ctx, s.job.task.Prompt+"\n"+s.asked); files != "" {
		news = append(news, files)
	}
	s.job.lookForSecrets()
	ctx, stopCommands := tools.WithBackground(ctx, s.job.dir.Workspace, s.job.events.warning)
	defer stopCommands()
	return s.chat.Run(ctx, strings.Join(append(news, prompt), "\n\n"), images)
}

func (s *session) recap(ctx context.Context) string {
	return strings.TrimSpace(s.job.notes.ofInterface() + "\n\n" + s.job.recap(ctx, s.asked))
}

func (s *session) compacted(how string) {
	clear(s.shown) // they may be gone from the history
	s.emit(Event{Kind: EventCompacted, Text: how, Pressure: s.chat.Pressure()})
}

func (s *session) emit(event Event) {
	event.Role, event.Parent = s.profile.Name, s.parent
	s.job.events.emit(event)
}

func (s *session) caller() Caller {
	return Caller{RunID: s.job.task.ID, Role: s.profile.Name, Parent: s.parent, Candidate: s.job.events.candidate}
}

// maxToolResult bounds what any tool, a host's included, can put before the model.
const maxToolResult = 100_000

const (
	// How often the same call may fail in the same state before the model is told, and before the run ends.
	stallWarning = 3
	stallLimit   = 5
	// maxRepeats is how often in a row a call may be made in the same state. Further ones fail.
	maxRepeats = 8
)

func (s *session) readOnly(name string) bool {
	tool, _ := toolNamed(s.tools, name)
	return tool.ReadOnly
}

func (s *session) call(ctx context.Context, call providers.ToolCall) (providers.ToolResult, error) {
	s.job.events.secrets.NoteCall(ctx, s.job.dir.Workspace, s.job.dir.Base(), call)
	s.emit(Event{Kind: EventToolCalled, ToolCall: new(call)})
	s.job.dir.Written() // a plugin's own are no call's
	text, err := s.runUnlessRepeated(context.WithValue(ctx, callID{}, call.ID), call)
	result := providers.ToolResult{CallID: call.ID, Name: call.Name, Failed: err != nil}
	var ending error
	if stop, ok := errors.AsType[*halt](err); ok {
		text, ending = stop.detail, stop
	} else if err != nil {
		text, ending = s.failure(ctx, call, err)
	} else {
		s.stalls.Succeeded(call)
	}
	result.Text = cmp.Or(clip.Middle(s.job.masked(text), maxToolResult), "(no output)")
	s.emit(Event{Kind: EventToolEnded, ToolCall: new(call), ToolResult: new(result), Patch: s.job.events.secrets.Diff(call, s.job.dir.Written())})
	return result, ending
}

func (s *session) runUnlessRepeated(ctx context.Context, call providers.ToolCall) (string, error) {
	if s.stalls.Called(call, func() string { return s.job.state(ctx) }) > maxRepeats {
		return "", fmt.Errorf("not run: you have made this very call %d times in a row, with nothing changed", maxRepeats)
	}
	return s.runTool(ctx, call)
}

func (s *session) runTool(ctx context.Context, call providers.ToolCall) (text string, err error) {
	team := &s.job.team
	run := func() (err error) {
		text, err = through(ctx, team.aroundTool, s.caller(), call, s.dispatch)
		return err
	}
	if _, hosts := toolNamed(team.tools, call.Name); !s.readOnly(call.Name) && (hosts || len(team.aroundTool) > 0) {
		err = s.job.dir.Act(ctx, run) // a host's code may write without the workspace
	} else {
		err = run()
	}
	return text, err
}

func (s *session) dispatch(ctx context.Context, call providers.ToolCall) (string, error) {
	tool, ok := toolNamed(s.tools, call.Name)
	if !ok {
		names := make([]string, len(s.tools))
		for i, tool := range s.tools {
			names[i] = tool.Spec.Name
		}
		return "", fmt.Errorf("there is no tool %q; the tools are %s", call.Name, strings.Join(names, ", "))
	}
	if _, isHosts := toolNamed(s.job.team.tools, call.Name); isHosts && !tool.ReadOnly || call.Name == toolRun {
		if err := s.job.events.secrets.Vault.CheckLiteral(call.Args); err != nil {
			return "", err
		}
	}
	return tool.Run(ctx, s.job.dir.Workspace, json.RawMessage(call.Args))
}

// failure words a failed call for the model, and ends the conversation if it has stalled.
func (s *session) failure(ctx context.Context, call providers.ToolCall, err error) (string, error) {
	text := err.Error()
	if call.Name == toolRun || call.Name == toolCheckCommand {
		text = s.job.withHints(ctx, text)
	}
	switch count := s.stalls.Failed(call, s.job.state(ctx)); {
	case count >= stallLimit:
		return text, &halt{stop: StopStalled, detail: fmt.Sprintf("the model kept repeating a call of %s that fails", call.Name)}
	case count >= stallWarning:
		return text + "\n\n" + prompts.Render("stalling", count), nil
	default:
		return text, nil
	}
}

// Model and Generate make a session the loop's Provider.
func (s *session) Model() providers.Model { return s.model.Model() }

func (s *session) Generate(ctx context.Context, req providers.Request) (*providers.Response, error) {
	if s.job.team.streaming {
		req.OnDelta = s.relay
	}
	return s.metered(ctx, req, func(response *providers.Response) {
		if req.OnDelta == nil && response.Message.Text != "" {
			s.emit(Event{Kind: EventText, Text: response.Message.Text})
		}
	})
}

// summarise is a call like any other, except that its words are not the role's.
func (s *session) summarise(ctx context.Context, transcript string) (string, error) {
	req := providers.Request{System: prompts.Text("summariser"), Messages: []providers.Message{{Role: providers.User, Text: transcript}}}
	if s.job.team.streaming {
		req.OnDelta = func(providers.Delta) {}
	}
	response, err := s.metered(ctx, req, func(*providers.Response) {})
	if err != nil {
		s.job.events.warn("listing the work so far in place of a summary", err)
		return "", err
	}
	return response.Message.Text, nil
}

// metered calls the model by way of the host's middleware. The budget is checked on both sides of that,
// so that a middleware can neither outlast it nor hide a call from it.
func (s *session) metered(ctx context.Context, req providers.Request, show func(*providers.Response)) (*providers.Response, error) {
	if err := s.job.mayAsk(ctx); err != nil {
		return nil, err
	}
	req.Settings, req.OnWarning = s.profile.Settings, s.job.events.warnOnce
	response, err := through(ctx, s.job.team.aroundModel, s.caller(), req, func(ctx context.Context, req providers.Request) (*providers.Response, error) {
		return s.charged(ctx, req, show)
	})
	if err == nil && response == nil {
		err = errNoResponse
	}
	return response, err
}

// charged calls the model, shows the reply, and charges for it.
func (s *session) charged(ctx context.Context, req providers.Request, show func(*providers.Response)) (response *providers.Response, err error) {
	if err := s.job.mayAsk(ctx); err != nil {
		return nil, err
	}
	model := s.Model()
	s.emit(Event{Kind: EventModelCalled, Service: model.Service, Model: model.Name, Hashes: hashesOf(req)})
	err = safely(func() (err error) {
		response, err = s.model.Generate(ctx, req)
		return err
	})
	if err == nil && response == nil {
		err = errNoResponse
	}
	if err != nil {
		s.emit(Event{Kind: EventModelFailed, Text: err.Error()})
		return nil, err
	}
	show(response)
	used := response.Usage
	if used == (providers.Usage{}) {
		used = loop.Estimate(req, response.Message)
	}
	usage := usageOf(used, response.Model)
	s.job.meter.add(s.profile.Name, usage)
	s.emit(Event{Kind: EventModelReplied, Model: response.Model.Name, Usage: &usage, Pressure: s.chat.Pressure()})
	return response, nil
}

// mayAsk returns the reason why the run can make no further model call, if there is one.
func (j *job) mayAsk(ctx context.Context) error {
	return cmp.Or(context.Cause(ctx), j.meter.allow(), j.events.broken())
}

func hashesOf(req providers.Request) *Hashes {
	return &Hashes{System: hashOf(req.System), Tools: hashOf(req.Tools), Messages: hashOf(req.Messages)}
}

func hashOf[Part string | []providers.ToolSpec | []providers.Message](part Part) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(part) // what cannot be encoded, the provider will refuse
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func (s *session) relay(delta providers.Delta) {
	if delta.Thinking != "" {
		s.job.events.emitPiece(Event{Kind: EventThinking, Role: s.profile.Name, Parent: s.parent, Text: delta.Thinking})
	}
	if delta.Text != "" {
		s.job.events.emitPiece(Event{Kind: EventText, Role: s.profile.Name, Parent: s.parent, Text: delta.Text})
	}
}

// retrying returns the run's one retrier for a provider, so that each role need not find out anew that it is down.
func (j *job) retrying(provider providers.Provider) providers.Provider {
	retrier := providers.WithRetry(j.heldToBudget(provider), j.retryPolicy())
	if !reflect.ValueOf(provider).Comparable() {
		return retrier
	}
	first, _ := j.retriers.LoadOrStore(provider, retrier)
	return first.(providers.Provider)
}

func (j *job) retryPolicy() providers.Retry {
	policy := j.team.retry
	policy.Fallback = j.heldToBudget(policy.Fallback)
	policy.OnRetry = func(err error, wait time.Duration) {
		if wait == 0 && policy.Fallback != nil {
			j.events.warn("changing to the model "+policy.Fallback.Model().Name, err)
		} else {
			j.events.warn(fmt.Sprintf("asking the model again in %v", wait.Round(100*time.Millisecond)), err)
		}
		if j.team.retry.OnRetry != nil {
			j.team.retry.OnRetry(err, wait)
		}
	}
	return policy
}

var errNoResponse = errors.New("the model or a middleware returned neither a reply nor an error")

// errNeedsTools is why a role is passed over for a model that cannot call tools.
var errNeedsTools = errors.New("its model cannot call tools")

// shownShare is the part of the window that files may fill when they are shown unasked.
const shownShare = 0.4

func refusesTools(err error) bool {
	fault, ok := errors.AsType[*providers.Error](err)
	return ok && fault.Kind == providers.ToolsUnsupported
}

// useTextEdits turns the conversation into one that asks for files and edits as text.
func (s *session) useTextEdits() error {
	own := s.profile.Prompt
	if own == builtinRoles()[s.profile.Name].Prompt || own == prompts.Text(Coder) {
		own = "" // those speak of tools
	}
	switch {
	case s.chat.Submit == "":
		s.chat.System, s.chat.Transcribe = prompts.Render("plain_worker", own), plain.Work
	case s.profile.Name == Reviewer:
		s.chat.System, s.chat.Transcribe = prompts.Render("plain_reviewer", own), plain.Review
	default:
		return errNeedsTools
	}
	if i := slices.IndexFunc(s.tools, func(tool Tool) bool { return tool.Spec.Name == "read_file" }); i >= 0 {
		s.tools[i].Run = asPlainText(s.tools[i])
	}
	return nil
}

func asPlainText(read Tool) func(context.Context, *sandbox.Workspace, json.RawMessage) (string, error) {
	return func(ctx context.Context, ws *sandbox.Workspace, args json.RawMessage) (string, error) {
		var in tools.ReadArgs
		if err := json.Unmarshal(args, &in); err != nil {
			return "", err
		}
		text, err := read.Run(ctx, ws, args)
		return plain.Show(in.Path, text), err
	}
}

// filesFor reads, on behalf of a worker that cannot, the files that prompt is likely to be about.
func (s *session) filesFor(ctx context.Context, prompt string) string {
	if s.chat.Transcribe == nil || s.chat.Submit != "" {
		return ""
	}
	var shown []string
	room := int(shownShare * float64(s.chat.Room()))
	for _, name := range plain.Pick(s.job.dir.Files(), s.job.dir.Workspace.FS(), prompt, s.job.dir.ChangedPaths(ctx), room) {
		if text, err := s.runTool(ctx, plain.Read(name)); err == nil && !s.shown[text] {
			shown, s.shown[text] = append(shown, text), true
		}
	}
	if len(shown) == 0 {
		return ""
	}
	return "# Files as they are now\n" + strings.Join(shown, "\n\n")
}

// reader opens a conversation that has the role's read-only tools, and ends with submit.
func (j *job) reader(role Profile, submit Tool) (*session, error) {
	return j.newSession(role, func(tools []Tool) []Tool {
		return slices.DeleteFunc(tools, func(tool Tool) bool { return !tool.ReadOnly })
	}, &submit)
}

// read has a role work on prompt until it calls submit.
func (j *job) read(ctx context.Context, role Profile, submit Tool, prompt string) error {
	s, err := j.reader(role, submit)
	if err == nil {
		_, err = s.ask(ctx, prompt, nil)
	}
	if errors.Is(err, errNeedsTools) {
		return fmt.Errorf("the %s cannot work, because %w", role.Name, err)
	}
	return err
}

// A secondChance gives a role one chance to mend what it has handed in.
type secondChance struct{ handedIn bool }

// object returns the error that asks for the repair, if there are faults and this is the first time.
func (m *secondChance) object(faults []string) error {
	first := !m.handedIn
	m.handedIn = true
	if !first || len(faults) == 0 {
		return nil
	}
	return errors.New(prompts.Render("mend", faults[:min(len(faults), maxFaults)]))
}

// forgive lets what was handed in stand, if the model did not manage its repair.
func (m *secondChance) forgive(err error) error {
	if m.handedIn && modelFailed(err) {
		return nil
	}
	return err
}

const maxFaults = 30
