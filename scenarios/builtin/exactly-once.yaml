name: exactly-once
description: Jobs write to a ledger through a kill, a freeze and lost COMMIT replies, all at once
duration: 16s
load:
  # Each job writes a row in the transaction that completes its fire. Every occurrence must have exactly one.
  - {type: simple, triggers: 300, every: 2s, work: 100ms, transactional: true}
  - {type: simple, triggers: 30, every: 2s, work: 100ms, transactional: true, nonconcurrent: true}
  - {type: once, rate: 40, delay: 1s, work: 100ms, transactional: true}
faults:
  - {at: 1s, fault: lost-commit, of: completion, every: 400ms, for: 13s}
  - {at: 1s, fault: lost-commit, of: claim, every: 1s, for: 13s}
  - {at: 3s, fault: kill, node: 1, for: 4s}
  - {at: 5s, fault: freeze, node: 2, for: 7s}
thresholds: {recovered: 1}
