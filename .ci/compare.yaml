name: gate
description: A light, even load, under which the cost of one claim shows
duration: 5s
cluster: {nodes: 1}
load:
  - {type: simple, triggers: 100, every: 1s, work: 1ms}
