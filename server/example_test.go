package server_test

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/sluice-scheduler/sluice/proto/firmament"
	"github.com/sluice-scheduler/sluice/server"
)

// A program serves the scheduler, and is its own client.
func ExampleServe() {
	ctx, stop := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	served := make(chan error)
	go func() { served <- server.Serve(ctx, listener, server.Config{}) }()

	client, err := firmament.Dial(listener.Addr().String())
	if err != nil {
		panic(err)
	}
	machine := func(id string, cores float32) *firmament.ResourceTopologyNodeDescriptor {
		return &firmament.ResourceTopologyNodeDescriptor{ResourceDesc: &firmament.ResourceDescriptor{
			Uuid: id, ResourceCapacity: &firmament.ResourceVector{CpuCores: cores},
		}}
	}
	task := &firmament.TaskDescription{TaskDescriptor: &firmament.TaskDescriptor{
		Uid: 1, Name: "web", ResourceRequest: &firmament.ResourceVector{CpuCores: 0.5},
	}}
	err = errors.Join(client.NodeAdded(ctx, machine("large", 64)), client.NodeAdded(ctx, machine("small", 0.25)), client.TaskSubmitted(ctx, task))
	if err != nil {
		panic(err)
	}
	reply, err := client.Schedule(ctx)
	if err != nil {
		panic(err)
	}
	for _, delta := range reply.GetDeltas() {
		fmt.Println(delta.GetType(), delta.GetTaskId(), delta.GetResourceId())
	}
	fmt.Println(errors.Is(client.TaskSubmitted(ctx, task), firmament.ErrTaskAlreadySubmitted))

	stop()
	fmt.Println(errors.Join(client.Close(), <-served))
	// Output:
	// PLACE 1 large
	// true
	// <nil>
}
