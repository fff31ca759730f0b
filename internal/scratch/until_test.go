package scratch_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/scratch"
)

func TestReadingALargeFileStopsWhenItIsCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	room := make([]byte, 16<<20)
	large := scratch.Until(ctx, bytes.NewReader(make([]byte, len(room))))
	n, err := large.Read(room)
	require.NoError(t, err)
	assert.Less(t, n, len(room))
	cancel()
	_, err = large.Read(room)
	assert.ErrorIs(t, err, context.Canceled)
}
