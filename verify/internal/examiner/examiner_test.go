package examiner_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/syntax"
	"github.com/assay/assay/verify/internal/examiner"
)

func open(t *testing.T, base fstest.MapFS) *examiner.Examiner {
	t.Helper()
	e, err := examiner.New(base, func(string) bool { return false })
	require.NoError(t, err)
	return e
}

func TestWhatBelongsToTheExaminer(t *testing.T) {
	t.Parallel()
	files := map[string]struct {
		text  string
		owned bool
		tests int
	}{
		"spec/fee_spec.rb": {"describe Fee do\n  it 'caps' do\n  end\n  it { is_expected.to be }\nend\n", true, 2},
		"fee_test.rb":      {"def test_cap\n  assert true\nend\n", true, 1},
		"checks/cap.rb":    {"require 'minitest/autorun'\n", true, 0},
		".rspec":           {"--color\n", true, 0},
		"Rakefile":         {"task :default\n", true, 0},
		"lib/fee.rb":       {"def fee = 1\n", false, 0},
		"Gemfile":          {"gem 'rspec'\n", false, 0},

		"tests/cap.c":         {"int main(void) {\n  RUN_TEST(cap);\n}\n", true, 1},
		"src/fee_unittest.cc": {"TEST(Fee, Caps) {}\n", true, 1},
		"src/cases.cc":        {"#include <gtest/gtest.h>\nTEST_F(Fee, Caps) { EXPECT_EQ(1, 1); }\n", true, 1},
		"src/fee.cc":          {"#include <gtest/gtest_prod.h>\nint fee() { assert(1); }\n", false, 0},

		"src/_pytest/__init__.py":   {"", false, 0},
		"src/_pytest/_code/code.py": {"import _pytest\n\ndef show(e):\n    assert e\n", false, 0},
		"hypothesis/helpers.py":     {"import hypothesis\n\ndef same(a, b):\n    assert a == b\n", true, 0},

		"benches/speed.rs":    {"#[bench]\nfn fee(b: &mut Bencher) {}\n", true, 0},
		"src/lib.rs":          {"pub mod benches;\n", false, 0},
		"src/benches/mod.rs":  {"pub mod park;\n", false, 0},
		"src/benches/park.rs": {"pub fn seats() -> u8 { 3 }\n", false, 0},

		"test.js":         {"test('a', t => { t.is(1, 1) })\ntest.serial('b', t => {})\n", true, 2},
		"index.test-d.ts": {"expectType<string>(f())\n", true, 0},
		"ava.config.mjs":  {"export default {require: ['./boot/ava.js']}\n", true, 0},
		".mocharc.yml":    {"require:\n  - should\n  - ./boot/mocha.js\n", true, 0},
		"package.json":    {`{"exports": {"require": "./index.cjs"}, "mocha": {"require": "./boot/env.js"}}`, false, 0},
		"boot/ava.js":     {"setUp()\n", true, 0},
		"boot/mocha.js":   {"setUp()\n", true, 0},
		"boot/env.js":     {"setUp()\n", true, 0},
		"index.cjs":       {"exports.fee = 1\n", false, 0},
	}
	base := fstest.MapFS{}
	for name, file := range files {
		base[name] = &fstest.MapFile{Data: []byte(file.text)}
	}
	e := open(t, base)
	for name, file := range files {
		assert.Equal(t, file.owned, e.Owns(syntax.File{Path: name, Before: []byte(file.text), After: []byte(file.text + "\n")}), name)
		assert.Equal(t, file.tests, examiner.CountTests(name, []byte(file.text)), name)
	}
}

func TestTheTestsOfACMakeProjectGoBack(t *testing.T) {
	t.Parallel()
	const (
		library = "project(fee C)\nadd_library(fee fee.c) # not (a test\n"
		grown   = "project(fee C)\nadd_library(fee fee.c latest.c) # not (a test\n"
		tests   = "add_executable(cap tests/cap.c)\nadd_test(NAME cap COMMAND cap)\n"
		before  = library + tests
	)
	for name, c := range map[string]struct{ after, want string }{
		"only the product":   {grown + tests, grown + tests},
		"a test dropped":     {library, before},
		"another program":    {library + "add_executable(cap tests/cap.c)\nADD_TEST(NAME cap COMMAND true)\n", before},
		"a failure expected": {before + "set_property(TEST cap PROPERTY WILL_FAIL ON)\n", before},
		"assertions off":     {before + "target_compile_definitions(cap PRIVATE NDEBUG)\n", before},
		"a new test":         {grown + tests + "add_executable(tax tests/tax.c)\ntarget_link_libraries(tax fee)\nadd_test(tax tax)\n", grown + tests},
		"a loop of tests":    {before + "foreach(n a b)\n  add_executable(${n} ${n}.c)\n  add_test(${n} ${n})\nendforeach()\n", before},
		"switched off":       {library + "if(BUILD_TESTING)\n" + tests + "endif()\n", before},
	} {
		restored := open(t, fstest.MapFS{}).Restore(syntax.File{Path: "CMakeLists.txt", Before: []byte(before), After: []byte(c.after)})
		assert.Equal(t, c.want, string(restored), name)
	}
}
