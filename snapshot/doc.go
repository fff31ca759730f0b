// Package snapshot keeps copies of a project's tree outside the project, compares the tree with them and
// puts it back. It needs no git, and covers ignored files and the working trees of nested repositories.
//
// [Open] a [Store] and [Store.Take] a [Snapshot]. [Snapshot.Compare] and [Snapshot.Patch] say what has
// changed since, [Snapshot.FS] reads the stored tree, and [Snapshot.Restore] brings it back, after taking
// a snapshot that undoes the restore.
//
// A snapshot also holds the refs, stashes and objects of git repositories: [Snapshot.LostHistory] says what they
// have lost, and a restore brings that back. Only that part runs git. A [Tracker] follows a run, so that
// [Snapshot.RestoreWith] can take back the run alone.
//
// Dependency trees and build output are recognised by what they hold and left out; [Info.Skipped] lists
// them. Call [Snapshot.Preserve] before changing a file, and it is covered even there.
//
// Paths in arguments and results are slash-separated, relative to the project, and may hold any bytes.
// Slices in results are never nil.
package snapshot
