name: db-crash
description: The database server is killed under load, and restarts
duration: 12s
# Uncomment this on PostgreSQL to see commits vanish in the crash, and jobs fire twice.
# database: {synchronous_commit: "off"}
load:
  - {type: simple, triggers: 600, every: 2s, work: 50ms}
  - {type: simple, triggers: 40, every: 2s, work: 200ms, nonconcurrent: true}
  - {type: once, rate: 50, delay: 1s, work: 20ms, transactional: true}
faults:
  # SIGKILL. What the server wrote stays in the operating system's cache, so this is not a power cut.
  - {at: 3s, fault: db-crash, for: 3s}
