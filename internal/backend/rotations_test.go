package backend_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func product(a, b []float64) []float64 {
	c := make([]float64, 9)
	for i := range c {
		for k := range 3 {
			c[i] += a[i/3*3+k] * b[k*3+i%3]
		}
	}
	return c
}

// exponential gives the matrix of a rotation vector by the power series, which has no singular point.
func exponential(v ...float64) []float64 {
	skew := []float64{0, -v[2], v[1], v[2], 0, -v[0], -v[1], v[0], 0}
	term := []float64{1, 0, 0, 0, 1, 0, 0, 0, 1}
	sum := slices.Clone(term)
	for n := 1.0; n < 60; n++ {
		term = product(term, skew)
		for i := range term {
			term[i] /= n
			sum[i] += term[i]
		}
	}
	return sum
}

// sixOf picks two rows or columns of a matrix, and stretches and shears them as a network's output would be.
func sixOf(m []float64, first, second [3]int, places [6]int) []float64 {
	six := make([]float64, 6)
	for i := range 3 {
		six[places[i]] = 3 * m[first[i]]
		six[places[3+i]] = 0.5*m[second[i]] - 0.4*m[first[i]]
	}
	return six
}

func TestRotationsAtTheirSingularPoints(t *testing.T) {
	t.Parallel()
	inOrder := [6]int{0, 1, 2, 3, 4, 5}
	layouts := map[string]func(m []float64) []float64{
		"top_rows":   func(m []float64) []float64 { return sixOf(m, [3]int{0, 1, 2}, [3]int{3, 4, 5}, inOrder) },
		"xy_columns": func(m []float64) []float64 { return sixOf(m, [3]int{0, 3, 6}, [3]int{1, 4, 7}, inOrder) },
		"xz_columns": func(m []float64) []float64 { return sixOf(m, [3]int{0, 3, 6}, [3]int{2, 5, 8}, inOrder) },
		"xy_rows": func(m []float64) []float64 {
			return sixOf(m, [3]int{0, 3, 6}, [3]int{1, 4, 7}, [6]int{0, 2, 4, 1, 3, 5})
		},
	}
	overlay := `signals: v: {type: "array", shape: [3], source: "given"}
		inputs: obs: terms: [{name: "turn", formula: "matrix(quat_from_rotvec(v))"}]
		inputs: back: terms: [{name: "back", formula: "rotvec(quat_from_rotvec(v))"}]
		inputs: angles: terms: [{name: "angles", formula: "matrix(quat_from_rpy(v))"}]`
	for layout := range layouts {
		overlay += strings.ReplaceAll(`
			signals: six_L: {type: "array", shape: [6], source: "given"}
			inputs: L: terms: [{name: "from_L", formula: "matrix(quat_from_rot6d(six_L, L))"}]`, "L", layout)
	}
	loaded := testkit.Load(t, variant(t, overlay))

	const pi, third = math.Pi, 2 * math.Pi / 3
	diagonal, equal := pi/math.Sqrt2, third/math.Sqrt(3)
	vectors := [][]float64{
		{0, 0, 0}, {1e-30, 0, 0}, {0, 1e-12, 0}, {1e-7, -2e-7, 3e-7}, {1e-3, 0, -1e-3},
		{pi, 0, 0}, {0, pi, 0}, {0, 0, -pi}, {diagonal, -diagonal, 0}, {0, diagonal, diagonal}, {equal, equal, equal},
		{pi - 1e-4, 0, 0}, {0, pi + 1e-4, 0}, {0, pi / 2, 0}, {0, 0, 2 * pi}, {4, -3, 2},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		vectors = append(vectors, []float64{2 * random.NormFloat64(), random.NormFloat64(), random.NormFloat64()})
	}
	testkit.EachEngine(t, func(t *testing.T, via string) {
		rig := testkit.Start(t, via, loaded.Controller, lower.Caller{Joints: []string{"a", "b", "c"}})
		var given values
		for _, v := range vectors {
			turn := exponential(v...)
			given = values{"v": v}
			angles := product(exponential(0, 0, v[2]), product(exponential(0, v[1], 0), exponential(v[0], 0, 0)))
			want := values{"obs": turn, "back": turn, "angles": angles}
			for layout, six := range layouts {
				given["six_"+layout], want[layout] = six(turn), turn
			}
			got, refusal := rig.Step(ir.Observe, given)
			if refusal != "" {
				t.Fatalf("%v: %s", v, refusal)
			}
			back := got["back"]
			isSmall := slices.Max(v) < 0.1 && slices.Min(v) > -0.1
			keepsDigits := gocmp.Equal(v, back, cmpopts.EquateApprox(1e-6, 1e-35))
			if math.Hypot(math.Hypot(back[0], back[1]), back[2]) > pi+1e-6 || isSmall && !keepsDigits {
				t.Errorf("%v comes back as %v", v, back)
			}
			got["back"] = exponential(back...)
			if diff := gocmp.Diff(want, got, cmpopts.EquateApprox(0, 3e-6)); diff != "" {
				t.Errorf("%v (-want +got):\n%s", v, diff)
			}
		}
		for _, degenerate := range [][]float64{{0, 0, 0, 0, 1, 0}, {2, 0, 0, -1, 0, 0}} {
			given["six_top_rows"] = degenerate
			if _, refusal := rig.Step(ir.Observe, given); !strings.Contains(refusal, "from_top_rows") {
				t.Errorf("%v is no rotation, but the refusal is %q", degenerate, refusal)
			}
		}
	})
}
