//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ebitengine/purego"

	"github.com/lockstep/lockstep/policy"
)

// mujoco has functions of MuJoCo's library that need no knowledge of its structures.
type mujoco struct {
	loadXML       func(path string, files uintptr, message *byte, size int32) uintptr
	makeData      func(model uintptr) uintptr
	resetKeyframe func(model, data uintptr, key int32)
	step          func(model, data uintptr)
	name          func(model uintptr, kind, id int32) string
	stateSize     func(model uintptr, parts uint32) int32
	getState      func(model, data uintptr, state *float64, parts uint32)
	setState      func(model, data uintptr, state *float64, parts uint32)
	rotate        func(out, vector *[3]float64, quat *[4]float64)
}

// MuJoCo 3.3's numbers for kinds of object, and for the parts of a state.
const (
	jointObject, actuatorObject                      = 3, 19
	timePart, positionPart, velocityPart, torquePart = 1, 2, 4, 32
)

// simulator is a scene as a robot. The scene needs a free joint first, and then, for each further joint
// in turn, a torque motor of the same name. It starts from its first keyframe.
type simulator struct {
	mujoco
	model, data uintptr
	joints      []string
	clock       policy.Clock
	operator    [3]float32

	// state holds the time and then qpos and qvel, which are views of it.
	state, qpos, qvel, torque []float64
	// held is the last command, by channel.
	held [5][]float32
}

func newSimulator(libraryPath, scene string, clock policy.Clock) (*simulator, error) {
	library, err := purego.Dlopen(libraryPath, purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	s := &simulator{clock: clock}
	for name, function := range map[string]any{
		"mj_loadXML":           &s.loadXML,
		"mj_makeData":          &s.makeData,
		"mj_resetDataKeyframe": &s.resetKeyframe,
		"mj_step":              &s.step,
		"mj_id2name":           &s.name,
		"mj_stateSize":         &s.stateSize,
		"mj_getState":          &s.getState,
		"mj_setState":          &s.setState,
		"mju_rotVecQuat":       &s.rotate,
	} {
		symbol, err := purego.Dlsym(library, name)
		if err != nil {
			return nil, err
		}
		purego.RegisterFunc(function, symbol)
	}
	var message [1000]byte
	s.model = s.loadXML(scene, 0, &message[0], int32(len(message)))
	if s.model == 0 {
		return nil, fmt.Errorf("%s: %s", scene, bytes.TrimRight(message[:], "\x00\n"))
	}
	count := s.stateSize(s.model, velocityPart) - 6
	if count < 1 || s.stateSize(s.model, positionPart) != count+7 || s.stateSize(s.model, torquePart) != count {
		const needs = "one free joint, a motor for each other joint, and MuJoCo 3.3"
		return nil, fmt.Errorf("%s: this example needs %s", scene, needs)
	}
	for i := range count {
		s.joints = append(s.joints, s.name(s.model, jointObject, i+1))
		if s.name(s.model, actuatorObject, i) != s.joints[i] {
			return nil, fmt.Errorf("%s: motor %d must have the name of its joint, %q", scene, i, s.joints[i])
		}
	}
	s.data, s.state, s.torque = s.makeData(s.model), make([]float64, 1+count+7+count+6), make([]float64, count)
	s.qpos, s.qvel = s.state[1:8+count], s.state[8+count:]
	s.resetKeyframe(s.model, s.data, 0)
	s.getState(s.model, s.data, &s.state[0], timePart|positionPart|velocityPart)
	return s, nil
}

func (s *simulator) setup() policy.Setup {
	return policy.Setup{
		Joints: s.joints, Quaternion: policy.WXYZ, Simulated: true,
		Signals: []string{
			"joint_pos", "joint_vel", "torque", "root_quat", "root_ang_vel", "root_lin_vel", "root_pos", "command",
		},
	}
}

func (s *simulator) root() [3]float64 { return [3]float64(s.qpos) }

// catchUp steps the physics to the clock's time, and applies the motors' law at each step.
func (s *simulator) catchUp() error {
	const rounding = 1e-7
	for s.state[0] < s.clock.Now().Seconds()-rounding {
		position, velocity, torque, kp, kd := s.held[0], s.held[1], s.held[2], s.held[3], s.held[4]
		for i := range position {
			spring := float64(kp[i]) * (float64(position[i]) - s.qpos[7+i])
			damper := float64(kd[i]) * (float64(velocity[i]) - s.qvel[6+i])
			s.torque[i] = spring + damper + float64(torque[i])
		}
		before := s.state[0]
		s.setState(s.model, s.data, &s.torque[0], torquePart)
		s.step(s.model, s.data)
		s.getState(s.model, s.data, &s.state[0], timePart|positionPart|velocityPart)
		if s.state[0] <= before {
			s.state[0] = math.Inf(1)
			return errors.New("the simulation has diverged")
		}
	}
	return nil
}

func narrow(to []float32, from []float64) {
	for i := range to {
		to[i] = float32(from[i])
	}
}

// Read implements policy.Robot.
func (s *simulator) Read(state *policy.State) (time.Duration, error) {
	err := s.catchUp()
	// MuJoCo gives a free joint's linear velocity in the world's frame, and its angular velocity in the body's.
	var linear [3]float64
	s.rotate(&linear, (*[3]float64)(s.qvel), &[4]float64{s.qpos[3], -s.qpos[4], -s.qpos[5], -s.qpos[6]})
	narrow(state.JointPos, s.qpos[7:])
	narrow(state.JointVel, s.qvel[6:])
	narrow(state.Torque, s.torque)
	narrow(state.RootPos, s.qpos)
	narrow(state.RootQuat, s.qpos[3:])
	narrow(state.RootLinVel, linear[:])
	narrow(state.RootAngVel, s.qvel[3:])
	copy(state.Command, s.operator[:])
	return 0, err
}

// Write implements policy.Robot.
func (s *simulator) Write(command *policy.Command) error {
	if command.Kp == nil || command.Kd == nil {
		return errors.New("the contract does not know its gains")
	}
	err := s.catchUp()
	for i, channel := range [...][]float32{command.Position, command.Velocity, command.Torque, command.Kp, command.Kd} {
		s.held[i] = append(s.held[i][:0], channel...)
	}
	return err
}
