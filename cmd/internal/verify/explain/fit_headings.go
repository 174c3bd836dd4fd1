package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

// headings finds, for each episode, the angle by which the reference is turned. A term is a sinusoid of it.
func (f *fitter) headings() {
	terms := slices.DeleteFunc(f.wrongTerms(), func(g *group) bool {
		return !strings.Contains(g.term.Formula, contract.RefAnchorQuat)
	})
	if len(terms) == 0 || !f.wants(finding.Anchor) {
		return
	}
	turned := func(angles ...float64) candidate {
		degrees := lists.Map(angles, func(angle float64) string {
			return fmt.Sprintf("%.3g°", math.Remainder(angle*origin.Degree, 360))
		})
		yawed := faults.OnInputs(ir.Observe, faults.Yawed(angles, f.caller.ScalarLast), contract.RefAnchorQuat)
		return rewire(finding.Anchor, len(angles), yawed,
			"the reference is not aligned to the starting heading: it is turned by %s", some(degrees, ", "))
	}
	// A quaternion follows half the angle, and a matrix all of it.
	for _, whole := range []float64{math.Pi, 2 * math.Pi} {
		recorded, none := joined(terms)
		quarter, half := f.probe(turned(whole/2), terms), f.probe(turned(whole), terms)
		if quarter == nil || half == nil {
			return
		}
		cosine := lists.Map(series.Minus(none, half), func(v float64) float64 { return v / 2 })
		fixed := series.Minus(none, cosine)
		var angles []float64
		for _, start := range slices.Compact(slices.Clone(f.starts[:f.length])) {
			own := series.Minus(recorded, fixed)
			for i := range own {
				if f.starts[i%f.length] != start {
					own[i] = math.NaN()
				}
			}
			a, b := series.Solve(own, cosine, series.Minus(quarter, fixed))
			angles = append(angles, math.Atan2(b, a)*whole/math.Pi)
		}
		if !slices.ContainsFunc(angles, math.IsNaN) {
			f.offer(turned(angles...))
		}
	}
}
