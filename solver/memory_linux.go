package solver

import "syscall"

// preferHugePages asks that a very large block be backed by huge pages. The algorithms
// jump all over it, so that saves misses in the TLB. On a virtual machine a huge page is
// slow to fault in, which a smaller block would not repay.
func preferHugePages(block []byte) {
	if len(block) >= 64<<20 {
		_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) // a refusal costs only speed
	}
}
