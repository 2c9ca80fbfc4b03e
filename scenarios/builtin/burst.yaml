name: burst
description: 5,000 triggers come due at the same instant, over a steady load
duration: 12s
load:
  # The higher priority wins where two triggers are due at the same time.
  - {type: simple, triggers: 200, every: 2s, work: 10ms, priority: 9}
  - {type: burst, triggers: 5000, at: 3s, work: 10ms}
thresholds: {lateness_max: 8s}
