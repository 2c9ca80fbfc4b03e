name: db-clock
description: The database's clock steps eight minutes back, and later eight minutes ahead
duration: 14s
load:
  - {type: simple, triggers: 500, every: 2s, work: 20ms}
  - {type: cron, triggers: 100, cron: "0/2 * * * * ?", work: 20ms, nonconcurrent: true}
faults:
  # Nothing is due meanwhile, nothing fires twice, and no node is taken for dead.
  - {at: 2s, fault: db-clock, by: -8m, for: 4s}
  # This comes last, because it makes all that remains due at once.
  - {at: 9s, fault: db-clock, by: 8m, for: 4s}
thresholds: {checkin_failures: 0}
