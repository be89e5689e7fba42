GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
SQLC          := github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1
NFPM          := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
GITEA         := 1.25.5

SOAK   ?= 30m
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

# The SQLite driver is C: without cgo it compiles, and then fails to open any database.
export CGO_ENABLED := 1

.PHONY: build run test test-real real-tools lint generate bench soak soak-race install dist clean

build:
	@scripts/need.sh go cc
	go build -buildvcs=auto -o bin/zoe ./cmd/zoe

run: build
	@scripts/need.sh git bwrap
	@bin/zoe $(if $(wildcard .env),--env-file .env) run

test:
	@scripts/need.sh go cc git bwrap
	go test ./...

test-real: real-tools
	go test -tags real -run '^TestReal' -count=1 -timeout 60m ./...

real-tools:
	@test -d "$$ZOE_TEST_REFS" || { echo 'Set ZOE_TEST_REFS to the folder of reference files (API specifications and sample task files).' >&2; exit 1; }
	@scripts/need.sh go cc git git-lfs bwrap npm chromium tmux initdb dpkg-deb systemd-analyze
	@scripts/go-tool.sh $(NFPM)
	@scripts/npm-tools.sh
	@scripts/gitea.sh $(GITEA)

lint:
	@scripts/need.sh go cc
	@scripts/go-tool.sh $(GOLANGCI_LINT) $(SQLC)
	go vet -tags real,soak,bench ./...
	.tools/bin/golangci-lint run --allow-serial-runners ./...
	.tools/bin/sqlc diff
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...

generate:
	@scripts/go-tool.sh $(SQLC)
	.tools/bin/sqlc generate

bench: build
	@scripts/need.sh git bwrap npm which initdb
	@scripts/npm-tools.sh
	go run ./internal/bench
	ZOE_TEST_BINARY=$(CURDIR)/bin/zoe go test -tags bench -run '^$$' -bench . -benchtime 1x -timeout 0 ./cmd/zoe

soak:
	@scripts/need.sh go cc git bwrap flock
	ZOE_TEST_SOAK=$(SOAK) go test -tags soak -run '^TestSoak' -count=1 -timeout 0 -v ./cmd/zoe

soak-race:
	@scripts/need.sh go cc git bwrap flock
	go build -race -o bin/zoe-race ./cmd/zoe
	ZOE_TEST_BINARY="$(CURDIR)/bin/zoe-race" $(MAKE) soak SOAK=45s

install: build
	scripts/stage.sh bin/zoe "$(DESTDIR)$(PREFIX)"
	@echo 'Installed $(PREFIX)/bin/zoe. Next: zoe setup'

dist:
	@scripts/need.sh go cc
	@scripts/go-tool.sh $(NFPM)
	scripts/dist.sh dist

clean:
	rm -rf bin dist
