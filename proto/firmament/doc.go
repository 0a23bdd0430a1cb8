// Package firmament holds Firmament's gRPC schema and a small client for it.
//
// The schema is exact in names, numbers and types, so clients built from
// Firmament's or Poseidon's own copies work unchanged. The messages work with
// both google.golang.org/protobuf and github.com/golang/protobuf.
//
// The API reports a refusal as a reply code, and the zero code does not always
// mean success. [Client] turns every refusal into an error; the generated
// [FirmamentSchedulerClient] gives the replies as they came.
package firmament
