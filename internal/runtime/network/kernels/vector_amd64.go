package kernels

import "golang.org/x/sys/cpu"

// Supported lists the sets that this processor runs, from the slowest to the fastest.
func Supported() []*Set {
	sets := []*Set{Reference, Plain}
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return sets
	}
	avx2 := vectorSet("AVX2")
	avx2.accumulateCompact, avx2.leastCompacted = accumulateCompact, 200_000
	sets = append(sets, avx2)
	if !cpu.X86.HasAVX512F {
		return sets
	}
	return append(sets, &Set{
		Name:              "AVX-512",
		accumulate:        wideAccumulate,
		accumulateCompact: wideAccumulateCompact,
		leastCompacted:    30_000,
		tile:              wideTile,
		doubleTile:        wideDoubleTile,
		tallTile:          wideTallTile,
		panelWidth:        widestPanel,
		exponentialLinear: wideExponentialLinear,
		rectify:           vectorRectify,
		logistic:          wideLogistic,
		decay:             vectorDecay,
	})
}

func accumulateCompact(out, factors, words []float32)
func wideAccumulateCompact(out, factors, words []float32)
func wideAccumulate(out, factors []float32, starts []uint32, matrix []float32)
func wideTile(out *float32, outWidth int, x *float32, inputs int, panel, bias *float32)
func wideDoubleTile(out *float32, outWidth int, x *float32, inputs int, panel, bias *float32)
func wideTallTile(out *float32, outWidth int, x *float32, inputs int, panel, bias *float32)
func wideExponentialLinear(x []float32, scale float32)
func wideLogistic(x []float32, shape *logisticShape)
