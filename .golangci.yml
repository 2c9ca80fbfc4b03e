version: "2"

linters:
  default: standard
  # Left off on purpose:
  #   gosec      a harness runs programs, builds SQL from checked names and uses seeded randomness by design
  #   wrapcheck  errors get context where there is some to add, not at every return
  #   funlen, cyclop, lll, mnd  fixed limits reward splitting code for the counter rather than the reader
  enable:
    - bodyclose
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        library:
          files: ["${base-path}/engine/**", "${base-path}/store/**", "${base-path}/schema/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qbench/qbench/engine
            - github.com/qbench/qbench/store
            - github.com/qbench/qbench/schema
          deny:
            - pkg: github.com/qbench/qbench
              desc: the public library must not depend on the harness
        peers:
          files: ["!${base-path}/internal/bench/**"]
          list-mode: lax
          deny:
            - pkg: github.com/riverqueue
              desc: River is a peer to measure against, and no part of qbench
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until)$
          msg: use the clock that the engine was given, or clock faults test nothing
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Close, Flush, Remove and printing: nothing useful can follow from their errors in most places.
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path-except: ^(engine|store)/
      - linters: [forbidigo]
        path: (_test\.go|^engine/clock\.go)$

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/qbench/qbench]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  relative-path-mode: gomod
