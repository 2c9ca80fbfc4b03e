name: rolling-restart
description: Each node in turn stops gracefully and starts again, as in a deployment
duration: 12s
load:
  - {type: simple, triggers: 600, every: 2s, work: 150ms}
  - {type: simple, triggers: 40, every: 2s, work: 500ms, nonconcurrent: true}
faults:
  # The turns are spread over "for". A clean stop leaves no claims, so any recovery counts as a double fire.
  - {at: 2s, fault: rolling-restart, for: 8s}
thresholds: {lateness_p99: 1s}
