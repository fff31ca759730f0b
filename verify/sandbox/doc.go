// Package sandbox is the one way in which a run touches a project: one gate, one write path and one exec path.
//
// A [Workspace] reads and writes files without leaving the project, and runs commands. Every effect first passes
// the gate: the [Mode], the host's [Rule] list, an analysis of the script that refuses what would destroy
// uncommitted work or a repository, and then, if need be, the [Approver]. [Workspace.Admit] is the same gate for
// an effect that happens elsewhere.
//
// The gate guards against accidents: it does not look inside the programs that a script starts. Those are held to
// a [Confinement], which [Local] enforces with bubblewrap or Landlock on Linux, and sandbox-exec on macOS. A host
// that has containers or virtual machines supplies its own [Executor]. The threat model is in docs/security.md.
package sandbox
