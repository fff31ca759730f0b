package rank

import (
	"path"
	"slices"
	"strings"

	"github.com/assay/assay/rag/internal/graph"
)

// A pointer is a place with a line, and the files that it may be in.
type pointer struct {
	place
	files []int
}

// scorePlaces rewards the files that the text names. A name that fits several files is shared among them.
func (s *search) scorePlaces() {
	if len(s.query.places) == 0 {
		return
	}
	byStem := map[string][]int{}
	for i := range s.Files {
		if file := &s.Files[i]; file.Skipped == "" {
			stem := path.Base(withoutExtension(file.Path))
			byStem[stem] = append(byStem[stem], i)
		}
	}
	frame, inner := 1.0, -1
	for _, p := range slices.Backward(s.query.places) {
		files := s.filesAt(p, byStem)
		if p.line > 0 && len(files) > 0 {
			s.pointers = append(s.pointers, pointer{p, files})
		}
		if p.line > 0 && len(files) > 0 && inner >= 0 && files[0] != inner {
			frame *= outerFrameShare
		}
		for _, file := range files {
			c, share := s.candidate(file), 1/float64(len(files))
			if p.line == 0 {
				c.signals[namedPath] = max(c.signals[namedPath], share)
				continue
			}
			c.signals[stackFrame], inner = max(c.signals[stackFrame], frame*share), files[0]
			if len(files) == 1 {
				s.favour(graph.Node{File: file, Symbol: s.Outline(file).At(p.line)}, frame)
			}
		}
	}
}

func withoutExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func (s *search) filesAt(p place, byStem map[string][]int) []int {
	if !p.module {
		return s.closest(p.path, byStem[path.Base(withoutExtension(p.path))], func(name string) string { return name })
	}
	// A dotted name may go on past its module, to a class and a method.
	for name := p.path; strings.Contains(name, "/"); name = path.Dir(name) {
		files := s.closest(name, byStem[path.Base(name)], withoutExtension)
		if len(files) > 0 && sharedTail(name, withoutExtension(s.Files[files[0]].Path)) > 1 {
			return files
		}
	}
	return nil
}

// closest returns the files whose paths end most like a name. Where both have a folder, it must be the same.
func (s *search) closest(name string, files []int, spelling func(string) string) []int {
	var best []int
	most := 1
	for _, file := range files {
		own := spelling(s.Files[file].Path)
		shared := sharedTail(name, own)
		if shared < most || shared == 1 && strings.Contains(own, "/") && path.Dir(name) != "." {
			continue
		}
		if shared > most {
			best, most = nil, shared
		}
		best = append(best, file)
	}
	return best
}

// sharedTail counts the last elements that two paths have in common.
func sharedTail(a, b string) int {
	n := 0
	for ; a != "." && b != "." && b != "/" && path.Base(a) == path.Base(b); a, b = path.Dir(a), path.Dir(b) {
		n++
	}
	return n
}
