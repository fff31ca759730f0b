package replay

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// How much is varied: the constants of a function that are tried, and the items of a collection that get neighbours of their own.
const (
	maxConstants   = 12
	maxVariedItems = 8
	// farther makes a number much larger, and leaves a loop over it quick.
	farther = 1009
)

// A variation is where people's mistakes lie, given the constants that a function mentions.
type variation struct{ constants []value }

// A neighbour is built only when it is needed, since most of those of a large value are not.
type neighbour func() value

// neighbours returns values of v's type, the likeliest to show a mistake first.
func (n variation) neighbours(v value) (found []value) {
	for _, build := range n.around(v) {
		found = append(found, build())
	}
	return found
}

func (n variation) around(v value) (found []neighbour) {
	if v.Fixed {
		return nil
	}
	var texts []string
	switch v.Kind {
	case boolean:
		texts = []string{strconv.FormatBool(v.Text != "true")}
	case integer:
		texts = n.integers(v.Text)
	case float:
		texts = n.floats(v.Text)
	case text:
		texts = n.texts(v.Text)
	case list, set, table:
		return interleave(n.collections(v), n.within(v))
	case object:
		return n.within(v)
	}
	for _, other := range texts {
		if other != v.Text {
			found = append(found, func() value { return v.withText(other) })
		}
	}
	return found
}

// within alters one item at a time.
func (n variation) within(v value) []neighbour {
	var byItem [][]neighbour
	for i, item := range v.Items {
		if v.Kind != object && i >= maxVariedItems/2 && i < len(v.Items)-maxVariedItems/2 {
			continue
		}
		var altered []neighbour
		for _, other := range n.around(item) {
			altered = append(altered, func() value { return v.withItem(i, other()) })
		}
		byItem = append(byItem, altered)
	}
	return interleave(byItem...)
}

func (n variation) integers(digits string) (found []string) {
	v, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		return nil
	}
	sum := func(a *big.Int, b int64) *big.Int { return new(big.Int).Add(a, big.NewInt(b)) }
	times := func(b int64) *big.Int { return new(big.Int).Mul(v, big.NewInt(b)) }
	all := []*big.Int{big.NewInt(0), sum(v, 1), sum(v, -1), times(-1), sum(times(-1), -1), big.NewInt(1), big.NewInt(-1)}
	for _, constant := range n.constants {
		if c, ok := new(big.Int).SetString(constant.Text, 10); ok && constant.Kind == integer {
			all = append(all, c, sum(c, 1), sum(c, -1))
		}
	}
	for _, other := range append(all, big.NewInt(2), times(2), sum(times(10), 5), sum(times(farther), 7)) {
		if other.BitLen() <= max(v.BitLen()+1, 21) || v.BitLen() > 21 { // a count in the billions would only fill the memory
			found = append(found, other.String())
		}
	}
	return found
}

func (n variation) floats(digits string) (found []string) {
	v, _ := strconv.ParseFloat(digits, 64)
	all := []float64{0, -v, v + 1, v - 1, 0.5, 2.5, -2.5, v / 2}
	for _, constant := range n.constants {
		if c, err := strconv.ParseFloat(constant.Text, 64); err == nil && constant.isNumber() {
			all = append(all, c, c+0.25, c-0.25)
		}
	}
	for _, other := range append(all, v*farther, v/1000) {
		if other != 0 || len(found) == 0 { // no negative zero
			found = append(found, formatFloat(other))
		}
	}
	return found
}

func (n variation) texts(s string) []string {
	runes := []rune(s)
	head, tail := string(runes[:len(runes)/2]), string(runes[len(runes)/2:])
	reversed := slices.Clone(runes)
	slices.Reverse(reversed)
	plain := []string{"", " " + s + " ", head + " " + tail, strings.ToUpper(s), strings.ToLower(s), s + s, string(reversed), s + "é"}
	if len(runes) > 0 {
		last := len(runes) - 1
		plain = append(plain, string(runes[:1]), string(runes[1:]), string(runes[:last]), s+string(runes[last]), string(runes[0])+s,
			string(unicode.ToUpper(runes[0]))+string(runes[1:]))
	}
	plain = append(plain, " ", head+"  "+tail, s+" "+s, s+"\n", head+"\t"+tail, "Straße", "日本語", head+"😀"+tail, strings.Repeat(s, 20))
	var spelled []string
	for _, constant := range n.constants {
		if c := constant.Text; constant.Kind == text && c != "" {
			spelled = append(spelled, c, s+c, c+s, head+c+tail, s+c+c)
		}
	}
	return interleave(plain, spelled)
}

func (n variation) collections(v value) []neighbour {
	items, count := v.Items, len(v.Items)
	if count == 0 {
		return nil
	}
	reversed := slices.Clone(items)
	slices.Reverse(reversed)
	all := [][]value{nil, items[:1], items[1:], items[:count-1], items[count-1:]}
	if v.Kind == list {
		all = append(all, reversed, slices.Concat(items, items), slices.Concat(items[1:], items[:1]), slices.Concat(items[:1], items))
	}
	if v.Kind == list && count <= maxVariedItems {
		all = append(all, slices.Repeat(items, 20))
	}
	var found []neighbour
	for _, other := range all {
		if altered := v.withItems(other...); len(other) != count || altered.identity() != v.identity() {
			found = append(found, func() value { return altered })
		}
	}
	return found
}

// related returns the arguments with two of one type swapped, or made equal.
func related(args value) (found []value) {
	for i, a := range args.Items {
		for j, b := range args.Items[:i] {
			if a.Kind != b.Kind || a.Type != b.Type || a.Fixed || b.Fixed || a.Omitted || b.Omitted || a.Kind == object {
				continue
			}
			a.Name, b.Name = args.Items[j].Name, args.Items[i].Name
			found = append(found, args.withItem(i, b).withItem(j, a), args.withItem(i, b))
		}
	}
	return found
}

// farthers returns neighbours of neighbours, by chance.
func (n variation) farthers(args value, chance *rand.Rand, count int) (found []value) {
	first := n.around(args)
	for range min(count, len(first)) {
		if second := n.around(first[chance.IntN(len(first))]()); len(second) > 0 {
			found = append(found, second[chance.IntN(len(second))]())
		}
	}
	return found
}

// interleave takes the first of each list, then the second, and so on.
func interleave[T string | value | neighbour | input](lists ...[]T) (all []T) {
	for i, more := 0, true; more; i++ {
		more = false
		for _, list := range lists {
			if i < len(list) {
				all, more = append(all, list[i]), true
			}
		}
	}
	return all
}
