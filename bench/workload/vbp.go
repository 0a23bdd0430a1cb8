package workload

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-scheduler/sluice/cluster"
)

// mostVBPItems keeps a wrong count from exhausting memory.
const mostVBPItems = 1 << 20

// Packing is a vector bin packing instance. It has a machine for each task, so all can be placed.
type Packing struct {
	Workload
	Name string
	// Optimum is the fewest machines that hold the tasks, and Published the fewest that the
	// summary's heuristics used.
	Optimum, Published int
}

// ReadVBPSet reads the instances in a tar.gz of .vbp files, in the order of their summary. A fault
// in the content is a [*FileError].
func ReadVBPSet(archive, summary Source) ([]Packing, error) {
	instances, err := readVBPArchive(archive)
	if err != nil {
		return nil, err
	}
	columns := []string{"instance_name", "opt", "best_overall"}
	t, err := openTable(summary, columns)
	if err != nil {
		return nil, err
	}
	t.expect(columns)
	var set []Packing
	for seen := map[string]int{}; t.next(); {
		name := t.key("instance_name", seen)
		if w := instances[name]; w == nil {
			t.fail("instance_name", fmt.Sprintf("%s has no %s.vbp", archive.Name, name))
		} else {
			set = append(set, Packing{*w, name, int(t.amount("opt")), int(t.amount("best_overall"))})
		}
	}
	if t.err != nil {
		return nil, t.err
	}
	return set, nil
}

func readVBPArchive(archive Source) (map[string]*Workload, error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", archive.Name, err)
	}
	instances := map[string]*Workload{}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return instances, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", archive.Name, err)
		}
		if name, ok := strings.CutSuffix(path.Base(header.Name), ".vbp"); ok {
			if instances[name], err = ReadVBP(Source{header.Name, files}); err != nil {
				return nil, err
			}
		}
	}
}

// ReadVBP reads one instance: the number of dimensions, the capacities, the number of items, and
// then each item's sizes and multiplicity. Some published instances have a few negative sizes,
// which count as zero here; that can only make them harder. A fault in the content is a [*FileError].
func ReadVBP(src Source) (*Workload, error) {
	words := bufio.NewScanner(src)
	words.Split(bufio.ScanWords)
	var numbers []int64
	for words.Scan() {
		n, err := strconv.ParseInt(words.Text(), 10, 64)
		if err != nil {
			return nil, &FileError{File: src.Name, Problem: fmt.Sprintf("%q is not a whole number", words.Text())}
		}
		numbers = append(numbers, max(0, n))
	}
	if err := words.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", src.Name, err)
	}
	if len(numbers) == 0 || numbers[0] == 0 || numbers[0] > int64(len(numbers)-2) {
		return nil, &FileError{File: src.Name, Problem: "it must start with the dimensions, the capacities and the number of items"}
	}
	dims := int(numbers[0])
	capacity, items, rows := vbpResources(numbers[1:1+dims]), numbers[1+dims], numbers[2+dims:]
	if len(rows)%(dims+1) != 0 || int64(len(rows)/(dims+1)) != items {
		return nil, &FileError{File: src.Name, Problem: fmt.Sprintf("%d numbers follow, not %d items of %d each", len(rows), items, dims+1)}
	}
	var w Workload
	for row := range slices.Chunk(rows, dims+1) {
		if row[dims] > int64(mostVBPItems-len(w.Tasks)) {
			return nil, &FileError{File: src.Name, Problem: fmt.Sprintf("it has more than %d items", mostVBPItems)}
		}
		spec := cluster.TaskSpec{Request: vbpResources(row[:dims])}
		for range row[dims] {
			name := fmt.Sprint("item-", len(w.Tasks))
			w.Machines = append(w.Machines, cluster.MachineSpec{ID: fmt.Sprint("bin-", len(w.Tasks)), Capacity: capacity})
			w.Tasks = append(w.Tasks, Task{Name: name, Job: name, Spec: spec})
		}
	}
	return &w, nil
}

func vbpResources(amounts []int64) cluster.Resources {
	r := cluster.Resources{}
	for d, amount := range amounts {
		r[fmt.Sprint("dimension-", d)] = amount
	}
	return r
}
