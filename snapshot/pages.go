package snapshot

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"

	"github.com/assay/assay/snapshot/internal/pack"
)

// A list of entries is stored as pages, each a blob. A page ends after a path whose checksum is a multiple
// of pageEntries, so an edit or a new file changes one page and snapshots share the rest.
const pageEntries = 256

// absentMode stands for the mode of a path that did not exist. No real mode is that wide.
const absentMode = 1 << 32

func writePages(w *pack.Writer, entries []entry) ([]pack.Hash, error) {
	hashes := []pack.Hash{}
	var page []byte
	for first, last := 0, 0; last < len(entries); last++ {
		page = append(page[:0], entries[last].Path...)
		if last+1 < len(entries) && crc32.ChecksumIEEE(page)%pageEntries != 0 {
			continue
		}
		page = appendPage(page[:0], entries[first:last+1])
		first = last + 1
		h, _, err := w.Add(bytes.NewReader(page))
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, h)
	}
	return hashes, nil
}

func appendPage(page []byte, entries []entry) []byte {
	page = binary.AppendUvarint(page, uint64(len(entries)))
	for i := range entries {
		e := &entries[i]
		mode := uint64(e.Mode)
		if e.absent {
			mode = absentMode
		}
		for _, number := range [...]uint64{
			mode, uint64(e.UID), uint64(e.GID), uint64(e.Size), uint64(e.ModTime), uint64(e.ChangeTime), e.Inode,
		} {
			page = binary.AppendUvarint(page, number)
		}
		for _, text := range [...]string{e.Path, e.Target} {
			page = append(binary.AppendUvarint(page, uint64(len(text))), text...)
		}
		if e.isFile() {
			page = append(page, e.hash[:]...)
		}
	}
	return page
}

func readPages(blobs *pack.Set, hashes []pack.Hash) ([]entry, error) {
	pages, total := make([]pageReader, len(hashes)), 0
	for i, h := range hashes {
		page, err := blobs.Read(h)
		if err != nil {
			return nil, err
		}
		pages[i] = pageReader{page: page}
		pages[i].count = int(min(pages[i].number(), uint64(len(page))))
		total += pages[i].count
	}
	entries := make([]entry, 0, total)
	for i := range pages {
		r := &pages[i]
		for range r.count {
			entries = append(entries, r.entry())
		}
		if r.malformed || len(r.page) > 0 {
			return nil, fmt.Errorf("%w: the content %x is not a list of files", pack.ErrDamaged, hashes[i][:8])
		}
	}
	return entries, nil
}

// salvagePages returns the entries of those pages that can be read.
func salvagePages(blobs *pack.Set, hashes []pack.Hash) (entries []entry) {
	for i := range hashes {
		page, _ := readPages(blobs, hashes[i:i+1])
		entries = append(entries, page...)
	}
	return entries
}

type pageReader struct {
	page      []byte // what is left to read
	count     int
	malformed bool
}

func (r *pageReader) entry() (e entry) {
	mode := r.number()
	e.Mode, e.absent = fs.FileMode(mode), mode == absentMode
	e.UID, e.GID = uint32(r.number()), uint32(r.number())
	e.Size, e.ModTime, e.ChangeTime = int64(r.number()), int64(r.number()), int64(r.number())
	e.Inode = r.number()
	e.Path = string(r.bytes(r.number()))
	e.Target = string(r.bytes(r.number()))
	if e.isFile() {
		copy(e.hash[:], r.bytes(uint64(len(e.hash))))
	}
	return e
}

func (r *pageReader) number() uint64 {
	number, n := binary.Uvarint(r.page)
	if n <= 0 {
		r.malformed = true
		return 0
	}
	r.page = r.page[n:]
	return number
}

func (r *pageReader) bytes(n uint64) []byte {
	if n > uint64(len(r.page)) {
		r.malformed = true
		return nil
	}
	field := r.page[:n]
	r.page = r.page[n:]
	return field
}
