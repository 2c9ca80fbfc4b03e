name: lost-commit
description: The server commits, but its reply never reaches the node
duration: 12s
load:
  - {type: simple, triggers: 600, every: 2s, work: 20ms}
  - {type: simple, triggers: 60, every: 2s, work: 100ms, nonconcurrent: true, siblings: 3}
  - {type: once, rate: 50, delay: 500ms, work: 20ms}
faults:
  # A node that assumed failure would lose these fires. One that assumed success could double others.
  - {at: 2s, fault: lost-commit, of: claim, every: 300ms, for: 3s}
  - {at: 5s, fault: lost-commit, of: completion, every: 300ms, for: 3s}
  # This includes the calls that schedule triggers.
  - {at: 8s, fault: lost-commit, of: any, every: 300ms, for: 3s}
thresholds: {lateness_p99: 2s}
