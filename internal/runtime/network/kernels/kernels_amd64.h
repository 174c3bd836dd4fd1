// The kernels for both AVX2 and AVX-512. The file that includes this names the registers V0 to V11, their BYTES,
// and the offsets of the vectors in a cache line.

// STREAM takes the factor at an offset from SI, and points a register at its row of the matrix, which is at R14.
#define STREAM(offset, factor, row) \
	VBROADCASTSS (SI)(offset*1), factor; \
	MOVL (DX)(offset*1), row; \
	LEAQ (R14)(row*4), row

#define ADD_FOUR_ROWS(offset) \
	VMOVUPS offset(DI)(AX*1), V4; \
	VFMADD231PS offset(R8)(AX*1), V0, V4; \
	VFMADD231PS offset(R9)(AX*1), V1, V4; \
	VFMADD231PS offset(R10)(AX*1), V2, V4; \
	VFMADD231PS offset(R11)(AX*1), V3, V4; \
	VMOVUPS V4, offset(DI)(AX*1)

// Each pass takes one row from each quarter of the list. BX, the length of that, is also the bytes in a quarter.
#define ACCUMULATE \
	MOVQ out_base+0(FP), DI; \
	MOVQ out_len+8(FP), CX; \
	MOVQ factors_base+24(FP), SI; \
	MOVQ factors_len+32(FP), BX; \
	MOVQ starts_base+48(FP), DX; \
	MOVQ matrix_base+72(FP), R14; \
	SHLQ $2, CX; \
	LEAQ (SI)(BX*1), R12; \
rows: \
	XORQ AX, AX; \
	LEAQ (BX)(BX*1), R13; \
	STREAM(AX, V0, R8); \
	STREAM(BX, V1, R9); \
	STREAM(R13, V2, R10); \
	ADDQ BX, R13; \
	STREAM(R13, V3, R11); \
	PCALIGN $32; \
columns: \
	EACH_VECTOR_OF_A_LINE(ADD_FOUR_ROWS); \
	ADDQ $64, AX; \
	CMPQ AX, CX; \
	JB columns; \
	ADDQ $4, SI; \
	ADDQ $4, DX; \
	CMPQ SI, R12; \
	JB rows; \
	VZEROUPPER; \
	RET

// ADD_WORDS adds one row to the sum in V4, and leaves in a register what its words give to the fourth.
#define ADD_WORDS(multiply, words, factor, shift, part) \
	VMOVUPS words, part; \
	VCVTDQ2PS part, V8; \
	multiply V8, factor, V4; \
	VPSLLD $shift, part, part

// R8 goes through the first words, and the others lie DX and twice that further on. The four products are summed
// first, so that the larger sum in memory is rounded once. That makes up for the bits which the weights lack.
#define ACCUMULATE_COMPACT \
	MOVQ out_base+0(FP), DI; \
	MOVQ out_len+8(FP), CX; \
	MOVQ factors_base+24(FP), SI; \
	MOVQ factors_len+32(FP), BX; \
	MOVQ words_base+48(FP), R8; \
	MOVQ CX, DX; \
	IMULQ BX, DX; \
	LEAQ (DI)(CX*4), CX; \
rows: \
	VBROADCASTSS (SI), V0; \
	VBROADCASTSS 4(SI), V1; \
	VBROADCASTSS 8(SI), V2; \
	VBROADCASTSS 12(SI), V3; \
	MOVQ DI, AX; \
	PCALIGN $32; \
columns: \
	ADD_WORDS(VMULPS, (R8), V0, 24, V5); \
	ADD_WORDS(VFMADD231PS, (R8)(DX*1), V1, 16, V6); \
	ADD_WORDS(VFMADD231PS, (R8)(DX*2), V2, 8, V7); \
	VPADDD V6, V5, V5; \
	VPADDD V7, V5, V5; \
	VCVTDQ2PS V5, V5; \
	VFMADD231PS V5, V3, V4; \
	VADDPS (AX), V4, V4; \
	VMOVUPS V4, (AX); \
	ADDQ $BYTES, R8; \
	ADDQ $BYTES, AX; \
	CMPQ AX, CX; \
	JB columns; \
	ADDQ $16, SI; \
	SUBQ $4, BX; \
	JA rows; \
	VZEROUPPER; \
	RET

// Clearing the low part of a register clears the whole.
#define CLEAR_SUMS \
	VXORPS X0, X0, X0; VXORPS X1, X1, X1; VXORPS X2, X2, X2; VXORPS X3, X3, X3; \
	VXORPS X4, X4, X4; VXORPS X5, X5, X5; VXORPS X6, X6, X6; VXORPS X7, X7, X7

#define ADD_TO_ROW(factor, left, right) \
	VBROADCASTSS factor, V10; \
	VFMADD231PS V8, V10, left; \
	VFMADD231PS V9, V10, right

