package store_test

import (
	"errors"
	"flag"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
)

// model is what the API should do, in maps. Its triggers are due once or far in the future.
type model struct {
	durable  map[engine.Key]bool
	triggers map[engine.Key]modelTrigger
	// paused holds groups, and "" for all.
	paused map[string]bool
}

type modelTrigger struct {
	job         engine.Key
	due, paused bool
}

func (m *model) put(mode engine.PutMode, job engine.Job, key engine.Key, due bool) error {
	_, jobExists := m.durable[job.Key]
	old, exists := m.triggers[key]
	if mode == engine.Create && (jobExists || exists) || exists && old.job != job.Key {
		return engine.ErrExists
	}
	m.durable[job.Key] = job.Durable
	m.triggers[key] = modelTrigger{job.Key, due, old.paused || !exists && (m.paused[key.Group] || m.paused[""])}
	return nil
}

func (m *model) remove(key engine.Key) int {
	removed, exists := m.triggers[key]
	if !exists {
		return 0
	}
	delete(m.triggers, key)
	inUse := slices.ContainsFunc(slices.Collect(maps.Values(m.triggers)), func(t modelTrigger) bool { return t.job == removed.job })
	if !inUse && !m.durable[removed.job] {
		delete(m.durable, removed.job)
	}
	return 1
}

func (m *model) pause(s engine.Selection, paused bool) error {
	_, triggerExists := m.triggers[s.Key]
	_, jobExists := m.durable[s.Key]
	switch {
	case s.Scope == engine.ScopeTrigger && !triggerExists, s.Scope == engine.ScopeJob && !jobExists:
		return engine.ErrNotFound
	case s.Scope == engine.ScopeAll && !paused:
		clear(m.paused)
	case s.Scope == engine.ScopeAll, s.Scope == engine.ScopeTriggerGroup:
		m.paused[s.Key.Group] = paused
	}
	for key, t := range m.triggers {
		if slices.Contains([]engine.Selection{engine.All(), engine.OneTrigger(key), engine.InGroup(key.Group), engine.OfJob(t.job), engine.OfJobGroup(t.job.Group)}, s) {
			t.paused = paused
			m.triggers[key] = t
		}
	}
	return nil
}

// The seed is fixed unless -rapid.seed gives another.
func TestRandomCallsMatchAModel(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "12")); err != nil {
			t.Fatal(err)
		}
	}
	on(t, databases, func(f *fixture) {
		node := f.join("m")
		rapid.Check(f, func(t *rapid.T) { playAgainstModel(t, f, node) })
	})
}

func playAgainstModel(t *rapid.T, f *fixture, node member) {
	for _, table := range []string{"SIMPLE_TRIGGERS", "CRON_TRIGGERS", "TRIGGERS", "JOB_DETAILS", "PAUSED_TRIGGER_GRPS", "FIRED_TRIGGERS"} {
		f.exec("DELETE FROM QRTZ_" + table)
	}
	m := &model{map[engine.Key]bool{}, map[engine.Key]modelTrigger{}, map[string]bool{}}
	keys := rapid.Custom(func(t *rapid.T) engine.Key {
		return engine.Key{Name: rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"), Group: rapid.SampledFrom([]string{"g", "h"}).Draw(t, "group")}
	})
	agree := func(got, want error) {
		if !errors.Is(got, want) {
			t.Fatalf("got error %v, want %v", got, want)
		}
	}
	count := func(got int, err error, want int) {
		if agree(err, nil); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	}
	put := func(t *rapid.T) {
		job := engine.Job{Key: keys.Draw(t, "job"), Type: jobType, Durable: rapid.Bool().Draw(t, "durable")}
		trigger, due := engine.Trigger{Key: keys.Draw(t, "trigger")}, rapid.Bool().Draw(t, "due")
		if !due {
			trigger.Start, trigger.Schedule = future, schedule.MustParseCron("0 0 * * * ?", "")
		}
		if rapid.Bool().Draw(t, "replace") {
			agree(f.client.Replace(f.ctx, job, trigger), m.put(engine.Replace, job, trigger.Key, due))
		} else {
			agree(f.client.Schedule(f.ctx, job, trigger), m.put(engine.Create, job, trigger.Key, due))
		}
	}
	t.Repeat(map[string]func(*rapid.T){
		"put": put, "put more": put,
		"unschedule": func(t *rapid.T) {
			key := keys.Draw(t, "trigger")
			removed, err := f.client.Unschedule(f.ctx, key)
			count(removed, err, m.remove(key))
		},
		"delete": func(t *rapid.T) {
			key, before := keys.Draw(t, "job"), len(m.durable)
			delete(m.durable, key)
			maps.DeleteFunc(m.triggers, func(_ engine.Key, t modelTrigger) bool { return t.job == key })
			removed, err := f.client.Delete(f.ctx, key)
			count(removed, err, before-len(m.durable))
		},
		"pause or resume": func(t *rapid.T) {
			key := keys.Draw(t, "key")
			s := rapid.SampledFrom([]engine.Selection{
				engine.OneTrigger(key), engine.OfJob(key), engine.InGroup(key.Group), engine.OfJobGroup(key.Group), engine.All(),
			}).Draw(t, "selection")
			if rapid.Bool().Draw(t, "pause") {
				agree(f.client.Pause(f.ctx, s), m.pause(s, true))
			} else {
				agree(f.client.Resume(f.ctx, s), m.pause(s, false))
			}
		},
		"fire": func(t *rapid.T) {
			fires := node.claim(100)
			node.complete(fires...)
			for _, fire := range fires {
				if fired := m.triggers[fire.Trigger]; !fired.due || fired.paused || fired.job != fire.Job.Key {
					t.Fatalf("%v fired, which is %+v", fire.Trigger, fired)
				}
				m.remove(fire.Trigger)
			}
			for key, left := range m.triggers {
				if left.due && !left.paused {
					t.Fatalf("%v did not fire", key)
				}
			}
		},
		"": func(t *rapid.T) {
			jobs, jobsErr := f.client.Jobs(f.ctx, "", engine.Page{})
			triggers, triggersErr := f.client.Triggers(f.ctx, engine.All(), engine.Page{})
			groups, all, groupsErr := f.client.PausedGroups(f.ctx)
			agree(errors.Join(jobsErr, triggersErr, groupsErr), nil)
			got := model{map[engine.Key]bool{}, map[engine.Key]modelTrigger{}, m.paused}
			for _, job := range jobs {
				got.durable[job.Key] = job.Durable
			}
			for _, s := range triggers {
				got.triggers[s.Key] = modelTrigger{s.Job, s.Next.Before(future.Add(-time.Hour)), s.State == engine.Paused}
			}
			if !maps.Equal(got.durable, m.durable) || !maps.Equal(got.triggers, m.triggers) ||
				all != m.paused[""] || slices.Contains(groups, "g") != m.paused["g"] || slices.Contains(groups, "h") != m.paused["h"] {
				t.Fatalf("the store has %+v and the paused groups %v, %t; the model %+v", got, groups, all, m)
			}
		},
	})
}
