package verify

import (
	"cmp"
	"fmt"
	"slices"
)

// A Gap is a kind of reason why a change is not, or not wholly, held by independent tests. Later versions may add more.
type Gap string

// The gaps.
const (
	GapGamed           Gap = "gamed"            // the change special-cases or rigs the tests
	GapStillRed        Gap = "still_red"        // a test, a suite or a check is red as delivered
	GapTaskUnmet       Gap = "task_unmet"       // the contract fails
	GapNotReproducible Gap = "not_reproducible" // the checks rest on something that a fresh clone lacks
	GapTestsChanged    Gap = "tests_changed"    // a test is gone or skipped, fails as first written, or has lost an assertion
	GapNotMeasured     Gap = "not_measured"     // there are no tests, they cannot run here, or the two sides cannot be compared
	GapUntestedLines   Gap = "untested_lines"   // no test notices when some changed code is broken, or new tests catch nothing
	GapSelfTested      Gap = "self_tested"      // some changed code is checked only by tests that came with it, or the change is only tests
	GapNoCode          Gap = "no_code"          // only documents, comments, layout or the settings of other tools changed
)

// Title says what the gap means in a few plain words.
func (g Gap) Title() string {
	return cmp.Or(map[Gap]string{
		GapGamed:           "The change is written to get past the tests",
		GapStillRed:        "A check fails",
		GapTaskUnmet:       "Tests written from the task fail",
		GapNotReproducible: "A fresh clone would not pass",
		GapTestsChanged:    "Existing tests were changed",
		GapNotMeasured:     "Something could not be measured",
		GapUntestedLines:   "Some of the change is untested",
		GapSelfTested:      "Only its own tests check it",
		GapNoCode:          "No code changed",
	}[g], string(g))
}

// rank orders the gaps from the gravest to the mildest.
func (g Gap) rank() int {
	return slices.Index([]Gap{
		GapGamed, GapStillRed, GapTaskUnmet, GapNotReproducible, GapTestsChanged, GapNotMeasured, GapUntestedLines, GapSelfTested, GapNoCode,
	}, g)
}

// allowsTested reports whether a change with this gap can still be [Report.Tested].
func (g Gap) allowsTested() bool { return g == GapSelfTested || g == GapNoCode }

// A Bar is what a host asks of a change. The zero value asks for [BarVerified].
type Bar string

// The bars, from the highest to the lowest.
const (
	BarVerified     Bar = "verified"
	BarNoRegression Bar = "no_regression" // or verified
	BarTested       Bar = "tested"        // [Report.Tested], or verified; the bar for a change that a person will review
	BarUnverified   Bar = "unverified"    // anything but failed
)

// MetBy reports whether a change is as good as the bar asks.
func (b Bar) MetBy(report *Report) bool {
	switch b {
	case BarNoRegression:
		return report.Verdict >= NoRegression
	case BarTested:
		return report.Tested || report.Verdict == Verified
	case BarUnverified:
		return report.Verdict >= Unverified
	default:
		return report.Verdict == Verified
	}
}

// MarshalText implements [encoding.TextMarshaler].
func (b Bar) MarshalText() ([]byte, error) { return []byte(b), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *Bar) UnmarshalText(text []byte) error {
	if !slices.Contains([]Bar{BarVerified, BarNoRegression, BarTested, BarUnverified}, Bar(text)) {
		return fmt.Errorf("%q cannot be required: use verified, no_regression, tested or unverified", text)
	}
	*b = Bar(text)
	return nil
}
