name: terminate
description: The server ends every node's connections, again and again
duration: 10s
load:
  - {type: simple, triggers: 600, every: 2s, work: 50ms}
  - {type: simple, triggers: 60, every: 2s, work: 100ms, nonconcurrent: true, siblings: 3}
  - {type: once, rate: 50, delay: 1s, work: 20ms, transactional: true}
faults:
  - {at: 2s, fault: terminate}
  - {at: 4s, fault: terminate}
  - {at: 5s, fault: terminate}
  - {at: 7s, fault: terminate}
thresholds: {lateness_p99: 3s}
