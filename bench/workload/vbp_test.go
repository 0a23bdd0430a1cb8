package workload_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice-scheduler/sluice/bench/workload"
)

func TestReadVBP(t *testing.T) {
	read := func(text string) (*workload.Workload, error) {
		return workload.ReadVBP(workload.Source{Name: "a.vbp", Reader: strings.NewReader(text)})
	}
	w, err := read("2\r\n10 20\r\n2\r\n5 4 2\r\n-1 7 1\r\n")
	if err != nil {
		t.Fatal(err)
	}
	if shares := w.Shares(w.All()); len(w.Tasks) != 3 || shares["dimension-0"] != 100.0/3 || shares["dimension-1"] != 25 {
		t.Errorf("got %d tasks with shares %v", len(w.Tasks), shares)
	}
	for _, text := range []string{"", "3 1 1", "1 10 2 5 1", "1 10 1 x 1", "1 10 1 5 99999999999"} {
		_, err := read(text)
		if _, ok := errors.AsType[*workload.FileError](err); !ok {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
