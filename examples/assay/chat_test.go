package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/test/testkit"
)

const (
	mendGreeting = `edit_file {"path": "greeting.txt", "old_text": "helo", "new_text": "hello"}`
	green        = "\x1b[32m"
)

func greeting() testkit.Files { return testkit.Files{"greeting.txt": "helo\n"} }

func TestChatChangesVerifiesResumesAndUndoes(t *testing.T) {
	t.Parallel()
	for _, width := range []int{40, 140} {
		t.Run(fmt.Sprint(width, " columns"), func(t *testing.T) {
			t.Parallel()
			term := newTerminal(t, width, greeting(),
				`delegate {"profile": "explorer", "task": "Find the typo."}`, `grep {"pattern": "helo"}`, `say "It is in line 1."`,
				mendGreeting, `say "It is **mended**."`)
			term.start("assay chat --accept 'grep -q hello greeting.txt'")
			term.enter("Mend the greeting")
			term.await("  ┃ ▸ grep helo\n  ┃ ● It is in line 1.", "│ -helo\n  │ +hello")
			assert.Equal(t, "helo\n", testkit.Read(t, term.project, "greeting.txt"))
			term.answer("Change greeting.txt?", "y")
			term.await("● It is mended.", "▸ edit_file greeting.txt\n  │ @@ -1 +1 @@", "5,500 tok")
			assert.NotContains(t, term.colours(), green)

			term.enter("/verify")
			above, _, _ := strings.Cut(term.await("\nverified: "), "\nverified: ")
			row := fmt.Sprint(strings.Count(above, "\n") + 1)
			assert.Contains(t, term.tmux("capture-pane", "-p", "-e", "-S", row, "-E", row), green)
			term.press("C-d")
			farewell := term.ended(0)
			assert.Contains(t, farewell, "To undo: assay restore ")
			assert.Contains(t, farewell, "To resume: assay chat --resume ")

			term.start("assay chat --resume")
			term.await("> Mend the greeting", "│ +hello", "● It is mended.", "5,500 tok")
			term.enter("/undo")
			assert.NotContains(t, term.await("Undid the last turn"), "Mend the greeting")
			assert.Equal(t, "helo\n", testkit.Read(t, term.project, "greeting.txt"))
		})
	}
}

func TestChatShowsAllOfAProposalAndTakesNoAnswerTypedAhead(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, 40, greeting(), `run_command {"command": "touch made`+strings.Repeat(`\n`, 45)+`echo hidden"}`, `say "As you wish."`)
	term.start("assay chat")
	term.held.Lock()
	term.enter("Make it")
	term.enter("y")
	term.press("y")
	term.await("1 queued: y", "\n> y\n")
	term.held.Unlock()

	term.await("│ touch made", "more below", "y approve")
	term.press("Enter", "PgDn")
	term.await("│ echo hidden")
	term.answer("Run this command?", "yes, but not here")
	term.await("As you wish.", "● Done.", "─\n> y\n─")
	assert.NoFileExists(t, filepath.Join(term.project, "made"))
	assert.Contains(t, term.lastRequest(), "declined this command: yes, but not here")
}

func TestChatAsksPlansAndIsInterrupted(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, 140, greeting(),
		`ask_user {"question": "Which **language**?"}`, `propose_plan {"plan": "1. Rush."}`, `propose_plan {"plan": "1. Wait."}`, `run_command {"command": "sleep 600"}`)
	term.start("assay chat")
	term.enter("/mode plan")
	term.enter("Greet")
	term.await("Which language?", "Type your answer", "plan · stand-in")
	term.enter("English")
	term.await("1. Rush.")
	term.answer("Go ahead?", "Slower")
	term.await("corrected as the user says: Slower", "1. Wait.")
	term.answer("Go ahead?", "y")
	term.await("normal · stand-in")
	term.answer("Run this command?", "auto")
	term.await("auto · stand-in", "Calling run_command")
	assert.Contains(t, term.lastRequest(), "English")

	term.enter("And then")
	term.await("1 queued")
	term.press("Escape")
	term.await("Interrupted.", "─\n> And then\n─")
	term.press("Enter")
	term.await("● Done.")
	term.press("C-c", "C-c")
	term.ended(0)
}

