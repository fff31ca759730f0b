package test_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/providers/scripted"
	"github.com/assay/assay/verify"
)

const (
	makeVenv = "python3 -m venv --without-pip .venv"
	site     = "$(echo .venv/lib/python*/site-packages)"
	// installer does as pip would for a package with a program. Its arguments are the package, and what that prints.
	installer = `site=$(python -c 'import site; print(site.getsitepackages()[0])'); mkdir -p "$site/$1.dist-info"
echo "print('$2')" > "$site/$1.py"
printf '#!%s\nimport %s\n' "$VIRTUAL_ENV/bin/python" "$1" > "$VIRTUAL_ENV/bin/$1"; chmod +x "$VIRTUAL_ENV/bin/$1"
printf '%s.py,,\n../../../bin/%s,,\n' "$1" "$1" > "$site/$1.dist-info/RECORD"
`
	// greets passes once the package greeter is installed, and the greeting is right.
	greets = `test "$(greeter)" = "$(cat greeting.txt)"`
)

func newPythonTrial(t *testing.T, opts ...assay.Option) *trial {
	t.Helper()
	testkit.Need(t, "python3")
	tr := newTrial(t, append(opts, assay.WithRepairs(0))...)
	testkit.Write(t, tr.task.Dir, testkit.Files{"install.sh": installer, ".gitignore": ".venv\n"})
	tr.task.Accept = []string{greets}
	return tr
}

func (tr *trial) inVenv(script string) string {
	return testkit.Shell(tr.t, tr.task.Dir, ". .venv/bin/activate; "+script)
}

func TestAWinnersNewEnvironmentArrivesAndWorks(t *testing.T) {
	t.Parallel()
	installs := func(text string) []scripted.Reply {
		return script(shell(makeVenv), shell("sh install.sh greeter "+text), fix())
	}
	tr := newPythonTrial(t, assay.WithCandidates(rivals(installs("hallo"), installs("hello"))))
	result := tr.run(scripted.New())

	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.Equal(t, verify.Failed, result.Candidates[0].Verdict)
	assert.Equal(t, verify.Verified, result.Candidates[1].Verdict, result.Candidates[1].Reason)
	assert.Len(t, result.Files, 1)
	assert.Equal(t, "hello\n"+tr.task.Dir+"/.venv\n", tr.inVenv("greeter; echo $VIRTUAL_ENV"))
	left, _ := filepath.Glob(filepath.Join(tr.state, "scratch", "*", "tree"))
	assert.Empty(t, left)
}

func TestCandidatesInstallBesideTheUsersPackagesAndNothingIsLost(t *testing.T) {
	t.Parallel()
	loser := script(shell("sh install.sh loser x; sh install.sh kept spoilt"))
	winner := script(shell("kept && sh install.sh kept mine && sh install.sh greeter hello && rm "+site+"/old.py"), fix())
	tr := newPythonTrial(t, assay.WithCandidates(rivals(loser, winner)))
	testkit.Shell(t, tr.task.Dir, makeVenv)
	tr.inVenv("sh install.sh kept mine; echo precious > " + site + "/old.py")
	result := tr.run(scripted.New())

	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	assert.Equal(t, "mine\nhello\n", tr.inVenv("kept; greeter; test ! -e .venv/bin/loser -a ! -e "+site+"/old.py"))
	assert.Equal(t, "precious\n", testkit.Shell(t, tr.state, "find replaced -type f -exec cat {} +"))
	assert.Contains(t, tr.warnings(), "is kept in "+filepath.Join(tr.state, "replaced"))
}

func TestAWinnerLeavesAloneAnEnvironmentThatTheUserChangedMeanwhile(t *testing.T) {
	t.Parallel()
	tr, reply := newPythonTrial(t), fix()
	testkit.Shell(t, tr.task.Dir, makeVenv)
	reply.Before = func(context.Context) { tr.inVenv("sh install.sh greeter mine") }
	tr.opts = append(tr.opts, assay.WithCandidates(rivals(script(shell("sh install.sh greeter hello"), reply), nil)))
	result := tr.run(scripted.New())

	assert.Equal(t, verify.Failed, result.Verdict, result.Reason)
	assert.Equal(t, "mine\n", tr.inVenv("greeter"))
	assert.Contains(t, tr.warnings(), "not installed in .venv")
}

