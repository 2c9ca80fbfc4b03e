// Package engine is a clustered job scheduler that keeps its state in Quartz's tables.
//
// A [Scheduler] claims due triggers from a [Store] and runs their jobs; every process that opens
// the same tables joins the same cluster. A [Client] edits the schedule and runs nothing.
// The packages under store/ open a Store on PostgreSQL, MySQL, MariaDB or SQLite.
//
// [Run] is the shortest way to start. [Catalog], [Member] and the types that only their methods use,
// such as [Batch] and [Settlement], are what a Store implements; applications do not need them.
//
// An occurrence is a trigger and a scheduled time. Under default settings:
//
//   - An occurrence has at most one ordinary start. Any other has [Fire.RecoveredFrom] set.
//   - It runs to its end at least once, unless its trigger's misfire rule skips it.
//   - It never starts before the database's clock shows its time.
//   - Runs of a [Job.Nonconcurrent] job do not overlap while their node's lease holds.
//   - What a transactional job writes is committed exactly once.
package engine
