name: freeze
description: A node is frozen past its lease with jobs in flight, and thaws after its peers took over
duration: 14s
load:
  - {type: simple, triggers: 500, every: 2s, work: 150ms}
  # Each job has five triggers that are due together, and must still run one at a time.
  - {type: simple, triggers: 100, every: 2s, work: 100ms, nonconcurrent: true, siblings: 5}
faults:
  # SIGSTOP, as in a long garbage collection. Nothing that the node does afterwards may change the tables.
  - {at: 2s, fault: freeze, node: 1, for: 8s}
thresholds: {failover: 8s, recovered: 1}
