#include "textflag.h"

// Go's assembler lacks these instructions. Each works on four floats, and takes register numbers, the result last.
#define FADD4(a, b, d) WORD $(0x4e20d400 | b<<16 | a<<5 | d)
#define FSUB4(a, b, d) WORD $(0x4ea0d400 | b<<16 | a<<5 | d)
#define FMUL4(a, b, d) WORD $(0x6e20dc00 | b<<16 | a<<5 | d)
#define FDIV4(a, b, d) WORD $(0x6e20fc00 | b<<16 | a<<5 | d)
#define FMAX4(a, b, d) WORD $(0x4e20f400 | b<<16 | a<<5 | d)
#define FMIN4(a, b, d) WORD $(0x4ea0f400 | b<<16 | a<<5 | d)
#define FRINTN4(a, d) WORD $(0x4e218800 | a<<5 | d)
#define FCVTZS4(a, d) WORD $(0x4ea1b800 | a<<5 | d)

#define ROW(row, factor) \
	VLD1.P 64(row), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VFMLA factor.S4, V16.S4, V4.S4; VFMLA factor.S4, V17.S4, V5.S4; \
	VFMLA factor.S4, V18.S4, V6.S4; VFMLA factor.S4, V19.S4, V7.S4

// func accumulate(out, x, matrix []float32)
// Each pass takes one row from each quarter of the matrix.
TEXT ·accumulate(SB), NOSPLIT, $0-72
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD x_base+24(FP), R4
	MOVD x_len+32(FP), R2 // also the bytes in a quarter of x
	MOVD matrix_base+48(FP), R8
	MUL  R1, R2, R3       // the bytes in a quarter of the matrix
	ADD  R3, R8, R9
	ADD  R3, R9, R10
	ADD  R3, R10, R11
	ADD  R2, R4, R5
	ADD  R2, R5, R6
	ADD  R2, R6, R7

rows:
	VLD1R.P 4(R4), [V0.S4]
	VLD1R.P 4(R5), [V1.S4]
	VLD1R.P 4(R6), [V2.S4]
	VLD1R.P 4(R7), [V3.S4]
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

	SUBS $4, R2
	BHI  rows
	RET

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

// func vectorExponentialLinear(x []float32, constants *[12]float32, scale float32)
TEXT ·vectorExponentialLinear(SB), NOSPLIT, $0-36
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R1
	MOVD  constants+24(FP), R2
	FMOVS scale+32(FP), F8
	VDUP  V8.S[0], V8.S4
	VEOR  V9.B16, V9.B16, V9.B16
	CONSTANTS

next:
	VLD1 (R0), [V0.S4]
	FMIN4(0, 9, 1)
	FMAX4(0, 9, 0)
	EXP
	FSUB4(4, 27, 4)
	VFMLA  V8.S4, V4.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUBS $4, R1
	BHI  next
	RET

// func vectorLogistic(x []float32, constants *[12]float32, p *[4]float32)
TEXT ·vectorLogistic(SB), NOSPLIT, $0-40
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R1
	MOVD  constants+24(FP), R2
	MOVD  p+32(FP), R3
	VLD4R (R3), [V8.S4, V9.S4, V10.S4, V11.S4]
	CONSTANTS

next:
	VLD1 (R0), [V0.S4]
	FMUL4(0, 10, 1)
	FMUL4(0, 8, 0)
	FADD4(0, 9, 0)
	EXP
	FADD4(4, 27, 4)
	FDIV4(0, 4, 0)
	FADD4(0, 11, 0)
	VST1.P [V0.S4], 16(R0)
	SUBS $4, R1
	BHI  next
	RET
