# Each directory under tools/ is a module that pins the programs it names, so
# that their dependencies stay out of ours and out of each other's way.
BIN := $(CURDIR)/bin
export PATH := $(BIN):$(PATH)

.PHONY: build test lint generate bench bench-solver

build:
	go build -o bin/sluice ./cmd/sluice

test:
	go test ./...

lint: bin/.lint
	go vet ./...
	bin/golangci-lint run ./...

generate: bin/.buf bin/.generate
	cd proto && buf format --write && buf generate
	cd proto/firmament && mockgen -source scheduler_grpc.pb.go \
		-write_package_comment=false -package firmamentmock -destination firmamentmock/mock.go

bench:
	go run ./cmd/sluice bench
	go test -run '^$$' -bench . -benchtime 1x -timeout 0 ./bench/...

# ARGS selects a part; ARGS=--help says how. Only the tables go to standard output.
bench-solver:
	@go build -o bin/ ./cmd/sluice ./bench/solverbench
	@bench/peers/build bin/peers >&2
	@bin/solverbench $(ARGS)

bin/.%: tools/%/go.mod tools/%/go.sum
	GOBIN="$(BIN)" go -C tools/$* install tool
	@touch $@
