package gitread

import (
	"strings"

	"github.com/assay/assay/internal/secret"
)

// withoutSecrets takes the hunks of secret files out of a patch. They may have values that are no longer on disk,
// and so cannot be masked.
func withoutSecrets(patch string) string {
	var kept strings.Builder
	var inHeader, isSecret bool
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff --"):
			inHeader, isSecret = true, false
		case inHeader && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			_, name, _ := strings.Cut(strings.TrimRight(line, "\"\t\n"), "/") // after the side's prefix
			isSecret = isSecret || secret.IsFile(name)
		case inHeader && strings.HasPrefix(line, "@@"):
			if inHeader = false; isSecret {
				kept.WriteString("[the lines are left out, since the file is for secrets]\n")
			}
		}
		if inHeader || !isSecret {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
