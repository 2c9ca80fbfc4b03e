name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # MySQL 8.4 comes from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The runner's own MySQL would keep MariaDB from being installed.
      - name: Remove the runner's MySQL
        run: sudo apt-get purge --yes 'mysql-server*' 'mysql-client*' && sudo rm -rf /var/lib/mysql
      - run: .ci/run

  chaos:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make build
      - run: bin/qbench run --db postgres
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('qbench-out/summary.md') != '' }}
        run: cat qbench-out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: chaos
          path: qbench-out

  dist:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make windows dist
      - run: docker build --tag qbench .
      - run: docker run --rm qbench --version

  compare:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      # This is the pull request merged into its base, which is then the first parent.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build the base and the change
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^
          make -C "$RUNNER_TEMP/base" build
          make build
      - run: .ci/compare "$RUNNER_TEMP/base/bin/qbench" bin/qbench compare-out
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('compare-out/report/compare.md') != '' }}
        run: cat compare-out/report/compare.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: compare
          path: compare-out
