name: read-only
description: The writer turns into a reader for longer than a lease, with its connections left open
duration: 13s
load:
  - {type: simple, triggers: 500, every: 2s, work: 50ms}
  - {type: simple, triggers: 40, every: 2s, work: 200ms, nonconcurrent: true}
faults:
  # Nodes must carry on unaided afterwards, and check in before they claim.
  - {at: 2s, fault: read-only, for: 6s}
