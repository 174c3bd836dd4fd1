package mujoco

import (
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep/lockstep/internal/base/spatial"
)

// Physics is one copy of a scene, with its state. Its slices are MuJoCo's own arrays.
type Physics struct {
	scene       *Scene
	model, data unsafe.Pointer

	Qpos, Qvel []float64
	// Torques has one for each degree of freedom, and Forces a force and a torque for each body.
	Torques, Forces []float64
	// Sensors is valid after Sense.
	Sensors []float64
	// Damping and InverseInertia are by degree of freedom.
	Damping, InverseInertia []float64

	positions, orientations, geomPositions []float64
	velocity                               [6]float64
}

// NewPhysics returns a copy in its start. The caller must Close it.
func (s *Scene) NewPhysics() *Physics {
	p := &Physics{scene: s, model: s.library.copyModel(nil, s.model)}
	p.data = s.library.makeData(p.model)
	p.Qpos, p.Qvel = s.array(p.data, "qpos"), s.array(p.data, "qvel")
	p.Torques, p.Forces = s.array(p.data, "qfrc_applied"), s.array(p.data, "xfrc_applied")
	p.Sensors = s.array(p.data, "sensordata")
	p.Damping, p.InverseInertia = s.array(p.model, "dof_damping"), s.array(p.model, "dof_invweight0")
	p.positions, p.orientations = s.array(p.data, "xpos"), s.array(p.data, "xquat")
	p.geomPositions = s.array(p.data, "geom_xpos")
	p.Reset()
	return p
}

func (s *Scene) array(structure unsafe.Pointer, name string) []float64 {
	field := s.Arrays[name]
	if field.Size == 0 {
		return nil
	}
	return unsafe.Slice(*(**float64)(unsafe.Add(structure, field.Offset)), field.Size)
}

// Close frees the copy.
func (p *Physics) Close() {
	p.scene.library.deleteData(p.data)
	p.scene.library.deleteModel(p.model)
}

func (p *Physics) call(function uintptr) {
	purego.SyscallN(function, uintptr(p.model), uintptr(p.data))
}

// Reset goes back to the start.
func (p *Physics) Reset() {
	p.call(p.scene.library.resetData)
	copy(p.Qpos, p.scene.Start)
	copy(p.Qvel, p.scene.StartSpeeds)
}

// Step advances by the scene's time step.
func (p *Physics) Step() { p.call(p.scene.library.step) }

// Locate computes the bodies' poses and velocities, which a step leaves as they were before it.
func (p *Physics) Locate() {
	p.call(p.scene.library.kinematics)
	p.call(p.scene.library.comPos)
	p.call(p.scene.library.comVel)
}

// Sense is Locate, and also computes the sensors. It costs as much as a step.
func (p *Physics) Sense() { p.call(p.scene.library.forward) }

// Pose gives a body's, in the world.
func (p *Physics) Pose(body int) spatial.Pose {
	return spatial.Pose{Pos: spatial.Vector(p.positions[3*body:]), Quat: spatial.Quaternion(p.orientations[4*body:])}
}

// Velocity gives that of a body's origin, in the world's axes.
func (p *Physics) Velocity(body int) (angular, linear spatial.Vector) {
	p.scene.library.objectVelocity(p.model, p.data, p.scene.BodyFrame, int32(body), &p.velocity, 0)
	return spatial.Vector(p.velocity[:3]), spatial.Vector(p.velocity[3:])
}

// Stature gives the height of a body above the middle of the robot's lowest shape.
func (p *Physics) Stature(body int) (stature float64) {
	for _, geom := range p.scene.SolidGeoms {
		stature = max(stature, p.positions[3*body+2]-p.geomPositions[3*geom+2])
	}
	return stature
}

// AddMass puts a point mass at a body's centre of mass, and goes back to the start.
func (p *Physics) AddMass(body int, kilograms float64) {
	p.scene.array(p.model, "body_mass")[body] += kilograms
	p.call(p.scene.library.setConst)
	p.Reset()
}

// SetFriction gives every contact one coefficient of sliding friction.
func (p *Physics) SetFriction(coefficient float64) {
	const perGeom, perPair = 3, 5
	geoms, pairs := p.scene.array(p.model, "geom_friction"), p.scene.array(p.model, "pair_friction")
	for i := 0; i < len(geoms); i += perGeom {
		geoms[i] = coefficient
	}
	for i := 0; i < len(pairs); i += perPair {
		pairs[i], pairs[i+1] = coefficient, coefficient
	}
}
