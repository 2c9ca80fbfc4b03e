name: kill-recoverer
description: A node is killed while it recovers another's jobs from a bloated table with no index
duration: 16s
cluster: {nodes: 2}
load:
  - {type: simple, triggers: 500, every: 2s, work: 150ms}
  - {type: simple, triggers: 40, every: 2s, work: 500ms, nonconcurrent: true}
faults:
  - {at: 500ms, fault: bloat-fired, count: 30000}
  # Kills node 1, stalls the recovery on its fired rows, kills node 2 there, and restarts both.
  - {at: 3s, fault: kill-recoverer, node: 1}
thresholds: {recovered: 1}
