package test_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
	"github.com/assay/assay/verify/sandbox"
)

// These are made up.
const (
	madeUpPassword = "plum" + "Harbor71"
	madeUpToken    = "q7Rk2Vx9Lm4Tz8Bw" + "3Nc6Hd5Jf1Gs0Yp2Ue7A"
	dotenv         = "export DB_PASSWORD=\"" + madeUpPassword + "\"\r\nPORT=71\r\n"
)

// withDotenv is a named trial in a repository that ignores its .env and its diary.
func withDotenv(t *testing.T, opts ...assay.Option) *trial {
	t.Helper()
	testkit.Need(t, "git")
	tr := named(t, opts...)
	testkit.Write(t, tr.task.Dir, testkit.Files{".gitignore": ".env\n.env.local\ndiary\n", ".env": dotenv, "diary": "dear diary\n"})
	testkit.Shell(t, tr.task.Dir, testkit.Commit)
	return tr
}

func readOf(name string) scripted.Reply {
	return scripted.Call("read_file", scripted.Args{"path": name})
}

func writeOf(name, content string) scripted.Reply {
	return scripted.Call("write_file", scripted.Args{"path": name, "content": content})
}

func editOf(name, from, to string) scripted.Reply {
	return scripted.Call("edit_file", scripted.Args{"path": name, "old_text": from, "new_text": to, "replace_all": true})
}

func inJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

// published returns all that a host may show of a trial.
func (tr *trial) published(result *assay.Result) string {
	var said strings.Builder
	for _, event := range tr.eventsOf(assay.EventText) {
		said.WriteString(event.Text)
	}
	return said.String() + inJSON(tr.t, tr.events) + inJSON(tr.t, result) + result.ShownPatch + result.HTML() + result.Markdown() + result.SARIF()
}

func (tr *trial) assertNotInLedger(texts ...string) {
	tr.t.Helper()
	stored := testkit.Read(tr.t, "", tr.ledgerFile())
	for _, text := range texts {
		assert.NotContains(tr.t, stored, text)
		for shift := range 3 {
			part := text[shift:]
			assert.NotContains(tr.t, stored, base64.StdEncoding.EncodeToString([]byte(part[:len(part)/3*3])), text)
		}
	}
}

func TestAModelRewritesASecretFileThatItNeverSees(t *testing.T) {
	t.Parallel()
	const rewritten = "export DB_PASSWORD=\"[secret:DB_PASSWORD]\"\nPORT=72\n"
	for name, prepare := range map[string]string{"in a repository": "", "without one": "rm -rf .git", "without ignore rules": "rm -rf .git .gitignore"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := withDotenv(t)
			testkit.Shell(t, tr.task.Dir, prepare)
			model := scripted.New(readOf(".env"), shell(". ./.env; echo $DB_PASSWORD; exit 1"), writeOf(".env", rewritten), fix())
			result := tr.run(model)

			assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
			assert.Equal(t, strings.Replace(dotenv, "PORT=71", "PORT=72", 1), tr.read(".env"))
			assert.Contains(t, heard(t, model, "write_file"), "1\texport DB_PASSWORD=\"[secret:DB_PASSWORD]\"\n2\tPORT=71")
			assert.Contains(t, heard(t, model, "submit_review"), "# .env is left out of this patch")
			assert.NotContains(t, inJSON(t, toldAll(model))+result.Patch+tr.published(result), madeUpPassword)
			tr.assertNotInLedger(madeUpPassword, "PORT=72")
		})
	}
}

func toldAll(model *scripted.Provider) (texts []string) {
	for _, req := range model.Requests() {
		texts = append(texts, told(req))
	}
	return texts
}

func TestAHiddenValueIsNeitherDamagedNorSpread(t *testing.T) {
	t.Parallel()
	tr := withDotenv(t)
	model := scripted.New(
		editOf(".env", "71", "72"),
		editOf(".env", "[secret:DB_PASSWORD]", "[secret:OTHER]"),
		shell("echo 'DB_PASSWORD=[secret:DB_PASSWORD]' > .env"),
		writeOf("settings.py", "PASSWORD = '[secret:DB_PASSWORD]'\n"),
		writeOf(".env.test", "DB_PASSWORD=[secret:DB_PASSWORD]\n"),
		writeOf(".env.local", "COPY=[secret:DB_PASSWORD]\n"),
		editOf(".env", `DB_PASSWORD="[secret:DB_PASSWORD]"`, "PG_PASSWORD='[secret:DB_PASSWORD]'"),
		fix())
	result := tr.run(model)

	assert.Equal(t, "export PG_PASSWORD='"+madeUpPassword+"'\r\nPORT=71\r\n", tr.read(".env"))
	assert.Equal(t, "COPY="+madeUpPassword+"\n", tr.read(".env.local"))
	assert.Len(t, result.Files, 3, "and no other file has it")
	answers := heard(t, model, "write_file")
	assert.Contains(t, answers, "also matches inside the hidden value")
	assert.Contains(t, answers, "stands for no value that is known")
	assert.Contains(t, answers, "have the command read the value from .env")
	assert.Equal(t, 2, strings.Count(answers, "must not be copied into this file"))
}

