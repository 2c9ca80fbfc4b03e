name: old-snapshot
description: 5,000 of 100,000 triggers come due at once, while an old snapshot keeps dead rows alive
duration: 14s
load:
  - {type: simple, triggers: 600, every: 2s, work: 10ms}
  - {type: burst, triggers: 5000, at: 4s, work: 10ms}
  # For a million, add --set load.2.triggers=1000000.
  - {type: idle, triggers: 95000}
faults:
  - {at: 2s, fault: old-snapshot, for: 10s}
thresholds: {lateness_max: 10s}
