package dimacs_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/sluice-scheduler/sluice/flowgraph"
	"github.com/sluice-scheduler/sluice/flowgraph/dimacs"
)

// The property test repeats exactly, unless -rapid.seed=0 asks for new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// follow reads a whole stream, and calls visit after each round.
func follow(r io.Reader, visit func(*dimacs.Problem)) error {
	in := dimacs.NewReader(r)
	p, err := in.ReadProblem()
	for err == nil {
		visit(p)
		var edits dimacs.Edits
		edits, err = in.ReadEdits()
		p.Apply(edits)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// content returns the n and a lines that say what p holds, sorted.
func content(p *dimacs.Problem) []string {
	g, lines := p.Graph, []string{}
	for v := range flowgraph.Node(g.NumNodes()) {
		if g.Supply(v) != 0 {
			lines = append(lines, fmt.Sprint("n ", p.ID(v), g.Supply(v)))
		}
	}
	for i := range flowgraph.Arc(g.NumArcs()) {
		if a := g.Arc(i); !a.Removed() {
			lines = append(lines, fmt.Sprint("a ", p.ID(a.From), p.ID(a.To), a.Lower, a.Capacity, a.Cost))
		}
	}
	slices.Sort(lines)
	return lines
}

func rounds(text string) (all [][]string, err error) {
	err = follow(strings.NewReader(text), func(p *dimacs.Problem) { all = append(all, content(p)) })
	return all, err
}

const sample = "c a sample\np min 3 2\nn 1 4\nn 3 -4\na 1 2 1 5 -7\na 2 3 0 4 9223372036854775807\nc EOI\nr 1\nn 4 4\n"

func TestSpellingsOfOneProblem(t *testing.T) {
	want := [][]string{
		{"a 1 2 1 5 -7", "a 2 3 0 4 9223372036854775807", "n 1 4", "n 3 -4"},
		{"a 2 3 0 4 9223372036854775807", "n 3 -4", "n 4 4"},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":            sample,
		"byte order mark":  "\ufeff" + sample,
		"UTF-16":           utf16,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"tabs":             strings.ReplaceAll(sample, " ", "\t"),
		"padding":          strings.NewReplacer(" ", "   ", "\n", " \n\n  ").Replace(sample),
		"upper case":       strings.ToUpper(sample),
		"no last newline":  strings.TrimSpace(sample),
		"plus signs":       strings.ReplaceAll(sample, " 4", " +04"),
		"extra columns":    strings.NewReplacer("4\n", "4 1\n", "7\n", "7 0 x\n").Replace(sample),
		"more arcs":        strings.Replace(sample, "3 2", "3 1", 1),
		"other comments":   "c EOI follows\nc-----\nc\n" + sample,
		"EOI at the end":   sample + "c EOI\n\nc goodbye\n",
		"EOS at the end":   sample + "c EOI\nc EOS\nr 2\n",
		"EOS ends a round": sample + "c EOS\nnot read\n",
	} {
		if got, err := rounds(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestMalformedLinesAreNamed(t *testing.T) {
	const p = "p min 2 0\n"
	for text, want := range map[string]string{
		"":                                 `the input has no line "p min`,
		"c EOI\n" + p:                      `the input has no line "p min`,
		"\nn 1 1\n":                        `line 2: expected "p min`,
		"p max 2 0\n":                      `line 1: the problem is of type "max"`,
		"p min 2\n":                        "line 1: the number of arcs is missing",
		"p min -2 0\n":                     "line 1: the number of nodes must be",
		"p min 4000000000 0\n":             "line 1: the number of nodes must be",
		"p min 2 4000000000\n":             "line 1: the number of arcs must be",
		"c\np min 2 2\na 1 2 0 1 1\n":      "line 2: the p line claims 2 arcs, but 1 follow",
		p + p:                              "line 2: a second p line",
		p + "c EOI\n" + p:                  "line 3: a second p line",
		p + "n 3 1\n":                      "line 2: the node 3 is not an id from 1 to 2",
		p + "a 0 1 0 1 1\n":                "line 2: the tail 0 is not an id",
		p + "a 1 2 0 1\n":                  "line 2: the cost is missing",
		p + "a 1 2 0 1 1.5\n":              `line 2: the cost "1.5" is not an integer`,
		p + "a 1 2 3 2 1\n":                "line 2: the capacity 2 is below the lower bound 3",
		p + "n 1 9223372036854775808\n":    "line 2: the supply \"9223372036854775808\" overflows",
		p + "a1 2 0 1 1\n":                 `line 2: a line starts with c, p, n, a, r or x, not "a1"`,
		p + "\x1b[2J\n":                    `not "\x1b[2J"`,
		p + "r 1\n":                        "line 2: r is an edit",
		p + "c EOI\nr 2147483648\n":        "line 3: the node 2147483648 is not an id",
		p + strings.Repeat("c", 1<<20) + p: "line 2: longer than",
	} {
		if _, err := rounds(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %q", text, err, want)
		}
	}
}

func TestAMalformedRoundChangesNothing(t *testing.T) {
	var p *dimacs.Problem
	err := follow(strings.NewReader("p min 1 0\nn 1 5\nc EOI\nr 1\nn 1\n"), func(read *dimacs.Problem) { p = read })
	if err == nil || !slices.Equal(content(p), []string{"n 1 5"}) {
		t.Errorf("got %q, %v", content(p), err)
	}
}

func TestAFailedReadIsNotBlamedOnItsLine(t *testing.T) {
	broken := errors.New("broken")
	err := follow(io.MultiReader(strings.NewReader("p min 2 1\na 1 2"), iotest.ErrReader(broken)), nil)
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestClaimsAndLargeIDsCostNoMemory(t *testing.T) {
	for text, rounds := range map[string]int{
		"p min 100000000 100000000\na 1 2 0 1 1\n":                      0,
		"p min 100000000 1\na 1 100000000 0 1 1\nc EOI\nn 2147483647 1": 2,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := follow(strings.NewReader(text), func(*dimacs.Problem) { rounds-- })
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 || rounds != 0 {
			t.Errorf("%q took %d bytes, and missed %d rounds: %v", text, used, rounds, err)
		}
	}
}

// Each round replaces a task by one whose id was never used.
func TestEndlessEditsStayInBoundedMemory(t *testing.T) {
	const last = 300_000
	var text strings.Builder
	text.WriteString("p min 2 0\nn 1 -1\n")
	for id := 3; id <= last; id++ {
		fmt.Fprintf(&text, "c EOI\nr %d\nn %d 1\na %[2]d 1 0 1 7\n", id-1, id)
	}
	var p *dimacs.Problem
	largest := 0
	err := follow(strings.NewReader(text.String()), func(read *dimacs.Problem) {
		p, largest = read, max(largest, read.Graph.NumNodes()+read.Graph.NumArcs())
	})
	want := []string{"a 300000 1 0 1 7", "n 1 -1", "n 300000 1"}
	if err != nil || !slices.Equal(content(p), want) {
		t.Fatalf("got %q, %v", content(p), err)
	}
	if largest > 250_000 {
		t.Errorf("the graph grew to %d nodes and arcs", largest)
	}
}

// The model keeps lines of text, and edits them as the format's description says.
func TestEditsMeanWhatTheySay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, model, want := "p min 1 0\n", []string{}, [][]string{{}}
		drop := func(prefix, infix string) {
			model = slices.DeleteFunc(model, func(line string) bool {
				return strings.HasPrefix(line, prefix) || infix != "" && line[0] == 'a' && strings.Fields(line)[2] == infix
			})
		}
		id := rapid.SampledFrom([]string{"1", "2", "3", "40", "2000000000", "70000"})
		for range rapid.IntRange(1, 6).Draw(t, "rounds") {
			text += "c EOI\n"
			for range rapid.IntRange(1, 8).Draw(t, "edits") {
				u, v, n := id.Draw(t, "u"), id.Draw(t, "v"), rapid.IntRange(0, 3).Draw(t, "n")
				kind := rapid.SampledFrom([]string{"n", "r", "a", "x"}).Draw(t, "kind")
				line := fmt.Sprintf("a %s %s %d %d %d", u, v, n/2, n, -n)
				switch kind {
				case "n":
					drop("n "+u+" ", "")
					line = fmt.Sprint("n ", u, " ", n)
				case "r":
					drop("n "+u+" ", "")
					drop("a "+u+" ", u)
					line, n = "r "+u, 0
				case "x":
					drop("a "+u+" "+v+" ", "")
				}
				if text += kind + line[1:] + "\n"; n != 0 {
					model = append(model, line)
				}
			}
			slices.Sort(model)
			want = append(want, slices.Clone(model))
		}
		if got, err := rounds(text); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%s\ngot %q, %v\nwant %q", text, got, err, want)
		}
	})
}

// Whatever is accepted must be in proportion to its text, and must read the same
// when written out again. Whatever is refused must name a line that exists.
func FuzzReader(f *testing.F) {
	f.Add(sample)
	f.Add("p min 100000000 1\na 7 99999999 0 1 1 0\nc EOI\nx 7 99999999 0 2 -1\nr 5\nc EOS\n")
	f.Add("\ufeffP MIN 2 1\r\n\tA 1 1 -3 +3 0\r\nn 1 1e3")
	f.Fuzz(func(t *testing.T, text string) {
		var last *dimacs.Problem
		err := follow(strings.NewReader(text), func(p *dimacs.Problem) { last = p })
		if syntax, ok := errors.AsType[*dimacs.SyntaxError](err); ok && (syntax.Line < 1 || syntax.Line > 1+strings.Count(text, "\n")) {
			t.Fatalf("no such line: %v", err)
		}
		if last == nil {
			return
		}
		if n := last.Graph.NumNodes(); n > 1<<17+len(text) {
			t.Fatalf("%d nodes from %d bytes", n, len(text))
		}
		want := content(last)
		again, err := rounds("p min 0 0\nc EOI\n" + strings.Join(want, "\n") + "\nc EOI\n")
		if err != nil || !slices.Equal(again[1], want) {
			t.Fatalf("%q reads back as %q, %v", want, again, err)
		}
	})
}

func BenchmarkReadProblem(b *testing.B) {
	const nodes, arcs = 20_000, 160_000
	var text strings.Builder
	fmt.Fprintln(&text, "p min", nodes, arcs)
	for i := range arcs {
		fmt.Fprintln(&text, "a", 1+i/8, 1+i*7919%nodes, 0, i*31%1000, i*17%10000)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := dimacs.NewReader(strings.NewReader(text.String())).ReadProblem(); err != nil {
			b.Fatal(err)
		}
	}
}
