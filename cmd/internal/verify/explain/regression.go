package explain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// regression finds the scales and offsets of a network's inputs under which it gives some outputs. It looks through
// the network at inputs that a log does not have.
type regression struct {
	network *network.Network
	// name is that of one of the model's networks, and output that of the tensor which is compared.
	name, output string
	passes       []pass
	// recurrent lists the inputs that are carried from one pass to the next.
	recurrent []*pb.Recurrent
}

// pass is one run of the network. wanted is nil if its output is not known.
type pass struct {
	inputs  map[string][]float64
	wanted  []float64
	isReset bool
}

// knob is one number to fit: a scale less 1, or an offset, of some places in an input or, if that is "", in the output.
type knob struct {
	input    string
	places   []int
	isOffset bool
	// skipsResets is for a fed-back action, which is no action on a reset tick.
	skipsResets bool
}

// setting is a value for each of some knobs, and the sum of squares that is left under them.
type setting struct {
	values, doubts []float64
	squares        float64
}

// turn applies the knobs of one tensor.
func (p pass) turn(tensor []float64, name string, knobs []knob, values []float64) []float64 {
	turned := slices.Clone(tensor)
	for i, k := range knobs {
		if k.input != name || values[i] == 0 || k.skipsResets && p.isReset {
			continue
		}
		for _, place := range k.places {
			if k.isOffset {
				turned[place] += values[i]
			} else {
				turned[place] += values[i] * tensor[place]
			}
		}
	}
	return turned
}

// errors gives by how much the network misses each wanted value.
func (r *regression) errors(knobs []knob, values []float64) (all []float64) {
	for i, p := range r.passes {
		for name, input := range p.inputs {
			r.network.Input(name).Set(p.turn(input, name, knobs, values))
		}
		for _, link := range r.recurrent {
			if i > 0 && !p.isReset {
				r.network.Input(link.Input).Set(r.network.Output(link.Output).Values())
			}
		}
		given := series.Unknown(len(p.wanted))
		if r.network.Run(r.name) == nil {
			given = p.turn(r.network.Output(r.output).Values(), "", knobs, values)
		}
		all = append(all, series.Minus(given, p.wanted)...)
	}
	return all
}

// squares is infinite if the network fails.
func (r *regression) squares(knobs []knob, values []float64) (misses []float64, sum float64) {
	misses = r.errors(knobs, values)
	if sum = floats.Dot(misses, misses); math.IsNaN(sum) {
		return misses, math.Inf(1)
	}
	return misses, sum
}

// bestSigns gives values to start from. The steps would not reach a turned sign, so a few scales try each.
func (r *regression) bestSigns(knobs []knob) []float64 {
	const most = 4
	best, least := make([]float64, len(knobs)), math.Inf(1)
	for signs := 0; len(knobs) <= most && !knobs[0].isOffset && signs < 1<<len(knobs); signs++ {
		values := make([]float64, len(knobs))
		for i := range values {
			values[i] = -2 * float64(signs>>i&1)
		}
		if _, squares := r.squares(knobs, values); squares < least {
			best, least = values, squares
		}
	}
	return best
}

// fit takes Levenberg-Marquardt steps from a start, for as long as each leaves less than a share of the error.
func (r *regression) fit(knobs []knob, start []float64, mostSteps int, share float64) setting {
	best := setting{values: start, doubts: make([]float64, len(knobs))}
	var misses []float64
	misses, best.squares = r.squares(knobs, start)
	damping := 1e-4
	for step := 0; step < mostSteps && len(misses) > len(knobs); step++ {
		before := best.squares
		normal, gradient := r.linearise(knobs, best.values, misses)
		for attempt := 0; attempt < 6 && best.squares == before; attempt++ {
			values := dampedStep(normal, gradient, best.values, damping)
			damping *= 10
			if next, squares := r.squares(knobs, values); squares < before {
				misses, best.values, best.squares = next, values, squares
				damping /= 50
			}
		}
		for i := range knobs {
			best.doubts[i] = math.Sqrt(best.squares / normal.At(i, i))
		}
		if !(best.squares < share*before) {
			break
		}
	}
	return best
}

// linearise gives the normal equations at some values, by differences.
func (r *regression) linearise(knobs []knob, values, misses []float64) (*mat.SymDense, *mat.VecDense) {
	const nudge = 2e-3
	slopes := mat.NewDense(len(knobs), len(misses), nil)
	for i := range knobs {
		nudged := slices.Clone(values)
		nudged[i] += nudge
		row := series.Minus(r.errors(knobs, nudged), misses)
		floats.Scale(1/nudge, row)
		slopes.SetRow(i, row)
	}
	var normal mat.SymDense
	var gradient mat.VecDense
	normal.SymOuterK(1, slopes)
	gradient.MulVec(slopes, mat.NewVecDense(len(misses), misses))
	return &normal, &gradient
}

// dampedStep gives the values as they are if the equations have no solution.
func dampedStep(normal *mat.SymDense, gradient *mat.VecDense, values []float64, damping float64) []float64 {
	damped := mat.NewSymDense(len(values), nil)
	damped.CopySym(normal)
	for i := range values {
		// The constant holds a knob that has no effect where it is.
		damped.SetSym(i, i, normal.At(i, i)*(1+damping)+1e-6)
	}
	var factors mat.Cholesky
	var step mat.VecDense
	if !factors.Factorize(damped) || factors.SolveVecTo(&step, gradient) != nil {
		return values
	}
	return series.Minus(values, step.RawVector().Data)
}

// line gives that of one knob, with as few digits as its doubt allows.
func (s setting) line(k knob, at int) origin.Line {
	doubt := s.doubts[at] + 1e-5
	if k.isOffset {
		return origin.Line{Slope: 1, Offset: series.Plainest(s.values[at], doubt, 0)}
	}
	return origin.Line{Slope: series.Plainest(1+s.values[at], doubt, 1, -1, 0, origin.Degree, 1/origin.Degree)}
}