func TestASecretMadeDuringTheRunIsMasked(t *testing.T) {
	t.Parallel()
	tr := withDotenv(t)
	model := scripted.New(shell(fmt.Sprintf("mkdir api; printf 'API_KEY=%%s%%s' %s %s | tee api/.env", madeUpToken[:9], madeUpToken[9:18])), fix())
	result := tr.run(model)
	assert.Contains(t, heard(t, model, "write_file"), "API_KEY=[secret:API_KEY]")
	assert.NotContains(t, inJSON(t, toldAll(model))+tr.published(result), madeUpToken[:18])
}

func TestAnIgnoredFileIsOnlyNamed(t *testing.T) {
	t.Parallel()
	tr := withDotenv(t)
	result := tr.run(scripted.New(readOf("diary"), editOf("diary", "dear diary", "private words"), fix()))
	assert.True(t, strings.HasPrefix(result.Patch, "# diary is left out of this patch: git ignores it\ndiff --git a/greeting.txt"), result.Patch)
	tr.assertNotInLedger("dear diary", "private words")

	testkit.Write(t, tr.state, testkit.Files{"change.diff": result.Patch})
	testkit.Shell(t, tr.task.Dir, "git checkout -q . && git apply "+tr.state+"/change.diff && "+greeting)
}

func TestNewIgnoreRulesPublishNoOldFile(t *testing.T) {
	t.Parallel()
	tr := withDotenv(t)
	testkit.Write(t, tr.task.Dir, testkit.Files{".gitignore": ".env\ndiary\ndb.yml\n", "db.yml": "password: " + madeUpToken + "\n"})
	tr.cutShort(shell("echo .env >.gitignore"), readOf("diary"), editOf("diary", "dear diary", "private words"), fix())
	tr.assertNotInLedger("dear diary", "private words")

	tr.task.Accept = append(tr.task.Accept, "cat db.yml; false")
	result := tr.run(scripted.New())
	assert.Contains(t, result.Patch, "# diary is left out of this patch: git ignored it before the change\n")
	assert.Contains(t, tr.published(result), "password: [redacted]")
	tr.assertNotInLedger("dear diary", "private words", madeUpToken)
}

func TestWhatIsShownHasNoSecretAndThePatchIsWhole(t *testing.T) {
	t.Parallel()
	tr := withDotenv(t, assay.WithRepairs(0))
	tr.task.Accept = []string{"cat .env; false"}
	line := "TOKEN = 'gh" + "p_" + madeUpToken + "'\n"
	result := tr.run(scripted.New(writeOf("client.py", line), scripted.Say("I wrote "+line+"for redis://:walnut9@cache")))

	assert.Equal(t, "guard_objects", result.Objections[0].Cause, "the guard is on by default")
	assert.Contains(t, result.Patch, "+"+line)
	assert.Contains(t, result.ShownPatch, "+TOKEN = 'ghp_[redacted]'\n")
	assert.Contains(t, result.Markdown(), `DB_PASSWORD="[redacted]"`)
	record, err := assay.ReadRun(t.Context(), tr.ledger(), tr.task.ID)
	require.NoError(t, err)
	assert.Equal(t, result.Patch, record.Result.Patch)
	for _, hidden := range []string{madeUpToken, madeUpPassword, "walnut9"} {
		assert.NotContains(t, tr.published(result)+tr.published(record.Result), hidden)
	}
}

func TestARunWithoutTheGuardIsNotRecalledForOneWithIt(t *testing.T) {
	t.Parallel()
	tr := named(t)
	tr.task.Verify.NoSecretsGuard = true
	assert.Equal(t, verify.Verified, tr.run(scripted.New(writeOf("token", "gh"+"p_"+madeUpToken), fix())).Verdict)
	tr.task.Verify.NoSecretsGuard = false
	_, err := tr.try(t.Context(), scripted.New())
	assert.ErrorContains(t, err, `finished without the check "secrets"`)
}

func TestResumingKeepsSecretsAndSaysWhatIsNotPutBack(t *testing.T) {
	t.Parallel()
	tr := withDotenv(t)
	tr.task.Prompt += " The password is " + madeUpPassword
	tr.cutShort(editOf(".env", "PORT=71", "PORT=72"), fix())
	tr.assertNotInLedger(madeUpPassword)

	testkit.Write(t, tr.task.Dir, testkit.Files{".env": dotenv, "greeting.txt": "hullo\n"})
	model := scripted.New()
	assert.Equal(t, verify.Verified, tr.run(model).Verdict)
	assert.Contains(t, tr.warnings(), "changes to .env are not put back")
	assert.Contains(t, heard(t, model, "write_file"), "The earlier changes to .env are gone")
	assert.NotContains(t, inJSON(t, toldAll(model)), madeUpPassword)
}

