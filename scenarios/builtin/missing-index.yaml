name: missing-index
description: The claim's indexes are dropped from a table of 100,000 triggers, then built again
duration: 12s
indexes: stock
cluster: {nodes: 3}
load:
  - {type: simple, triggers: 600, every: 2s, work: 10ms}
  # Never due, but without an index every claim must read them.
  - {type: idle, triggers: 100000}
faults:
  # Drops each index of TRIGGERS that has NEXT_FIRE_TIME or TRIGGER_STATE. To choose, add for example
  # "indexes: [{columns: [trigger_state, next_fire_time]}]".
  - {at: 3s, fault: drop-index, for: 4s}
thresholds: {lateness_p99: 5s}
