name: stale-claim
description: One of two nodes is 20 ms further from the database, so what it reads is old when it claims
duration: 8s
cluster: {nodes: 2}
load:
  # A trigger comes due in the time that the slow node takes from reading it to claiming it.
  # This provokes the race that acquire-race leaves to chance.
  - {type: simple, triggers: 80, every: 50ms}
  # These calls wake a Quartz node that lost a race and went idle. With twice as many, the race is often missed.
  - {type: once, rate: 40, delay: 500ms}
faults:
  - {at: 0s, fault: latency, node: 1, delay: 20ms}
