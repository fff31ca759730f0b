package assay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/engine/briefing"
	"github.com/assay/assay/internal/engine/ledger"
	"github.com/assay/assay/internal/engine/privacy"
	"github.com/assay/assay/internal/engine/prompts"
	"github.com/assay/assay/internal/engine/tools"
	"github.com/assay/assay/internal/engine/workdir"
	"github.com/assay/assay/internal/git/gitread"
	"github.com/assay/assay/internal/runid"
	"github.com/assay/assay/internal/trusted"
	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// Bounds on what is quoted: in a one-line label, in a step's note, in a list of names, and of a diff in a prompt.
const (
	maxLabel       = 120
	maxNote        = 4000
	maxListed      = 10
	maxRecapPaths  = 200
	maxQuotedPatch = 40_000 // the model can read the files for the rest
)

const maxRetrievedTokens = 4000

// These divide the briefing's budget for hits.
const (
	laterShare = 4 // for a step or a review
	diffShare  = 6 // for a briefing with a branch's diff, which lacks only the code around that
)

// A job is what a task, a conversation, a question and a review each rest on: a team at work in a folder, under
// an ID that the job holds, on one budget and with one stream of events.
type job struct {
	task      Task
	team      team
	checks    verify.Options
	resources []Resource
	config    workdir.Config // with the Approver, which is nil if there is nobody to ask
	dir       *workdir.Dir   // nil until the job has begun
	events    *stream
	meter     *meter
	release   func() // lets go of the ID

	notes    notes
	steps    []StepReport    // the plan, if there is one
	toolless map[string]bool // the models that have refused tools, by name
	retriers sync.Map        // by the provider that each wraps
}

// notes are what the models are told beside their prompts.
type notes struct {
	briefing   string             // what every session starts with
	shorter    string             // the briefing with only the first hits, for the roles that prepare the work
	unaided    string             // the briefing without what was retrieved
	essentials string             // that, and without a branch's diff
	subject    string             // what is retrieved by: the task, and what its branch has changed
	retrieved  []briefing.Excerpt // all that some prompt has had
	journal    []journalEntry     // what has happened since
	outdated   int                // the hits among so many of its entries are of code that may have changed
}

// A journalEntry is news for every session but the one that it came from.
type journalEntry struct {
	text    string
	knownTo *session
}

// add has sessions told of text when they are next asked for something.
func (n *notes) add(text string, knownTo *session) {
	n.journal = append(n.journal, journalEntry{text: text, knownTo: knownTo})
}

// outdateHits has no session told of those that were retrieved so far.
func (n *notes) outdateHits() {
	n.briefing, n.shorter, n.outdated = n.unaided, n.unaided, len(n.journal)
}

// since returns the journal's texts from an entry on, for a session or for nil.
func (n *notes) since(first int, reader *session) (texts []string) {
	heading, _, _ := strings.Cut(prompts.Render("hits", []briefing.Excerpt{{}}), "\n") // a ledger has only the texts
	for i, entry := range n.journal[first:] {
		isOutdated := first+i < n.outdated && strings.HasPrefix(entry.text, heading)
		if !isOutdated && (reader == nil || entry.knownTo != reader) {
			texts = append(texts, entry.text)
		}
	}
	return texts
}

// A runKind says which entry point a job came by. An ID stays with its first.
type runKind int

const (
	taskRun runKind = iota
	conversationRun
	readingRun // a question or a review
)

// newJob returns a job that holds the task's ID, with what the ledger knows of that, which may be nil.
func (a *Agent) newJob(ctx context.Context, task Task, team team, kind runKind) (*job, *past, error) {
	if err := cmp.Or(task.check(a.policy), team.canPrice(task.Budget)); err != nil {
		return nil, nil, err
	}
	task.ID = cmp.Or(task.ID, runid.New())
	release, err := a.ledger.Claim(ctx, task.ID)
	if err != nil {
		return nil, nil, fmt.Errorf("the ID %q: %w", task.ID, err)
	}
	j := &job{
		task: task, team: team, events: a.newStream(ctx, task), release: release, steps: []StepReport{}, toolless: map[string]bool{},
		meter:  &meter{budget: task.Budget, model: team.provider.Model(), byRole: map[string]Usage{}},
		config: workdir.Config{Store: a.store, Bounds: a.bounds, Policy: a.policy, Editable: task.Edit, HostScripts: task.Verify.Setup},
	}
	j.config.Warn, j.config.WarnOnce = j.events.warning, j.events.warnOnce
	if kind != readingRun {
		j.resources = a.resources
	}
	for _, host := range []sandbox.Approver{a.approver, task.Approver} {
		if host != nil {
			j.config.Approver = hostApprover{host: host, secrets: j.events.secrets}
		}
	}
	earlier, err := readPast(ctx, a.ledger, task.ID)
	if err == nil && earlier != nil {
		err = j.takeUp(earlier, kind)
	}
	if err == nil && earlier != nil {
		j.task.Base = earlier.Task.Base
	} else if err == nil && task.Base != "" {
		j.task.Base, err = j.findBase(ctx)
	}
	if err == nil {
		j.checks, err = j.verifyOptions(earlier)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return j, earlier, nil
}

// findBase returns the hash of the commit at which the project parted from [Task.Base].
func (j *job) findBase(ctx context.Context) (string, error) {
	dir, err := workdir.Read(j.config, j.task.Dir)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	hash, err := gitread.Fork(trusted.Context(ctx), dir.Workspace, j.task.Base, cmp.Or(j.task.Commit, "HEAD"))
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", verify.ErrNoBase, err))
	}
	return hash, nil
}

