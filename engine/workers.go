package engine

import (
	"context"
	"sync"
)

// workers is the set of runs in progress on this node. One goroutine at a time waits on it.
type workers struct {
	size  int
	freed signal

	mu      sync.Mutex
	running map[*run]struct{}
	// reserved is how many are set aside for claims under way.
	reserved int
	// wanted is how many free workers the waiter needs; fewer are not worth waking it for.
	wanted int
}

func newWorkers(size int) *workers {
	return &workers{size: size, freed: newSignal(), running: map[*run]struct{}{}}
}

func (w *workers) reserve(n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reserved += n
}

// assign gives reserved workers to runs, and frees those that are left over.
func (w *workers) assign(reserved int, runs []*run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range runs {
		w.running[r] = struct{}{}
	}
	w.reserved -= reserved
	w.announce()
}

func (w *workers) remove(r *run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.running, r)
	w.announce()
}

func (w *workers) announce() {
	if w.idle() >= w.wanted {
		w.freed.raise()
	}
}

func (w *workers) idle() int { return w.size - len(w.running) - w.reserved }

func (w *workers) free() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.idle()
}

// awaitFree waits for n free workers, and reports false if ctx ended first.
func (w *workers) awaitFree(ctx context.Context, n int) bool {
	w.mu.Lock()
	w.wanted = n
	w.mu.Unlock()
	return w.freed.await(ctx, func() bool { return w.free() >= n })
}

// cancel ends the context of each matching run, and counts them.
func (w *workers) cancel(cause error, matches func(*run) bool) (count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for r := range w.running {
		if matches(r) {
			r.cancel(cause)
			count++
		}
	}
	return count
}
