name: bad-rows
description: Ownerless, damaged and unknown rows are planted among healthy triggers
duration: 14s
load:
  - {type: simple, triggers: 600, every: 2s, work: 20ms}
faults:
  # The run passes only if the scheduler frees the first three, sets the next two to ERROR, and leaves the last alone.
  - {at: 2s, fault: plant, rows: [orphan-fired, acquired, blocked, no-subtype, bad-cron, unknown-job], for: 10s}
# The healthy triggers must not notice.
thresholds: {lateness_p99: 500ms}
