package store

import (
	"cmp"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/store/dialect"
)

func readCron(db *database, r *dialect.Row, trigger *triggerRow) (err error) {
	trigger.cursor.Schedule, err = schedule.ParseCron(r.Text(), cmp.Or(r.Text(), db.options.JavaZone))
	return err
}

func cronDefinition(triggers []*triggerRow) []dialect.Column {
	crons := each(triggers, func(r *triggerRow) schedule.Cron {
		cron, _ := r.cursor.Schedule.(schedule.Cron)
		return cron
	})
	return []dialect.Column{
		texts("CRON_EXPRESSION", each(crons, schedule.Cron.Expression)),
		texts("TIME_ZONE_ID", each(crons, func(c schedule.Cron) string { return zoneID(c.Zone()) })),
	}
}
