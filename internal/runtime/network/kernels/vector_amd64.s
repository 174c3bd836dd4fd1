#include "textflag.h"

// SETUP points R8 to R11 at the quarters of the matrix, and leaves the bytes of one row in CX.
// BX is the length of x, and so the bytes in a quarter of x. R12 is the end of the first quarter.
#define SETUP \
	MOVQ BX, DX; \
	IMULQ CX, DX; \
	LEAQ (R8)(DX*1), R9; \
	LEAQ (R9)(DX*1), R10; \
	LEAQ (R10)(DX*1), R11; \
	LEAQ (SI)(BX*1), R12; \
	LEAQ (BX)(BX*2), R13; \
	SHLQ $2, CX

// NEXT_ROWS moves on by one row in each quarter, and compares with the end.
#define NEXT_ROWS \
	ADDQ CX, R8; \
	ADDQ CX, R9; \
	ADDQ CX, R10; \
	ADDQ CX, R11; \
	ADDQ $4, SI; \
	CMPQ SI, R12

// func accumulate(out, x, matrix []float32)
// Each pass takes one row from each quarter of the matrix.
TEXT ·accumulate(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), BX
	MOVQ matrix_base+48(FP), R8
	SETUP

rows:
	VBROADCASTSS (SI), Y0
	VBROADCASTSS (SI)(BX*1), Y1
	VBROADCASTSS (SI)(BX*2), Y2
	VBROADCASTSS (SI)(R13*1), Y3
	XORQ AX, AX
	PCALIGN $32

blocks:
	VMOVUPS (DI)(AX*1), Y4
	VMOVUPS 32(DI)(AX*1), Y5
	VFMADD231PS (R8)(AX*1), Y0, Y4
	VFMADD231PS 32(R8)(AX*1), Y0, Y5
	VFMADD231PS (R9)(AX*1), Y1, Y4
	VFMADD231PS 32(R9)(AX*1), Y1, Y5
	VFMADD231PS (R10)(AX*1), Y2, Y4
	VFMADD231PS 32(R10)(AX*1), Y2, Y5
	VFMADD231PS (R11)(AX*1), Y3, Y4
	VFMADD231PS 32(R11)(AX*1), Y3, Y5
	VMOVUPS Y4, (DI)(AX*1)
	VMOVUPS Y5, 32(DI)(AX*1)
	ADDQ $64, AX
	CMPQ AX, CX
	JB   blocks

	NEXT_ROWS
	JB   rows
	VZEROUPPER
	RET

// func accumulateWide(out, x, matrix []float32)
// This is accumulate in AVX-512, with the same sums in the same order.
TEXT ·accumulateWide(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ x_base+24(FP), SI
	MOVQ x_len+32(FP), BX
	MOVQ matrix_base+48(FP), R8
	SETUP

rows:
	VBROADCASTSS (SI), Z0
	VBROADCASTSS (SI)(BX*1), Z1
	VBROADCASTSS (SI)(BX*2), Z2
	VBROADCASTSS (SI)(R13*1), Z3
	XORQ AX, AX
	PCALIGN $32

blocks:
	VMOVUPS (DI)(AX*1), Z4
	VFMADD231PS (R8)(AX*1), Z0, Z4
	VFMADD231PS (R9)(AX*1), Z1, Z4
	VFMADD231PS (R10)(AX*1), Z2, Z4
	VFMADD231PS (R11)(AX*1), Z3, Z4
	VMOVUPS Z4, (DI)(AX*1)
	ADDQ $64, AX
	CMPQ AX, CX
	JB   blocks

	NEXT_ROWS
	JB   rows
	VZEROUPPER
	RET

#define HORNER(offset) VBROADCASTSS offset(DX), Y3; VFMADD213PS Y3, Y1, Y4

// EXP sets Y4 to exp(Y1), from the constants at DX. It leaves 1 in Y3, and spoils Y1 and Y2.
#define EXP \
	VBROADCASTSS 0(DX), Y3;  VMAXPS Y3, Y1, Y1; \
	VBROADCASTSS 4(DX), Y3;  VMINPS Y3, Y1, Y1; \
	VBROADCASTSS 8(DX), Y3;  VMULPS Y3, Y1, Y2; VROUNDPS $8, Y2, Y2; \
	VBROADCASTSS 12(DX), Y3; VFNMADD231PS Y3, Y2, Y1; \
	VBROADCASTSS 16(DX), Y3; VFNMADD231PS Y3, Y2, Y1; \
	VBROADCASTSS 20(DX), Y4; \
	HORNER(24); HORNER(28); HORNER(32); HORNER(36); HORNER(40); HORNER(44); HORNER(44); \
	VCVTPS2DQ Y2, Y2; VPSLLD $23, Y2, Y2; VPADDD Y2, Y4, Y4

// func vectorExponentialLinear(x []float32, constants *[12]float32, scale float32)
TEXT ·vectorExponentialLinear(SB), NOSPLIT, $0-36
	MOVQ x_base+0(FP), DI
	MOVQ x_len+8(FP), CX
	MOVQ constants+24(FP), DX
	VBROADCASTSS scale+32(FP), Y8
	VXORPS Y9, Y9, Y9

next:
	VMINPS (DI), Y9, Y1
	VMAXPS (DI), Y9, Y0 // in this order, NaN is kept
	EXP
	VSUBPS Y3, Y4, Y4
	VFMADD231PS Y8, Y4, Y0
	VMOVUPS Y0, (DI)
	ADDQ $32, DI
	SUBQ $8, CX
	JA   next
	VZEROUPPER
	RET

// func vectorLogistic(x []float32, constants *[12]float32, p *[4]float32)
TEXT ·vectorLogistic(SB), NOSPLIT, $0-40
	MOVQ x_base+0(FP), DI
	MOVQ x_len+8(FP), CX
	MOVQ constants+24(FP), DX
	MOVQ p+32(FP), AX
	VBROADCASTSS 0(AX), Y8
	VBROADCASTSS 4(AX), Y9
	VBROADCASTSS 8(AX), Y10
	VBROADCASTSS 12(AX), Y11

next:
	VMOVUPS (DI), Y0
	VMULPS Y10, Y0, Y1
	VFMADD213PS Y9, Y8, Y0
	EXP
	VADDPS Y3, Y4, Y4
	VDIVPS Y4, Y0, Y0
	VADDPS Y11, Y0, Y0
	VMOVUPS Y0, (DI)
	ADDQ $32, DI
	SUBQ $8, CX
	JA   next
	VZEROUPPER
	RET
