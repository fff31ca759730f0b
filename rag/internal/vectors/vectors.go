// Package vectors finds the symbols that an embedding model takes to be closest to a text.
//
// Vectors are kept by model and by the text of their symbol in the store that all projects share,
// so an edit or a fresh clone embeds only what is new. They are searched in memory.
package vectors

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	chromem "github.com/philippgille/chromem-go"

	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/rag/internal/corpus"
	"github.com/assay/assay/rag/internal/graph"
	"github.com/assay/assay/rag/internal/store"
)

const (
	modelKey = "model" // in a project's store
	// searchBudget is how many symbols a search embeds by itself.
	searchBudget = 512
	neighbours   = 50
	maxResident  = 4
)

// Index is safe for concurrent use on different corpora.
type Index struct {
	embedder Embedder
	progress func(done, total int)

	mu       sync.Mutex
	resident map[string]*collection // by root and model
}

// A collection holds the vectors of a project. A vector's id is its symbol's number, a space and its file's hash.
type collection struct {
	*chromem.Collection
	ids map[string][]string // by hash of a file
}

// New returns an index of an embedder's vectors.
func New(embedder Embedder, progress func(done, total int)) *Index {
	return &Index{embedder: embedder, progress: progress, resident: map[string]*collection{}}
}

// Update embeds all that is missing, and makes the embedder's model the project's. It returns how many symbols that were.
func (x *Index) Update(ctx context.Context, c *corpus.Corpus) (int, error) {
	m, err := identify(ctx, x.embedder, c.Shared)
	if err != nil {
		return 0, err
	}
	if err := adopt(c, m); err != nil {
		return 0, err
	}
	l := &loader{Corpus: c, model: m, budget: math.MaxInt, progress: x.progress, redactor: redactorOf(c)}
	err = l.load(ctx, map[string][]string{}, nil)
	return l.embedded, err
}

func adopt(c *corpus.Corpus, m *model) error {
	var batch store.Batch
	batch.Put(modelKey, []byte(m.id))
	return c.Own.Write(&batch)
}

// Similar returns the symbols closest to a text. Models spread their similarities differently, so the
// closest gets 1, and the rest less, down to nothing for the last neighbour. Its errors are for the user to read.
func (x *Index) Similar(ctx context.Context, c *corpus.Corpus, text string) (map[graph.Node]float64, error) {
	m, err := identify(ctx, x.embedder, c.Shared)
	if err != nil {
		return nil, err
	}
	id, known, err := c.Own.Get(modelKey)
	if err == nil && !known {
		err = adopt(c, m)
	} else if err == nil && id != m.id {
		err = errors.New("the embedder's model has changed: update the index to embed the code again")
	}
	if err != nil {
		return nil, err
	}
	redactor := redactorOf(c)
	vectors, err := x.collection(ctx, c, m, redactor)
	if err != nil || vectors.Count() == 0 {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	query, err := m.EmbedQuery(ctx, head(redactor().Text(text)))
	if err == nil {
		query, err = m.normalise(query)
	}
	if err != nil {
		return nil, fmt.Errorf("the embedder failed: %w", err)
	}
	results, err := vectors.QueryEmbedding(ctx, query, min(neighbours, vectors.Count()), nil, nil)
	return closeness(c, results), errors.Join(err, ctx.Err())
}

func closeness(c *corpus.Corpus, results []chromem.Result) map[graph.Node]float64 {
	files := map[string]int{}
	for i := range c.Files {
		if worthEmbedding(&c.Files[i]) {
			files[c.Files[i].Hash] = i
		}
	}
	found := map[graph.Node]float64{}
	for _, result := range results {
		best, last := results[0].Similarity, results[len(results)-1].Similarity
		if result.Similarity <= last {
			break
		}
		number, hash, _ := strings.Cut(result.ID, " ")
		symbol, _ := strconv.Atoi(number) // the loader wrote it
		found[graph.Node{File: files[hash], Symbol: symbol}] = float64((result.Similarity - last) / (best - last))
	}
	return found
}

// collection returns the vectors of the corpus as it is now.
func (x *Index) collection(ctx context.Context, c *corpus.Corpus, m *model, redactor func() secret.Redactor) (*collection, error) {
	vectors, err := x.residentFor(c.Root + " " + m.id)
	if err != nil {
		return nil, err
	}
	live := map[string]bool{}
	for i := range c.Files {
		if worthEmbedding(&c.Files[i]) {
			live[c.Files[i].Hash] = true
		}
	}
	for hash, ids := range vectors.ids {
		if live[hash] {
			continue
		}
		if delete(vectors.ids, hash); len(ids) > 0 {
			if err := vectors.Delete(ctx, nil, nil, ids...); err != nil {
				return nil, err
			}
		}
	}
	l := &loader{Corpus: c, model: m, budget: searchBudget, progress: x.progress, redactor: redactor}
	return vectors, l.load(ctx, vectors.ids, vectors.Collection)
}

func (x *Index) residentFor(key string) (*collection, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.resident[key] == nil {
		// Without a function of its own, chromem would call OpenAI for a document that has no vector.
		empty, err := chromem.NewDB().CreateCollection("symbols", nil, x.embedder.EmbedQuery)
		if err != nil {
			return nil, err
		}
		if len(x.resident) == maxResident {
			clear(x.resident)
		}
		x.resident[key] = &collection{empty, map[string][]string{}}
	}
	return x.resident[key], nil
}
