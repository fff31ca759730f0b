package rag_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/test/testkit"
	"github.com/assay/assay/rag"
	"github.com/assay/assay/verify/sandbox"
)

func TestTheContextDependsOnTheIntent(t *testing.T) {
	t.Parallel()
	content := maps.Clone(shop)
	maps.Copy(content, files{
		".assay/knowledge/money.md":  moneyStandard,
		".assay/knowledge/review.md": "---\nsteps: review\n---\nLook for missing locks.\n",
		"late_fee.yaml":              "late_fee_of_overdue_invoice_password: hunter2\n",
	})
	index, dir := openIndex(t, rag.Options{}), testkit.Project(t, content)
	retrieve := func(text, purpose string) string {
		return fmt.Sprint(must(index.Retrieve(t.Context(), assay.Query{Dir: dir, Text: text, Purpose: purpose})))
	}
	fix := retrieve("late_fee is wrong\nTypeError: 'NoneType' object is not callable", "")
	for _, want := range []string{"RATE * days_overdue", "Uses of late_fee", "Round fees half to even", "A value is None"} {
		assert.Equal(t, 1, strings.Count(fix, want), want)
	}
	assert.NotContains(t, fix, "missing locks")
	assert.NotContains(t, fix, "hunter2")
	assert.Contains(t, retrieve("Add a discount to Invoice", "code"), "Outline:\n4-9\tclass Invoice:")
	assert.Contains(t, retrieve("interest", "test"), "def test_late_fee")
	assert.Contains(t, retrieve("interest", "review"), "missing locks")
}

func TestTools(t *testing.T) {
	t.Parallel()
	ws := must(sandbox.Open(testkit.Project(t, shop), sandbox.Options{Policy: sandbox.Policy{AllowUnconfined: true}}))
	defer ws.Close()
	tools := map[string]assay.Tool{}
	for _, tool := range openIndex(t, rag.Options{}).Tools() {
		tools[tool.Spec.Name] = tool
		assert.Equal(t, tool.Spec.Name == "knowledge_update", tool.Reserved)
		assert.Equal(t, !tool.Reserved, tool.ReadOnly)
	}
	for _, c := range []struct{ tool, args, want string }{
		{"knowledge_update", `{"title": "Fees", "content": "Fees are capped."}`, "Wrote .assay/knowledge/fees.md"},
		{"knowledge_update", `{"title": "Fees", "content": "Fees are waived."}`, "set replace"},
		{"knowledge_update", `{"title": "Fees", "content": "Fees are waived.", "replace": true}`, "Wrote"},
		{"search", `{"query": "late fees"}`, "shop/fees.py:5-6  python:shop/fees.py::late_fee"},
		{"search", `{"query": "late fees"}`, "Fees are waived."},
		{"map", `{}`, "def late_fee(invoice, days_overdue):"},
		{"outline", `{"path": "shop/invoice.py"}`, "def describe(self):"},
		{"symbol", `{"name": "late_fee"}`, "6\t    return invoice.total"},
		{"symbol", `{"name": "absent"}`, "absent is not in the index"},
		{"references", `{"name": "late_fee"}`, "shop/invoice.py:6  python:shop/invoice.py::Invoice.amount_due  (call, import)"},
		{"references", `{"name": "send_reminder"}`, "None found."},
	} {
		require.Contains(t, tools, c.tool)
		text, err := tools[c.tool].Run(t.Context(), ws, json.RawMessage(c.args))
		assert.Contains(t, fmt.Sprint(text, err), c.want)
	}
}
