package pack

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay/snapshot/internal/durable"
)

// bufferSize is the largest blob that is hashed in memory, in parallel with others.
const bufferSize = 512 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Writer gathers the blobs that a [Set] lacks into one new pack. It is safe for concurrent use.
type Writer struct {
	set *Set

	mu        sync.Mutex
	sound     map[Hash]bool // added, or read through in an older pack
	forgotten map[Hash]bool // not to be taken from an older pack
	file      *os.File      // nil until there is something to write
	out       *bufio.Writer
	blobs     []blob
	end       int64
}

// NewWriter starts a pack. End it with [Writer.Commit] or [Writer.Abort].
func (s *Set) NewWriter() *Writer {
	return &Writer{set: s, sound: map[Hash]bool{}, forgotten: map[Hash]bool{}}
}

// Has reports whether a blob is stored, going by the tables alone.
func (w *Writer) Has(h Hash) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.has(h)
}

func (w *Writer) has(h Hash) bool {
	return w.sound[h] || !w.forgotten[h] && w.set.index.Load().blobs[h] != nil
}

// Confirm is [Writer.Has] that also reads an older copy through.
func (w *Writer) Confirm(h Hash) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.has(h) && !w.sound[h] {
		w.mu.Unlock()
		err := w.set.Check(h)
		w.mu.Lock()
		w.sound[h], w.forgotten[h] = w.sound[h] || err == nil, err != nil
	}
	return w.has(h)
}

// Vouch spares [Writer.Add] from reading blobs through that the caller has just read.
func (w *Writer) Vouch(hashes []Hash) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, h := range hashes {
		w.sound[h] = true
	}
}

// Add stores what r yields, unless a sound copy is stored already, and returns its hash and size.
// An error from r leaves the pack as it was.
func (w *Writer) Add(r io.Reader) (Hash, int64, error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	n, err := io.ReadFull(r, buffer[:])
	if err == nil {
		return w.addStream(buffer[:], r)
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return Hash{}, 0, err
	}
	h := Sum(buffer[:n])
	w.Confirm(h)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sound[h] {
		return h, int64(n), nil
	}
	if err := w.start(); err != nil {
		return Hash{}, 0, err
	}
	if _, err := w.out.Write(buffer[:n]); err != nil {
		return Hash{}, 0, err
	}
	w.note(h, int64(n))
	return h, int64(n), nil
}

// addStream stores a blob that begins with a full buffer. It copies and hashes in one pass, so that
// the two agree even if the source is changing.
func (w *Writer) addStream(buffer []byte, rest io.Reader) (Hash, int64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.start(); err != nil {
		return Hash{}, 0, err
	}
	digest := sha256.New()
	both := io.MultiWriter(digest, w.out)
	if _, err := both.Write(buffer); err != nil {
		return Hash{}, 0, err
	}
	size, err := io.CopyBuffer(both, rest, buffer)
	size += int64(len(buffer))
	h := Hash(digest.Sum(nil))
	if err == nil && !w.sound[h] && (!w.has(h) || w.set.Check(h) != nil) {
		w.note(h, size)
		return h, size, nil
	}
	if rewindErr := w.rewind(); rewindErr != nil {
		return Hash{}, 0, rewindErr
	}
	return h, size, err
}

func (w *Writer) start() error {
	if w.file != nil {
		return nil
	}
	file, err := durable.Create(w.set.dir, "pack")
	if err != nil {
		return err
	}
	w.file, w.out = file, bufio.NewWriterSize(file, bufferSize)
	n, err := fmt.Fprintf(w.out, headerFormat, version)
	w.end = int64(n)
	return err
}

func (w *Writer) note(h Hash, size int64) {
	w.sound[h] = true
	w.blobs = append(w.blobs, blob{hash: h, size: size})
	w.end += size
}

// rewind drops what was written after the last blob.
func (w *Writer) rewind() error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	if _, err := w.file.Seek(w.end, io.SeekStart); err != nil {
		return err
	}
	return w.file.Truncate(w.end)
}

// Commit makes the added blobs durable and readable.
func (w *Writer) Commit() error {
	defer w.Abort()
	if len(w.blobs) == 0 {
		return nil
	}
	if _, err := w.out.Write(appendTable(nil, w.blobs)); err != nil {
		return err
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	file := w.file
	w.file = nil
	// Dated back, so that even a write within the same tick of the clock changes the stamp.
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now().Add(-2*time.Second))
	if err := durable.Publish(file, w.set.index.Load().nextName()); err != nil {
		return err
	}
	return w.set.reload()
}

// Abort drops what has not been committed.
func (w *Writer) Abort() {
	if w.file != nil {
		durable.Discard(w.file)
		w.file = nil
	}
}

// nextName sorts after every sound pack, even if the clock was set back.
func (x *index) nextName() string {
	next := time.Now().UnixNano()
	for _, f := range x.files {
		if n, err := strconv.ParseInt(strings.TrimSuffix(filepath.Base(f.path), suffix), 16, 64); err == nil {
			next = max(next, n+1)
		}
	}
	return fmt.Sprintf("%016x%s", next, suffix)
}
