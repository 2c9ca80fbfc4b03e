name: partition
description: A node's packets vanish for longer than its lease, while its connections stay open
duration: 14s
load:
  - {type: simple, triggers: 500, every: 2s, work: 150ms}
  - {type: simple, triggers: 40, every: 2s, work: 500ms, nonconcurrent: true}
faults:
  # The server sees no close, so the node keeps its locks until a peer ends its connections.
  # With --set cluster.locking=row-lock, one of them may be TRIGGER_ACCESS.
  - {at: 2s, fault: partition, node: 1, for: 8s}
thresholds: {failover: 8s, recovered: 1}
