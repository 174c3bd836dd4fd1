package main

import (
	"math"

	"github.com/lockstep/lockstep/examples/balance/policy"
)

// The simulator's own conventions: this joint order, and xyzw quaternions.
var simulatorJoints = []string{"right_wheel", "left_wheel"}

const (
	wheelRadius = 0.1 // m
	wheelMass   = 1.0 // kg, both wheels with their inertia
	bodyMass    = 3.0 // kg
	bodyHeight  = 0.3 // m, from the axle to the centre of mass
	gravity     = 9.81
)

// simulator is a pendulum on wheels that moves along x and pitches about y.
type simulator struct{ pitch, pitchRate, speed float64 }

func (s *simulator) sense() policy.State {
	sin, cos := math.Sincos(s.pitch / 2)
	wheel := float32(s.speed/wheelRadius - s.pitchRate)
	return policy.State{
		RootQuat:   [4]float32{0, float32(sin), 0, float32(cos)},
		RootAngVel: [3]float32{0, float32(s.pitchRate), 0},
		JointVel:   [2]float32{wheel, wheel},
	}
}

func (s *simulator) step(torques [2]float32, dt float64) {
	torque := float64(torques[0] + torques[1])
	sin, cos := math.Sincos(s.pitch)
	mass, coupling, inertia := wheelMass+bodyMass, bodyMass*bodyHeight*cos, bodyMass*bodyHeight*bodyHeight*4/3
	force := torque/wheelRadius + bodyMass*bodyHeight*sin*s.pitchRate*s.pitchRate
	moment := bodyMass*gravity*bodyHeight*sin - torque
	determinant := mass*inertia - coupling*coupling
	s.speed += dt * (inertia*force - coupling*moment) / determinant
	s.pitchRate += dt * (mass*moment - coupling*force) / determinant
	s.pitch += dt * s.pitchRate
}
