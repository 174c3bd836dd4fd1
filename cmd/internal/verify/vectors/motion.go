package vectors

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// awkwardRotations are wxyz: a negative w for no turn and for a quarter turn, and four half turns.
var awkwardRotations = []spatial.Quaternion{
	{-1, 0, 0, 0}, {-math.Sqrt2 / 2, 0, 0, -math.Sqrt2 / 2},
	{0, 0, 0, 1}, {0, 1, 0, 0}, {0, 0.6, 0.8, 0}, {0, 0.48, -0.6, 0.64},
}

// draw gives the values of one tick. It is called again if the controller refuses them.
type draw func() stimulus

// episodes plans the trace. One episode ends with the operator idle and one in motion, since
// what outlives a reset shows only if it differs from its initial value.
func (g *generator) episodes(remembered int) [][]draw {
	if remembered > shortMemory {
		remembered = extraTicks
	}
	moving := func(ticks int) []draw { return slices.Repeat([]draw{g.moving}, ticks) }
	var awkward []draw
	for _, rotation := range awkwardRotations {
		awkward = append(awkward, func() stimulus { return g.rotated(rotation) })
	}
	idle := []draw{g.idle, g.idle}
	return append([][]draw{
		slices.Concat([]draw{g.standing}, moving(remembered+extraTicks), idle, moving(2), awkward, idle),
		slices.Concat([]draw{g.onFirstFrame}, moving(extraTicks-1), []draw{g.withZeros, g.moving}),
		slices.Concat(moving(2), g.extremes(), moving(1)),
		g.runaway(),
	}, g.onConditions()...)
}

// signals gives every signal a value.
func (g *generator) signals(fill func(port *ir.Port, row []float64)) values {
	all := values{}
	for _, port := range g.ports {
		all[port.Name] = make([]float64, port.Shape.Size())
		for row := range slices.Chunk(all[port.Name], port.Shape[len(port.Shape)-1]) {
			fill(port, row)
		}
	}
	return all
}

// outputs gives every output a value.
func (g *generator) outputs(draw func() float64) values {
	all := values{}
	for _, port := range g.Program.FromNetworks() {
		for range port.Shape.Size() {
			all[port.Name] = append(all[port.Name], draw())
		}
	}
	return all
}

// setPose fills a row of joint positions, in the caller's order and, on the robot, as the motors read them.
func (g *generator) setPose(port *ir.Port, row []float64, of func(*pb.Joint) float64) {
	for joint, place := range g.binding.Places {
		row[place] = of(g.Contract.Robot.Joints[joint])
		if g.caller.OnRobot && port.Name == contract.JointPos {
			row[place] = contract.Reading(g.Contract.Deployment.Motors[place], row[place])
		}
	}
}

func (g *generator) setQuaternion(row []float64, q spatial.Quaternion) {
	if g.caller.ScalarLast {
		copy(row, q.XYZW())
	} else {
		copy(row, q[:])
	}
}

func isPose(port *ir.Port) bool {
	return port.Name == contract.JointPos || port.Name == "ref."+contract.JointPos
}

// restingPosition is a joint's default, or the middle of its limits if the contract has none.
func restingPosition(joint *pb.Joint) float64 {
	low, high := contract.Bounds(joint.Limits)
	switch {
	case !joint.Q0Unknown:
		return joint.Q0
	case math.IsInf(high-low, 0):
		return min(max(0, low), high)
	}
	return (low + high) / 2
}

// standing is level and at rest in the default pose.
func (g *generator) standing() stimulus {
	signals := g.signals(func(port *ir.Port, row []float64) {
		if isPose(port) {
			g.setPose(port, row, restingPosition)
		} else if g.signal(port).Type == pb.Signal_QUATERNION {
			g.setQuaternion(row, spatial.Identity())
		}
	})
	return stimulus{signals, g.outputs(func() float64 { return 0 })}
}

// short keeps the file readable.
func short(v float64) float64 { return math.Round(v*1e4) / 1e4 }

// moving has every value unlike every other, and each joint anywhere in its range.
func (g *generator) moving() stimulus { return stimulus{g.movingSignals(), g.movingOutputs()} }

func (g *generator) movingOutputs() values {
	return g.outputs(func() float64 { return short(g.random.NormFloat64()) })
}

func (g *generator) movingSignals() values {
	return g.signals(func(port *ir.Port, row []float64) {
		for i := range row {
			row[i] = g.anyValue(port)
		}
		if isPose(port) {
			g.setPose(port, row, func(joint *pb.Joint) float64 {
				low, high := contract.Bounds(joint.Limits)
				low, high = max(low, restingPosition(joint)-math.Pi), min(high, restingPosition(joint)+math.Pi)
				return short(low + (high-low)*g.random.Float64())
			})
		} else if g.signal(port).Type == pb.Signal_QUATERNION {
			length := spatial.Length(row)
			for i := range row {
				row[i] /= length
			}
		}
	})
}

// anyValue draws one element of a signal. An integer is small, as a network may look it up in a table.
func (g *generator) anyValue(port *ir.Port) float64 {
	switch {
	case port.DType == ir.Bool:
		return float64(g.random.IntN(2))
	case port.DType == ir.Int64:
		return float64(g.random.IntN(4))
	case port.Random == ir.Uniform:
		return short(g.random.Float64())
	}
	return short(g.random.NormFloat64())
}

// onFirstFrame has a reference in the model give its first frame again, as a real one does on the tick of a reset.
func (g *generator) onFirstFrame() stimulus {
	now := g.moving()
	for name, primed := range g.primed {
		copy(now.outputs[name], primed)
	}
	return now
}

// idle moves while what an operator gives is zero.
func (g *generator) idle() stimulus {
	now := g.moving()
	for _, port := range g.ports {
		if signal := g.signal(port); signal.Source == pb.Signal_GIVEN && signal.Type == pb.Signal_ARRAY {
			clear(now.signals[port.Name])
		}
	}
	return now
}

func (g *generator) rotated(q spatial.Quaternion) stimulus {
	now := g.moving()
	for _, port := range g.ports {
		if g.signal(port).Type == pb.Signal_QUATERNION {
			g.setQuaternion(now.signals[port.Name][:4], q)
		}
	}
	return now
}

// withZeros has outputs of exactly zero, which some loops take for missing ones.
func (g *generator) withZeros() stimulus {
	now := g.moving()
	for _, values := range now.outputs {
		values[0] = 0
	}
	return now
}
