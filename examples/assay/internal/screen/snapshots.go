package screen

import (
	"fmt"
	"time"

	"github.com/assay/assay/snapshot"
)

// Snapshot shows a snapshot that was just taken, and what it left out.
func (s *Screen) Snapshot(info snapshot.Info) {
	s.line(plain.of("Took snapshot "), bold.of(info.ID), plain.of(fmt.Sprintf(": %s, %s", Count(info.Files, "file"), size(info.Bytes))))
	section(s, "Skipped", info.Skipped, func(skipped snapshot.Skipped) {
		s.line(dim.of(fmt.Sprintf("  %-13s", skipped.Reason)), plain.of(skipped.Path))
	})
}

// Snapshots shows one line for each snapshot.
func (s *Screen) Snapshots(infos []snapshot.Info) {
	for _, info := range infos {
		s.line(bold.of(info.ID), plain.of(fmt.Sprintf("  %-6s  %s  %s, %s",
			info.Kind, info.Time.Local().Format(time.DateTime), Count(info.Files, "file"), size(info.Bytes))))
	}
}

// Restored shows what restoring the snapshot id did. Undo is the command that takes it back.
func (s *Screen) Restored(id string, restored *snapshot.Restored, undo string) {
	s.line(plain.of("Restored snapshot "), bold.of(id), plain.of(": "+Count(len(restored.Restored), "path")+" put back"))
	section(s, "Put back", restored.Restored, s.item)
	section(s, "Undone in git", restored.History, s.loss)
	section(s, "Not put back, because the stored copy is damaged", restored.Damaged, s.item)
	section(s, "Added since, and kept", restored.Kept, s.item)
	section(s, "Not changed by the run, so left as they are now", restored.Left, s.item)
	section(s, "Not undone in git", restored.HistoryLeft, s.loss)
	if len(restored.Left)+len(restored.HistoryLeft) > 0 {
		s.line()
		s.line(dim.of("To put back everything, name the snapshot: "), plain.of(id))
	}
	if len(restored.Restored) > 0 {
		s.line()
		s.line(dim.of("To undo: "), plain.of(undo))
	}
}

func (s *Screen) loss(loss snapshot.Loss) { s.item(loss.String()) }

// Pruned shows what pruning removed.
func (s *Screen) Pruned(pruned snapshot.Pruned) {
	s.Say("Removed %s and freed %s", Count(pruned.Snapshots, "snapshot"), size(pruned.Bytes))
}
