package rag

import (
	"context"
	"strings"

	"github.com/tmc/langchaingo/schema"

	"github.com/assay/assay/rag/internal/rank"
)

const textCut = "the text is very long, so not all of its words count"

// Search returns the symbols that a text is about, the best first. The text may be a few words or a whole bug
// report: the paths, names and stack frames in it count too. No character in it has a special meaning.
func (p *Project) Search(ctx context.Context, text string) (*Answer, error) {
	return p.answer(ctx, func(r *reply) error {
		results := p.search(ctx, r, text)
		list(r.Answer, results, r.limits.Hits, func(result rank.Result) Hit {
			hit := r.definition(result.Node)
			hit.Score, hit.Why = result.Score, result.Why
			return hit
		})
		if len(results) == 0 {
			r.note("nothing matches")
		}
		r.noteSkipped()
		return nil
	})
}

// request adds to a text what the embedder finds for it, if there is one.
func (p *Project) request(ctx context.Context, r *reply, text string) rank.Request {
	request := rank.Request{Text: text, Limit: r.limits.Hits}
	if p.index.vectors != nil && strings.TrimSpace(text) != "" {
		var err error
		if request.Similar, err = p.index.vectors.Similar(ctx, r.graph.Corpus, text); err != nil {
			r.note("searched without embeddings: %v", err)
		}
	}
	return request
}

func (p *Project) search(ctx context.Context, r *reply, text string) []rank.Result {
	results, cut := rank.Search(r.graph, p.request(ctx, r, text))
	if cut {
		r.note(textCut)
	}
	return results
}

// GetRelevantDocuments makes the project a schema.Retriever of langchaingo. It returns what [Index.Retrieve] would,
// without line numbers and within the project's limit of tokens. The metadata are path, start_line and end_line.
func (p *Project) GetRelevantDocuments(ctx context.Context, query string) ([]schema.Document, error) {
	hits, err := p.brief(ctx, query, "", false)
	var documents []schema.Document
	for _, hit := range hits {
		documents = append(documents, schema.Document{
			PageContent: hit.Text,
			Metadata:    map[string]any{"path": hit.Path, "start_line": hit.StartLine, "end_line": hit.EndLine},
		})
	}
	return documents, err
}
