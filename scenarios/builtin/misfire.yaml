name: misfire
description: All nodes are down twice, for less and then for more than the misfire threshold, under each rule
duration: 15s
cluster: {nodes: 2, misfire_threshold: 3s}
load:
  - {type: simple, triggers: 40, every: 1s, misfire: ignore}
  - {type: simple, triggers: 40, every: 1s, misfire: smart}
  - {type: simple, triggers: 40, every: 1s, misfire: fire-now}
  - {type: simple, triggers: 40, every: 1s, misfire: skip}
  - {type: simple, triggers: 20, every: 1s, misfire: now-with-existing-count}
  - {type: simple, triggers: 20, every: 1s, misfire: now-with-remaining-count}
  - {type: simple, triggers: 20, every: 1s, misfire: next-with-existing-count}
  - {type: cron, triggers: 20, cron: "* * * * * ?", zone: Europe/Paris, misfire: fire-now}
  - {type: cron, triggers: 20, cron: "* * * * * ?", misfire: skip}
  # Due early in the long stop, so skipped. The report counts skips apart from losses.
  - {type: burst, triggers: 800, at: 7s, misfire: skip}
faults:
  # Late is not misfired: every missed time fires, whatever the rule.
  - {at: 2s, fault: stop, node: all, for: 1s}
  - {at: 6s, fault: stop, node: all, for: 5s}
