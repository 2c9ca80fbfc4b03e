name: steady
description: A healthy cluster at 1,120 fires a second, as the baseline
duration: 12s
indexes: stock                # stock, tuned or none
cluster: {nodes: 3}
load:
  # 1,000 fires a second, spread evenly over the period.
  - {type: simple, triggers: 2000, every: 2s, work: 10ms}
  # 100 more, in a spike each second.
  - {type: cron, triggers: 100, cron: "* * * * * ?", work: 10ms}
  # And 20 that are scheduled through the API during the run.
  - {type: once, rate: 20, delay: 500ms, work: 10ms}
thresholds: {lateness_p99: 50ms, fires_per_second: 1000}
