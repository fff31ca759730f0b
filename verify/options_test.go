package verify_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/verify"
)

func TestAHostsChecksAndGuards(t *testing.T) {
	t.Parallel()
	isDone := check{"is done", func(in verify.Input) (verify.Outcome, error) {
		note, err := in.Workspace.ReadFile("note")
		return verify.Outcome{Passed: string(note) == "done"}, err
	}}
	guarded := func(want verify.Verdict, cause, reason string, guard func(verify.Input) (verify.Outcome, error)) scenario {
		return scenario{project: files{"note": ""}, writes: files{"note": "done"}, want: want, cause: cause, reason: reason,
			opts: verify.Options{Checks: []verify.Check{isDone}, Guards: []verify.Check{check{"policy", guard}}}}
	}
	judgeAll(t, map[string]scenario{
		"consents": guarded(verify.Verified, "", "is done", func(verify.Input) (verify.Outcome, error) { return verify.Outcome{Passed: true}, nil }),
		"objects": guarded(verify.Failed, "guard_objects", "note: no licence", func(in verify.Input) (verify.Outcome, error) {
			return verify.Outcome{Findings: []verify.Finding{{Path: in.Changes[0].Path, Message: "no licence"}}}, nil
		}),
		"cannot run":  guarded(verify.Unverified, "guard_could_not_run", "offline", func(verify.Input) (verify.Outcome, error) { return verify.Outcome{}, errors.New("offline") }),
		"panics":      guarded(verify.Unverified, "guard_could_not_run", "panic: oops", func(verify.Input) (verify.Outcome, error) { panic("oops") }),
		"is no proof": {cause: "no_suite", project: files{"note": ""}, writes: files{"note": "done"}, opts: verify.Options{Guards: []verify.Check{isDone}}},
	})
}

func TestTheSecretsGuard(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("aZ7kQ2mXw9Lp", 3)
	adding := func(before, after string, want verify.Verdict) scenario {
		return scenario{project: files{"settings": before}, writes: files{"settings": after}, want: want,
			cause: map[verify.Verdict]string{verify.Failed: "guard_objects", verify.Unverified: "no_suite"}[want],
			check: func(t *testing.T, report *verify.Report) {
				assert.NotContains(t, report.Markdown()+report.HTML()+report.ShownPatch+report.Feedback, token)
			}}
	}
	judgeAll(t, map[string]scenario{
		"a token":                 adding("", "x = "+token+"\r\n", verify.Failed),
		"a private key":           adding("", "-----BEGIN OPENSSH "+"PRIVATE KEY-----\n", verify.Failed),
		"a random password":       adding("", `db_password: "`+token[4:]+`"`, verify.Failed),
		"an app's token":          adding("", "gh"+"s_123456_eyJhbGciOiJFUzI1NiJ9.eyJp"+strings.Repeat(token[4:], 3)+".a-b\n", verify.Failed),
		"in an ignored file":      {project: files{".gitignore": ".env\n"}, writes: files{".env": "T=" + token}, cause: "no_suite"},
		"copied from one":         {project: files{".gitignore": ".env\n", ".env": "T=" + token[4:]}, script: "cp .env backup", want: verify.Failed, cause: "guard_objects", reason: "the value of T from .env"},
		"copied from a sample":    {project: files{".gitignore": ".env\n", ".env": "T=" + token[4:], ".env.example": "T=" + token[4:]}, script: "cp .env backup", cause: "no_suite"},
		"switched off":            {project: files{"settings": ""}, writes: files{"settings": token}, opts: verify.Options{NoSecretsGuard: true}, cause: "no_suite"},
		"one that was there":      adding(token+"\n", "moved = "+token+"\n", verify.Unverified),
		"a placeholder":           adding("", "api_key = your-key-goes-here-0000000000\n", verify.Unverified),
		"one that is let through": adding("", token+" # assay:allow-secret\n", verify.Unverified),
	})
}

func TestAffectedOnlySaysWhatItLeftOut(t *testing.T) {
	t.Parallel()
	judgeAll(t, map[string]scenario{"go": {
		project: testkit.GoCalc().With(files{"far/far_test.go": goTest("far", "func TestFar(t *testing.T) { t.Fail() }")}),
		edits:   fixAdd(), opts: verify.Options{AffectedOnly: true}, want: verify.Verified,
		check: func(t *testing.T, report *verify.Report) {
			notChecked("cannot affect")(t, report)
			assert.NotContains(t, report.Markdown(), "TestFar")
		},
	}})
}

