package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"time"
)

// solve is a line "cost N seconds S".
type solve struct {
	cost    int64
	seconds float64
}

// report is what one process printed.
type report struct {
	read   float64 // seconds, from a line "read S"
	solves []solve
}

var (
	errStopped = errors.New("stopped for taking too long")
	unlimited  = math.Inf(1)
)

// execute runs a program that is to print so many solves. It returns errStopped
// if the program runs on for limit seconds after it has read its input.
func execute(ctx context.Context, command []string, solves int, limit float64) (report, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return report{}, fmt.Errorf("%w (make bench-solver builds the programs)", err)
	}
	var r report
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var s solve
		if _, err := fmt.Sscanf(lines.Text(), "cost %d seconds %g", &s.cost, &s.seconds); err == nil {
			r.solves = append(r.solves, s)
		} else if _, err := fmt.Sscanf(lines.Text(), "read %g", &r.read); err == nil && limit != unlimited {
			time.AfterFunc(time.Duration(limit*float64(time.Second)), func() { cancel(errStopped) })
		}
	}
	switch err := cmd.Wait(); {
	case err != nil && ctx.Err() != nil:
		return r, context.Cause(ctx)
	case err != nil:
		return r, fmt.Errorf("%s: %w: %s", strings.Join(command, " "), err, strings.TrimSpace(complaint.String()))
	case len(r.solves) != solves:
		return r, fmt.Errorf("%s printed %d solves, not %d", strings.Join(command, " "), len(r.solves), solves)
	}
	return r, nil
}
