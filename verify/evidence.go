package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/internal/clip"
)

// maxRows bounds the rows of evidence for tests that behaved alike.
const maxRows = 20

// record adds a row of evidence for each of a trial's tests.
func (j *judge) record(source Source, t *trial, ids []testID, counts bool, note string) {
	j.addRows(t, ids, func(id testID) Evidence {
		return Evidence{Source: source, Before: t.base.of(id), After: t.examined.of(id), Counts: counts, Note: note}
	})
}

// addRows gives the cases of one test a single row, where describe says the same of them.
func (j *judge) addRows(t *trial, ids []testID, describe func(testID) Evidence) {
	type kind struct {
		test testID
		row  Evidence
	}
	var kinds []kind
	cases := map[kind][]testID{}
	for _, id := range withoutParents(ids) {
		k := kind{id.withoutCase(), describe(id)}
		if cases[k] = append(cases[k], id); len(cases[k]) == 1 {
			kinds = append(kinds, k)
		}
	}
	for i, k := range kinds {
		if k.row.Name = labels(cases[k])[0]; i == maxRows && len(kinds) > i+1 {
			j.leftOut("%d more tests of %s are not listed.", len(kinds)-i, t.name)
			break
		}
		j.evidence = append(j.evidence, k.row)
	}
}

// evidenceFor returns first what the verdict rests on, then what did not pass.
func (j *judge) evidenceFor(verdict Verdict) []Evidence {
	rows := append([]Evidence{}, j.evidence...)
	for i := range rows {
		e := &rows[i]
		steady := e.Before == StatusPassed && e.After == StatusPassed && e.Note == "" && e.Source != SourceSelfAuthored
		e.Counts = e.Counts && (e.After == StatusPassed) == (verdict > Unverified) || steady && verdict == NoRegression
	}
	rank := func(e Evidence) int {
		return slices.Index([]bool{e.Counts, e.After != StatusPassed, e.Before != StatusPassed, true}, true)
	}
	slices.SortStableFunc(rows, func(a, b Evidence) int { return rank(a) - rank(b) })
	return rows
}

// about returns the facts on some tests that did not pass in a result.
func (j *judge) about(r *result, ids []testID) facts {
	return facts{names: labels(ids), at: j.placeOf(ids[0]), output: outputs(r, ids)}
}

// named lists tests as the subject of a verb, which it gives in the form that fits.
func named(ids []testID, singular, plural string) string {
	if names := labels(ids); len(names) > 1 {
		return fmt.Sprint(clip.List(names, few), " ", plural)
	}
	return labels(ids)[0] + " " + singular
}

// outputs returns what the first few of these tests printed, with one case for each.
func outputs(r *result, ids []testID) string {
	var texts []string
	shown := map[testID]bool{}
	for _, id := range withoutParents(ids) {
		if text := r.outputOf(id); len(texts) < few && !shown[id.withoutCase()] && !slices.Contains(texts, text) {
			texts, shown[id.withoutCase()] = append(texts, text), true
		}
	}
	for i, text := range texts {
		texts[i] = clip.Middle(text, maxOutput/len(texts))
	}
	return strings.Join(texts, "\n\n")
}