// branch returns a job that knows all that j does and spends its budget, for work beside others like it.
// Its events have the given number. It has no folder yet, and is not closed.
func (j *job) branch(number int) *job {
	other := &job{
		task: j.task, team: j.team, checks: j.checks, config: j.config, events: j.events.branch(number), meter: j.meter,
		notes: j.notes, steps: slices.Clone(j.steps), toolless: maps.Clone(j.toolless),
	}
	other.notes.retrieved, other.notes.journal = slices.Clone(j.notes.retrieved), slices.Clone(j.notes.journal)
	other.config.Warn, other.config.WarnOnce, other.checks.OnProgress = other.events.warning, other.events.warnOnce, other.events.progress
	return other
}

func (j *job) close() {
	if j.dir != nil {
		j.dir.Close()
	}
	j.release()
}

// callID is the key under which a context holds the ID of the tool call that it serves.
type callID struct{}

// A hostApprover tells a host's Approver which call it is asked about, keeps secrets from it, and turns its panics into errors.
type hostApprover struct {
	host    sandbox.Approver
	secrets *privacy.Secrets
}

func (a hostApprover) Approve(ctx context.Context, proposal sandbox.Proposal) (_ sandbox.Decision, err error) {
	defer recoverAs(&err)
	proposal.CallID, _ = ctx.Value(callID{}).(string)
	return a.host.Approve(ctx, a.secrets.Proposal(proposal))
}

// saveResources keeps the state of each with the snapshot that undoes the job.
func (j *job) saveResources(ctx context.Context) func(*snapshot.Snapshot) error {
	return func(undo *snapshot.Snapshot) error {
		for _, resource := range j.resources {
			if err := safely(func() error { return resource.Save(ctx, undo) }); err != nil {
				return err
			}
		}
		return nil
	}
}

// begin opens the ledger for an attempt that may change files, once the job has its folder.
func (j *job) begin(kind runKind, isNew bool, warnings []string) error {
	opening := entry{Attempt: attemptAt(j.task), Verbatim: verbatim{Place: new(j.dir.Place())}}
	if isNew {
		opening.Format, opening.Task = ledgerFormat, storeTask(j.task, kind)
	}
	if err := j.events.record(opening); err != nil {
		return err
	}
	j.events.emit(Event{Kind: EventStarted, Text: j.dir.UndoID()})
	for _, warning := range slices.Concat(warnings, j.dir.Warnings()) {
		j.events.warnOnce(warning)
	}
	return nil
}

// newReading returns a job for one role that only reads. [job.beginReading] must follow.
func (a *Agent) newReading(ctx context.Context, task Task, role Profile) (*job, error) {
	readers, err := a.team.forReading(role)
	if err != nil {
		return nil, err
	}
	j, _, err := a.newJob(ctx, task, readers, readingRun)
	if err != nil {
		return nil, err
	}
	if j.dir, err = workdir.Read(j.config, task.Dir); err != nil {
		j.close()
		return nil, err
	}
	j.task.Dir = j.dir.Path()
	return j, nil
}

func (j *job) beginReading() error {
	err := j.events.record(entry{Format: ledgerFormat, Task: storeTask(j.task, readingRun), Verbatim: verbatim{Place: &workdir.Place{Dir: j.task.Dir}}})
	if err == nil {
		j.events.emit(Event{Kind: EventStarted})
	}
	return err
}

// resolve returns the hash of a revision, and "" for none.
func (j *job) resolve(ctx context.Context, revision string) (string, error) {
	if revision == "" {
		return "", nil
	}
	return gitread.Resolve(ctx, j.dir.Workspace, revision)
}

