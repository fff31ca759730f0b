package secret

import (
	"strings"

	"github.com/assay/assay/internal/lazy"
)

const (
	minKeyLine = 40 // of base64, in all but a key's last line
	// maxKeyGap is how far a key's next line may be from its last: past a header, a line's number or a file's name.
	maxKeyGap = 200
)

var (
	keyStart = lazy.Regexp(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----`)
	// keyPart matches an escaped line end, a key's end, or a run of base64.
	keyPart = lazy.Regexp(`\\+[nr]|-----END |[A-Za-z0-9+/]+=*`)
)

// keyLines returns the base64 of the private keys in text, line by line, however they are quoted or prefixed.
// It takes nothing else, so a key that never ends cannot hide the code that follows.
func keyLines(text string) (lines []span) {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	starts := keyStart().FindAllStringIndex(text, -1)
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		lines = append(lines, linesOfKey(text[:end], start[1])...)
	}
	return lines
}

func linesOfKey(text string, from int) (lines []span) {
	var short span // the longest run since the last full line
	for last := from; from-last <= maxKeyGap; {
		at := keyPart().FindStringIndex(text[from:])
		if at == nil {
			break
		}
		part := span{from + at[0], from + at[1]}
		if from = part.end; text[part.start] == '-' {
			if short != (span{}) && len(lines) > 0 {
				lines = append(lines, short)
			}
			break
		}
		if text[part.start] == '+' && (part.start == 0 || text[part.start-1] == '\n') {
			part.start++ // it may be a diff's
		}
		switch size := part.end - part.start; {
		case part.start-last > maxKeyGap, size == 0, text[part.start] == '\\':
		case size >= minKeyLine:
			lines, last, short = append(lines, part), part.end, span{}
		case size >= 4 && size > short.end-short.start:
			short = part
		}
	}
	return lines
}
