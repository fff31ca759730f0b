package snapshot

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay/snapshot/internal/durable"
)

const (
	attachmentsFolder = "attachments"
	attachmentPrefix  = "of-" // makes a name of ".." too
	maxAttachmentName = 64
)

// Attachment returns a private path in the store for outside state that belongs to the snapshot, such as a dump
// of a database. Its folder exists; the file or folder at the path itself is the caller's to make. The same name
// gives the same path, in any process, until [Store.Prune] removes it with the snapshot.
func (s *Snapshot) Attachment(name string) (path string, err error) {
	if name == "" || len(name) > maxAttachmentName {
		return "", fmt.Errorf("the name of an attachment has 1 to %d bytes, not %d", maxAttachmentName, len(name))
	}
	if _, err := s.project.readRecord(s.record.name); err != nil {
		return "", err
	}
	folder := filepath.Join(s.project.data, attachmentsFolder, s.record.name.id)
	if err := durable.MkdirAll(folder); err != nil {
		return "", fmt.Errorf("cannot attach %q to snapshot %s: %w", name, s.record.name.id, err)
	}
	return filepath.Join(folder, attachmentPrefix+url.QueryEscape(name)), nil
}

// Attachments returns the sorted names under which something is attached to the snapshot. No restore puts those back.
func (s *Snapshot) Attachments() []string {
	names := []string{}
	for _, file := range namesIn(filepath.Join(s.project.data, attachmentsFolder, s.record.name.id)) {
		escaped, attached := strings.CutPrefix(file, attachmentPrefix)
		if name, err := url.QueryUnescape(escaped); attached && err == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// pruneAttachments removes the attachments of all other snapshots, also those that a crash left behind.
func (p project) pruneAttachments(retained []*record) error {
	folder := filepath.Join(p.data, attachmentsFolder)
	for _, id := range namesIn(folder) {
		if slices.ContainsFunc(retained, func(r *record) bool { return r.name.id == id }) {
			continue
		}
		if err := os.RemoveAll(filepath.Join(folder, id)); err != nil {
			return err
		}
	}
	return nil
}
