//go:build !unix

package snapshot

import "io/fs"

func hasOtherNames(fs.FileInfo) bool { return false }
