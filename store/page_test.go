package store_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
)

// The store treats sets of under 1,000 rows in one way, and larger ones in another.
func TestSelectionsOfEverySize(t *testing.T) {
	on(t, databases, func(f *fixture) {
		sizes := map[string]int{"none": 0, "few": 999, "many": 1000}
		var all group
		for name, size := range sizes {
			all.add(name, size, eachHour)
		}
		f.must(f.load(&all))
		list := func(selection engine.Selection) (keys []engine.Key, paused int) {
			for page := (engine.Page{Limit: 333}); ; page.After = keys[len(keys)-1] {
				found, err := f.client.Triggers(f.ctx, selection, page)
				f.must(err)
				for _, status := range found {
					if keys = append(keys, status.Key); status.State == engine.Paused {
						paused++
					}
				}
				if len(found) < page.Limit {
					return keys, paused
				}
			}
		}
		for name, size := range sizes {
			want := new(group).add(name, size, eachHour).keys
			for _, selection := range []engine.Selection{engine.InGroup(name), engine.OfJobGroup(name)} {
				f.must(f.client.Pause(f.ctx, selection))
				keys, paused := list(selection)
				same(f, "triggers of "+name, keys, want)
				same(f, "paused in "+name, paused, size)
				keys, paused = list(engine.All())
				same(f, "all triggers", keys, slices.SortedFunc(slices.Values(all.keys), engine.Key.Compare))
				same(f, "paused with "+name, paused, size)
				f.must(f.client.Resume(f.ctx, selection))
			}
		}
	})
}

func TestLargeBatchNamesTheKeyThatExists(t *testing.T) {
	on(t, databases, func(f *fixture) {
		batch := new(group).add("batch", 5001, eachHour)
		taken := eachHour
		taken.Key = batch.keys[5000]
		f.must(f.client.Schedule(f.ctx, job("earlier"), taken))
		err := f.load(batch)
		f.fails(err, engine.ErrExists)
		same(f, "named in "+err.Error(), strings.Contains(err.Error(), taken.Key.String()), true)
		same(f, "jobs", f.rows(schema.JobDetails), "1")

		f.must(counted(1)(f.client.Unschedule(f.ctx, taken.Key)))
		f.must(f.load(batch))
		same(f, "schedules", f.rows(schema.SimpleTriggers), "5001")
	})
}
