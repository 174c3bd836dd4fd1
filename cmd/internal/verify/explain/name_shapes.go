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
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// isOffByTurns reports whether a column is its own angle, but for whole turns.
func isOffByTurns(c *column, turn float64) bool {
	shape := c.shape()
	isShifted := shape.Offset != 0 && math.Abs(math.Remainder(shape.Offset, turn)) < 1e-3*turn
	return shape.Fits() && (shape.Turn > 0 || isShifted)
}

// wraps is for angles that are off by whole turns.
func (f *fitter) wraps() {
	ranges := []struct{ formula, wording string }{
		{"(%s %% (2 * pi))", "from 0 to 2π"},
		{"wrap(%s)", "from -π to π"},
	}
	for _, g := range f.wrongTerms() {
		var wrapped []string
		for _, c := range g.wrongNewest() {
			scale := 1.0
			if len(g.term.Scale) > 0 {
				scale = math.Abs(g.term.Scale[c.element%len(g.term.Scale)])
			}
			if isOffByTurns(c, 2*math.Pi*scale) {
				wrapped = append(wrapped, g.labels[c.element])
			}
		}
		if wrapped == nil {
			continue
		}
		for _, r := range ranges {
			parts := lists.Map(ir.Span(0, len(g.labels)), func(i int) string {
				if slices.Contains(wrapped, g.labels[i]) {
					return fmt.Sprintf(r.formula, element(g.term.Formula, i))
				}
				return element(g.term.Formula, i)
			})
			const wording = "%s is off by whole turns in %s, as it is wrapped to the range %s"
			whole := fmt.Sprintf(r.formula, "("+g.term.Formula+")")
			for _, formula := range []string{whole, "vec(" + strings.Join(parts, ", ") + ")"} {
				f.offer(edit(finding.AngleRange, 1, func(c *pb.Contract) { g.in(c).Formula = formula },
					wording, g.name, some(wrapped, ", "), r.wording))
			}
		}
	}
}

// roundingRules are the ways in which a value $1 becomes a whole number.
var roundingRules = []struct{ formula, wording string }{
	{"round($1)", "rounded to"},
	{"sign($1) * floor(abs($1))", "cut off, as by a cast to an integer, and so rounded towards zero to"},
	{"floor($1)", "rounded down to"},
	{"ceil($1)", "rounded up to"},
}

// stepOf gives what a group's wrong columns are rounded to, or 0.
func stepOf(g *group) float64 {
	var steps []float64
	for _, c := range g.wrongNewest() {
		if step := c.shape().Step; step > 0 {
			steps = append(steps, step)
		}
	}
	if steps == nil {
		return 0
	}
	return series.Median(steps)
}

func wordStep(step float64) string {
	switch step {
	case 1:
		return "whole numbers"
	case 1 / origin.Degree:
		return "whole degrees"
	}
	return fmt.Sprintf("multiples of %.4g", step)
}

// roundings is for a term or a target whose values lie on a grid.
func (f *fitter) roundings() {
	for _, g := range f.wrong {
		step := stepOf(g)
		if step == 0 || g.term == nil && !g.isTarget() {
			continue
		}
		for _, rule := range roundingRules {
			change := edit(finding.Precision, 1, func(c *pb.Contract) { roundGroup(c, g, rule.formula, step) },
				"%s is %s %s", g.name, rule.wording, wordStep(step))
			change.fix = "keep all of its digits. If only the log rounds it, print more decimals"
			f.offer(change)
		}
	}
}

// roundGroup rounds a term, or the target of each joint that is wrong, by a rule.
func roundGroup(c *pb.Contract, g *group, rule string, step float64) {
	onGrid := func(step float64) string {
		size := contract.Number(step)
		return "(" + strings.ReplaceAll(rule, "$1", "$1 / "+size) + ") * " + size
	}
	if g.term == nil {
		for _, column := range g.wrongNewest() {
			faults.InChannel(contract.ByName(c.Robot.Joints)[g.labels[column.element]], g.channel, onGrid(step))
		}
		return
	}
	if len(g.term.Scale) > 0 {
		step /= math.Abs(g.term.Scale[0])
	}
	g.in(c).Formula = strings.ReplaceAll(onGrid(step), "$1", "("+g.term.Formula+")")
}
