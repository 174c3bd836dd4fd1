#include "go_asm.h"
#include "textflag.h"

#define BYTES 64
#define V0 Z0
#define V1 Z1
#define V2 Z2
#define V3 Z3
#define V4 Z4
#define V5 Z5
#define V6 Z6
#define V7 Z7
#define V8 Z8
#define V9 Z9
#define V10 Z10
#define V11 Z11
#define V12 Z12
#define V13 Z13
#define V14 Z14
#define V15 Z15
#include "kernels_amd64.h"

TEXT ·wideAccumulate(SB), NOSPLIT, $0-96
	ACCUMULATE

TEXT ·wideAccumulateCompact(SB), NOSPLIT, $0-72
	ACCUMULATE_COMPACT

TEXT ·wideTile(SB), NOSPLIT, $0-48
	TILE

TEXT ·wideExponentialLinear(SB), NOSPLIT, $0-28
	EXPONENTIAL_LINEAR

TEXT ·wideLogistic(SB), NOSPLIT, $0-32
	LOGISTIC
