package costmodel_test

import (
	"testing"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/costmodel"
)

func TestPackReadsPricesAsPeopleTypeThem(t *testing.T) {
	const none = -1
	for label, want := range map[string]float64{
		"0.35": 0.35, " .5 ": 0.5, "3": 3, "0": 0, "2.5e-3": 0.0025, "$0.35/h": 0.35, "0,35 EUR": 0.35, "0,350": 0.35,
		"1,200": 1200, "1,200.50": 1200.5, "1.200,50": 1200.5, "USD_4.1": 4.1,
		"": none, "cheap": none, "-1": none, "NaN": none, "Inf": none, "1e999": none, "1.2.3": none, "2 or 3": none,
		"m5.large": none, "m5.2xlarge": none,
	} {
		c, model := cluster.New(cluster.Options{}), costmodel.Pack{}
		if err := c.SetMachine(cluster.MachineSpec{ID: "m", Labels: map[string]string{costmodel.PriceLabel: label}}); err != nil {
			t.Fatal(err)
		}
		got, ok := model.Rent(&costmodel.Machine{Key: model.MachineKey(c.Machine("m"))})
		if !ok {
			got = none
		}
		if got != want {
			t.Errorf("%q is read as %v, want %v", label, got, want)
		}
	}
}

func TestPackHasNoNumber(t *testing.T) {
	if model, err := costmodel.New("-1"); err == nil {
		t.Errorf("got %T", model)
	}
}
