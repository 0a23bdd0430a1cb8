package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// table is a Markdown table with a heading above it and a note below.
type table struct {
	title, note string
	header      []string
	rows        []string
}

func newTable(title string, header ...string) *table { return &table{title: title, header: header} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, row(cells)) }

func row(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// write leaves out a table that has no rows.
func (t *table) write(w io.Writer) error {
	if len(t.rows) == 0 {
		return nil
	}
	rule := strings.Repeat("|---", len(t.header)) + "|\n"
	_, err := fmt.Fprintf(w, "### %s\n\n%s%s%s\n%s\n\n", t.title, row(t.header), rule, strings.Join(t.rows, ""), t.note)
	return err
}

func duration(seconds float64) string {
	if seconds == unlimited {
		return "stopped"
	}
	return rounded(1000*seconds) + " ms"
}

func times(ratio float64) string { return rounded(ratio) + "×" }

// rounded keeps three significant digits, within three decimal places.
func rounded(x float64) string {
	return fmt.Sprintf("%.*f", int(max(0, min(3, 2-math.Floor(math.Log10(x))))), x)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
