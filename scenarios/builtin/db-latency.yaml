name: db-latency
description: Every round trip to the database takes 20 ms longer
duration: 12s
cluster: {nodes: 3}
load:
  - {type: simple, triggers: 1000, every: 2s, work: 10ms}
faults:
  # Add "node: 1" to slow only one node, or "jitter: 10ms" to vary the delay.
  - {at: 4s, fault: latency, delay: 20ms, for: 4s}
thresholds: {lateness_p99: 2s, checkin_failures: 0}
