package store

import (
	"encoding/base64"
	"maps"
	"strconv"
	"strings"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
)

// A recovery is a one-shot trigger in Quartz's own form, so that either side can fire the other's.
const (
	// RecoveryGroup is the group of such triggers.
	RecoveryGroup  = "RECOVERING_JOBS"
	recoveryPrefix = "recover_"

	originalPrefix    = "QRTZ_FAILED_JOB_ORIG_TRIGGER_"
	originalName      = originalPrefix + "NAME"
	originalGroup     = originalPrefix + "GROUP"
	originalFired     = originalPrefix + "FIRETIME_IN_MILLISECONDS_AS_STRING"
	originalScheduled = originalPrefix + "SCHEDULED_FIRETIME_IN_MILLISECONDS_AS_STRING"
	// originalRawData is our own: it carries trigger data that is not Properties text.
	originalRawData = originalPrefix + "DATA_BASE64"
)

// recoveryTrigger stands for a run that did not end. origin is its trigger, if that still exists.
func (db *database) recoveryTrigger(fired *firedRow, origin *triggerRow, pauses *pauses) *triggerRow {
	var own engine.Data
	var raw []byte
	if origin != nil {
		own, raw = decodeData(origin.data)
	}
	data := engine.Data{
		originalName:      fired.Trigger.Name,
		originalGroup:     fired.Trigger.Group,
		originalFired:     strconv.FormatInt(fired.Claimed.UnixMilli(), 10),
		originalScheduled: strconv.FormatInt(fired.Scheduled.UnixMilli(), 10),
	}
	bare := maps.Clone(data)
	if raw != nil {
		data[originalRawData] = base64.StdEncoding.EncodeToString(raw)
	}
	maps.Copy(data, own) // When a recovery is recovered, its data still names the first occurrence.

	// The counter of the entry makes the name unique.
	counter := strings.ReplaceAll(strings.TrimPrefix(fired.ID, fired.Instance), "_", "-")
	start := fired.Scheduled
	if start.IsZero() {
		start = fromMillis(1)
	}
	row := newTriggerRow(engine.Trigger{
		Key: engine.Key{Name: recoveryPrefix + fired.Instance + "_" + counter, Group: RecoveryGroup}, Job: fired.Job,
		Schedule: schedule.Once(), Start: start, Priority: int(fired.priority), Misfire: schedule.Ignore, Data: data,
	})
	if err := db.checkBlob(schema.Triggers, "JOB_DATA", len(row.data)); err != nil {
		db.options.Logger.Error("recovering a fire without its trigger's data", "trigger", fired.Trigger.String(), "error", err)
		row.data = encodeData(bare, nil)
	}
	row.cursor.Begin(nil)
	if pauses.covers(RecoveryGroup) {
		row.state = paused
	}
	return row
}

// unwrapRecovery makes the fire of a recovery trigger look like the occurrence that it stands for.
func unwrapRecovery(fire *engine.Fire) {
	name, isRecovery := strings.CutPrefix(fire.StoredTrigger.Name, recoveryPrefix)
	instance, _, hasCounter := strings.CutLast(name, "_")
	if !isRecovery || fire.StoredTrigger.Group != RecoveryGroup || !hasCounter || instance == "" {
		return
	}
	fire.RecoveredFrom = instance
	data := fire.TriggerData
	if data[originalName] == "" {
		return // Java serialized the data, so only the time is known.
	}
	fire.Trigger = engine.Key{Name: data[originalName], Group: data[originalGroup]}
	if raw, err := base64.StdEncoding.DecodeString(data[originalRawData]); err == nil && len(raw) > 0 {
		fire.RawTriggerData = raw
	}
	maps.DeleteFunc(data, func(key, _ string) bool { return strings.HasPrefix(key, originalPrefix) })
}

// Occurrence returns the trigger that a stored trigger's fires belong to, and whether they are recoveries.
// data is the row's JOB_DATA. It serves tools that read the tables.
func Occurrence(stored engine.Key, data []byte) (trigger engine.Key, recovery bool) {
	fire := engine.Fire{Trigger: stored, StoredTrigger: stored}
	fire.TriggerData, _ = decodeData(data)
	unwrapRecovery(&fire)
	return fire.Trigger, fire.RecoveredFrom != ""
}
