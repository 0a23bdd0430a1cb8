package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-scheduler/sluice/solver"
)

const smallProblem = "p min 3 3\nn 1 4\nn 3 -4\na 1 2 0 3 1\na 2 3 0 3 1\na 1 3 0 9 5\n"

func startSolve(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	cmd := newRootCommand(append([]string{"solve"}, args...))
	cmd.SetIn(in)
	cmd.SetOut(out)
	cmd.SetErr(io.Discard)
	return cmd.ExecuteContext(ctx)
}

func runSolve(t *testing.T, input string, args ...string) (string, error) {
	var out strings.Builder
	err := startSolve(t.Context(), strings.NewReader(input), &out, args...)
	return out.String(), err
}

func TestSolvePrints(t *testing.T) {
	path := filepath.Join(t.TempDir(), "small.min")
	if err := os.WriteFile(path, []byte(smallProblem), 0o600); err != nil {
		t.Fatal(err)
	}
	const solution = `s 11\nf 1 2 3\nf 2 3 3\nf 1 3 1\n`
	for _, c := range []struct {
		input string
		args  []string
		want  string
	}{
		{smallProblem, nil, solution},
		{smallProblem, []string{"-"}, solution},
		{"", []string{path}, solution},
		{"p min 0 0\n", nil, `s 0\n`},
		{"p min 90000000 1\nn 90000000 1\nn 7 -1\na 90000000 7 0 1 2\n", nil, `s 2\nf 90000000 7 1\n`},
		{smallProblem, []string{"--dot"}, `(?s)digraph .*1 -> 3 \[label="1/9 @ 5".*3 \[label="3\\n-4"\]\n}\n`},
		{smallProblem + "c EOI\nc EOI\nr 2\nc EOI\n", []string{"--summary"}, `(cost 11 seconds [\d.]+\n){2}cost 20 seconds [\d.]+\n`},
	} {
		for _, a := range solver.Algorithms() {
			out, err := runSolve(t, c.input, append([]string{"--verify", "--algorithm", a.String()}, c.args...)...)
			if err != nil || !regexp.MustCompile("^"+c.want+"$").MatchString(out) {
				t.Errorf("%q %v %v: %v\n%s", c.input, c.args, a, err, out)
			}
		}
	}
}

func TestSolveNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ input, args, want string }{
		{"p min 2 0\nn 1 1\n", "", "unbalanced: "},
		{"p min 2 0\nn 1 1\nn 2 -1\n", "", "infeasible: "},
		{"p min 2 1\na 1 2 0 1 9223372036854775807\n", "", "overflow: "},
		{smallProblem + "c EOI\nr 1\n", "", "unbalanced: after round 1 of edits"},
		{smallProblem + "c EOI\nr one\n", "", "line 8: "},
		{"", "absent.min", "absent.min"},
		{"", "--algorithm guess", "the algorithms are auto, "},
		{"", "--dot --summary", "[dot summary]"},
	} {
		if _, err := runSolve(t, c.input, strings.Fields(c.args)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q %s: got %v, want %q", c.input, c.args, err, c.want)
		}
	}
}

func TestSolveAnswersEachRoundOverAPipe(t *testing.T) {
	in, ask := io.Pipe()
	answers, out := io.Pipe()
	go func() { out.CloseWithError(startSolve(t.Context(), in, out)) }()
	lines := bufio.NewScanner(answers)
	for _, round := range [][2]string{
		{smallProblem, "s 11,f 1 2 3,f 2 3 3,f 1 3 1,"},
		{"x 1 3 0 9 1\n", "s 4,f 1 3 4,"},
	} {
		if _, err := io.WriteString(ask, round[0]+"c EOI\n"); err != nil {
			t.Fatal(err)
		}
		got := ""
		for lines.Scan() && lines.Text() != "c EOI" {
			got += lines.Text() + ","
		}
		if got != round[1] {
			t.Fatalf("got %q, want %q", got, round[1])
		}
	}
	if err := ask.Close(); err != nil || lines.Scan() || lines.Err() != nil {
		t.Errorf("at the end: %q, %v, %v", lines.Text(), err, lines.Err())
	}
}

func TestSolveIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := startSolve(ctx, strings.NewReader(smallProblem), io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
