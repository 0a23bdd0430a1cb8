package bench

import (
	"context"
	"errors"
	"net"

	"github.com/sluice-scheduler/sluice/bench/workload"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

// Loopback runs a [Burst] against a server of its own, which it reaches over
// gRPC on a free loopback port. A nil model is the default one.
func Loopback(ctx context.Context, model costmodel.Model, w *workload.Workload) (*Report, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	client, err := firmament.Dial(listener.Addr().String())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	serving, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- server.Serve(serving, listener, server.Config{Model: model}) }()

	report, err := Burst(ctx, NewRemote(client), w)
	err = errors.Join(err, client.Close())
	stop()
	return report, errors.Join(err, <-served)
}
