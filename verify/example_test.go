package verify_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/assay/assay/snapshot"
	"github.com/assay/assay/verify"
)

// For a pull request, verify.Revision("main") takes the snapshot's place.
func ExampleChange() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "project")
	defer os.RemoveAll(dir)
	state := filepath.Join(dir, ".state")

	store, err := snapshot.Open(state)
	if err != nil {
		log.Panic(err)
	}
	before, err := store.Take(ctx, dir, snapshot.Options{})
	if err != nil {
		log.Panic(err)
	}

	_ = os.WriteFile(filepath.Join(dir, "NOTICE"), []byte("MIT\n"), 0o644) // anyone's change

	report, err := verify.Change(ctx, verify.Snapshot(before), dir, verify.Options{
		Accept:   []string{"grep -q MIT NOTICE"},
		StateDir: state,
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(report.Verdict)
	fmt.Println(report.Reason)
	// Output:
	// verified
	// The acceptance check `grep -q MIT NOTICE` fails without the change and passes with it.
}
