// Package trusted tells what the host gave, or assay does for itself, from what a run could have written.
package trusted

import "context"

type mark struct{}

// Context marks the commands that a host gave before a run, or that assay runs for itself. The gate holds them only to its
// rules that deny commands and to its analysis. The mark is internal so that no tool or plugin can claim it.
func Context(ctx context.Context) context.Context { return context.WithValue(ctx, mark{}, true) }

// In reports whether ctx has the mark.
func In(ctx context.Context) bool { return ctx.Value(mark{}) != nil }
