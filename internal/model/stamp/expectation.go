package stamp

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network/ort"
)

// Expectation is what a model must agree with. It is plain data, so that generated Python can hold it too.
type Expectation struct {
	Inputs, Outputs            []onnxfile.Tensor
	PolicyJoints, DrivenJoints []string
	Anchor                     string
	// The keys are those under which exporters write what a contract also states.
	JointKeys, AnchorKeys []string
	Quantities            []Quantity
	ControlHz, TunedHz    string
}

// Quantity is a per-joint value, where it is known.
type Quantity struct {
	Name   string
	Kind   finding.Kind
	Keys   []string
	Values map[string]float64
}

// Expect describes the models that fit a contract.
func Expect(controller *lower.Controller) Expectation {
	c := controller.Contract
	kp := Quantity{"kp", finding.Gains, []string{"kp", "joint_stiffness", "stiffness"}, map[string]float64{}}
	kd := Quantity{"kd", finding.Gains, []string{"kd", "joint_damping", "damping"}, map[string]float64{}}
	q0 := Quantity{"q0", finding.DefaultPose, []string{"q0", "default_joint_pos", "default_dof_pos", "default_angles"}, map[string]float64{}}
	scale := Quantity{"scale", finding.ActionScale, []string{"action_scale"}, map[string]float64{}}
	for _, joint := range c.Robot.Joints {
		kp.set(joint.Name, joint.Kp)
		kd.set(joint.Name, joint.Kd)
		q0.set(joint.Name, &joint.Q0)
	}
	for _, joint := range c.Action.Joints {
		scale.set(joint.Name, joint.Scale)
	}
	e := Expectation{
		PolicyJoints: c.PolicyJoints, DrivenJoints: contract.Names(c.Action.Joints), Anchor: c.Robot.Anchor,
		JointKeys: []string{"joint_names", "dof_names"}, AnchorKeys: []string{"anchor_body_name"}, Quantities: []Quantity{kp, kd, q0, scale},
		ControlHz: contract.RatText(contract.Rat(c.ControlHz)), TunedHz: contract.RatText(contract.Rat(c.Training.TunedHz)),
	}
	for _, input := range controller.Inputs {
		e.Inputs = append(e.Inputs, onnxfile.Tensor{Name: input.Name, Type: "float32", Shape: input.Shape})
	}
	for _, image := range c.Images {
		e.Inputs = append(e.Inputs, onnxfile.Tensor{Name: image.Name, Type: "float32", Shape: contract.ImageShape(image)})
	}
	for _, output := range c.Outputs {
		e.Outputs = append(e.Outputs, onnxfile.Tensor{Name: output.Name, Type: "float32", Shape: output.Shape})
	}
	return e
}

// ElementBits is that of package onnxfile, for generated Python.
func (Expectation) ElementBits() []int64 { return onnxfile.ElementBits }

// RuntimeLimits is ort.Limits, for generated Python.
func (Expectation) RuntimeLimits() []string { return ort.Limits }

func (q Quantity) set(joint string, value *float64) {
	if value != nil {
		q.Values[joint] = *value
	}
}
