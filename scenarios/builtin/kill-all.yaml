name: kill-all
description: Every node is killed at once, and new ones find what they left
duration: 14s
load:
  - {type: simple, triggers: 500, every: 2s, work: 150ms}
  - {type: simple, triggers: 40, every: 2s, work: 500ms, nonconcurrent: true}
  # These opt out of recovery, so those in flight count as dropped.
  - {type: simple, triggers: 100, every: 2s, work: 150ms, recovery: false}
faults:
  - {at: 3s, fault: kill, node: all, for: 2s}
thresholds: {recovered: 1}
