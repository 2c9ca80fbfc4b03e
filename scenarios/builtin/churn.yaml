name: churn
description: Order time-outs are scheduled and mostly cancelled, among paused, failing and long jobs
duration: 12s
load:
  # Some of the cancellations race the due time.
  - {type: once, rate: 200, delay: 2s, cancel: 0.7, work: 20ms, work_distribution: exponential}
  - {type: simple, triggers: 200, every: 2s, work: 20ms, work_distribution: uniform, pause: {at: 4s, for: 3s}}
  - {type: simple, triggers: 100, every: 2s, work: 50ms, work_distribution: lognormal, fail: 0.2}
  - {type: simple, triggers: 40, every: 2s, work: 20ms, data: 30000}
  # These outlast the 5s lease.
  - {type: burst, triggers: 20, at: 1s, work: 7s}
thresholds: {checkin_failures: 0}
