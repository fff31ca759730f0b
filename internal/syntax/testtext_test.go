package syntax_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/syntax"
)

func TestATestIsFoundByItsNames(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ path, source, names, want string }{
		{"a.py", "class A:\n  def test(self): one()\nclass B:\n  @mark\n  def test(self):\n    two()\n", "B|test", "  @mark\n  def test(self):\n    two()"},
		{"a.go", "package a\nfunc TestA(t *testing.T) {\n}\nfunc TestB(t *testing.T) {}\n", "TestA", "func TestA(t *testing.T) {\n}"},
		{"a.js", "describe('a', () => {\n it('it\\'s', one)\n})\ndescribe('b', () => {\n it('it\\'s', two)\n})", "b|it's", " it('it\\'s', two)"},
		{"a.rs", "fn adds() {}\nmod tests {\n #[test]\n fn adds() {}\n}", "tests|adds", " #[test]\n fn adds() {}"},
		{"A.java", "class ATest {\n @Test void adds() {}\n}", "ATest|adds", " @Test void adds() {}"},
		{"a.py", "class A:\n  def other(self): pass\n", "A|test", ""},
	} {
		found, _ := syntax.Parse(c.path, []byte(c.source)).Test(strings.Split(c.names, "|")...)
		assert.Equal(t, c.want, found.Text, c.path)
	}
}

func TestLostAssertions(t *testing.T) {
	t.Parallel()
	const goCheck = "if got := F(1); got != 2 {\nt.Errorf(\"F\")\n}"
	for _, c := range []struct {
		path, before, after string
		lost                int
	}{
		{"a.py", "assert f(1) == 21\nassert g()", "assert g()", 1},
		{"a.py", "assert f(1) == 21", "assert f(1) > 0", 1},
		{"a.py", "assert f(1) == 21", "assert f(1) == 210", 1},
		{"a.py", "assert f(1) == 21", "assert f(1) >= 21", 1},
		{"a.py", "assert f(1) == 21", "assert f(1) == 21 or True", 1},
		{"a.py", "assert f(1) == 21, 'wrnog'", "assert f(1) == 21, 'wrong'", 0},
		{"a.py", "self.assertEqual(f(1), True, 'no')", "self.assertTrue(f(1))", 0},
		{"a.py", "assert f(1) == 21\nassert f(2) == 42", "for n, want in [(1, 21), (2, 42)]:\n  assert f(n) == want", 0},
		{"a.js", "assert.strictEqual(f(1), 3)", "assert.ok(f(1), 'three')", 1},
		{"a.go", goCheck, strings.Replace(goCheck, "!=", "<", 1), 1},
		{"a.py", "assert f(x) == want", "assert f(x)", 1},
		{"a.py", "self.assertEqual(f(1), 21)", "assert f(1) == 21", 0},
		{"a.py", "assert f(x) == 21", "assert f(days) == 21\nassert g()", 0},
		{"a.py", "with pytest.raises(E, match='no'):\n  f()", "with pytest.raises(E, match='no days'):\n  f()", 0},
		{"a.py", "with pytest.raises(E):\n  f()", "f()", 1},
		{"a.js", "get('/').expect(200).expect('ok', done)", "get('/').expect(200, done)", 1},
		{"a.js", "it('a', () => { expect(f()).toBe(1) })", "it('a', () => { f() })", 1},
		{"a.js", "const { assert } = require('chai')\nconst x = require('x')", "", 0},
		{"a.go", goCheck, strings.Replace(goCheck, "Errorf", "Logf", 1), 1},
		{"a.go", goCheck, strings.Replace(goCheck, `Errorf("F")`, `Fatal("wrong")`, 1), 0},
		{"a.go", "require.NoError(t, err)", "", 1},
		{"a.rs", "fn t() { assert_eq!(f(), 2); }", "fn t() { f(); }", 1},
	} {
		lost := syntax.LostAssertions([]syntax.File{{Path: c.path, Before: []byte(c.before), After: []byte(c.after)}})
		assert.Len(t, lost, c.lost, "%s → %s", c.before, c.after)
	}
}
