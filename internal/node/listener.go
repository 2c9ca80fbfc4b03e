package node

import (
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/journal"
)

// listener writes the engine's events to the journal, each before the engine goes on.
func (n *node) listener() engine.Listener {
	return engine.Listener{
		Claiming: func(claim engine.Claim) {
			entries := make([]journal.Entry, 0, len(claim.Misfires)+len(claim.Fires))
			for _, m := range claim.Misfires {
				entries = append(entries, journal.Entry{
					Kind: journal.Misfire, Subject: m.Trigger.Name, Scheduled: m.Scheduled.UnixMilli(), NowMS: m.At.UnixMilli(),
				})
			}
			for _, fire := range claim.Fires {
				entries = append(entries, about(fire, journal.Claim))
			}
			n.record(entries...)
		},
		Acquired: func(took time.Duration, fires int, err error) {
			n.record(journal.Entry{Kind: journal.Acquire, Took: took, Fires: fires, Outcome: outcomeOf(err)})
		},
		Started: func(fire *engine.Fire, _ time.Duration) { n.recordRun(about(fire, journal.Start)) },
		Ended: func(fire *engine.Fire, result engine.Result) {
			entry := about(fire, journal.End)
			entry.Outcome = outcomeOf(result.Err)
			if result.Outcome == engine.Cancelled {
				entry.Outcome = journal.Cancelled
			}
			if !result.Completed {
				n.uncompleted.add(fire)
			}
			n.recordRun(entry)
			if result.Completed {
				n.completed(nil)
			}
		},
		Completed:   n.completed,
		CheckedIn:   func(err error) { n.record(journal.Entry{Kind: journal.Checkin, Outcome: outcomeOf(err)}) },
		LeaseLapsed: func() { n.record(journal.Entry{Kind: journal.Lapse}) },
		Requeued: func(instance string, fires int) {
			n.record(journal.Entry{Kind: journal.Requeue, Instance: instance, Fires: fires})
		},
	}
}

func about(fire *engine.Fire, kind journal.Kind) journal.Entry {
	return journal.Entry{Kind: kind, Subject: fire.Trigger.Name, Scheduled: fire.Scheduled.UnixMilli(), Instance: fire.RecoveredFrom}
}

func outcomeOf(err error) journal.Outcome {
	if err != nil {
		return journal.Failed
	}
	return journal.OK
}
