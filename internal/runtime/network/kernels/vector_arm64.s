#include "go_asm.h"
#include "textflag.h"
#include "../../simd/neon.h"

// CONSTANTS spreads the twelve at R2 over V16 to V27.
#define CONSTANTS \
	VLD4R.P 16(R2), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VLD4R.P 16(R2), [V20.S4, V21.S4, V22.S4, V23.S4]; \
	VLD4R   (R2), [V24.S4, V25.S4, V26.S4, V27.S4]

#define HORNER(coefficient, sum, next) VMOV coefficient.B16, next.B16; VFMLA V1.S4, sum.S4, next.S4

// EXP sets V4 to exp(V1), and spoils V1 to V3. V27 holds 1.
#define EXP \
	FMAX4(1, 16, 1); FMIN4(1, 17, 1); \
	FMUL4(1, 18, 2); FRINTN4(2, 2); \
	VFMLS V19.S4, V2.S4, V1.S4; VFMLS V20.S4, V2.S4, V1.S4; \
	HORNER(V22, V21, V4); HORNER(V23, V4, V3); HORNER(V24, V3, V4); HORNER(V25, V4, V3); \
	HORNER(V26, V3, V4); HORNER(V27, V4, V3); HORNER(V27, V3, V4); \
	FCVTZS4(2, 2); VSHL $23, V2.S4, V2.S4; VADD V2.S4, V4.S4, V4.S4

#define EACH_VECTOR(constants) MOVD x_base+0(FP), R0; MOVD x_len+8(FP), R1; MOVD $constants(SB), R2; CONSTANTS

#define STORE_AND_REPEAT VST1.P [V0.S4], 16(R0); SUBS $4, R1; BHI next; RET

#define ADD_ROW(factor, a, b, c, d) \
	VFMLA factor.S4, V16.S4, a.S4; VFMLA factor.S4, V17.S4, b.S4; \
	VFMLA factor.S4, V18.S4, c.S4; VFMLA factor.S4, V19.S4, d.S4

#define ROW(row, factor) VLD1.P 64(row), [V16.S4, V17.S4, V18.S4, V19.S4]; ADD_ROW(factor, V4, V5, V6, V7)

// STREAM takes the factor at R6, points a register at the row that R7 gives, and moves both on by a quarter.
#define STREAM(factor, row) \
	VLD1R (R6), [factor.S4]; \
	MOVWU (R7), row; \
	ADD   row<<2, R14, row; \
	ADD   R3, R6; \
	ADD   R3, R7

// Each pass takes one row from each quarter of the list.
TEXT ·accumulate(SB), NOSPLIT, $0-96
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD factors_base+24(FP), R4
	MOVD factors_len+32(FP), R2
	MOVD starts_base+48(FP), R5
	MOVD matrix_base+72(FP), R14
	MOVD R2, R3 // the bytes in a quarter

rows:
	MOVD R4, R6
	MOVD R5, R7
	STREAM(V0, R8)
	STREAM(V1, R9)
	STREAM(V2, R10)
	STREAM(V3, R11)
	MOVD R0, R12
	MOVD R1, R13

blocks:
	VLD1 (R12), [V4.S4, V5.S4, V6.S4, V7.S4]
	ROW(R8, V0)
	ROW(R9, V1)
	ROW(R10, V2)
	ROW(R11, V3)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R12)
	SUBS $16, R13
	BHI  blocks

	ADD  $4, R4
	ADD  $4, R5
	SUBS $4, R2
	BHI  rows
	RET

#define CLEAR_ROW(a, b, c, d) VMOVI $0, a.B16; VMOVI $0, b.B16; VMOVI $0, c.B16; VMOVI $0, d.B16

// STORE_ROW first adds the bias in V16 to V19, times the 1 in V20.
#define STORE_ROW(a, b, c, d) ADD_ROW(V20, a, b, c, d); VST1 [a.S4, b.S4, c.S4, d.S4], (R0); ADD R1<<2, R0

