name: starved-pool
description: A node's jobs find every pooled connection taken, for longer than a lease
duration: 12s
load:
  # Only transactional jobs need the pool. They pile up on the starved node.
  - {type: simple, triggers: 300, every: 2s, work: 10ms, transactional: true}
faults:
  - {at: 2s, fault: starve-pool, node: 1, for: 7s}
thresholds: {checkin_failures: 0, checkin_gap: 2s}