#define ADD_TO_TILE(x, a, b, c, d, e, f, g, h) \
	ADD_TO_ROW((x), a, b); \
	ADD_TO_ROW((x)(BX*1), c, d); \
	ADD_TO_ROW((x)(BX*2), e, f); \
	ADD_TO_ROW((x)(R9*1), g, h); \
	ADDQ $4, x

#define EACH_UPPER_ROW(do) do(V0, V1); do(V2, V3); do(V4, V5); do(V6, V7)

#define STORE_ROW(left, right) \
	VADDPS (AX), left, left; \
	VADDPS BYTES(AX), right, right; \
	VMOVUPS left, (DI); \
	VMOVUPS right, BYTES(DI); \
	LEAQ (DI)(R8*4), DI

// BX is the bytes in a row of x, and R9 those in three.
#define TILE_ARGUMENTS \
	MOVQ out+0(FP), DI; \
	MOVQ outWidth+8(FP), R8; \
	MOVQ x+16(FP), SI; \
	MOVQ inputs+24(FP), CX; \
	MOVQ panel+32(FP), DX; \
	MOVQ bias+40(FP), AX; \
	LEAQ (CX*4), BX; \
	LEAQ (BX)(BX*2), R9

// A panel is two vectors wide.
#define TILE \
	TILE_ARGUMENTS; \
	CLEAR_SUMS; \
	PCALIGN $32; \
next: \
	VMOVUPS (DX), V8; \
	VMOVUPS BYTES(DX), V9; \
	ADD_TO_TILE(SI, V0, V1, V2, V3, V4, V5, V6, V7); \
	ADDQ $(2*BYTES), DX; \
	DECQ CX; \
	JNZ next; \
	EACH_UPPER_ROW(STORE_ROW); \
	VZEROUPPER; \
	RET

#define HORNER(offset) VBROADCASTSS offset(DX), V3; VFMADD213PS V3, V1, V4

// EXP sets V4 to exp(V1), from the constants at DX. It leaves 1 in V3, and spoils V1, V2 and V6.
#define EXP \
	VBROADCASTSS 0(DX), V3; VMAXPS V3, V1, V1; \
	VBROADCASTSS 4(DX), V3; VMINPS V3, V1, V1; \
	VBROADCASTSS 8(DX), V3; VMULPS V3, V1, V2; \
	VCVTPS2DQ V2, V6; VCVTDQ2PS V6, V2; \
	VBROADCASTSS 12(DX), V3; VFNMADD231PS V3, V2, V1; \
	VBROADCASTSS 16(DX), V3; VFNMADD231PS V3, V2, V1; \
	VBROADCASTSS 20(DX), V4; \
	HORNER(24); HORNER(28); HORNER(32); HORNER(36); HORNER(40); HORNER(44); HORNER(44); \
	VPSLLD $23, V6, V6; VPADDD V6, V4, V4

#define EACH_VECTOR(constants) \
	MOVQ x_base+0(FP), DI; \
	MOVQ x_len+8(FP), CX; \
	LEAQ constants(SB), DX

#define STORE_AND_REPEAT \
	VMOVUPS V0, (DI); \
	ADDQ $BYTES, DI; \
	SUBQ $(BYTES/4), CX; \
	JA next; \
	VZEROUPPER; \
	RET

// With its operands in this order, the maximum keeps a NaN.
#define EXPONENTIAL_LINEAR \
	EACH_VECTOR(·bounded); \
	VBROADCASTSS scale+24(FP), V8; \
	VXORPS X9, X9, X9; \
next: \
	VMINPS (DI), V9, V1; \
	VMAXPS (DI), V9, V0; \
	EXP; \
	VSUBPS V3, V4, V4; \
	VFMADD231PS V8, V4, V0; \
	STORE_AND_REPEAT

// The rate's coefficients go from R8 up to R9.
#define LOGISTIC \
	EACH_VECTOR(·bounded); \
	MOVQ shape+24(FP), AX; \
	VBROADCASTSS logisticShape_slope(AX), V8; \
	VBROADCASTSS logisticShape_height(AX), V9; \
	VBROADCASTSS logisticShape_offset(AX), V10; \
	VBROADCASTSS logisticShape_reach(AX), V11; \
	MOVQ logisticShape_rate(AX), R8; \
	MOVQ logisticShape_rate+8(AX), R9; \
	LEAQ -4(R8)(R9*4), R9; \
next: \
	VMOVUPS (DI), V0; \
	VMULPS V0, V0, V2; \
	VMINPS V11, V2, V2; \
	MOVQ R8, AX; \
	VBROADCASTSS (AX), V1; \
	JMP more; \
coefficient: \
	ADDQ $4, AX; \
	VBROADCASTSS (AX), V3; \
	VFMADD213PS V3, V2, V1; \
more: \
	CMPQ AX, R9; \
	JB coefficient; \
	VMULPS V0, V1, V1; \
	VFMADD213PS V9, V8, V0; \
	EXP; \
	VADDPS V3, V4, V4; \
	VDIVPS V4, V0, V0; \
	VADDPS V10, V0, V0; \
	STORE_AND_REPEAT
