package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay/verify"
)

const (
	maxTasks   = 500
	maxBytes   = 1 << 20 // half of what Temporal takes in one payload
	maxMinutes = 24 * 60
)

var (
	idForm     = regexp.MustCompile(`^\w[\w-]{0,99}$`)
	nameForm   = regexp.MustCompile(`^\w[\w-]{0,39}$`)
	repoForm   = regexp.MustCompile(`^\w[\w-]{0,99}/\.?[\w-][\w.-]{0,99}$`)
	commitForm = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Validate reports the first mistake in a batch. [Submit] does so too.
func (b Batch) Validate() error {
	switch {
	case len(b.Tasks) == 0 || len(b.Tasks) > maxTasks:
		return fmt.Errorf("a batch has 1 to %d tasks, not %d", maxTasks, len(b.Tasks))
	case b.Parallel < 0:
		return errors.New("parallel cannot be negative")
	case b.Budget.Tokens < 0 || b.Budget.USD < 0 || math.IsNaN(b.Budget.USD) || math.IsInf(b.Budget.USD, 0):
		return errors.New("the budget must be a number that is not negative")
	}
	byName, branches := map[string]Task{}, map[[2]string]bool{}
	for _, task := range b.Tasks {
		if err := task.validate(); err != nil {
			return fmt.Errorf("task %.60q: %w", task.Name, err)
		}
		if _, taken := byName[task.Name]; taken {
			return fmt.Errorf("two tasks have the name %q", task.Name)
		}
		target := [2]string{strings.ToLower(task.Repo), task.Branch}
		if task.Branch != "" && branches[target] {
			return fmt.Errorf("two tasks have the branch %q", task.Branch)
		}
		byName[task.Name], branches[target] = task, true
	}
	for _, task := range b.Tasks {
		if err := task.validateChain(byName); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(b)
	if len(encoded) > maxBytes {
		return fmt.Errorf("the batch has %d bytes, and the limit is %d: split it", len(encoded), maxBytes)
	}
	return err
}

func (t Task) validate() error {
	switch {
	case !nameForm.MatchString(t.Name):
		return errors.New("a name has 1 to 40 letters, digits, hyphens and underscores")
	case !repoForm.MatchString(t.Repo):
		return fmt.Errorf("the repo %.60q is not of the form OWNER/NAME", t.Repo)
	case strings.TrimSpace(t.Prompt) == "":
		return errors.New("it has no prompt")
	case t.Commit != "" && !commitForm.MatchString(t.Commit):
		return errors.New("a commit is named by all 40 digits of its hash")
	case t.After != "" && t.Base+t.Commit != "":
		return errors.New("it starts from the branch of the task before it, so it can have no base or commit")
	case t.Minutes < 0 || t.Minutes > maxMinutes:
		return fmt.Errorf("minutes must be from 1 to %d", maxMinutes)
	case t.Require != "" && new(verify.Bar).UnmarshalText([]byte(t.Require)) != nil:
		return errors.New("require must be verified, no_regression, tested or unverified")
	case slices.ContainsFunc(t.Superseded, func(name string) bool { return strings.TrimSpace(name) == "" }):
		return errors.New("the name of a superseded test is empty")
	}
	return nil
}

// validateChain follows a task's dependencies back to one that has none.
func (t Task) validateChain(byName map[string]Task) error {
	chain := []string{t.Name}
	for at := t; at.After != "" && len(chain) <= len(byName); {
		before, known := byName[at.After]
		chain = append(chain, at.After)
		switch {
		case !known:
			return fmt.Errorf("task %q comes after %.60q, which is no task of the batch", at.Name, at.After)
		case !strings.EqualFold(before.Repo, at.Repo):
			return fmt.Errorf("task %q comes after %q, which is on another repository", at.Name, at.After)
		case before.Name == t.Name:
			return fmt.Errorf("tasks wait for each other: %s", strings.Join(chain, " after "))
		}
		at = before
	}
	return nil // a cycle further back is reported for a task that is in it
}
