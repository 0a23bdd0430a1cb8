//go:build !linux

package solver

func preferHugePages([]byte) {}
