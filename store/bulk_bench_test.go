package store_test

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
)

// loadInBatches makes two calls at a time, since each keeps only one core of a server busy.
func (f *fixture) loadInBatches(g *group) error {
	const size = 10_000
	var calls errgroup.Group
	calls.SetLimit(2)
	for first := 0; first < len(g.jobs); first += size {
		end := min(first+size, len(g.jobs))
		calls.Go(func() error { return f.client.ScheduleAll(f.ctx, g.jobs[first:end], g.triggers[first:end]) })
		if first == 0 {
			_ = calls.Wait() // It leaves statistics for the rest. The last Wait returns its error too.
		}
	}
	return calls.Wait()
}

// BenchmarkLoadMillion stores a million jobs, each with a trigger, whose names are in no order.
func BenchmarkLoadMillion(b *testing.B) {
	for _, way := range []struct {
		name string
		load func(*fixture, *group) error
	}{{"one-call", (*fixture).load}, {"batches", (*fixture).loadInBatches}} {
		b.Run(way.name, func(b *testing.B) {
			eachProfile(b, func(b *testing.B, f *fixture) {
				var g *group
				round, random := 0, rand.New(rand.NewPCG(1, 2))
				call{before: func() error {
					round++
					g = new(group).add(strconv.Itoa(round), 1_000_000, eachHour)
					random.Shuffle(len(g.jobs), func(i, j int) {
						g.jobs[i], g.jobs[j] = g.jobs[j], g.jobs[i]
						g.triggers[i].Job, g.triggers[j].Job = g.triggers[j].Job, g.triggers[i].Job
					})
					return nil
				}, do: func() error { return way.load(f, g) }}.run(b)
			})
		})
	}
}

// BenchmarkMisfireBacklog is a node with default settings that finds 400,000 triggers overdue, and skips their fires.
func BenchmarkMisfireBacklog(b *testing.B) {
	const backlog = 400_000
	overdue := engine.Trigger{Schedule: schedule.Every(24 * time.Hour), Start: ago(time.Hour), Misfire: schedule.Skip}
	eachProfile(b, func(b *testing.B, f *fixture) {
		round := 0
		call{before: func() error {
			round++
			return f.loadInBatches(new(group).add(strconv.Itoa(round), backlog, overdue))
		}, do: func() error {
			var misfires atomic.Int64
			cleared := make(chan struct{})
			node := f.run(engine.Config{Listeners: []engine.Listener{{Misfired: func(engine.Misfire) {
				if misfires.Add(1) == backlog {
					close(cleared)
				}
			}}}}, deliver(nil))
			<-cleared
			return node.stop()
		}}.run(b)
	})
}
