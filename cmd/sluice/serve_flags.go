package main

import (
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sluice-scheduler/sluice/costmodel"
	"github.com/sluice-scheduler/sluice/server"
)

const stateInMemory = "memory"

// Firmament's flags that mean nothing here, by whether they take a value.
var (
	ignoredValues = []string{
		"flow_scheduling_binary", "flow_scheduling_solver", "max_sample_queue_size", "max_solver_runtime",
		"purge_unconnected_ec_frequency", "service_scheduler", "time_dependent_cost_update_frequency",
		"log_dir", "minloglevel", "stderrthreshold", "v", "vmodule",
	}
	ignoredSwitches = []string{
		"debug_cost_model", "debug_flow_graph", "merge_changes_to_same_arc", "pod_affinity_antiaffinity_symmetry",
		"purge_changes_before_node_removal", "remove_duplicate_changes", "reschedule_tasks_upon_node_failure",
		"run_incremental_scheduler", "update_resource_topology_capacities",
		"alsologtostderr", "logtostderr",
	}
)

type serveOptions struct {
	listen          address
	http            string
	state           string
	costModel       string
	preemption      bool
	migration       bool
	migrationBudget budget
	reserveAfter    patience
	maxTasksPerPU   uint32
}

// define binds the flags. Where Firmament has a name of its own for a setting, both
// names write to one place, so that the later wins.
func (o *serveOptions) define(flags *pflag.FlagSet) {
	flags.SortFlags = false
	o.listen = address{host: "127.0.0.1", port: 9090}
	flags.Var(&o.listen, "listen", "where to serve gRPC; port 0 picks a free one")
	flags.StringVar(&o.http, "http", "127.0.0.1:9180", "`host:port` at which to serve /healthz; empty for none")
	flags.StringVar(&o.state, "state", stateInMemory, "where to keep the state; the only `store` is memory")
	flags.StringVar(&o.costModel, "cost-model", costmodel.Default,
		"`name` or Firmament's number of the cost model: "+strings.Join(costmodel.Names(), ", "))
	flags.BoolVar(&o.preemption, "preemption", true, "evict running tasks for those of higher priority")
	flags.BoolVar(&o.migration, "migration", false, "move running tasks to make room; Poseidon deletes a pod that is moved")
	o.migrationBudget, o.reserveAfter = server.DefaultMigrationBudget, patience(server.DefaultReserveAfter)
	flags.Var(&o.migrationBudget, "migration-budget", "the most moves in a round, with --migration")
	flags.Var(&o.reserveAfter, "reserve-after", "how long a task waits before room is reserved for it; 0 or never turns that off")

	flags.String(flagfile, "", "read flags from this `file`, one to a line; the command line overrides it")
	flags.StringVar(&o.listen.host, "firmament_scheduler_service_address", o.listen.host, "the `host` of --listen")
	flags.Uint16Var(&o.listen.port, "firmament_scheduler_service_port", o.listen.port, "the `port` of --listen")
	flags.StringVar(&o.costModel, "flow_scheduling_cost_model", o.costModel, "--cost-model, by `number`")
	flags.Uint32Var(&o.maxTasksPerPU, "max_tasks_per_pu", 0,
		"the most `tasks` on each processing unit of a machine that states no limit; 0 for none")

	for _, name := range ignoredValues {
		flags.String(name, "", "")
		flags.Lookup(name).Hidden = true
	}
	for _, name := range ignoredSwitches {
		flags.Bool(name, false, "")
		flags.Lookup(name).Hidden = true
	}
}

// ignoredFlags lists the flags that were given and have no effect.
func ignoredFlags(flags *pflag.FlagSet) []string {
	return slices.DeleteFunc(slices.Concat(ignoredValues, ignoredSwitches), func(name string) bool { return !flags.Changed(name) })
}

// address is a [pflag.Value] whose halves Firmament's flags can set apart.
type address struct {
	host string
	port uint16
}

func (a *address) Set(text string) error {
	host, digits, err := net.SplitHostPort(text)
	if err != nil {
		return err
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return &net.AddrError{Err: "the port is not a number from 0 to 65535", Addr: text}
	}
	*a = address{host, uint16(port)}
	return nil
}

// String allows for the brackets that Firmament needs around an IPv6 host.
func (a *address) String() string {
	return net.JoinHostPort(strings.Trim(a.host, "[]"), strconv.Itoa(int(a.port)))
}

func (*address) Type() string { return "host:port" }

// budget is a [pflag.Value] for a number of moves.
type budget uint32

func (b *budget) Set(text string) error {
	moves, err := strconv.ParseInt(text, 10, 32)
	if err != nil || moves < 1 {
		return errors.New("it takes a number from 1 to 2147483647; for no moves, leave --migration off")
	}
	*b = budget(moves)
	return nil
}

func (b *budget) String() string { return strconv.Itoa(int(*b)) }

func (*budget) Type() string { return "moves" }

// patience is a [pflag.Value] for [server.Config.ReserveAfter].
type patience time.Duration

const never patience = -1

func (p *patience) Set(text string) error {
	wait, err := time.ParseDuration(text)
	switch {
	case strings.EqualFold(text, never.String()), err == nil && wait == 0:
		*p = never
	case err != nil || wait < 0:
		return errors.New("it takes a duration such as 90s or 5m, or 0 or never")
	default:
		*p = patience(wait)
	}
	return nil
}

func (p patience) String() string {
	if p == never {
		return "never"
	}
	return time.Duration(p).String()
}

func (*patience) Type() string { return "duration" }
