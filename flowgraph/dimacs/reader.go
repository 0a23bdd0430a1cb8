// Package dimacs reads min-cost flow problems in the DIMACS format, with rounds
// of edits after them, and writes their solutions.
//
// A problem is these lines, the p line before any n or a line:
//
//	c TEXT                          a comment
//	p min NODES ARCS                ids run from 1 to NODES
//	n ID SUPPLY                     a negative supply is a demand
//	a FROM TO LOWER CAPACITY COST   an arc
//
// The line "c EOI" ends a round, and "c EOS" the input. Each later round edits
// the problem, with n and a lines, which may now name new ids, and with these:
//
//	r ID                            drops a node's arcs and its supply
//	x FROM TO LOWER CAPACITY COST   replaces the arcs from FROM to TO by this one
//
// Further columns are ignored. Memory follows what the input holds, whatever its
// p line claims and however large its ids are. A malformed round changes nothing.
package dimacs

import (
	"errors"
	"io"

	"github.com/sluice-scheduler/sluice/flowgraph"
)

// MaxCount is the most nodes, and the most arcs, that a p line may claim.
const MaxCount = 1<<27 - 1

// Reader reads a problem and then its edits, a round at a time. It never waits
// for input beyond the end of a round, so it can hold a dialogue over a pipe.
// Once a call has failed, all later ones fail in the same way.
type Reader struct{ scanner }

// NewReader returns a reader of text in UTF-8, or in UTF-16 with a byte order mark.
func NewReader(r io.Reader) *Reader { return &Reader{newScanner(r)} }

// More reports whether the round just read ended with "c EOI".
func (r *Reader) More() bool { return r.kind == endOfRound }

// ReadProblem reads the first round. It is an error if that has fewer arcs than
// its p line claims, since the input may have been cut short.
func (r *Reader) ReadProblem() (*Problem, error) {
	nodes, claimed := r.header()
	headerLine := r.line
	var supplies []supply
	var arcs []flowgraph.ArcSpec
	for r.scan() {
		switch r.kind {
		case 'a':
			if len(arcs) == cap(arcs) {
				arcs = append(make([]flowgraph.ArcSpec, 0, roomFor(len(arcs), claimed)), arcs...)
			}
			arcs = arcs[:len(arcs)+1]
			r.arc(&arcs[len(arcs)-1], nodes)
		case 'n':
			supplies = append(supplies, supply{r.id("node", nodes), r.number("supply")})
		case 'r', 'x':
			r.failf(`%c is an edit, and must come after a line "c EOI"`, r.kind)
		default:
			r.failf("a second p line")
		}
	}
	if r.err == nil && len(arcs) < claimed {
		r.line = headerLine
		r.failf("the p line claims %d arcs, but %d follow", claimed, len(arcs))
	}
	if r.err != nil {
		return nil, r.err
	}
	p := &Problem{Graph: flowgraph.New()}
	p.load(supplies, arcs)
	if r.More() {
		p.Graph.Index()
	}
	return p, nil
}

// roomFor returns the capacity for a full slice of arcs to grow to. It believes
// the p line a step at a time, so that a false claim costs little and a true one
// little copying. The last step leaves as much again for edits: memory that is
// never touched is free.
func roomFor(have, claimed int) int {
	const step, least = 16, 1024
	room := 2 * max(have, claimed, least)
	for room > 2*step*max(have, least) {
		room /= step
	}
	return room
}

var errNoProblem = errors.New(`the input has no line "p min NODES ARCS"`)

func (r *Reader) header() (nodes ID, arcs int) {
	if !r.scan() {
		r.fail(errNoProblem)
	} else if r.kind != 'p' {
		r.failf(`expected "p min NODES ARCS" first`)
	} else if kind := r.word(); !is(kind, "min") {
		r.failf(`the problem is of type %.20q, not "min"`, kind)
	}
	return ID(r.count("number of nodes")), r.count("number of arcs")
}

// ReadEdits reads the next round, for [Problem.Apply]. It returns io.EOF if the
// input ends with no further edit.
func (r *Reader) ReadEdits() (Edits, error) {
	var edits []edit
	for r.scan() {
		e := edit{kind: r.kind}
		switch r.kind {
		case 'a', 'x':
			r.arc(&e.arc, maxID)
		case 'n':
			e.supply = supply{r.id("node", maxID), r.number("supply")}
		case 'r':
			e.supply.id = r.id("node", maxID)
		default:
			r.failf("a second p line")
		}
		edits = append(edits, e)
	}
	if r.err != nil {
		return Edits{}, r.err
	}
	if len(edits) == 0 && !r.More() {
		return Edits{}, io.EOF
	}
	return Edits{edits}, nil
}

// arc reads an arc into a, with ids for ends.
func (r *Reader) arc(a *flowgraph.ArcSpec, last ID) {
	a.From, a.To = flowgraph.Node(r.id("tail", last)), flowgraph.Node(r.id("head", last))
	a.Lower, a.Capacity, a.Cost = r.number("lower bound"), r.number("capacity"), r.number("cost")
	if a.Capacity < a.Lower {
		r.failf("the capacity %d is below the lower bound %d", a.Capacity, a.Lower)
	}
}

func (r *Reader) id(what string, last ID) ID {
	n := r.number(what)
	if n < 1 || n > int64(last) {
		r.failf("the %s %d is not an id from 1 to %d", what, n, last)
	}
	return ID(n)
}

func (r *Reader) count(what string) int {
	n := r.number(what)
	if n < 0 || n > MaxCount {
		r.failf("the %s must be from 0 to %d, not %d", what, MaxCount, n)
	}
	return int(n)
}
