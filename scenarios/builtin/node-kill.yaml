name: node-kill
description: A node is killed with jobs in flight, and its peers run them again
duration: 13s
cluster: {nodes: 3}
load:
  # Jobs are long enough that each node always has some in flight.
  - {type: simple, triggers: 800, every: 2s, work: 150ms}
  # These stay blocked from the kill until their recovery.
  - {type: simple, triggers: 40, every: 2s, work: 500ms, nonconcurrent: true}
faults:
  # SIGKILL. A new process takes the node's place once "for" has passed.
  - {at: 3s, fault: kill, node: 1, for: 7s}
# Peers wait out the 5s lease. "recovered" is a floor, so a kill that hit no job does not pass.
thresholds: {failover: 7s, recovered: 1}
