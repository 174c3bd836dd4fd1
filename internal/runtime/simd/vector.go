//go:build amd64 || arm64

package simd

func init() {
	if !hasVectors() {
		return
	}
	Add.vector = vectorAdd
	Sub.vector = vectorSub
	Mul.vector = vectorMul
	Div.vector = vectorDiv
	Min.vector = vectorMin
	Max.vector = vectorMax
	Neg.vector = vectorNeg
	Abs.vector = vectorAbs
	Floor.vector = vectorFloor
	Sqrt.vector = vectorSqrt
	Less.vector = vectorLess
	LessEqual.vector = vectorLessEqual
	Equal.vector = vectorEqual
	IsFinite.vector = vectorIsFinite
	Not.vector = vectorNot
	Select.vector = vectorSelect
	AddProduct.vector = vectorAddProduct
	vectorFill, vectorSum, vectorGreatest = fill, sum, greatest
	vectorWiden = widen
}

func vectorAdd(out, a, b, c []float32)
func vectorSub(out, a, b, c []float32)
func vectorMul(out, a, b, c []float32)
func vectorDiv(out, a, b, c []float32)
func vectorMin(out, a, b, c []float32)
func vectorMax(out, a, b, c []float32)
func vectorNeg(out, a, b, c []float32)
func vectorAbs(out, a, b, c []float32)
func vectorFloor(out, a, b, c []float32)
func vectorSqrt(out, a, b, c []float32)
func vectorLess(out, a, b, c []float32)
func vectorLessEqual(out, a, b, c []float32)
func vectorEqual(out, a, b, c []float32)
func vectorIsFinite(out, a, b, c []float32)
func vectorNot(out, a, b, c []float32)
func vectorSelect(out, a, b, c []float32)
func vectorAddProduct(out, a, b, c []float32)

// fill and greatest take any length of at least one vector, as their last may overlap the one before.
func fill(out []float32, value float32)
func greatest(x []float32) float32
func sum(x []float32) float32
func widen(out []float32, bytes []byte)
