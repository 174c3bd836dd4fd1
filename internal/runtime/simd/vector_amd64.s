#include "textflag.h"

#define B (DX)(AX*4)
#define C (BX)(AX*4)
#define ZERO Y5
#define ONE Y6
#define SIGN Y7

// The predicates of VCMPPS.
#define EQUAL 0
#define LESS 1
#define LESS_EQUAL 2
#define UNORDERED 3

// What lies between BEGIN and END turns one vector of a, in Y0, into that of out.
#define BEGIN \
	MOVQ out_base+0(FP), DI; \
	MOVQ out_len+8(FP), CX; \
	MOVQ a_base+24(FP), SI; \
	MOVQ b_base+48(FP), DX; \
	MOVQ c_base+72(FP), BX; \
	XORQ AX, AX; \
	VXORPS ZERO, ZERO, ZERO; \
	VBROADCASTSS one<>(SB), ONE; \
	VBROADCASTSS sign<>(SB), SIGN; \
next: \
	VMOVUPS (SI)(AX*4), Y0

#define END \
	VMOVUPS Y0, (DI)(AX*4); \
	ADDQ $8, AX; \
	CMPQ AX, CX; \
	JB   next; \
	VZEROUPPER; \
	RET

#define COMPARE(predicate, with) VCMPPS $predicate, with, Y0, Y0; VANDPS ONE, Y0, Y0

// The mask of a comparison that holds is a NaN.
#define KEEPING_NAN(extreme, with) VCMPPS $UNORDERED, with, Y0, Y1; extreme with, Y0, Y0; VORPS Y1, Y0, Y0

DATA one<>(SB)/4, $0x3f800000
GLOBL one<>(SB), RODATA, $4
DATA sign<>(SB)/4, $0x80000000
GLOBL sign<>(SB), RODATA, $4

TEXT ·vectorAdd(SB), NOSPLIT, $0-96
	BEGIN
	VADDPS B, Y0, Y0
	END

TEXT ·vectorSub(SB), NOSPLIT, $0-96
	BEGIN
	VSUBPS B, Y0, Y0
	END

TEXT ·vectorMul(SB), NOSPLIT, $0-96
	BEGIN
	VMULPS B, Y0, Y0
	END

TEXT ·vectorDiv(SB), NOSPLIT, $0-96
	BEGIN
	VDIVPS B, Y0, Y0
	END

TEXT ·vectorMin(SB), NOSPLIT, $0-96
	BEGIN
	KEEPING_NAN(VMINPS, B)
	END

TEXT ·vectorMax(SB), NOSPLIT, $0-96
	BEGIN
	KEEPING_NAN(VMAXPS, B)
	END

TEXT ·vectorNeg(SB), NOSPLIT, $0-96
	BEGIN
	VXORPS SIGN, Y0, Y0
	END

TEXT ·vectorAbs(SB), NOSPLIT, $0-96
	BEGIN
	VANDNPS Y0, SIGN, Y0
	END

TEXT ·vectorFloor(SB), NOSPLIT, $0-96
	BEGIN
	VROUNDPS $9, Y0, Y0
	END

TEXT ·vectorSqrt(SB), NOSPLIT, $0-96
	BEGIN
	VSQRTPS Y0, Y0
	END

TEXT ·vectorLess(SB), NOSPLIT, $0-96
	BEGIN
	COMPARE(LESS, B)
	END

TEXT ·vectorLessEqual(SB), NOSPLIT, $0-96
	BEGIN
	COMPARE(LESS_EQUAL, B)
	END

TEXT ·vectorEqual(SB), NOSPLIT, $0-96
	BEGIN
	COMPARE(EQUAL, B)
	END

TEXT ·vectorIsFinite(SB), NOSPLIT, $0-96
	BEGIN
	VSUBPS Y0, Y0, Y0
	COMPARE(EQUAL, ZERO)
	END

TEXT ·vectorNot(SB), NOSPLIT, $0-96
	BEGIN
	VSUBPS Y0, ONE, Y0
	END

TEXT ·vectorSelect(SB), NOSPLIT, $0-96
	BEGIN
	VCMPPS $EQUAL, ZERO, Y0, Y0
	VMOVUPS B, Y1
	VBLENDVPS Y0, C, Y1, Y0
	END

TEXT ·vectorAddProduct(SB), NOSPLIT, $0-96
	BEGIN
	VMOVUPS B, Y1
	VMULPS C, Y1, Y1
	VADDPS Y1, Y0, Y0
	END

