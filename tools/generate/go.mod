module github.com/sluice-scheduler/sluice/tools/generate

go 1.26.0

tool (
	github.com/golang/mock/mockgen
	google.golang.org/grpc/cmd/protoc-gen-go-grpc
	google.golang.org/protobuf/cmd/protoc-gen-go
)

require (
	github.com/golang/mock v1.6.0 // indirect
	golang.org/x/mod v0.4.2 // indirect
	golang.org/x/sys v0.42.0 // indirect
	golang.org/x/tools v0.1.1 // indirect
	golang.org/x/xerrors v0.0.0-20200804184101-5ec99f83aff1 // indirect
	google.golang.org/grpc/cmd/protoc-gen-go-grpc v1.6.2 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)
