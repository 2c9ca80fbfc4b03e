# RACE=1 adds the race detector, which needs a C compiler. PKG narrows test and microbench, as in PKG=./store/...
RACE ?=
PKG ?= ./...
ROWS ?=
ROUNDS ?= 3
LONG ?= 10m
BENCH_OUT ?= bench-out
SOAK_DBS ?= postgres mysql
SOAK_SEEDS ?= $(shell seq 30)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
LINT_VERSION := v2.16.0

export CGO_ENABLED := $(if $(filter 1,$(RACE)),1,0)
race := $(if $(filter 1,$(RACE)),-race)
ifeq ($(RACE),1)
# These two are C translated to Go. Instrumenting them makes SQLite seven times slower and checks none of our code.
export GOFLAGS := $(shell go env GOFLAGS) -gcflags=modernc.org/sqlite/lib=-race=false -gcflags=modernc.org/libc/...=-race=false
endif
go_bin = $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)
linter = $(or $(shell command -v golangci-lint),$(go_bin)/golangci-lint)

.PHONY: help build demo test soak lint bench microbench dist windows setup

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/qbench
	go build $(race) -o bin/qbench ./cmd/qbench

demo: build ## Build, then run the default scenarios
	@command -v javac >/dev/null || echo "There is no JDK. On Debian and Ubuntu, make setup adds one and Quartz, for --engine quartz."
	bin/qbench run

# Two packages at a time: the slow ones mostly wait for leases, but their processes need the cores when they wake.
# Results are never cached: they depend on which servers are installed.
test: ## Run the tests on each server found, and name those skipped (RACE=1, PKG=./schema)
	@skips=$$(mktemp) || exit; trap 'rm -f "$$skips"' EXIT; \
	QBENCH_SKIP_LOG=$$skips go test $(race) -p 2 -count=1 -timeout 20m $(PKG); status=$$?; \
	awk -F : '!seen[$$1]++' "$$skips"; \
	if grep -qv '^skipped docker:' "$$skips"; then \
		echo "On Debian and Ubuntu, make setup adds the database servers, PgBouncer, libfaketime, a JDK and Quartz."; \
	fi; exit $$status

# Odd seeds use skip-locked and even ones row-lock. Every run's evidence stays in its own folder.
soak: build ## Run every built-in in both locking modes, then 30 seeds of random faults (over an hour)
	@failed=; \
	try() { out=soak-out/$$db-$$1; shift; bin/qbench run "$$@" --db $$db --out $$out || failed="$$failed $$out"; }; \
	for db in $(SOAK_DBS); do \
		for locking in skip-locked row-lock; do try $$locking all --set cluster.locking=$$locking; done; \
		for seed in $(SOAK_SEEDS); do \
			if [ $$((seed % 2)) = 1 ]; then locking=skip-locked; else locking=row-lock; fi; \
			try seed-$$seed soak --seed $$seed --set cluster.locking=$$locking; \
		done; \
	done; \
	if [ -n "$$failed" ]; then echo "Did not pass:$$failed"; exit 1; fi

lint: ## Run go vet and golangci-lint, which is installed if missing
	go vet ./...
	@test -x "$(linter)" || go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	"$(linter)" run

bench: build ## Measure the engine against Quartz and River (ROWS=library,idle ROUNDS=1 LONG=1m; about 35 minutes)
	go run ./internal/bench -rows '$(ROWS)' -rounds $(ROUNDS) -long $(LONG) -out '$(BENCH_OUT)'

microbench: ## Run the Go benchmarks (PKG=./store/...)
	go test -p 1 -run '^$$' -bench . -benchmem $(PKG)

dist: ## Build release archives and their checksums in dist/ (VERSION=v1.0.0 PLATFORMS=linux/amd64)
	@.ci/dist '$(VERSION)' $(PLATFORMS)

windows: ## Check that the library compiles for Windows
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build ./engine/... ./store/... ./schema/...

setup: ## Install the optional servers, a JDK and Quartz on Debian or Ubuntu
	@.ci/setup
