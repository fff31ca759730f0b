// Package batch hands coding tasks to assay's workers through a Temporal server, and follows them.
// It links none of the worker itself.
package batch

import "github.com/assay/assay/verify"

// A Batch is a set of tasks with common limits, in at most 1 MiB of JSON.
type Batch struct {
	Tasks []Task `json:"tasks"` // from 1 to 500
	// Parallel limits how many tasks run at once. The default is 4.
	Parallel int `json:"parallel,omitempty"`
	// Budget limits the model calls of all tasks and all their attempts. A field at zero is no limit.
	Budget Cost `json:"budget,omitzero"`
}

// A Cost is an amount of a model's work.
type Cost struct {
	Tokens int     `json:"tokens"` // input plus output
	USD    float64 `json:"usd"`    // calls to a model whose price is unknown count as nothing
}

// A Task is a change to one repository. It ends in a new branch, or in nothing.
type Task struct {
	// Name is unique in the batch: up to 40 letters, digits, hyphens and underscores.
	Name   string `json:"name"`
	Repo   string `json:"repo"` // OWNER/NAME
	Prompt string `json:"prompt"`

	// Base is the branch to start from, and the target of the pull request. By default it is the repository's default.
	Base string `json:"base,omitempty"`
	// Commit, a full hash, is started from in place of the tip of Base.
	Commit string `json:"commit,omitempty"`
	// After names another task on the same repository, whose branch is this one's Base.
	// If that delivers nothing, this one is skipped.
	After string `json:"after,omitempty"`

	Setup  []string `json:"setup,omitempty"`  // commands that prepare the checkout
	Accept []string `json:"accept,omitempty"` // commands that must pass when the task is done
	Edit   []string `json:"edit,omitempty"`   // globs for all that may change
	// Minutes limits the run, over all its attempts. The default is 60, and the most is 1,440.
	Minutes int `json:"minutes,omitempty"`

	// Superseded names the tests that the task makes obsolete, which may be rewritten or removed.
	Superseded []string `json:"superseded,omitempty"`
	// Require is the bar that a change must meet to be delivered. The default is [verify.BarVerified].
	Require verify.Bar `json:"require,omitempty"`
	// Branch is the branch to make. The default is assay/BATCH/NAME.
	Branch string `json:"branch,omitempty"`
	// Draft opens a draft pull request from the branch, with the evidence.
	Draft bool `json:"draft,omitempty"`
}

// A Report says how far a batch is.
type Report struct {
	Done  bool      `json:"done"`  // nothing more will happen
	Spent Cost      `json:"spent"` // by the tasks that have ended
	Tasks []Outcome `json:"tasks"` // in the batch's order
}

// An Outcome is what has become of a task.
type Outcome struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Reason is one line on why it ended so. It can quote a repository: escape it for wherever you show it.
	Reason  string         `json:"reason"`
	Verdict verify.Verdict `json:"verdict"`
	Tested  bool           `json:"tested"`
	Gaps    []verify.Gap   `json:"gaps,omitempty"`
	RunID   string         `json:"run_id"` // in the workers' ledger, which has the evidence and the patch
	// Spent counts a call whose answer was lost at the most that it could have cost.
	Spent  Cost   `json:"spent"`
	Branch string `json:"branch"` // with Commit, set once it is pushed
	Commit string `json:"commit"`
	URL    string `json:"url"` // of the pull request
}

// A State is where a task stands.
type State string

// The states of a task. All but the first two are final.
const (
	Waiting   State = "waiting"
	Running   State = "running"
	Delivered State = "delivered"
	Withheld  State = "withheld" // it ran, but did not finish, fell short of its verdict, or may not be pushed
	Skipped   State = "skipped"  // the task before it delivered nothing, or no budget was left
	Failed    State = "failed"   // it could not be run or delivered
	Canceled  State = "canceled"
)