// prepare runs the host's set-up unless the folder has had it, and puts back the work of earlier attempts.
func (j *job) prepare(ctx context.Context, work ledger.Work) error {
	inPlace := j.dir.IsSetUp()
	if !inPlace {
		if err := j.dir.SetUp(ctx, j.task.Verify.Setup, func(script string) error { return j.runSetUp(ctx, script) }); err != nil {
			return err
		}
	}
	if err := j.events.record(entry{Verbatim: verbatim{Place: new(j.dir.Place())}}); err != nil || len(work) == 0 && !inPlace {
		return err
	}
	j.events.secrets.Vault.LearnTree(j.dir.Base()) // the work may have replaced a value, or ceased to ignore its file
	withheld, err := j.dir.CatchUp(ctx, work, inPlace)
	if err != nil {
		return fmt.Errorf("putting back the work so far: %w", err)
	}
	if len(withheld) > 0 {
		lost := clip.List(withheld, maxListed)
		j.events.warnOnce("the run's changes to " + lost + " are not put back, since the ledger only names ignored and secret files")
		j.notes.add("The earlier changes to "+lost+" are gone. Make them again if the task needs them.", nil)
	}
	return nil
}

func (j *job) runSetUp(ctx context.Context, script string) error {
	j.events.progress("Setting up: " + script)
	command := sandbox.Command{Script: script, Purpose: sandbox.Setup, Timeout: j.checks.CheckTimeout}
	if _, err := tools.MustRun(trusted.Context(ctx), j.dir.Workspace, command); err != nil {
		return fmt.Errorf("the set-up command %q failed: %w", clip.Line(script, maxLabel), err)
	}
	return nil
}

// state returns a value that changes when the project or a Resource does.
func (j *job) state(ctx context.Context) string {
	state := j.dir.State(ctx)
	for _, resource := range j.resources {
		probed, err := resource.probe(ctx)
		state = hashOf(fmt.Sprintf("%x %q %v", state, probed, err))
	}
	return state
}

// brief writes the briefing with which every session starts.
func (j *job) brief(ctx context.Context) error {
	opts := briefing.Options{Suites: j.task.Verify.Suites, Window: j.team.window() * clip.BytesPerToken, Warn: j.events.warnOnce}
	project, err := briefing.Survey(j.dir.Files(), j.dir.Path(), opts)
	if err != nil {
		return fmt.Errorf("looking over the project: %w", err)
	}
	content := struct {
		*briefing.Project
		Branch       *briefing.Branch
		Task         string
		Accept, Edit []string
		Hits         []briefing.Excerpt
	}{Project: project, Task: j.task.Prompt, Accept: j.task.checks().Accept, Edit: j.task.Edit}
	j.notes.subject = j.task.Prompt
	var patch string
	if j.task.Base != "" {
		if content.Branch, err = briefing.Since(ctx, j.dir.Workspace, j.task.Base, opts.Window); err != nil {
			return fmt.Errorf("listing what has changed since %s: %w", j.task.Base, err)
		}
		if len(content.Branch.Files) == 0 {
			j.events.warnOnce(fmt.Sprintf("the task is about what has changed since %.12s, and no file has", j.task.Base))
		}
		content.Branch.Own = clip.List(j.dir.ChangedPaths(ctx), maxRecapPaths)
		j.notes.subject += "\n" + content.Branch.Subjects()
		patch, content.Branch.Patch = content.Branch.Patch, ""
	}
	j.notes.essentials = prompts.Render("briefing", content)
	tokens := j.retrievalBudget()
	if patch != "" {
		content.Branch.Patch, tokens = patch, tokens/diffShare
	}
	j.notes.unaided = prompts.Render("briefing", content)
	content.Hits = j.retrieve(ctx, "", j.notes.subject, tokens)
	j.notes.briefing = prompts.Render("briefing", content)
	content.Hits = firstHits(content.Hits)
	j.notes.shorter = prompts.Render("briefing", content)
	return nil
}

// preparerBytes bounds the hits of the contract's writer and the planner, who need the names and not the lines to change.
const preparerBytes = 1800

// firstHits returns at least one, if there is any.
func firstHits(hits []briefing.Excerpt) []briefing.Excerpt {
	size := 0
	for i, hit := range hits {
		if size += len(hit.Text); size > preparerBytes && i > 0 {
			return hits[:i]
		}
	}
	return hits
}

