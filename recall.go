package assay

import (
	"fmt"
	"slices"

	"github.com/assay/assay/internal/clip"
	"github.com/assay/assay/internal/glob"
)

// recall returns the result of a finished run, unless that would seem to answer for something that it was not held to.
func (r *run) recall(p *past) (*Result, error) {
	asked, had := attemptAt(r.task), slices.Concat(p.latest.Accept, p.latest.Checks)
	for _, check := range slices.Concat(asked.Accept, asked.Checks) {
		if check = r.events.asStored(check); !slices.Contains(had, check) {
			return nil, fmt.Errorf("the run %q finished without the check %q: use another ID", r.task.ID, clip.Line(check, maxLabel))
		}
	}
	for _, test := range p.latest.Superseded {
		if !slices.ContainsFunc(asked.Superseded, func(name string) bool { return r.events.asStored(name) == test }) {
			return nil, fmt.Errorf("the run %q finished with leave to change the test %q: give that again, or use another ID", r.task.ID, clip.Line(test, maxLabel))
		}
	}
	for _, file := range p.Result.Files {
		if len(r.task.Edit) > 0 && !glob.Match(file.Path, r.task.Edit...) && !slices.Equal(r.task.Edit, p.Task.Edit) {
			return nil, fmt.Errorf("the run %q finished with a change to %q, which may not be edited now: use another ID", r.task.ID, file.Path)
		}
	}
	p.Result.Recalled = true
	return p.Result, nil
}

func attemptAt(task Task) *attempt {
	checks := task.checks()
	a := &attempt{Accept: checks.Accept, Superseded: checks.Superseded}
	for _, check := range slices.Concat(checks.Checks, checks.Guards) {
		a.Checks = append(a.Checks, check.Name())
	}
	for _, live := range checks.Live {
		a.Checks = append(a.Checks, live.Name)
	}
	for _, suite := range checks.Suites {
		a.Checks = append(a.Checks, fmt.Sprintf("%s in ./%s", suite.Command, suite.Dir))
	}
	return a
}
