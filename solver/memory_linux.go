package solver

import "syscall"

// preferHugePages asks that a large block be backed by huge pages. The algorithms jump
// all over their arrays, so that saves both page faults and misses in the TLB.
func preferHugePages(block []byte) {
	if len(block) >= 4<<20 {
		_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) // a refusal costs only speed
	}
}
