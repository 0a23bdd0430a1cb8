package solver

import "sync"

// parallelWork is the least work for which a second goroutine pays.
const parallelWork = 1 << 15

// inParallel does parts 0 and 1 of a job. They must write to different places, so that
// the result is the same however they are run.
func (s *Solver) inParallel(work int64, do func(s *Solver, part int)) {
	if work < parallelWork {
		do(s, 0)
		do(s, 1)
		return
	}
	var second sync.WaitGroup
	second.Go(func() { do(s, 1) })
	do(s, 0)
	second.Wait()
}

// inHalves does a job on all nodes, as two parts that each get every other run of them.
// Runs even the parts out where the nodes of a graph come in kinds.
func (s *Solver) inHalves(do func(part int, from, to int32)) {
	const run = 256
	s.inParallel(s.size(), func(s *Solver, part int) {
		for from, n := int32(part*run), int32(len(s.nodes)); from < n; from += 2 * run {
			do(part, from, min(from+run, n))
		}
	})
}