func TestTheBaseIsMeasuredOnce(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	s := scenario{project: soundFees(), writes: files{"README.md": "Fees."}}
	dir, base := s.prepare(t)
	var runs []string
	s.opts.OnProgress = func(text string) { runs = append(runs, text) }

	s.judge(t, dir, base)
	s.judge(t, dir, base)
	assert.Len(t, slices.DeleteFunc(runs, func(text string) bool { return !strings.HasSuffix(text, "before the change") }), 1)
}

func TestABaseFromGit(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git", "python3")
	s := scenario{opts: verify.Options{StateDir: t.TempDir()}}
	dir := testkit.Project(t, fees().With(files{".gitignore": "made.py\n", "made.py": "", "test_made.py": pyTests("import made", "made", "pass")}))
	testkit.Shell(t, dir, testkit.Commit+`
		git branch -M target
		git checkout -qb topic && git commit -qm begun --allow-empty
		git checkout -q target
		echo later > unrelated && git add -A && git commit -qm later
		git checkout -q topic`)
	testkit.Write(t, dir, soundFees())

	report := s.judge(t, dir, verify.Revision("target"))
	assert.Equal(t, verify.Verified, report.Verdict, report.Reason)
	assert.NotContains(t, report.Reason, "test_made", "an ignored file is no part of the change")
	assert.Len(t, report.Files, 1, "nor is what the target gained since")

	for _, rev := range []string{"no-such-branch", "--output=x", "$(touch x)"} {
		_, err := verify.Change(t.Context(), verify.Revision(rev), dir, s.opts)
		require.ErrorIs(t, err, verify.ErrNoBase)
	}
	_, err := verify.Change(t.Context(), verify.Revision("HEAD"), t.TempDir(), s.opts)
	assert.ErrorIs(t, err, verify.ErrNoBase)
}

func TestWhatGitWouldMergeUnseenGetsNoGreen(t *testing.T) {
	t.Parallel()
	const tag = "mkdir lib; echo 'Signature: 8a477f597d28d172789f06886806bc55' >lib/CACHEDIR.TAG"
	for script, unseen := range map[string]string{
		"echo new >node_modules/x/index.js":                                                                                     "node_modules/x/index.js",
		"echo new >__pycache__/b.pyc; git add -A":                                                                               "__pycache__/b.pyc",
		"echo CMakeCache.txt >.gitignore; touch build/CMakeCache.txt; echo new >build/run.sh":                                   "build/run.sh",
		"git config diff.autoRefreshIndex false; git config diff.orderFile gone; touch -t 200001010000 node_modules/x/index.js": "",
		"git rm -q --cached build/run.sh; echo run.sh >.gitignore":                                                              "build/run.sh",
		"git rm -qr --cached build; echo build >.gitignore; echo new >build/run.sh":                                             "build/run.sh",
		"git rm -qr build; echo build >.gitignore; mkdir build; touch build/output":                                             "",
		"echo build >.gitignore; echo new >build/run.sh":                                                                        "",
		"git rm -qr node_modules":                                                                                               "node_modules/x/index.js",
		tag + "; git add -A":                                                                                                    "lib/CACHEDIR.TAG",
		"git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; mkdir sub":                                        "sub",
		tag + "; echo x >node_modules/installed.js":                                                                             "",
		"touch -t 200001010000 node_modules/x/index.js; echo new >__pycache__/a.pyc":                                            "",
	} {
		s := scenario{opts: verify.Options{StateDir: t.TempDir(), Accept: []string{"grep -q done note"}}}
		dir := testkit.Project(t, files{"note": "", "node_modules/x/index.js": "old\n", "__pycache__/a.pyc": "old", "build/run.sh": "old\n"})
		testkit.Shell(t, dir, testkit.Commit+"\necho done >note\n"+script)
		index := testkit.Read(t, dir, ".git/index")

		report := s.judge(t, dir, verify.Revision("HEAD"))
		assert.Equal(t, unseen == "", report.Verdict == verify.Verified, "%s: %s", script, report.Reason)
		assert.Contains(t, report.Reason, unseen)
		assert.Equal(t, index, testkit.Read(t, dir, ".git/index"))
	}
}

func TestNoCopyOutlivesACancelOrACrash(t *testing.T) {
	t.Parallel()
	s := scenario{writes: files{"note": ""}, opts: accept("sleep 600")}
	dir, base := s.prepare(t)
	testkit.Write(t, filepath.Join(s.opts.StateDir, "scratch", "7"), files{"tree/left": "by a process that died"})
	ctx, cancel := context.WithCancel(t.Context())
	s.opts.OnProgress = func(string) { cancel() }
	_, err := verify.Change(ctx, base, dir, s.opts)
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, copies(s.opts.StateDir))
}