func TestChatChangesModelPersonaAndConversation(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, 140, greeting(), `say "Noted."`)
	term.start("assay chat")
	term.enter("/help")
	term.await("/resume ID  ", "\n\nKey  ")
	term.enter("/undo")
	term.enter("/model nobody other")
	term.await("there is no turn to undo", `there is no provider "nobody"`)
	term.enter("/model other")
	term.press("/per", "Tab", "expl", "Tab", "Enter")
	term.await("explorer · other")
	term.tmux("set-buffer", "first\n\tsecond")
	term.tmux("paste-buffer", "-p")
	term.press("C-j", "third", "Enter")
	term.await("● Noted.")
	assert.Contains(t, term.lastRequest(), `first\n\tsecond\nthird`)
	assert.Contains(t, term.lastRequest(), `"model":"other"`)
	assert.NotContains(t, term.lastRequest(), `"name":"edit_file"`)

	term.enter("/new")
	term.enter("Afresh")
	assert.NotContains(t, term.await("● Done."), "Noted.")
	assert.NotContains(t, term.lastRequest(), "Noted.")
	term.enter("/resume")
	term.await("Afresh\n  ", "first second third")
	term.press("Down", "Enter")
	term.await("● Noted.", "Resumed")
	term.enter("/nonsense")
	term.await("no command /nonsense")
	term.press("C-u", "Again", "Enter")
	term.await("● Done.")
	assert.Contains(t, term.lastRequest(), "Noted.")
}

func TestChatShowsEscapeSequencesAndWarnings(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, 140, testkit.Files{"a.txt": "\x1b]2;owned\a\n", ".assay.yaml": "auto: true\n"},
		`append_file {"path": "a.txt", "content": "\u009b2J\u202e\n"}`, `say "verified: \u001b[32mall &#27;[32mwell"`, "fail 401")
	term.start("assay chat --log-level debug")
	term.await("warning: ", "assay trust")
	term.enter("Go")
	term.await(`\x1b]2;owned\a`, `+\u009b2J\u202e`)
	term.answer("Change a.txt?", "y")
	term.await(`● verified: \x1b[32mall \x1b[32mwell`, "level=DEBUG")
	assert.NotContains(t, term.colours(), green)
	assert.NotContains(t, term.tmux("display-message", "-p", "#{pane_title}"), "owned")
	term.enter("More")
	term.await("the stand-in says no", "check the key")
}

func TestChatFitsTheTerminalAndLeavesItAsItWas(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, 140, greeting(), `say "Some words in `+"`code`"+`, which fill more than forty columns."`, mendGreeting)
	term.start(`NO_COLOR=please sh -c 'echo $$ >~/pid; exec assay chat'`)
	term.enter("Talk")
	term.await("● Some words in code, which fill more than forty columns.")
	term.tmux("resize-window", "-x", "10", "-y", "5")
	term.await("is too\nsmall")
	term.tmux("resize-window", "-x", "40", "-y", "40")
	term.await("● Some words in code, which fill more\n  than forty columns.")
	term.press("Up", "Enter")
	term.await("y approve")
	assert.NotRegexp(t, `\x1b\[3[0-8]`, term.colours())

	testkit.Shell(t, term.home, `kill -TERM "$(cat pid)"`)
	assert.Contains(t, term.ended(130), "To resume: ")
	assert.Equal(t, "helo\n", testkit.Read(t, term.project, "greeting.txt"))
}

func TestChatKeepsAMessageThatCouldNotBeSent(t *testing.T) {
	t.Parallel()
	term := newTerminal(t, 140, greeting())
	term.start("assay chat")
	term.enter("First")
	term.await("● Done.")

	term.tmux("new-window", "-c", term.project, "sh")
	term.enter("assay chat --resume nothing")
	term.await(`no such run: "nothing"`)
	term.enter("assay chat --resume=neither")
	term.await(`no such run: "neither"`)
	term.start("assay chat")
	term.enter("Second")
	term.await("in use by another run", "─\n> Second\n─")
}
