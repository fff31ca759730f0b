// Package pack stores blobs by their SHA-256 in a folder of immutable files.
//
// A pack is the line "assay pack 1", the blobs end to end, a table with the hash and the 64-bit size of
// each, and then the 32-bit count of blobs and the CRC-32 of the table. Numbers are big-endian.
//
// Any number of processes may read a folder, while at most one writes or compacts it.
package pack

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/assay/assay/internal/walk"
)

const (
	version      = 1
	headerFormat = "assay pack %d\n"
	suffix       = ".pack"
	rowSize      = sha256.Size + 8
	footerSize   = 8
)

var (
	// ErrDamaged means that something stored is missing or is not what was written.
	ErrDamaged = errors.New("the snapshot store is damaged")
	// ErrNewer means that a file is in a format that this version does not know.
	ErrNewer = errors.New("written by a newer version of assay")
)

// Hash names a blob.
type Hash [sha256.Size]byte

// Sum returns the name of a blob with this content.
func Sum(content []byte) Hash { return sha256.Sum256(content) }

// MarshalText writes the hash in hexadecimal.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText is the reverse of [Hash.MarshalText].
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("%q is not a hash", text)
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// A file is a pack whose table is sound.
type file struct {
	path  string
	size  int64
	stat  walk.Entry
	blobs []blob
}

type blob struct {
	hash         Hash
	offset, size int64
	file         *file
}

func appendTable(out []byte, blobs []blob) []byte {
	start := len(out)
	for _, b := range blobs {
		out = binary.BigEndian.AppendUint64(append(out, b.hash[:]...), uint64(b.size))
	}
	checksum := crc32.ChecksumIEEE(out[start:])
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(out, uint32(len(blobs))), checksum)
}

func readFile(path string) (*file, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	info, err := walk.Fstat(source)
	if err != nil {
		return nil, err
	}
	offset, err := readHeader(source)
	if err != nil {
		return nil, err
	}
	table, err := readTable(source, info.Size)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, size: info.Size, stat: info, blobs: make([]blob, len(table)/rowSize)}
	for i := range f.blobs {
		row := table[i*rowSize:]
		size := int64(binary.BigEndian.Uint64(row[sha256.Size:]))
		f.blobs[i] = blob{hash: Hash(row), offset: offset, size: size, file: f}
		offset += size
	}
	if offset+int64(len(table))+footerSize != f.size {
		return nil, ErrDamaged
	}
	return f, nil
}

// readHeader returns the offset of the first blob.
func readHeader(source *os.File) (int64, error) {
	start := make([]byte, 32)
	n, err := source.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	var found int
	if _, err := fmt.Sscanf(string(start[:n]), headerFormat, &found); err != nil || found < version {
		return 0, ErrDamaged
	}
	if found > version {
		return 0, fmt.Errorf("%s was %w (pack format %d, not %d): upgrade assay", source.Name(), ErrNewer, found, version)
	}
	return int64(len(fmt.Sprintf(headerFormat, found))), nil
}

func readTable(source io.ReaderAt, size int64) ([]byte, error) {
	footer := make([]byte, footerSize)
	if _, err := source.ReadAt(footer, size-footerSize); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(footer)) * rowSize
	if length == 0 || length > size-footerSize {
		return nil, ErrDamaged
	}
	table := make([]byte, length)
	if _, err := source.ReadAt(table, size-footerSize-length); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(table) != binary.BigEndian.Uint32(footer[4:]) {
		return nil, ErrDamaged
	}
	return table, nil
}