func TestWorkInACopyKeepsSecrets(t *testing.T) {
	t.Parallel()
	work := script(shell("cat .env"), editOf(".env", "PORT=71", "PORT=72"), fix())
	candidates := rivals(work, work)
	tr := withDotenv(t, assay.WithCandidates(candidates))
	result := tr.run(scripted.New())
	assert.Equal(t, strings.Replace(dotenv, "PORT=71", "PORT=72", 1), tr.read(".env"), "the winner's change is carried over")
	assert.NotContains(t, result.Candidates[0].Patch+inJSON(t, toldAll(candidates.Models[0].(*scripted.Provider))), madeUpPassword)
	tr.assertNotInLedger(madeUpPassword)

	tr = withDotenv(t)
	tr.task.Commit = "HEAD"
	result = tr.run(scripted.New(append(work, editOf(".gitignore", ".env.local\n", ""), writeOf(".env.local", "PORT=1\n"))...))
	assert.Contains(t, result.Patch, "+++ b/.env.local", "the change's own rules say what a commit holds")
	assert.NotContains(t, result.Patch, "left out")
}

func TestAConversationKeepsSecretsFromItsApproverAndItsRecord(t *testing.T) {
	t.Parallel()
	var asked []string
	tr := withDotenv(t, assay.WithPolicy(sandbox.Policy{Mode: sandbox.Normal}), assay.WithApprover(ruling(func(p sandbox.Proposal) sandbox.Decision {
		asked = append(asked, p.Summary)
		return sandbox.Decision{Approved: true}
	})))
	chat, say := tr.converse(scripted.New(readOf("diary"), editOf(".env", "PORT=71", "PORT=72"), fix()))
	say("Change the port.")
	assert.Contains(t, asked[0], " export DB_PASSWORD=\"[secret:DB_PASSWORD]\"\n-PORT=71\n+PORT=72\n")

	result, err := chat.Verify(t.Context())
	require.NoError(t, err)
	require.Equal(t, verify.Verified, result.Verdict)
	testkit.Write(t, tr.task.Dir, testkit.Files{".env": "PORT=73\n"})
	require.NoError(t, chat.Close())
	tr.assertNotInLedger(madeUpPassword, "dear diary")
	assert.Equal(t, verify.Unverified, tr.eventsOf(assay.EventFinished)[0].Result.Verdict, "the patch reads the same, but the files have changed")
}

func TestAPatchFromGitShowsNoValueThatASecretFileOnceHad(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, assay.WithPipeline(assay.DoSteps()))
	testkit.Write(t, tr.task.Dir, testkit.Files{".env": dotenv, "für mich/prod.env": dotenv, "my notes/old.env": dotenv})
	testkit.Shell(t, tr.task.Dir, testkit.Commit+`; git tag start
		git rm -q '*/*.env'; echo PORT=80 > .env; echo Danube > river.txt; git add -A; git commit -qm Rotate; git rev-parse HEAD > .git/hash`)
	tr.task.Base = "start"
	model := scripted.New(scripted.Call("git_diff", scripted.Args{"base": "start"}),
		scripted.Call("git_log", scripted.Args{"commit": strings.TrimSpace(tr.read(".git/hash"))}))
	tr.run(model)
	told := heard(t, model, "write_file")
	assert.NotContains(t, told, madeUpPassword)
	assert.Equal(t, 3, strings.Count(told, "+Danube"), "the briefing and both tools show the other files")

	answerer := scripted.New(claiming())
	answerTo(t, assay.Question{Dir: tr.task.Dir, Text: "What changed?", Base: "start"}, answerer)
	assert.Contains(t, heard(t, answerer, "submit_answer"), "Danube")
	assert.NotContains(t, heard(t, answerer, "submit_answer"), madeUpPassword)
}

func TestQuestionsAndReviewsKeepSecrets(t *testing.T) {
	t.Parallel()
	tr := withDotenv(t)
	quote := assay.Citation{Kind: "file", Path: ".env", StartLine: 1, EndLine: 1, Quote: `DB_PASSWORD="[secret:DB_PASSWORD]"`}
	model := inOrder(readOf(".env"), claiming(quote))
	assert.Equal(t, []assay.Citation{quote}, cited(answerTo(t, assay.Question{Dir: tr.task.Dir, Text: "Is " + madeUpPassword + " set?"}, model)))

	testkit.Write(t, tr.task.Dir, testkit.Files{"greeting.txt": "hello " + madeUpPassword + "\n"})
	reviewer := scripted.New()
	result, err := newAgent(t, reviewer).Review(t.Context(), assay.Change{Dir: tr.task.Dir, Base: "HEAD"})
	require.NoError(t, err)
	assert.Contains(t, result.Reason, "greeting.txt:1: this has the value of DB_PASSWORD from .env")
	assert.Contains(t, heard(t, reviewer, "submit_review"), "+hello [redacted]")
	assert.NotContains(t, inJSON(t, toldAll(model.Provider))+tr.published(result), madeUpPassword)
}
