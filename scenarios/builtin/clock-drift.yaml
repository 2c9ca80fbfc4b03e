name: clock-drift
description: Node clocks are off by a second or half a minute, and one runs fast
duration: 10s
load:
  - {type: simple, triggers: 600, every: 2s, work: 20ms}
faults:
  - {at: 1s, fault: skew, node: 1, by: 1s, for: 7s}
  - {at: 2s, fault: skew, node: 2, by: -30s, for: 7s}
  # It gains 0.3 seconds in each second.
  - {at: 1s, fault: skew, node: 3, drift: 0.3, for: 8s}
thresholds: {lateness_p99: 500ms, checkin_failures: 0}