// briefingFor returns what a session of a role starts with.
func (n *notes) briefingFor(role string) string {
	if role == ContractWriter || role == Planner {
		return cmp.Or(n.shorter, n.briefing)
	}
	return n.briefing
}

// recap returns what survives any shortening of a history: the task, the plan with how far it has got,
// the changed paths, and what the conversation was last asked.
func (j *job) recap(ctx context.Context, asked string) string {
	return prompts.Render("recap", struct {
		Briefing, Changed, Asked string
		Steps                    []StepReport
	}{Briefing: j.notes.essentials, Changed: clip.List(j.dir.ChangedPaths(ctx), maxRecapPaths), Asked: asked, Steps: j.steps})
}

// retrievalBudget returns the tokens that the briefing may have of hits.
func (j *job) retrievalBudget() int { return min(maxRetrievedTokens, j.team.window()/4) }

// retrieve returns as many new hits as fit into so many tokens.
func (j *job) retrieve(ctx context.Context, purpose, text string, tokens int) []briefing.Excerpt {
	if j.team.retriever == nil {
		return nil
	}
	query := Query{Dir: j.dir.Path(), Text: j.masked(text), Purpose: purpose, MaxTokens: tokens}
	var hits []Hit
	err := safely(func() (err error) {
		hits, err = j.team.retriever.Retrieve(ctx, query)
		return err
	})
	if err != nil {
		j.events.warnOnce("going on without retrieval: " + err.Error())
		return nil
	}
	var kept []briefing.Excerpt
	room := query.MaxTokens * clip.BytesPerToken
	for _, hit := range hits {
		for _, part := range j.notes.unseen(hit) {
			if size := len(part.Path) + len(part.Text); size <= room {
				kept, j.notes.retrieved = append(kept, part), append(j.notes.retrieved, part)
				room -= size
			}
		}
	}
	return kept
}

// unseen returns the parts of a hit that no prompt has had. Of an earlier attempt's hits, only the journal is left.
func (n *notes) unseen(hit Hit) []briefing.Excerpt {
	if briefing.Covers(hit.Path) {
		return nil
	}
	return slices.DeleteFunc(briefing.Excerpt(hit).Without(n.retrieved), func(part briefing.Excerpt) bool {
		_, shown, _ := strings.Cut(prompts.Render("hits", []briefing.Excerpt{part}), "\n") // without the heading of them all
		return slices.ContainsFunc(n.journal, func(entry journalEntry) bool { return strings.Contains(entry.text, shown) })
	})
}

// noteRelevant adds to the journal what the Retriever has for a later stage.
func (j *job) noteRelevant(ctx context.Context, purpose, goal string) {
	if hits := j.retrieve(ctx, purpose, j.notes.subject+"\n"+goal, j.retrievalBudget()/laterShare); len(hits) > 0 {
		j.notes.add(prompts.Render("hits", hits), nil)
	}
}

// withHints returns a failed command's output, followed by what the host knows of its cause.
func (j *job) withHints(ctx context.Context, output string) string {
	if j.team.hints == nil {
		return output
	}
	err := safely(func() error {
		output += "\n\n" + j.team.hints(ctx, j.dir.Path(), output)
		return nil
	})
	if err != nil {
		j.events.warnOnce("going on without hints: " + err.Error())
	}
	return strings.TrimSpace(output)
}

// quotePatch shortens a diff to its share of a context window of so many tokens.
func quotePatch(patch string, window int) string {
	return clip.Middle(patch, min(maxQuotedPatch, window*clip.BytesPerToken/3))
}

// lookForSecrets learns of the files that a command or the user has made or changed since it last looked.
func (j *job) lookForSecrets() {
	if err := j.events.secrets.Scan(j.dir.Path()); err != nil {
		j.events.warnOnce(err.Error())
	}
}

// masked returns text as a model may see it.
func (j *job) masked(text string) string {
	j.lookForSecrets()
	return j.events.secrets.Vault.Mask(text)
}

// answerTo returns "" if nobody answers. Every session but the asker's is told of an answer.
func (j *job) answerTo(ctx context.Context, question string, asker *session) (string, error) {
	if j.config.Approver == nil {
		return "", nil
	}
	decision, err := j.dir.Workspace.Ask(ctx, sandbox.Proposal{Kind: sandbox.KindQuestion, Summary: question})
	if err != nil || !decision.Approved && decision.Answer == "" {
		return "", err
	}
	answer := cmp.Or(decision.Answer, "Use your own judgement.")
	j.notes.add(fmt.Sprintf("The user was asked: %s\nThe answer: %s", question, answer), asker)
	return answer, nil
}
