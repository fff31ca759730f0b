package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay"
)

// redacted stands in the ledger for a secret.
const redacted = "[redacted]"

// Continued returns the task that goes on with a stored one. It is now, with all checks of the first, and
// with its prompt, its Edit and its limits where now has none.
func Continued(record *assay.Record, now assay.Task) (assay.Task, error) {
	was := record.Task
	now.ID, now.Prompt = was.ID, cmp.Or(now.Prompt, was.Prompt)
	if !isStoredAs(was.Prompt, now.Prompt) {
		return now, fmt.Errorf("the ID %s belongs to another task", was.ID)
	}
	var kept []string
	for _, command := range was.Accept {
		switch {
		case slices.ContainsFunc(now.Accept, func(given string) bool { return isStoredAs(command, given) }):
		case strings.Contains(command, redacted):
			return now, fmt.Errorf("the ledger left a secret out of the check %q: give that check again", command)
		default:
			kept = append(kept, command)
		}
	}
	now.Accept, now.Verify.Superseded = append(kept, now.Accept...), Superseded(record, now)
	if len(now.Edit) == 0 {
		now.Edit = was.Edit
	}
	now.Budget = assay.Budget{
		Turns: cmp.Or(now.Budget.Turns, was.Budget.Turns), Tokens: cmp.Or(now.Budget.Tokens, was.Budget.Tokens),
		USD: cmp.Or(now.Budget.USD, was.Budget.USD), Time: cmp.Or(now.Budget.Time, was.Budget.Time),
		Strict: now.Budget.Strict || was.Budget.Strict,
	}
	return now, nil
}

// Superseded returns the tests that a stored task, or the one that goes on with it, may change.
func Superseded(record *assay.Record, now assay.Task) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Task.Verify.Superseded, now.Verify.Superseded))))
}

// isStoredAs reports whether text differs from stored only where that has a secret left out.
func isStoredAs(stored, text string) bool {
	parts := strings.Split(stored, redacted)
	rest, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 || !ok {
		return stored == text
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}
