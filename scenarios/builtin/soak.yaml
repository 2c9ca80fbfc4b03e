name: soak
description: Overlapping faults, drawn from the seed, on a mixed load
duration: 30s
load:
  - {type: simple, triggers: 400, every: 2s, work: 60ms, work_distribution: exponential, fail: 0.05}
  - {type: simple, triggers: 90, every: 3s, work: 50ms, nonconcurrent: true, siblings: 3}
  - {type: simple, triggers: 120, every: 2s, work: 20ms, transactional: true}
  - {type: cron, triggers: 120, cron: "0/2 * * * * ?", work: 20ms}
  - {type: once, rate: 60, delay: 2s, cancel: 0.2, work: 20ms}
# Try others with --seed. The run's folder gets a scenario file with the faults that were drawn.
# To narrow the draw, add for example "kinds: [kill, freeze]".
random_faults: {gap: 600ms}
