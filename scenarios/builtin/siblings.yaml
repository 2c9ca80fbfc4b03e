name: siblings
description: Four nodes compete for non-concurrent jobs that each have 20 triggers due together
duration: 10s
cluster: {nodes: 4}
load:
  - {type: simple, triggers: 400, every: 2s, work: 20ms, nonconcurrent: true, siblings: 20}
  - {type: cron, triggers: 100, cron: "0/2 * * * * ?", work: 20ms, nonconcurrent: true, siblings: 20, pause: {at: 4100ms, for: 2s}}
