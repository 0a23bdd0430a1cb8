package workload

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Source is a file's content, and the name that errors call it by.
type Source struct {
	Name string
	io.Reader
}

// FileError says where a file is wrong. Line is 0 and Column is empty when the
// fault is not in one line or one column.
type FileError struct {
	File    string
	Line    int
	Column  string
	Problem string
}

func (e *FileError) Error() string {
	where := e.File
	if e.Line > 0 {
		where += ":" + strconv.Itoa(e.Line)
	}
	if e.Column != "" {
		where += ": column " + e.Column
	}
	return where + ": " + e.Problem
}

const (
	separators = ",;\t|"
	// headerWithin is how far down a header may be, below titles and comments.
	headerWithin = 20
)

// table streams the rows of a delimited file and gives their cells by column
// name. Like a bufio.Scanner it stops at the first fault, and keeps it in err.
type table struct {
	file       string
	header     []string
	headerLine int
	rows       *csv.Reader
	row        []string
	line       int
	err        error
}

// openTable reads up to the header: the first line that, split at one of the
// separators, names two of the known columns.
func openTable(src Source, known []string) (*table, error) {
	text := bufio.NewReader(transform.NewReader(src, unicode.BOMOverride(transform.Nop)))
	for line := 1; line <= headerWithin; line++ {
		candidate, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("%s: %w", src.Name, err)
		}
		if strings.Contains(strings.TrimSpace(candidate), "\r") {
			return nil, &FileError{File: src.Name, Line: line, Problem: "lines end in a bare CR; save the file with LF or CRLF"}
		}
		for _, separator := range separators {
			if header, ok := parseHeader(candidate, separator, known); ok {
				return &table{file: src.Name, header: header, headerLine: line, line: line, rows: newCSV(text, separator)}, nil
			}
		}
	}
	return nil, &FileError{File: src.Name, Problem: fmt.Sprintf(
		"no header in the first %d lines; it should name columns among %s", headerWithin, strings.Join(known, ", "))}
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma = separator
	rows.FieldsPerRecord = -1
	rows.ReuseRecord = true
	// Trimming would swallow the tabs around an empty cell.
	rows.TrimLeadingSpace = separator != '\t'
	return rows
}

func parseHeader(line string, separator rune, known []string) ([]string, bool) {
	header, err := newCSV(strings.NewReader(line), separator).Read()
	if err != nil {
		return nil, false
	}
	recognised := 0
	for i, cell := range header {
		header[i] = strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(cell, "-", " "))), "_")
		if slices.Contains(known, header[i]) {
			recognised++
		}
	}
	return header, recognised >= 2
}

func (t *table) has(column string) bool { return slices.Contains(t.header, column) }

// expect fails unless each required column is there once, and each optional one
// at most once.
func (t *table) expect(required []string, optional ...string) {
	for _, column := range slices.Concat(required, optional) {
		at := slices.Index(t.header, column)
		if at < 0 && slices.Contains(required, column) {
			t.fail(column, "missing from the header, which needs "+strings.Join(required, ", "))
		} else if slices.Contains(t.header[at+1:], column) {
			t.fail(column, "appears twice in the header")
		}
	}
}

// next moves to the next row that is not blank.
func (t *table) next() bool {
	for t.err == nil {
		row, err := t.rows.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			t.line = t.headerLine + syntax.StartLine
			t.fail("", syntax.Err.Error())
			return false
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				t.err = fmt.Errorf("%s: %w", t.file, err)
			}
			return false
		}
		line, _ := t.rows.FieldPos(0)
		t.row, t.line = row, t.headerLine+line
		filled := 0
		for i := range row {
			if row[i] = strings.TrimSpace(row[i]); row[i] != "" {
				filled = i + 1
			}
		}
		if filled > len(t.header) {
			t.fail("", fmt.Sprintf("%d cells under a header of %d", filled, len(t.header)))
		} else if filled > 0 {
			return true
		}
	}
	return false
}

// text returns the current row's cell, or "" if there is none.
func (t *table) text(column string) string {
	if at := slices.Index(t.header, column); at >= 0 && at < len(t.row) {
		return t.row[at]
	}
	return ""
}

// key returns a cell that must be filled and unlike those before it. seen maps
// those to their lines.
func (t *table) key(column string, seen map[string]int) string {
	key := t.text(column)
	if key == "" {
		t.fail(column, "is empty")
	} else if strings.EqualFold(key, "total") {
		t.fail(column, fmt.Sprintf("%q looks like a row of sums; delete the row or rename it", key))
	} else if first, ok := seen[key]; ok {
		t.fail(column, fmt.Sprintf("%q is already on line %d", key, first))
	}
	seen[key] = t.line
	return key
}

// amount returns a cell that must be a whole number, zero or more.
func (t *table) amount(column string) int64 {
	cell := t.text(column)
	// Data frames write 8.0 and 1e+05. But 8.000 is refused: it may be eight thousand.
	digits := cell
	if f, err := strconv.ParseFloat(cell, 64); err == nil && f < 1<<53 && !strings.HasSuffix(cell, ".000") {
		digits = strconv.FormatFloat(f, 'f', -1, 64)
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n < 0 {
		t.fail(column, fmt.Sprintf("%q is not a whole number from 0 to 2^63-1, in plain digits", cell))
	}
	return n
}

func (t *table) fail(column, problem string) {
	if t.err == nil {
		t.err = &FileError{File: t.file, Line: t.line, Column: column, Problem: problem}
	}
}
