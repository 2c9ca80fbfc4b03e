name: saturation
description: 10,000 triggers that are always due, to find the most fires a second
duration: 10s
# The run ends with the load, and what the tables still owe does not fail it.
saturate: true
cluster: {nodes: 1, workers: 2000}
load:
  # 100,000 fires a second are offered, and the jobs are empty.
  - {type: simple, triggers: 10000, every: 100ms}
thresholds: {fires_per_second: 1000}
