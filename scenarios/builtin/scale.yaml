name: scale
description: Two nodes join a running cluster, and one of the first two leaves
duration: 10s
cluster: {nodes: 4}
load:
  - {type: simple, triggers: 800, every: 2s, work: 50ms}
faults:
  # A node that joins is down until then.
  - {at: 2s, fault: join, node: 3}
  - {at: 4s, fault: join, node: 4}
  # With no "for", a fault lasts until the load ends.
  - {at: 6s, fault: stop, node: 1}
thresholds: {lateness_p99: 1s}
