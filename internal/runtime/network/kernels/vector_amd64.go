package kernels

import "golang.org/x/sys/cpu"

// Supported lists the sets that this processor runs, from the slowest to the fastest.
func Supported() []*Set {
	sets := []*Set{Plain}
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return sets
	}
	sets = append(sets, vectorSet("AVX2", accumulate))
	if cpu.X86.HasAVX512F {
		sets = append(sets, vectorSet("AVX-512", accumulateWide))
	}
	return sets
}

//go:noescape
func accumulateWide(out, x, matrix []float32)
