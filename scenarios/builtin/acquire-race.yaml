name: acquire-race
description: With no fault at all, two nodes race for a backlog of due triggers
duration: 10s
drain: 90s
cluster: {nodes: 2}
load:
  # Each comes due again at once, so a node that read a trigger just before a peer fired it finds it waiting.
  # Quartz then fires it twice, unless it acquires within its lock: --set cluster.locking=row-lock.
  - {type: cron, triggers: 6000, cron: "* * * * * ?"}
  # These calls wake a Quartz node that lost a race and went idle.
  - {type: once, rate: 200, delay: 1s}
