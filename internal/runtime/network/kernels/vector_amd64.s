#include "go_asm.h"
#include "textflag.h"

#define BYTES 32
#define EACH_VECTOR_OF_A_LINE(do) do(0); do(32)
#define V0 Y0
#define V1 Y1
#define V2 Y2
#define V3 Y3
#define V4 Y4
#define V5 Y5
#define V6 Y6
#define V7 Y7
#define V8 Y8
#define V9 Y9
#define V10 Y10
#define V11 Y11
#include "kernels_amd64.h"

TEXT ·accumulate(SB), NOSPLIT, $0-96
	ACCUMULATE

TEXT ·accumulateCompact(SB), NOSPLIT, $0-72
	ACCUMULATE_COMPACT

TEXT ·tile(SB), NOSPLIT, $0-48
	TILE

TEXT ·vectorExponentialLinear(SB), NOSPLIT, $0-28
	EXPONENTIAL_LINEAR

TEXT ·vectorLogistic(SB), NOSPLIT, $0-32
	LOGISTIC

TEXT ·vectorRectify(SB), NOSPLIT, $0-24
	MOVQ x_base+0(FP), DI
	MOVQ x_len+8(FP), CX
	VXORPS Y9, Y9, Y9
next:
	VMAXPS (DI), Y9, Y0
	STORE_AND_REPEAT

#define NOT_LESS 5
#define UNORDERED 3

// The mask of a comparison that holds is a NaN.
TEXT ·vectorDecay(SB), NOSPLIT, $0-24
	EACH_VECTOR(·decaying)
next:
	VMOVUPS (DI), Y1
	VBROADCASTSS (DX), Y3
	VCMPPS $NOT_LESS, Y3, Y1, Y5
	VCMPPS $UNORDERED, Y1, Y1, Y0
	EXP
	VANDPS Y5, Y4, Y4
	VORPS Y4, Y0, Y0
	STORE_AND_REPEAT
