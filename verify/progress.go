package verify

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay/internal/clip"
)

const (
	// progressEvery is how often a long run says how far it is.
	progressEvery = 5 * time.Second
	// A suite is slow, and does not hang, while its tests end at most maxSilence apart. It then gets its time again, up to maxExtensions times.
	maxSilence    = 2 * time.Minute
	maxExtensions = 5
)

// A testProgress follows the tests of one command.
type testProgress struct {
	lastEnded  atomic.Pointer[time.Time]
	extensions int
	stop       func()
}

// followTests reports how many tests are done, until the result is stopped.
func (h *harness) followTests() *testProgress {
	ticker, ended := time.NewTicker(progressEvery), make(chan struct{})
	var counting sync.WaitGroup
	p := &testProgress{stop: func() {
		ticker.Stop()
		close(ended)
		counting.Wait()
	}}
	counting.Go(func() {
		for shown := 0; ; {
			select {
			case <-ended:
				return
			case now := <-ticker.C:
				if done := h.recorder.Done(); done > shown {
					p.lastEnded.Store(&now)
					if shown = done; h.opts.OnProgress != nil {
						h.opts.OnProgress(clip.Count(done, "test") + " done")
					}
				}
			}
		}
	})
	return p
}

// deservesMore is asked each time that the command's time is up.
func (p *testProgress) deservesMore() bool {
	last := p.lastEnded.Load()
	p.extensions++
	return last != nil && time.Since(*last) < maxSilence && p.extensions <= maxExtensions
}