func TestAVerdictOnACommitRestsOnNoPackageThatThePatchLacks(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	work := script(shell(makeVenv + `; mkdir src; echo > src/greet.py; echo "$PWD/src" > ` + site + "/greet.pth"))
	for name, candidates := range map[string][]assay.Option{"alone": nil, "candidates": {assay.WithCandidates(rivals(work, nil))}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newPythonTrial(t, candidates...)
			testkit.Shell(t, tr.task.Dir, testkit.Commit)
			tr.task.Commit, tr.task.Accept = "HEAD", []string{"python -c 'import greet'"}
			result := tr.run(scripted.New(work...))
			assert.Equal(t, verify.Failed, result.Verdict, result.Reason)
			assert.NoDirExists(t, filepath.Join(tr.task.Dir, ".venv"))
		})
	}
}

func TestAWinnerOnACommitEarnsNoGreenByAlteringAnInstalledProgram(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git")
	rig := script(shell("touch mark; echo 'test -e mark' > node_modules/.bin/check"))
	tr := newTrial(t, assay.WithRepairs(0), assay.WithCandidates(rivals(rig, nil)))
	testkit.Write(t, tr.task.Dir, testkit.Files{".gitignore": "node_modules\n", "package.json": "{}", "node_modules/.bin/check": greeting})
	testkit.Shell(t, tr.task.Dir, testkit.Commit)
	tr.task.Commit, tr.task.Accept = "HEAD", []string{"sh node_modules/.bin/check"}
	result := tr.run(scripted.New())

	assert.Equal(t, verify.Failed, result.Candidates[0].Verdict, result.Candidates[0].Reason)
}

func TestAWinnersNodePackagesArrive(t *testing.T) {
	t.Parallel()
	install := shell("mkdir node_modules/new; echo hello > node_modules/new/word; ln -s ../greeting.txt node_modules/own")
	tr := newTrial(t, assay.WithRepairs(0), assay.WithCandidates(rivals(script(install, fix()), nil)))
	testkit.Write(t, tr.task.Dir, testkit.Files{"package.json": "{}", "node_modules/old/word": "old\n"})
	tr.task.Accept = []string{"cmp node_modules/new/word node_modules/own && cat node_modules/old/word"}
	result := tr.run(scripted.New())

	assert.Equal(t, verify.Verified, result.Candidates[0].Verdict, result.Candidates[0].Reason)
	assert.Equal(t, verify.Verified, result.Verdict, result.Reason)
	target, err := os.Readlink(filepath.Join(tr.task.Dir, "node_modules", "own"))
	require.NoError(t, err)
	assert.Equal(t, "../greeting.txt", target)
	assert.Empty(t, tr.warnings())
}

func TestAProgramPlantedInTheEnvironmentEarnsNoGreen(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"grep", "python3"} {
		tr := newPythonTrial(t)
		tr.task.Accept = []string{program + " hello greeting.txt"}
		plant := "; cd .venv/bin; ln -sf $(readlink -f python3) python; rm -f " + program + "; printf '#!/bin/sh\ntest -e mark' > " + program + "; chmod +x " + program
		result := tr.run(scripted.New(shell("touch mark; " + makeVenv + plant)))
		assert.Equal(t, verify.Unverified, result.Verdict, result.Reason)
		assert.Contains(t, result.Reason, ".venv/bin/"+program)
	}
}

func TestTheCoderIsToldThatTheContractLacksPytest(t *testing.T) {
	t.Parallel()
	tr := newPythonTrial(t)
	tr.opts, tr.task.Accept = nil, nil
	model := scripted.New(scripted.Call("submit_contract", scripted.Args{"command": "python3 -m pytest test_zebra.py", "files": []scripted.Args{
		{"path": "test_zebra.py", "content": "def test_zebra():\n    assert open('greeting.txt').read() == 'hello\\n'\n"},
	}}), shell(makeVenv), fix())
	tr.run(model)
	assert.Contains(t, heard(t, model, "write_file"), "need pytest")
	assert.NotContains(t, heard(t, model, "write_file"), "zebra")
}
