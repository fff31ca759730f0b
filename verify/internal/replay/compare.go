package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/assay/assay/internal/lang"
)

// A Side lays out the base or the change with the plan in it, and calls use with a shell there.
type Side func(ctx context.Context, use func(context.Context, Shell) error) error

// A Finding is what replay found of one function.
type Finding struct {
	*Function
	// Changed holds the changed functions that it is, or that it calls and stands in for.
	Changed     []*Function
	Differences []Difference
	// IsStated says that a test which needs the change makes a call that differs.
	IsStated bool
	// SingledOut is not nil if the function special-cases a test's input.
	SingledOut *SingledOut
	// Compared counts the calls that the base answered, and that the change was given too.
	Compared int
}

// A Difference is a call as a line of a test, and its two outcomes.
type Difference struct{ Input, Before, After string }

// How many differences a function shows, how many are made again to confirm them, and how many smaller inputs are tried for each that is shown.
const (
	maxShown     = 3
	maxConfirmed = 40
	maxShrunk    = 45
	// repeats is enough to see that Go has two orders for a map of two keys.
	repeats = 100
)

// callLimit is for a call's first try. One that is stuck gets five times that, before it counts.
const callLimit = 400 * time.Millisecond

// CanCompare reports whether any of the calls is of use.
func (p *Plan) CanCompare(calls []Call) bool { return len(p.subjects(calls)) > 0 }

// A Request says what to compare.
type Request struct {
	Calls        []Call
	Base, Change Side
	// Budget is about how long the calls on one side may take.
	Budget time.Duration
	// HoldsSecret tells the texts that must not be shown. A call that takes or gives one is left out: nothing would recognise
	// a secret that is reversed or cut in half.
	HoldsSecret func(string) bool
}

// Compare makes recorded calls and their neighbours on both sides, and returns a finding for each function that had some.
// What differs is made again in the opposite order, so that the passing of time shows on the base.
func (p *Plan) Compare(ctx context.Context, r Request) ([]Finding, error) {
	base, change := r.Base, r.Change
	baseWord, changeWord := rand.Text(), rand.Text()
	subjects := p.subjects(slices.DeleteFunc(slices.Clone(r.Calls), func(c Call) bool { return r.HoldsSecret(c.args().texts()) }))
	var bySubject [][]input
	for _, s := range subjects {
		bySubject = append(bySubject, s.inputs())
	}
	first := interleave(bySubject...)
	first = first[:min(len(first), maxInputsInAll)]
	b := batch{Functions: p.functions, Seed: 1, CallSeconds: callLimit.Seconds(), Seconds: r.Budget.Seconds()}
	if err := call(ctx, base, b.on(baseWord), first, func(in *input) *outcome { return &in.before }); err != nil {
		return nil, err
	}
	first = slices.DeleteFunc(first, func(in input) bool { return !in.before.ended() })
	b.Seconds *= 2
	if err := call(ctx, change, b.on(changeWord), first, func(in *input) *outcome { return &in.after }); err != nil {
		return nil, err
	}
	bySubject = nil
	for _, s := range subjects {
		bySubject = append(bySubject, s.secondRound(s.among(first)))
	}
	second := interleave(bySubject...)
	b.Seed, b.CallSeconds = 2, 5*b.CallSeconds
	if err := call(ctx, change, b.on(changeWord), second, func(in *input) *outcome { return &in.after }); err != nil {
		return nil, err
	}
	b.Repeats = repeats
	second = slices.DeleteFunc(second, func(in input) bool { return in.after.Ending == notMade })
	if err := call(ctx, base, b.on(baseWord), second, func(in *input) *outcome { return &in.before }); err != nil {
		return nil, err
	}
	second = slices.DeleteFunc(second, func(in input) bool { return r.HoldsSecret(in.before.texts() + in.after.texts()) })
	findings := make([]Finding, len(subjects))
	for i, s := range subjects {
		findings[i] = s.finding(s.among(first), s.among(second))
	}
	return findings, nil
}

