# RACE=1 adds the race detector, which needs a C compiler. PKG narrows test and bench, as in PKG=./store/...
RACE ?=
PKG ?= ./...
LINT_VERSION := v2.15.0

export CGO_ENABLED := $(if $(filter 1,$(RACE)),1,0)
race := $(if $(filter 1,$(RACE)),-race)
go_bin = $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)
linter = $(or $(shell command -v golangci-lint),$(go_bin)/golangci-lint)

.PHONY: help build demo test lint bench setup

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-7s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/qbench
	go build $(race) -o bin/qbench ./cmd/qbench

demo: build ## Build, then run the default scenarios
	bin/qbench run

# One package at a time, as tests that run real processes need the cores to themselves.
# Results are never cached: they depend on which servers are installed.
test: ## Run the tests on each server found, and name those skipped (RACE=1, PKG=./schema)
	@skips=$$(mktemp) || exit; trap 'rm -f "$$skips"' EXIT; \
	QBENCH_SKIP_LOG=$$skips go test $(race) -p 1 -count=1 -timeout 20m $(PKG); status=$$?; \
	awk -F : '!seen[$$1]++' "$$skips"; exit $$status

lint: ## Run go vet and golangci-lint, which is installed if missing
	go vet ./...
	@test -x "$(linter)" || go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	"$(linter)" run

bench: ## Run the Go benchmarks (PKG=./store/...)
	go test -p 1 -run '^$$' -bench . -benchmem $(PKG)

setup: ## Install the optional servers on Debian or Ubuntu
	@.ci/setup
