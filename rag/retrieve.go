package rag

import (
	"cmp"
	"context"

	"github.com/assay/assay"
	"github.com/assay/assay/rag/internal/brief"
	"github.com/assay/assay/rag/internal/rank"
)

const maxContextTokens = 4000

// Retrieve implements [assay.Retriever]. The lines and symbols that the text names come first. The knowledge base,
// known errors and the code that scores best follow, as far as their scores hold up. It returns at most 4,000 tokens.
func (x *Index) Retrieve(ctx context.Context, query assay.Query) ([]assay.Hit, error) {
	limits := Limits{Tokens: min(cmp.Or(query.MaxTokens, maxContextTokens), maxContextTokens)}
	return x.Project(query.Dir, limits).brief(ctx, query.Text, query.Purpose, true)
}

func (p *Project) brief(ctx context.Context, text, purpose string, numbered bool) ([]assay.Hit, error) {
	base, err := p.knowledge(ctx)
	if err != nil {
		return nil, err
	}
	intent := brief.IntentOf(text, purpose)
	material := brief.Material{
		Intent: intent, Knowledge: base.Search(text, []string{purpose, string(intent)}), Errors: knownErrors(base, text),
		Known: base.Has, Numbered: numbered,
	}
	var pieces []brief.Piece
	answer, err := p.answer(ctx, func(r *reply) (err error) {
		// A later query is the task and then the goal at hand, and the briefing has dealt with the task.
		if material.Code = rank.Survey(r.graph, p.request(ctx, r, text), purpose != ""); material.Code.Cut {
			r.note(textCut)
		}
		pieces, err = brief.Build(ctx, r.graph, material, r.limits.bytes())
		return err
	})
	if err != nil {
		return nil, err
	}
	p.index.warn(append(answer.Notes, base.Problems...))
	hits := make([]assay.Hit, len(pieces))
	for i, piece := range pieces {
		hits[i] = assay.Hit{Path: piece.Path, StartLine: piece.Start, EndLine: piece.End, Text: piece.Text}
	}
	return hits, nil
}
