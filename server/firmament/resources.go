package firmament

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
	pb "github.com/sluice-scheduler/sluice/proto/firmament"
)

// The engine's names for the fields of a ResourceVector. CPU is in millionths
// of the client's unit, and the others are as the client sent them.
const (
	CPU               = cluster.CPU
	Memory            = cluster.Memory
	EphemeralStorage  = "ephemeral-storage"
	Disk              = "disk"
	MemoryBandwidth   = "memory-bandwidth"
	DiskBandwidth     = "disk-bandwidth"
	TransmitBandwidth = cluster.TransmitBandwidth
	ReceiveBandwidth  = cluster.ReceiveBandwidth
)

// OptionalResources returns the resources that bind only on machines that state
// some. Poseidon asks for bandwidth but never says that a node has any.
func OptionalResources() []string {
	return []string{MemoryBandwidth, DiskBandwidth, TransmitBandwidth, ReceiveBandwidth}
}

const (
	milli          = 1000
	micro          = 1_000_000
	microDigits    = 6
	extendedPrefix = "extended/"
)

// vectorFields are the whole-number fields of a ResourceVector.
var vectorFields = []struct {
	field, name string
	get         func(*pb.ResourceVector) uint64
}{
	{"ram_cap", Memory, (*pb.ResourceVector).GetRamCap},
	{"ephemeral_cap", EphemeralStorage, (*pb.ResourceVector).GetEphemeralCap},
	{"disk_cap", Disk, (*pb.ResourceVector).GetDiskCap},
	{"ram_bw", MemoryBandwidth, (*pb.ResourceVector).GetRamBw},
	{"disk_bw", DiskBandwidth, (*pb.ResourceVector).GetDiskBw},
	{"net_tx_bw", TransmitBandwidth, (*pb.ResourceVector).GetNetTxBw},
	{"net_rx_bw", ReceiveBandwidth, (*pb.ResourceVector).GetNetRxBw},
}

// resourcesOf translates a vector, leaving out what is zero.
func resourcesOf(v *pb.ResourceVector) (cluster.Resources, *fault) {
	resources := cluster.Resources{}
	cpu, f := millionths("cpu_cores", v.GetCpuCores())
	if f != nil {
		return nil, f
	}
	resources[CPU] = cpu
	for _, field := range vectorFields {
		if amount := field.get(v); amount > 0 {
			if resources[field.name], f = signed(field.field, amount); f != nil {
				return nil, f
			}
		}
	}
	if len(v.GetExtended()) > 0 {
		for _, name := range slices.Sorted(maps.Keys(v.GetExtended())) {
			amount := v.GetExtended()[name]
			if name == "" {
				return nil, &fault{"extended", "has a resource with no name"}
			}
			if amount < 0 {
				return nil, &fault{fmt.Sprintf("extended[%.64q]", name), "is negative"}
			}
			resources[extendedName(name)] = amount
		}
	}
	maps.DeleteFunc(resources, func(_ string, amount int64) bool { return amount == 0 })
	return resources, nil
}

// extendedName keeps an extended resource apart from a field of the same name,
// whose unit and rules differ. No two names give the same result.
func extendedName(name string) string {
	taken := name == CPU || strings.HasPrefix(name, extendedPrefix)
	for _, field := range vectorFields {
		taken = taken || name == field.name
	}
	if taken {
		return extendedPrefix + name
	}
	return name
}

// millionths scales the shortest decimal that gives x, which is what the client
// wrote. As a float32, 0.1 is a little more than a tenth, and ten would not fit in 1.
//
// Further digits are dropped from requests and capacities alike: if they rounded
// apart, a third would not fit in a third. Only zero gives zero.
func millionths(field string, x float32) (int64, *fault) {
	const exactIntegers = 1 << 24
	switch {
	case math.IsNaN(float64(x)):
		return 0, &fault{field, "is not a number"}
	case x < 0:
		return 0, &fault{field, "is negative"}
	case x < exactIntegers && x == float32(int32(x)):
		return int64(x) * micro, nil
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(float64(x), 'f', -1, 32), ".")
	n, err := strconv.ParseInt(whole+(fraction + "000000")[:microDigits], 10, 64)
	if err != nil {
		return 0, &fault{field, "is too large"}
	}
	return max(n, 1), nil
}

func signed(field string, amount uint64) (int64, *fault) {
	if amount > math.MaxInt64 {
		return 0, &fault{field, "is too large"}
	}
	return int64(amount), nil
}

// scaled converts an amount to a smaller unit.
func scaled(field string, amount, factor int64) (int64, *fault) {
	switch {
	case amount < 0:
		return 0, &fault{field, "is negative"}
	case amount > math.MaxInt64/factor:
		return 0, &fault{field, "is too large"}
	}
	return amount * factor, nil
}
