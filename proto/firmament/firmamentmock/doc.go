// Package firmamentmock has gomock mocks of Firmament's client and server. The
// client mock fits firmament.NewClient, and the server mock can be registered
// on a real gRPC server.
package firmamentmock
