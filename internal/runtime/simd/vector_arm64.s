#include "textflag.h"
#include "neon.h"

#define ZERO 5
#define ONE 6

// What lies between BEGIN and END turns four elements of a, b and c, in V0 to V2, into those of out, in V0.
#define BEGIN \
	MOVD out_base+0(FP), R0; \
	MOVD out_len+8(FP), R1; \
	MOVD a_base+24(FP), R2; \
	MOVD b_base+48(FP), R3; \
	MOVD c_base+72(FP), R4; \
	VEOR V5.B16, V5.B16, V5.B16; \
	FMOVS $1.0, F6; \
	VDUP V6.S[0], V6.S4; \
next: \
	VLD1.P 16(R2), [V0.S4]; \
	VLD1.P 16(R3), [V1.S4]; \
	VLD1.P 16(R4), [V2.S4]

#define END \
	VST1.P [V0.S4], 16(R0); \
	SUBS $4, R1; \
	BHI  next; \
	RET

#define TRUTH VAND V6.B16, V0.B16, V0.B16

TEXT ·vectorAdd(SB), NOSPLIT, $0-96
	BEGIN
	FADD4(0, 1, 0)
	END

TEXT ·vectorSub(SB), NOSPLIT, $0-96
	BEGIN
	FSUB4(0, 1, 0)
	END

TEXT ·vectorMul(SB), NOSPLIT, $0-96
	BEGIN
	FMUL4(0, 1, 0)
	END

TEXT ·vectorDiv(SB), NOSPLIT, $0-96
	BEGIN
	FDIV4(0, 1, 0)
	END

TEXT ·vectorMin(SB), NOSPLIT, $0-96
	BEGIN
	FMIN4(0, 1, 0)
	END

TEXT ·vectorMax(SB), NOSPLIT, $0-96
	BEGIN
	FMAX4(0, 1, 0)
	END

TEXT ·vectorNeg(SB), NOSPLIT, $0-96
	BEGIN
	FNEG4(0, 0)
	END

TEXT ·vectorAbs(SB), NOSPLIT, $0-96
	BEGIN
	FABS4(0, 0)
	END

TEXT ·vectorFloor(SB), NOSPLIT, $0-96
	BEGIN
	FRINTM4(0, 0)
	END

TEXT ·vectorSqrt(SB), NOSPLIT, $0-96
	BEGIN
	FSQRT4(0, 0)
	END

TEXT ·vectorLess(SB), NOSPLIT, $0-96
	BEGIN
	FCMGT4(1, 0, 0)
	TRUTH
	END

TEXT ·vectorLessEqual(SB), NOSPLIT, $0-96
	BEGIN
	FCMGE4(1, 0, 0)
	TRUTH
	END

TEXT ·vectorEqual(SB), NOSPLIT, $0-96
	BEGIN
	FCMEQ4(0, 1, 0)
	TRUTH
	END

TEXT ·vectorIsFinite(SB), NOSPLIT, $0-96
	BEGIN
	FSUB4(0, 0, 0)
	FCMEQ4(0, ZERO, 0)
	TRUTH
	END

TEXT ·vectorNot(SB), NOSPLIT, $0-96
	BEGIN
	FSUB4(ONE, 0, 0)
	END

TEXT ·vectorSelect(SB), NOSPLIT, $0-96
	BEGIN
	FCMEQ4(0, ZERO, 0)
	VBSL V1.B16, V2.B16, V0.B16
	END

TEXT ·vectorAddProduct(SB), NOSPLIT, $0-96
	BEGIN
	FMUL4(1, 2, 1)
	FADD4(0, 1, 0)
	END

TEXT ·fill(SB), NOSPLIT, $0-28
	MOVD  out_base+0(FP), R0
	MOVD  out_len+8(FP), R1
	FMOVS value+24(FP), F0
	VDUP  V0.S[0], V0.S4
	ADD   R1<<2, R0, R1
	SUB   $16, R1

next:
	VST1.P [V0.S4], 16(R0)
	CMP  R1, R0
	BLO  next
	VST1 [V0.S4], (R1)
	RET

TEXT ·sum(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V1.B16, V1.B16, V1.B16

next:
	VLD1.P 32(R0), [V2.S4, V3.S4]
	FADD4(0, 2, 0)
	FADD4(1, 3, 1)
	SUBS $8, R1
	BHI  next
	FADD4(0, 1, 0)
	VEXT $8, V0.B16, V0.B16, V1.B16
	FADD4(0, 1, 0)
	VDUP V0.S[1], V1.S4
	FADD4(0, 1, 0)
	FMOVS F0, ret+24(FP)
	RET

TEXT ·greatest(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	ADD  R1<<2, R0, R1
	SUB  $16, R1
	VLD1 (R1), [V0.S4]

next:
	VLD1.P 16(R0), [V1.S4]
	FMAX4(0, 1, 0)
	CMP  R1, R0
	BLO  next
	FMAXV4(0, 0)
	FMOVS F0, ret+24(FP)
	RET

TEXT ·widen(SB), NOSPLIT, $0-48
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD bytes_base+24(FP), R2

next:
	FMOVS.P 4(R2), F0
	VUXTL V0.B8, V0.H8
	VUXTL V0.H4, V0.S4
	SCVTF4(0, 0)
	END
