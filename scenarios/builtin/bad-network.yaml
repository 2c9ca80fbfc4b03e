name: bad-network
description: Jitter, a narrow line and cut connections hit different nodes
duration: 12s
load:
  - {type: simple, triggers: 600, every: 2s, work: 20ms}
  - {type: once, rate: 50, delay: 1s, work: 20ms}
faults:
  - {at: 2s, fault: latency, node: 1, delay: 30ms, jitter: 25ms, for: 6s}
  # Bytes a second, in each direction.
  - {at: 3s, fault: bandwidth, node: 2, rate: 50000, for: 4s}
  - {at: 5s, fault: reset, node: 3, for: 1s}
  - {at: 9s, fault: reset, node: all, for: 500ms}
