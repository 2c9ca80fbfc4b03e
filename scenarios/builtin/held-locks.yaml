name: held-locks
description: An outsider holds TRIGGER_ACCESS, and then trigger rows, for longer than a lease
duration: 16s
# Only this mode, which is Quartz's, waits for TRIGGER_ACCESS.
cluster: {locking: row-lock}
load:
  - {type: simple, triggers: 500, every: 2s, work: 20ms}
faults:
  - {at: 1s, fault: hold-lock, for: 6s}
  - {at: 9s, fault: hold-triggers, count: 50, for: 6s}
# Waiting for a lock must not cost a node its lease.
thresholds: {checkin_failures: 0}