TEXT ·fill(SB), NOSPLIT, $0-28
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	VBROADCASTSS value+24(FP), Y0
	LEAQ -32(DI)(CX*4), CX

next:
	VMOVUPS Y0, (DI)
	ADDQ $32, DI
	CMPQ DI, CX
	JB   next
	VMOVUPS Y0, (CX)
	VZEROUPPER
	RET

TEXT ·sum(SB), NOSPLIT, $0-28
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	VXORPS Y0, Y0, Y0

next:
	VADDPS (SI), Y0, Y0
	ADDQ $32, SI
	SUBQ $8, CX
	JA   next
	VEXTRACTF128 $1, Y0, X1
	VADDPS X1, X0, X0
	VMOVHLPS X0, X0, X1
	VADDPS X1, X0, X0
	VMOVSHDUP X0, X1
	VADDSS X1, X0, X0
	VMOVSS X0, ret+24(FP)
	VZEROUPPER
	RET

TEXT ·greatest(SB), NOSPLIT, $0-28
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	LEAQ -32(SI)(CX*4), CX
	VMOVUPS (CX), Y0

next:
	KEEPING_NAN(VMAXPS, (SI))
	ADDQ $32, SI
	CMPQ SI, CX
	JB   next
	VPERM2F128 $1, Y0, Y0, Y2
	KEEPING_NAN(VMAXPS, Y2)
	VPERMILPS $0x4e, Y0, Y2
	KEEPING_NAN(VMAXPS, Y2)
	VMOVSHDUP Y0, Y2
	KEEPING_NAN(VMAXPS, Y2)
	VMOVSS X0, ret+24(FP)
	VZEROUPPER
	RET

TEXT ·widen(SB), NOSPLIT, $0-48
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ bytes_base+24(FP), SI
	XORQ AX, AX

next:
	VPMOVZXBD (SI)(AX*1), Y0
	VCVTDQ2PS Y0, Y0
	END

// A blend looks at the highest bit, to which a shift brings the bit of an offset that tells its vector.
TEXT ·pick(SB), NOSPLIT, $0-72
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ source_base+24(FP), SI
	MOVQ groups_base+48(FP), DX
	XORQ AX, AX

next:
	VMOVDQU (DX), Y3
	MOVL 32(DX), BX
	ADDQ $36, DX
	VPERMPS (SI)(BX*4), Y3, Y0
	VPERMPS 32(SI)(BX*4), Y3, Y1
	VPERMPS 64(SI)(BX*4), Y3, Y2
	VPSLLD $28, Y3, Y4
	VBLENDVPS Y4, Y1, Y0, Y0
	VPSLLD $27, Y3, Y4
	VBLENDVPS Y4, Y2, Y0, Y0
	END

// PAIR loads four elements of two columns, one into each half.
#define PAIR(offset, first, low, whole) \
	MOVL (4*first)(DX), AX; \
	MOVL (4*first+16)(DX), BX; \
	VMOVUPS offset(SI)(AX*4), low; \
	VINSERTF128 $1, offset(SI)(BX*4), whole, whole

#define STORE_ROW(order, a, b) VSHUFPS $order, b, a, Y0; VMOVUPS Y0, (DI); LEAQ (DI)(CX*4), DI

#define FOUR_ROWS(offset) \
	PAIR(offset, 0, X0, Y0); \
	PAIR(offset, 1, X1, Y1); \
	PAIR(offset, 2, X2, Y2); \
	PAIR(offset, 3, X3, Y3); \
	VUNPCKLPS Y1, Y0, Y4; \
	VUNPCKLPS Y3, Y2, Y5; \
	VUNPCKHPS Y1, Y0, Y6; \
	VUNPCKHPS Y3, Y2, Y7; \
	STORE_ROW(0x44, Y4, Y5); \
	STORE_ROW(0xee, Y4, Y5); \
	STORE_ROW(0x44, Y6, Y7); \
	STORE_ROW(0xee, Y6, Y7)

TEXT ·transpose(SB), NOSPLIT, $0-32
	MOVQ out+0(FP), DI
	MOVQ width+8(FP), CX
	MOVQ source+16(FP), SI
	MOVQ starts+24(FP), DX
	FOUR_ROWS(0)
	FOUR_ROWS(16)
	VZEROUPPER
	RET
