// Coolest serves Firmament's API with a cost model of its own, which shuns hot machines.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"strconv"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/server"
)

// coolest takes from Balanced the prices that it does not set itself.
type coolest struct{ costmodel.Balanced }

// MachineKey tells machines apart by a label, which Place then gets as m.Key.
func (coolest) MachineKey(m *cluster.Machine) string { return m.Label("celsius") }

// Place adds a unit for every ten degrees above 20. A machine without a number counts as cool.
func (c coolest) Place(t *costmodel.Task, m *costmodel.Machine) costmodel.Cost {
	degrees, _ := strconv.Atoi(m.Key)
	return c.Balanced.Place(t, m) + costmodel.Units(max(0, float64(degrees)-20)/10)
}

func main() {
	address := flag.String("listen", "127.0.0.1:9090", "where to serve gRPC")
	flag.Parse()
	ctx := context.Background()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Println("serving on", listener.Addr())
	log.Fatal(server.Serve(ctx, listener, server.Config{Model: coolest{}}))
}
