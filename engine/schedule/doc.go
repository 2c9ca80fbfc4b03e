// Package schedule says when a Quartz trigger fires.
//
// A [Schedule] is one of [Simple], [Cron], [CalendarInterval] and
// [DailyTimeInterval]. A [Calendar] takes fires out of it, a [Misfire] rule
// says what becomes of fires that are found too late, and a [Cursor] keeps a
// trigger's place in it.
//
// The package never reads a clock. It works in whole milliseconds up to the end
// of the year 9999, and the zero time means "none". Zones are named by Java
// ids (see [LoadZone]) and the zone database is built in.
//
// # Daylight saving time
//
// Results are those of Quartz, except where Quartz loses a fire. A time that
// the clocks skip fires once, moved forward by the length of the gap, and
// merges with any fire that it meets there. A time that the clocks repeat fires
// in its second pass, and a cron expression that covers every hour fires in
// both passes. [CalendarInterval] has rules of its own.
package schedule