// R8 to R11 go along the four rows of x.
TEXT ·tile(SB), NOSPLIT, $0-48
	MOVD out+0(FP), R0
	MOVD outWidth+8(FP), R1
	MOVD x+16(FP), R8
	MOVD inputs+24(FP), R2
	MOVD panel+32(FP), R3
	MOVD bias+40(FP), R4
	ADD  R2<<2, R8, R9
	ADD  R2<<2, R9, R10
	ADD  R2<<2, R10, R11
	CLEAR_ROW(V0, V1, V2, V3)
	CLEAR_ROW(V4, V5, V6, V7)
	CLEAR_ROW(V8, V9, V10, V11)
	CLEAR_ROW(V12, V13, V14, V15)

next:
	VLD1.P  64(R3), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1R.P 4(R8), [V20.S4]
	VLD1R.P 4(R9), [V21.S4]
	VLD1R.P 4(R10), [V22.S4]
	VLD1R.P 4(R11), [V23.S4]
	ADD_ROW(V20, V0, V1, V2, V3)
	ADD_ROW(V21, V4, V5, V6, V7)
	ADD_ROW(V22, V8, V9, V10, V11)
	ADD_ROW(V23, V12, V13, V14, V15)
	SUBS $1, R2
	BHI  next

	VLD1  (R4), [V16.S4, V17.S4, V18.S4, V19.S4]
	FMOVS $1.0, F20
	VDUP  V20.S[0], V20.S4
	STORE_ROW(V0, V1, V2, V3)
	STORE_ROW(V4, V5, V6, V7)
	STORE_ROW(V8, V9, V10, V11)
	STORE_ROW(V12, V13, V14, V15)
	RET

TEXT ·vectorExponentialLinear(SB), NOSPLIT, $0-28
	EACH_VECTOR(·bounded)
	FMOVS scale+24(FP), F8
	VDUP  V8.S[0], V8.S4
	VEOR  V9.B16, V9.B16, V9.B16

next:
	VLD1 (R0), [V0.S4]
	FMIN4(0, 9, 1)
	FMAX4(0, 9, 0)
	EXP
	FSUB4(4, 27, 4)
	VFMLA V8.S4, V4.S4, V0.S4
	STORE_AND_REPEAT

TEXT ·vectorRectify(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	VEOR V9.B16, V9.B16, V9.B16

next:
	VLD1 (R0), [V0.S4]
	FMAX4(0, 9, 0)
	STORE_AND_REPEAT

// V8 to V11 hold the shape's slope, height, offset and reach.
TEXT ·vectorLogistic(SB), NOSPLIT, $0-32
	EACH_VECTOR(·bounded)
	MOVD  shape+24(FP), R3
	VLD4R (R3), [V8.S4, V9.S4, V10.S4, V11.S4]

next:
	VLD1 (R0), [V0.S4]
	FMUL4(0, 0, 2)
	FMIN4(2, 11, 2)
	LDP     logisticShape_rate(R3), (R4, R5)
	VLD1R.P 4(R4), [V1.S4]
	B       more

coefficient:
	VLD1R.P 4(R4), [V3.S4]
	VFMLA   V2.S4, V1.S4, V3.S4
	VMOV    V3.B16, V1.B16

more:
	SUBS $1, R5
	BHI  coefficient
	FMUL4(0, 1, 1)
	FMUL4(0, 8, 0)
	FADD4(0, 9, 0)
	EXP
	FADD4(4, 27, 4)
	FDIV4(0, 4, 0)
	FADD4(0, 10, 0)
	STORE_AND_REPEAT

TEXT ·vectorDecay(SB), NOSPLIT, $0-24
	EACH_VECTOR(·decaying)

next:
	VLD1 (R0), [V1.S4]
	FCMGT4(16, 1, 5)
	EXP
	VAND V5.B16, V4.B16, V5.B16
	VEOR V5.B16, V4.B16, V0.B16
	STORE_AND_REPEAT
