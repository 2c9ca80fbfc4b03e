package checker

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
)

const (
	bucketEvents = 100_000
	mostBuckets  = 4096
	chunkSize    = 1024 * eventSize
	typicalLine  = 40 // bytes
)

// A spill sorts more events than memory holds. It deals them into buckets by job, and writes each
// bucket to a shared temporary file a chunk at a time.
type spill struct {
	plan    *loadgen.Plan
	file    *os.File
	size    int64
	buckets []bucket
	// jobs holds, for each trigger, one more than the id of its first sibling; or 0 if its job has no event.
	jobs []int32
}

type bucket struct {
	chunks []int64 // offsets in the file
	tail   []byte
}

func newSpill(plan *loadgen.Plan, processes []journal.Process) (*spill, error) {
	events := int64(plan.Len())
	for _, p := range processes {
		events += max(p.Journal.Size, 0) / typicalLine
	}
	file, err := os.CreateTemp("", "qbench-check-")
	if err != nil {
		return nil, fmt.Errorf("create a file to sort the journals in: %w", err)
	}
	s := &spill{
		plan: plan, file: file,
		buckets: make([]bucket, min(1+events/bucketEvents, mostBuckets)), jobs: make([]int32, plan.Len()),
	}
	// With no name, it goes when the process does.
	if err := os.Remove(file.Name()); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *spill) close() { _ = s.file.Close() }

func (s *spill) add(e event) error {
	if s.jobs[e.trigger] == 0 {
		trigger := s.plan.Trigger(int(e.trigger))
		for sibling := range trigger.Siblings {
			s.jobs[trigger.FirstSibling+sibling] = int32(trigger.FirstSibling) + 1
		}
	}
	// Job ids step by the number of siblings, which alone would leave buckets unused.
	const goldenRatio = 0x9e3779b9
	hash := uint32(s.jobs[e.trigger]) * goldenRatio
	b := &s.buckets[uint64(hash)*uint64(len(s.buckets))>>32]
	if b.tail = e.appendTo(b.tail); len(b.tail) < chunkSize {
		return nil
	}
	if _, err := s.file.Write(b.tail); err != nil {
		return fmt.Errorf("sort the journals (TMPDIR chooses where): %w", err)
	}
	b.chunks, b.tail = append(b.chunks, s.size), b.tail[:0]
	s.size += chunkSize
	return nil
}

// eachJob visits every job of the plan with its sorted events, which are valid only during the visit.
// It identifies a job by its first trigger, and visit returns how many triggers the job has.
func (s *spill) eachJob(ctx context.Context, visit func(first int, events []event) (triggers int)) error {
	var events []event
	for _, b := range s.buckets {
		var err error
		if events, err = s.load(b, events[:0]); err != nil {
			return err
		}
		slices.SortFunc(events, compareEvents)
		for rest := events; len(rest) > 0; {
			if err := ctx.Err(); err != nil {
				return err
			}
			job := s.jobs[rest[0].trigger]
			var own []event
			own, rest = cutWhile(rest, func(e event) bool { return s.jobs[e.trigger] == job })
			visit(int(job-1), own)
		}
	}
	for id := 0; id < len(s.jobs) && ctx.Err() == nil; {
		if s.jobs[id] == 0 {
			id += visit(id, nil)
		} else {
			id++
		}
	}
	return ctx.Err()
}

func (s *spill) load(b bucket, events []event) ([]event, error) {
	events = slices.Grow(events, (len(b.chunks)*chunkSize+len(b.tail))/eventSize)
	decode := func(encoded []byte) {
		for one := range slices.Chunk(encoded, eventSize) {
			events = append(events, decodeEvent(one))
		}
	}
	chunk := make([]byte, chunkSize)
	for _, offset := range b.chunks {
		if _, err := s.file.ReadAt(chunk, offset); err != nil {
			return nil, fmt.Errorf("sort the journals: %w", err)
		}
		decode(chunk)
	}
	decode(b.tail)
	return events, nil
}
