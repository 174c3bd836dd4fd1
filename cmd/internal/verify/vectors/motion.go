package vectors

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// awkwardTurns are wxyz: a negative w for no turn and for a quarter turn, and four half turns.
var awkwardTurns = [][]float64{{-1, 0, 0, 0}, {-math.Sqrt2 / 2, 0, 0, -math.Sqrt2 / 2}, {0, 0, 0, 1}, {0, 1, 0, 0}, {0, 0.6, 0.8, 0}, {0, 0.48, -0.6, 0.64}}

// episodes plans the trace. One episode ends with the operator idle and one in motion, since
// what outlives a reset shows only if it differs from its initial value.
func (m *maker) episodes(remembered int) [][]func() moment {
	if remembered > shortMemory {
		remembered = settling
	}
	moving := func(ticks int) []func() moment { return slices.Repeat([]func() moment{m.moving}, ticks) }
	var awkward []func() moment
	for _, turn := range awkwardTurns {
		awkward = append(awkward, func() moment { return m.turned(turn) })
	}
	idle := []func() moment{m.idle, m.idle}
	return [][]func() moment{
		slices.Concat([]func() moment{m.standing}, moving(remembered+settling), idle, moving(2), awkward, idle),
		slices.Concat([]func() moment{m.onFirstFrame}, moving(settling-1), []func() moment{m.withZeros, m.moving}),
		slices.Concat(moving(2), m.extremes(), moving(1)),
		m.runaway(),
	}
}

// signals gives every signal a value.
func (m *maker) signals(fill func(port *ir.Port, row []float64)) values {
	all := values{}
	for _, port := range m.ports {
		all[port.Name] = make([]float64, port.Shape.Size())
		for row := range slices.Chunk(all[port.Name], port.Shape[len(port.Shape)-1]) {
			fill(port, row)
		}
	}
	return all
}

// outputs gives every output a value.
func (m *maker) outputs(draw func() float64) values {
	all := values{}
	for _, port := range m.Program.Act.Inputs {
		for range port.Shape.Size() {
			all[port.Name] = append(all[port.Name], draw())
		}
	}
	return all
}

// setPose fills a row of joint positions, in the caller's order and, on the robot, as the motors read them.
func (m *maker) setPose(port *ir.Port, row []float64, of func(*pb.Joint) float64) {
	for joint, place := range m.binding.Places {
		row[place] = of(m.Contract.Robot.Joints[joint])
		if m.caller.OnRobot && port.Name == contract.JointPos {
			motor := m.Contract.Deployment.Motors[place]
			row[place] = motor.Sign*row[place] + motor.Zero
		}
	}
}

func (m *maker) setTurn(row, wxyz []float64) {
	copy(row, wxyz)
	if m.caller.ScalarLast {
		copy(row, append(slices.Clone(wxyz[1:]), wxyz[0]))
	}
}

func isPose(port *ir.Port) bool {
	return port.Name == contract.JointPos || port.Name == "ref."+contract.JointPos
}

// standing is level and at rest in the default pose.
func (m *maker) standing() moment {
	signals := m.signals(func(port *ir.Port, row []float64) {
		if isPose(port) {
			m.setPose(port, row, (*pb.Joint).GetQ0)
		} else if m.signal(port).Type == pb.Signal_QUATERNION {
			m.setTurn(row, []float64{1, 0, 0, 0})
		}
	})
	return moment{signals, m.outputs(func() float64 { return 0 })}
}

// short keeps the file readable.
func short(v float64) float64 { return math.Round(v*1e4) / 1e4 }

// moving has every value unlike every other, and each joint anywhere in its range.
func (m *maker) moving() moment { return moment{m.movingSignals(), m.movingOutputs()} }

func (m *maker) movingOutputs() values {
	return m.outputs(func() float64 { return short(m.random.NormFloat64()) })
}

func (m *maker) movingSignals() values {
	return m.signals(func(port *ir.Port, row []float64) {
		for i := range row {
			row[i] = short(m.random.NormFloat64())
		}
		if isPose(port) {
			m.setPose(port, row, func(joint *pb.Joint) float64 {
				low, high := contract.Bounds(joint.Limits)
				low, high = max(low, joint.Q0-math.Pi), min(high, joint.Q0+math.Pi)
				return short(low + (high-low)*m.random.Float64())
			})
		} else if m.signal(port).Type == pb.Signal_QUATERNION {
			length := math.Hypot(math.Hypot(row[0], row[1]), math.Hypot(row[2], row[3]))
			for i := range row {
				row[i] /= length
			}
		}
	})
}

// onFirstFrame has a reference in the model give its first frame again, as a real one does on the tick of a reset.
func (m *maker) onFirstFrame() moment {
	now := m.moving()
	for name, primed := range m.primed {
		copy(now.outputs[name], primed)
	}
	return now
}

// idle moves while what an operator gives is zero.
func (m *maker) idle() moment {
	now := m.moving()
	for _, port := range m.ports {
		if signal := m.signal(port); signal.Source == pb.Signal_GIVEN && signal.Type == pb.Signal_ARRAY {
			clear(now.signals[port.Name])
		}
	}
	return now
}

func (m *maker) turned(wxyz []float64) moment {
	now := m.moving()
	for _, port := range m.ports {
		if m.signal(port).Type == pb.Signal_QUATERNION {
			m.setTurn(now.signals[port.Name][:4], wxyz)
		}
	}
	return now
}

// withZeros has outputs of exactly zero, which some loops take for missing ones.
func (m *maker) withZeros() moment {
	now := m.moving()
	for _, values := range now.outputs {
		values[0] = 0
	}
	return now
}
