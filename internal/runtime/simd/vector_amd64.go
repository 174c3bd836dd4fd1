package simd

import "golang.org/x/sys/cpu"

func hasVectors() bool { return cpu.X86.HasAVX2 }

func init() {
	if hasVectors() {
		vectorPick, vectorTranspose = pick, transpose
	}
}

func pick(out, source []float32, groups [][lanes + 1]int32)
func transpose(out *float32, width int, source *float32, starts *int32)
