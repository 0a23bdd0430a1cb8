package bench

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Report sums up a session. Shares are percentages.
type Report struct {
	Machines int `json:"machines"`
	// Tasks counts those submitted, and Placed those placed within the rules.
	Tasks  int `json:"tasks"`
	Placed int `json:"placed"`
	// Allocated is the share of each resource that the running tasks hold, and
	// Volume is the mean of those shares.
	Allocated map[string]float64 `json:"allocated"`
	Volume    float64            `json:"volume"`
	// Violations counts what the checker found, and Findings describes the first few.
	Violations int      `json:"violations"`
	Findings   []string `json:"findings,omitempty"`
	// FlowShare is the share of placements that stand where a flow put them.
	FlowShare float64 `json:"flow_share"`
	// Seconds is the time spent waiting for rounds.
	Seconds float64 `json:"seconds"`
}

const findingsShown = 10

// Report sums up the session so far.
func (s *Session) Report() *Report {
	running := slices.Sorted(maps.Keys(s.running))
	r := &Report{
		Machines:   len(s.workload.Machines),
		Tasks:      s.submitted,
		Placed:     s.placed,
		Allocated:  s.workload.Shares(running),
		Volume:     s.workload.Volume(running),
		Violations: len(s.violations),
		FlowShare:  100 * float64(s.byFlow) / float64(max(1, s.decided)),
		Seconds:    s.elapsed.Seconds(),
	}
	for _, v := range s.violations[:min(findingsShown, len(s.violations))] {
		r.Findings = append(r.Findings, v.String())
	}
	return r
}

// WriteTable writes the report for a person to read.
func (r *Report) WriteTable(w io.Writer) error {
	var shares []string
	for _, name := range slices.Sorted(maps.Keys(r.Allocated)) {
		shares = append(shares, fmt.Sprintf("%s %.1f%%", name, r.Allocated[name]))
	}
	lines := []string{
		fmt.Sprintf("machines    %d", r.Machines),
		fmt.Sprintf("tasks       %d", r.Tasks),
		fmt.Sprintf("placed      %d", r.Placed),
		fmt.Sprintf("volume      %.2f%% (%s)", r.Volume, strings.Join(shares, ", ")),
		fmt.Sprintf("flow share  %.1f%%", r.FlowShare),
		fmt.Sprintf("seconds     %.3f", r.Seconds),
		fmt.Sprintf("violations  %d", r.Violations),
	}
	for _, finding := range r.Findings {
		lines = append(lines, "  "+finding)
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}
