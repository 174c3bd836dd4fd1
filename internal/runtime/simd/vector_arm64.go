package simd

func hasVectors() bool { return true }