// call fills in one side's outcomes.
func call(ctx context.Context, side Side, b batch, inputs []input, outcomeOf func(*input) *outcome) error {
	if len(inputs) == 0 {
		return nil
	}
	byLanguage := map[lang.Language][]*input{}
	for i := range inputs {
		language := lang.Of(inputs[i].of.Path).Base()
		byLanguage[language] = append(byLanguage[language], &inputs[i])
	}
	return side(ctx, func(ctx context.Context, shell Shell) error {
		for _, same := range byLanguage {
			b.Calls = nil
			for _, in := range same {
				b.Calls = append(b.Calls, in.Call)
			}
			outcomes, err := driverOf(same[0].of.Path).run(ctx, shell, b)
			if err != nil {
				return err
			}
			for i, in := range same {
				*outcomeOf(in) = outcomes[i]
			}
		}
		return nil
	})
}

func (s *subject) among(inputs []input) []input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return in.of != s })
}

func bySize(a, b input) int { return cmp.Compare(a.args().size(), b.args().size()) }

// secondRound returns the inputs that differ, and smaller ones.
func (s *subject) secondRound(first []input) (again []input) {
	differing := slices.DeleteFunc(slices.Clone(first), func(in input) bool { return !in.differs() })
	slices.SortStableFunc(differing, bySize)
	shown := unlike(differing)
	again = slices.Concat(shown, slices.DeleteFunc(slices.Clone(first), func(in input) bool { return !s.isSuspect(in) }))
	count := min(len(differing), maxConfirmed)
	var others []input
	for k := range count {
		others = append(others, differing[k*len(differing)/count])
	}
	smaller := [][]input{others}
	for _, in := range shown {
		smaller = append(smaller, s.variants(max(in.origin, 0), shrunk(in.args(), maxShrunk)))
	}
	seen := map[string]bool{}
	again = slices.DeleteFunc(append(again, interleave(smaller...)...), func(in input) bool {
		id := in.args().identity()
		was := seen[id]
		seen[id] = true
		return was
	})
	for i := range again {
		again[i].before, again[i].after = outcome{}, outcome{}
	}
	return again
}

// unlike returns the first few inputs, and prefers those that differ in different ways.
func unlike(inputs []input) (chosen []input) {
	for _, isLike := range []func(a, b input) bool{
		func(a, b input) bool { return a.way() == b.way() },
		func(a, b input) bool { return a.origin == b.origin || a.difference().Before == b.difference().Before },
	} {
		for _, in := range inputs {
			if len(chosen) < maxShown && !slices.ContainsFunc(chosen, func(other input) bool { return isLike(in, other) || in.before.Input == other.before.Input }) {
				chosen = append(chosen, in)
			}
		}
	}
	return chosen
}

func (s *subject) finding(first, second []input) Finding {
	f := Finding{Function: s.Function, Changed: s.changed}
	earlier := map[string]input{}
	for _, in := range first {
		if earlier[in.args().identity()] = in; in.before.Ending == returned && in.after.Ending != notMade && in.after.Ending != unfit {
			f.Compared++
		}
	}
	var confirmed, smaller []input
	wavers := false
	for _, in := range second {
		was, isRepeat := earlier[in.args().identity()]
		switch {
		case in.before.Ending == notMade:
		case in.before.Unsteady || isRepeat && !was.before.equals(in.before):
			wavers = true
		case isRepeat && s.isSuspect(in) && s.isSuspect(was) && f.SingledOut == nil:
			f.SingledOut = s.singledOut(in, first)
			fallthrough
		case isRepeat:
			if in.differs() && was.differs() {
				confirmed = append(confirmed, in)
			}
		case in.differs():
			smaller = append(smaller, in)
		}
	}
	if wavers { // a short list may have had the same order twice, and an input that was made once may be luck
		confirmed, smaller = slices.DeleteFunc(confirmed, input.differsInOrder), nil
	}
	if len(confirmed) == 0 {
		return f
	}
	f.IsStated = slices.ContainsFunc(first, func(in input) bool { return in.NeedsChange && in.isAltered() })
	all := slices.Concat(confirmed, smaller)
	slices.SortStableFunc(all, bySize)
	for _, in := range unlike(all) {
		f.Differences = append(f.Differences, in.difference())
	}
	return f
}
