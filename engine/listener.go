package engine

import "time"

// Listener observes one node. Any field may be nil. The functions are called concurrently and in
// line with the work, so they must be quick, and must not change what they are given.
type Listener struct {
	// Claiming sees a claim just before its COMMIT, which may yet fail.
	Claiming func(claim Claim)
	// Acquired follows every claim. Its duration is the acquire latency.
	Acquired func(took time.Duration, fires int, err error)
	// Started precedes a job's body.
	Started func(fire *Fire, lateness time.Duration)
	// Ended follows a job's body, and precedes the completion of its fire.
	Ended func(fire *Fire, result Result)
	// Completed follows the commit that ends this node's ownership of fires, unless the job's own transaction did.
	Completed func(fires []*Fire)
	// Misfired follows the commit in which a trigger's misfire rule moved it.
	Misfired func(misfire Misfire)
	// CheckedIn follows every attempt to check in.
	CheckedIn func(err error)
	// LeaseLapsed follows the cancelling of non-concurrent jobs, when check-ins have failed for too long.
	LeaseLapsed func()
	// Requeued reports that fires of an instance, perhaps this one, became recoveries.
	Requeued func(instance string, fires int)
}

// notify calls event for each listener. A listener's panic must not take the node's fires with it.
func (s *Scheduler) notify(event func(*Listener)) {
	for i := range s.config.Listeners {
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					s.log.Error("listener panicked", "panic", cause)
				}
			}()
			event(&s.config.Listeners[i])
		}()
	}
}

func (s *Scheduler) notifyRequeued(instance string, fires int) {
	if fires == 0 {
		return
	}
	s.log.Info("requeued fires as recoveries", "owner", instance, "fires", fires)
	s.due.raise()
	s.notify(func(l *Listener) {
		if l.Requeued != nil {
			l.Requeued(instance, fires)
		}
	})
}
