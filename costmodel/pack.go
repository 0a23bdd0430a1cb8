package costmodel

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
)

// PriceLabel gives what a machine costs while it is in use, in any unit that all machines share.
const PriceLabel = "sluice/price"

// Pack uses as few machines as it can, or as cheap ones, and keeps GPUs from being stranded.
type Pack struct{ Balanced }

// Opening a machine costs more than the worst fit, which is 1. With stranding and the price it
// still costs less than a missed preference.
const (
	packOpening   = 1.25
	packStranding = 2.5
	packPrice     = 0.1
)

// Place prefers the machine in use that the task fills best.
func (p Pack) Place(t *Task, m *Machine) Cost {
	var dot, request, free, left float64 // request and free are squared lengths
	idle, tightest := 0.0, 1.0           // shares of the machine
	for d, r := range t.Request {
		f, c := m.Free[d], m.Capacity[d]
		if c == 0 {
			continue
		}
		dot, request, free, left = dot+r*f, request+r*r, free+f*f, left+max(0, f-r)
		if r == 0 {
			idle = max(idle, f/c)
		} else {
			tightest = min(tightest, max(0, f-r)/c)
		}
	}
	if m.Idle {
		return Units(packOpening + packStranding*idle + packPrice*p.dearness(m))
	}
	misfit := left / (left + float64(max(1, len(t.Request))))
	if dot > 0 {
		misfit += 1 - dot/math.Sqrt(request*free)
	}
	return Units(misfit/2 + packStranding*max(0, idle-tightest))
}

// dearness rises with the price for the size: from 0 to 1, and on to 2 if there is no price.
func (p Pack) dearness(m *Machine) float64 {
	size := math.Sqrt(m.Capacity.Volume())
	switch price, ok := p.Rent(m); {
	case !ok:
		return 1 + 1/(1+size)
	case price == 0:
		return 0
	default:
		return 1 / (1 + size/math.Sqrt(price))
	}
}

// Load is nothing, as a machine costs the same however full it is.
func (Pack) Load(*Machine, *Task, int) Cost { return 0 }

// Fill implements [Filler].
func (Pack) Fill() Fill { return Fewest }

// Rent implements [Renter].
func (Pack) Rent(m *Machine) (float64, bool) {
	if m.Key == "" {
		return 0, false
	}
	price, err := strconv.ParseFloat(m.Key, 64)
	return price, err == nil
}

// MachineKey is the machine's price, or empty if it has none that can be read.
func (Pack) MachineKey(m *cluster.Machine) string {
	price, ok := parsePrice(m.Label(PriceLabel))
	if !ok {
		return ""
	}
	return strconv.FormatFloat(price, 'g', -1, 64)
}

var (
	// priceText is a number, perhaps between a currency and a unit. "m5.large" is not one.
	priceText = regexp.MustCompile(`^(?:[^\d.,-]*[^\d.,a-z-])?([\d.,]+(?:[eE][+-]?\d+)?)\D*$`)
	// grouped has commas between its thousands. Any other comma is a decimal one.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
)

// parsePrice reads "0.35", "$0.35/h", "0,35 EUR", "1,200.50" and "1.200,50".
func parsePrice(text string) (float64, bool) {
	match := priceText.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	number := match[1]
	if grouped.MatchString(number) {
		number = strings.ReplaceAll(number, ",", "")
	} else if whole, fraction, ok := strings.Cut(number, ","); ok {
		number = strings.ReplaceAll(whole, ".", "") + "." + fraction
	}
	price, err := strconv.ParseFloat(number, 64)
	return price, err == nil
}
