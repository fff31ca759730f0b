package patch

import (
	"strings"

	"github.com/assay/assay/internal/lazy"
)

const (
	hasColours  = "the diff has a terminal's colour codes; make it with git diff --no-color"
	isIndented  = "the diff is indented or quoted; each of its lines must start in the first column"
	hasBareEnds = "the diff's lines end in a carriage return alone; save it with LF or CRLF line ends"
)

var (
	colourCode     = lazy.Regexp("\x1b\\[[0-9;:]*[mK]")
	indentedHeader = lazy.Regexp(`(?m)^([ \t>\x{a0}]+)(?:diff --git |--- .*\n[ \t>\x{a0}]+\+\+\+ )`)
	commitStart    = lazy.Regexp(`^(From|commit) [0-9a-f]{40}`)
)

// garbledDiff returns an error if lines hold a diff that cannot be read as it stands, and ask for no other change. To
// mend it would be to guess, since the files may have the same codes, indentation or line ends.
func garbledDiff(lines []string, besideADiff bool) error {
	text := strings.Join(lines, "")
	if !strings.Contains(text, "+++ ") && !strings.Contains(text, gitHeader) {
		return nil
	}
	plain := colourCode().ReplaceAllString(text, "")
	type reading struct{ fault, mended string }
	readings := []reading{{hasColours, plain}}
	// A commit's message may quote a diff, which is why it is indented.
	if header := indentedHeader().FindStringSubmatch(plain); header != nil && (!besideADiff || !commitStart().MatchString(plain)) {
		readings = append(readings, reading{isIndented, strings.ReplaceAll("\n"+plain, "\n"+header[1], "\n")[1:]})
	}
	readings = append(readings, reading{hasBareEnds, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(plain)})
	for _, r := range readings {
		if sections, rest := splitDiff(r.mended); len(sections) > 0 && !holdsEdits(rest) {
			return &ParseError{Block: 1, Line: sections[0].line, Path: sections[0].path(nil), Reason: r.fault}
		}
	}
	return nil
}
