// Package state reads what a tick of a trace says of the robot, in the contract's own conventions.
//
// A trace may have its joints and quaternions in any order, and its values in the hardware's signs, zeros and units.
// A State has none of that, so whatever measures a run can take it as it is.
package state

import (
	"math"

	"github.com/lockstep/lockstep/internal/base/spatial"
)

// State is one tick. A number that the trace lacks is NaN, and a vector or a quaternion is nil.
type State struct {
	Tick int
	// Seconds counts from the trace's first tick, through resets.
	Seconds float64
	Reset   bool
	// Dropped counts the ticks that are missing just before this one.
	Dropped int
	Stop    string

	// Joints has each of the robot's, in its order.
	Joints []Joint
	// RootQuat is the root's own orientation, wherever the IMU is mounted.
	RootPos, RootQuat []float64
	// Reference is the frame of the nearest future step, or nil.
	Reference *Frame
	// Wanted is that frame if it has an orientation, or else the one that the model gave, if the motion is inside it.
	Wanted *Frame
	// These are the tick's stamps, and how old its readings were.
	Sampled, Inferred, Sent, Age float64
}

// Joint is what one joint measured, and what it was then sent.
type Joint struct {
	Position, Velocity, Torque float64
	Command
}

// Command is what a motor is sent.
type Command struct{ Target, TargetVelocity, TargetTorque, Kp, Kd float64 }

// Asks gives the torque of the PD law at a joint's reading, before any limit.
func (c Command) Asks(at Joint) float64 {
	torque := c.TargetTorque
	// A gain of 0 needs no reading and no target.
	if c.Kp != 0 {
		torque += c.Kp * (c.Target - at.Position)
	}
	if c.Kd != 0 {
		torque += c.Kd * (c.TargetVelocity - at.Velocity)
	}
	return torque
}

// Frame is one of a reference motion.
type Frame struct {
	// Step is how many ticks ahead it is.
	Step                          int
	Joints, AnchorPos, AnchorQuat []float64
}

// Positions gives that of each joint.
func (s *State) Positions() []float64 {
	positions := make([]float64, len(s.Joints))
	for i, joint := range s.Joints {
		positions[i] = joint.Position
	}
	return positions
}

// Down gives the direction of gravity in a body's frame.
func Down(orientation spatial.Quaternion) spatial.Vector {
	return orientation.Unit().Conjugate().Rotate(spatial.Vector{0, 0, -1})
}

// Tilt is the angle between two orientations, in which their headings do not count.
func Tilt(actual, wanted spatial.Quaternion) float64 {
	return math.Acos(max(-1, min(1, Down(actual).Dot(Down(wanted)))))
}
