name: clock-skew
description: One node's clock jumps minutes ahead, and another's minutes behind
duration: 12s
cluster: {nodes: 3}
load:
  - {type: simple, triggers: 800, every: 2s, work: 20ms}
  - {type: cron, triggers: 100, cron: "0/2 * * * * ?", work: 20ms, nonconcurrent: true}
faults:
  # A node that trusted its own clock would fire early and take its peers for dead.
  # Each skew outlasts the 5s lease.
  - {at: 2s, fault: skew, node: 2, by: 8m, for: 7s}
  - {at: 3s, fault: skew, node: 3, by: -3m, for: 7s}
thresholds: {lateness_p99: 500ms, checkin_failures: 0}
