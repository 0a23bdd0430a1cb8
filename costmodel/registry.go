package costmodel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Default is the name of the model that is used unless another is chosen.
const Default = "balanced"

type entry struct {
	name   string
	number int // Firmament's --flow_scheduling_cost_model
	make   func() Model
}

// unnumbered is for a model that Firmament does not have.
const unnumbered = -1

var registry = []entry{
	{"trivial", 0, func() Model { return Trivial{} }},
	{"sjf", 2, func() Model { return &SJF{} }},
	{"quincy", 3, func() Model { return Quincy{} }},
	{"wharemap", 4, func() Model { return &WhareMap{} }},
	{"coco", 5, func() Model { return CoCo{} }},
	{"octopus", 6, func() Model { return Octopus{} }},
	{"net", 8, func() Model { return Net{} }},
	{"balanced", 10, func() Model { return Balanced{} }},
	{"pack", unnumbered, func() Model { return Pack{} }},
}

// UnknownError reports a name or number that no model has.
type UnknownError struct{ Name string }

func (e *UnknownError) Error() string {
	known := make([]string, len(registry))
	for i, m := range registry {
		if known[i] = m.name; m.number != unnumbered {
			known[i] = fmt.Sprintf("%s (%d)", m.name, m.number)
		}
	}
	return fmt.Sprintf("unknown cost model %q: the models are %s", e.Name, strings.Join(known, ", "))
}

// New returns a fresh model, given its name in any letter case or its number in
// Firmament. The error is an [*UnknownError].
func New(nameOrNumber string) (Model, error) {
	i := slices.IndexFunc(registry, func(m entry) bool {
		return strings.EqualFold(m.name, nameOrNumber) || m.number != unnumbered && strconv.Itoa(m.number) == nameOrNumber
	})
	if i < 0 {
		return nil, &UnknownError{nameOrNumber}
	}
	return registry[i].make(), nil
}

// Names lists the models.
func Names() []string {
	names := make([]string, len(registry))
	for i, m := range registry {
		names[i] = m.name
	}
	return names
}
