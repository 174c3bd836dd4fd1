#include "go_asm.h"
#include "textflag.h"

#define BYTES 64
#define EACH_VECTOR_OF_A_LINE(do) do(0)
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
#include "kernels_amd64.h"

#define ADD_TO_FOUR_ROWS(x, a, b, c, d) \
	VFMADD231PS.BCST (x), Z8, a; \
	VFMADD231PS.BCST (x)(BX*1), Z8, b; \
	VFMADD231PS.BCST (x)(BX*2), Z8, c; \
	VFMADD231PS.BCST (x)(R9*1), Z8, d; \
	ADDQ $4, x

#define EACH_ROW(do) do(Z0); do(Z1); do(Z2); do(Z3); do(Z4); do(Z5); do(Z6); do(Z7)
#define STORE(row) VADDPS (AX), row, row; VMOVUPS row, (DI); LEAQ (DI)(R8*4), DI

TEXT ·wideAccumulate(SB), NOSPLIT, $0-96
	ACCUMULATE

TEXT ·wideAccumulateCompact(SB), NOSPLIT, $0-72
	ACCUMULATE_COMPACT

TEXT ·wideTile(SB), NOSPLIT, $0-48
	TILE

TEXT ·wideTallTile(SB), NOSPLIT, $0-48
	TILE_ARGUMENTS
	LEAQ (SI)(BX*4), R10
	CLEAR_SUMS

next:
	VMOVUPS (DX), Z8
	ADD_TO_FOUR_ROWS(SI, Z0, Z1, Z2, Z3)
	ADD_TO_FOUR_ROWS(R10, Z4, Z5, Z6, Z7)
	ADDQ $(2*BYTES), DX
	DECQ CX
	JNZ  next
	EACH_ROW(STORE)
	VZEROUPPER
	RET

#define EACH_LOWER_ROW(do) do(Z16, Z17); do(Z18, Z19); do(Z20, Z21); do(Z22, Z23)
#define CLEAR_ROW(left, right) VPXORD left, left, left; VPXORD right, right, right

TEXT ·wideDoubleTile(SB), NOSPLIT, $0-48
	TILE_ARGUMENTS
	LEAQ (SI)(BX*4), R10
	CLEAR_SUMS
	EACH_LOWER_ROW(CLEAR_ROW)
	PCALIGN $32

next:
	VMOVUPS (DX), Z8
	VMOVUPS BYTES(DX), Z9
	ADD_TO_TILE(SI, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7)
	ADD_TO_TILE(R10, Z16, Z17, Z18, Z19, Z20, Z21, Z22, Z23)
	ADDQ $(2*BYTES), DX
	DECQ CX
	JNZ  next
	EACH_UPPER_ROW(STORE_ROW)
	EACH_LOWER_ROW(STORE_ROW)
	VZEROUPPER
	RET

TEXT ·wideExponentialLinear(SB), NOSPLIT, $0-28
	EXPONENTIAL_LINEAR

TEXT ·wideLogistic(SB), NOSPLIT, $0-32
	LOGISTIC
