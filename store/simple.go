package store

import (
	"fmt"
	"math"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/store/dialect"
)

func readSimple(_ *database, r *dialect.Row, trigger *triggerRow) error {
	repeat, interval, fired := r.Int(), r.Int(), r.Int()
	if interval < 0 || interval > math.MaxInt64/int64(time.Millisecond) {
		return fmt.Errorf("its interval of %d ms is out of range", interval)
	}
	trigger.cursor.Schedule = schedule.Simple{Interval: time.Duration(interval) * time.Millisecond, Repeat: int(repeat)}
	trigger.cursor.Fired = int(fired)
	return nil
}

func simpleOf(trigger *triggerRow) schedule.Simple {
	simple, _ := trigger.cursor.Schedule.(schedule.Simple)
	return simple
}

func simpleDefinition(triggers []*triggerRow) []dialect.Column {
	return []dialect.Column{
		ints("REPEAT_INTERVAL", each(triggers, func(r *triggerRow) int64 { return simpleOf(r).Interval.Milliseconds() })),
	}
}

// simpleProgress includes the count, since misfire rules change it.
func simpleProgress(triggers []*triggerRow) []dialect.Column {
	return []dialect.Column{
		ints("REPEAT_COUNT", each(triggers, func(r *triggerRow) int64 { return int64(simpleOf(r).Repeat) })),
		timesFired("TIMES_TRIGGERED", triggers),
	}
}

// timesFired stops at Java's largest int, which an endless trigger can reach and a counted one cannot pass.
func timesFired(column string, triggers []*triggerRow) dialect.Column {
	return ints(column, each(triggers, func(r *triggerRow) int64 { return int64(min(r.cursor.Fired, math.MaxInt32)) }))
}
