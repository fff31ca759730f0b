package replay

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/lazy"
)

// A kind is the class of a value, whatever its language.
type kind string

const (
	none    kind = "none"
	boolean kind = "bool"   // Text is true or false
	integer kind = "int"    // Text is in decimal, of any size
	float   kind = "float"  // Text is as [strconv.ParseFloat] reads it
	text    kind = "string" // a driver whose Type is one of bytes maps them to characters as it likes
	list    kind = "list"
	set     kind = "set"
	table   kind = "map"    // each item has a Key; their order does not count
	object  kind = "object" // each item has a Name
	other   kind = "other"  // such as a date or a member of an enumeration: it has no neighbours, and Type and Text tell it apart
)

// A value is plain data, as a driver writes and reads it.
type value struct {
	Kind  kind    `json:"kind"`
	Type  string  `json:"type,omitempty"` // the driver's own word, such as tuple. Values of two types differ
	Text  string  `json:"text,omitempty"`
	Items []value `json:"items,omitempty"`
	Key   *value  `json:"key,omitempty"`
	Name  string  `json:"name,omitempty"` // of an argument or a field

	// Fixed is set on what must get no neighbours, such as a field that has to agree with others.
	Fixed bool `json:"fixed,omitempty"`
	// Private is set on a field that is no part of its type's interface.
	Private bool `json:"private,omitempty"`
	// Omitted is set on an argument that has its default, which the call is to leave out.
	Omitted bool `json:"omitted,omitempty"`
	// Varied is set on what a neighbour has altered, and on all that holds it.
	Varied bool `json:"varied,omitempty"`
	// Shown spells a result, or an argument after a call, as its language does.
	Shown string `json:"shown,omitempty"`
}

func (v value) withText(s string) value {
	v.Text, v.Varied, v.Omitted = s, true, false
	return v
}

func (v value) withItems(items ...value) value {
	v.Items, v.Varied, v.Omitted = items, true, false
	return v
}

func (v value) withItem(i int, item value) value {
	items := slices.Clone(v.Items)
	items[i] = item
	return v.withItems(items...)
}

// identity is the same for values that are the same input.
func (v value) identity() string {
	var id strings.Builder
	var write func(value)
	write = func(v value) {
		id.WriteString(string(v.Kind) + v.Type + strconv.Quote(v.Text) + v.Name + "(")
		if v.Key != nil {
			write(*v.Key)
		}
		for _, item := range v.Items {
			write(item)
		}
		id.WriteString(")")
	}
	write(v)
	return id.String()
}

// size is smaller for the value that a reader takes in sooner.
func (v value) size() int {
	size := 2 + len(v.Text)
	if v.Omitted {
		return 0
	}
	if v.Key != nil {
		size += v.Key.size()
	}
	for _, item := range v.Items {
		size += item.size()
	}
	return size
}

// leaves returns the numbers and texts in v.
func (v value) leaves() (found []value) {
	if v.Kind == integer || v.Kind == float || v.Kind == text {
		found = append(found, v)
	}
	if v.Key != nil {
		found = append(found, v.Key.leaves()...)
	}
	for _, item := range v.Items {
		found = append(found, item.leaves()...)
	}
	return found
}

// texts returns all that v says, a piece a line.
func (v value) texts() string {
	var all strings.Builder
	if v.Key != nil {
		all.WriteString(strings.TrimSpace(v.Key.texts()) + "=")
	}
	all.WriteString(v.Text + "\n")
	for _, item := range v.Items {
		all.WriteString(item.texts())
	}
	return all.String()
}

// equals leaves out addresses, the order of a map or a set, the last digits of a float, and the fields that only one side has.
func (v value) equals(w value) bool {
	if v.Type != w.Type {
		return false
	}
	if v.isNumber() && w.isNumber() && (v.Kind == float || w.Kind == float) {
		return v.isCloseTo(w)
	}
	switch {
	case v.Kind != w.Kind:
		return false
	case v.Kind == list:
		return slices.EqualFunc(v.Items, w.Items, value.equals)
	case v.Kind == set || v.Kind == table:
		return len(v.Items) == len(w.Items) && !slices.ContainsFunc(v.Items, func(item value) bool { return !slices.ContainsFunc(w.Items, item.isEntry) })
	case v.Kind == object:
		return !slices.ContainsFunc(v.Items, func(field value) bool { return slices.ContainsFunc(w.Items, field.isOtherwise) })
	}
	return v.Text == w.Text || steadyText(v.Text) == steadyText(w.Text)
}

func (v value) isEntry(w value) bool {
	return (v.Key == nil || w.Key == nil || v.Key.equals(*w.Key)) && v.equals(w)
}

// isOtherwise reports whether w is the same field with another value. A private one may be kept in another form.
func (v value) isOtherwise(w value) bool {
	isRemodelled := v.Private && (v.Kind != w.Kind || v.Type != w.Type)
	return v.Name == w.Name && !isRemodelled && !v.equals(w)
}

func (v value) withoutPrivate() value {
	items := slices.DeleteFunc(slices.Clone(v.Items), func(item value) bool { return item.Private })
	for i, item := range items {
		items[i] = item.withoutPrivate()
	}
	v.Items = items
	return v
}

func (v value) isNumber() bool { return v.Kind == integer || v.Kind == float }

// How far apart two floats may be, for their size, and near zero.
const (
	tolerance       = 1e-9
	singleTolerance = 1e-5
)

func (v value) isCloseTo(w value) bool {
	a, _ := strconv.ParseFloat(v.Text, 64)
	b, _ := strconv.ParseFloat(w.Text, 64)
	allowed := tolerance
	if v.Type == "float32" {
		allowed = singleTolerance
	}
	largest := max(math.Abs(a), math.Abs(b), 1e-3)
	return a == b || math.IsNaN(a) && math.IsNaN(b) || !math.IsInf(largest, 0) && math.Abs(a-b) <= allowed*largest
}

var (
	address = lazy.Regexp(`\b0x[0-9a-f]{9,16}\b`)
	decimal = lazy.Regexp(`\d+\.\d{12,}`)
	// longFraction starts with a literal, and so is far quicker than decimal to rule out in a long text.
	longFraction = lazy.Regexp(`\.\d{12}`)
)

func steadyText(s string) string {
	if !strings.Contains(s, "0x") && !longFraction().MatchString(s) {
		return s
	}
	return decimal().ReplaceAllStringFunc(address().ReplaceAllString(s, "0x"), func(digits string) string {
		n, _ := strconv.ParseFloat(digits, 64)
		return strconv.FormatFloat(n, 'g', 9, 64)
	})
}

// decodeLines reads JSON values, one a line. It passes over a line that a process was killed in.
func decodeLines[T Call | outcome](content string) (all []T) {
	for line := range strings.Lines(content) {
		var one T
		if json.Unmarshal([]byte(line), &one) == nil {
			all = append(all, one)
		}
	}
	return all
}
