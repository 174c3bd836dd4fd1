package policy

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// bind matches the robot with a contract by name, or lists all that does not fit.
func (s Setup) bind(controller *lower.Controller) (ir.Binding, error) {
	c := controller.Contract
	findings := slices.Concat(
		s.checkJoints(c),
		s.checkSignals(controller),
		s.checkGuardSignals(controller),
		s.checkQuaternions(controller),
		s.checkAnchor(controller),
		s.checkCameras(c),
		s.checkRates(c),
	)
	if len(c.Robot.Joints) == 0 && !s.WithoutGuards {
		findings.Add(finding.MetadataGap, "robot.joints", "the guards watch and stop joints, and the robot has none").
			WithHint("set Setup.WithoutGuards, and stop the robot in the program that follows the channels")
	} else if controller.Guarded == nil && !s.WithoutGuards {
		findings.Add(finding.MetadataGap, "deployment.stop", "not stated: what is the robot sent when a guard trips?").
			WithHint(contract.StopHint + ". Then stamp the model again")
	}
	if findings != nil {
		return ir.Binding{}, findings
	}
	return controller.Bind(lower.Caller{Joints: s.Joints, ScalarLast: s.Quaternion == XYZW, OnRobot: !s.Simulated})
}

func (s Setup) checkJoints(c *pb.Contract) (findings finding.List) {
	joints := contract.Names(c.Robot.Joints)
	allNeeded := slices.Repeat([]bool{true}, len(joints))
	if _, err := ir.Places(joints, allNeeded, s.Joints); err != nil {
		findings.Add(finding.JointOrder, "Setup.Joints", "%v", err).
			WithHint("the contract's joints are " + finding.Some(joints, 6))
		return findings
	}
	if s.Simulated {
		return nil
	}
	motors := contract.MotorOrder(c)
	if motors == nil {
		findings.Add(finding.JointOrder, "deployment.motors", "not stated, so the contract is for simulators alone").
			WithHint("state the hardware's joint order, or set Setup.Simulated")
	}
	for place, motor := range motors {
		if s.Joints[place] != motor {
			findings.Add(finding.JointOrder, "Setup.Joints",
				"motor %d is %q on this robot, but %q in the contract's deployment", place, s.Joints[place], motor)
			break
		}
	}
	return findings
}

// signalsBySource splits the signals that a model reads into those that the robot must supply, and the clip's.
func (s Setup) signalsBySource(controller *lower.Controller) (fromRobot, fromClip []*pb.Signal) {
	signals := contract.ByName(controller.Contract.Signals)
	for _, port := range controller.Program.Observe().Inputs {
		signal := signals[port.Name]
		if s.draws(signal) {
			continue
		}
		if s.Clip != "" && contract.ClipColumns(controller.Contract, signal) != nil {
			fromClip = append(fromClip, signal)
		} else {
			fromRobot = append(fromRobot, signal)
		}
	}
	return fromRobot, fromClip
}

func (s Setup) checkSignals(controller *lower.Controller) (findings finding.List) {
	const field = "Setup.Signals"
	fromRobot, fromClip := s.signalsBySource(controller)
	for _, signal := range fromRobot {
		if slices.Contains(s.Signals, signal.Name) {
			continue
		}
		kind := finding.TermSet
		if signal.Source == pb.Signal_ESTIMATED {
			kind = finding.PrivilegedSignal
		}
		findings.Add(kind, field, "the model needs %s, which this robot does not supply", signal.Name).
			WithHint(signal.Name + ": " + controller.DescribeSignal(signal))
	}
	for _, signal := range fromClip {
		if slices.Contains(s.Signals, signal.Name) {
			findings.Add(finding.TermSet, field, "%s would come from both the robot and Setup.Clip", signal.Name)
		}
	}
	return findings
}

func (s Setup) checkGuardSignals(controller *lower.Controller) (findings finding.List) {
	if controller.Guarded == nil || s.WithoutGuards {
		return nil
	}
	const hint = "supply it or, if the motor drivers limit the torque, " +
		`state deployment: guards: torque_limit: "drivers"`
	for _, port := range controller.Guarded.GuardSignals() {
		if !slices.Contains(s.Signals, port.Name) {
			findings.Add(finding.TermSet, "Setup.Signals",
				"the guards need %s to limit the torque, and this robot does not supply it", port.Name).WithHint(hint)
		}
	}
	return findings
}

func (s Setup) checkQuaternions(controller *lower.Controller) (findings finding.List) {
	const field = "Setup.Quaternion"
	fromRobot, _ := s.signalsBySource(controller)
	isQuaternion := func(signal *pb.Signal) bool { return signal.Type == pb.Signal_QUATERNION }
	needed := slices.ContainsFunc(fromRobot, isQuaternion)
	deployed := QuaternionOrder(contract.Word(controller.Contract.Deployment.Quaternion))
	switch {
	case !needed && s.Quaternion == "":
	case s.Quaternion != WXYZ && s.Quaternion != XYZW:
		findings.Add(finding.QuatOrder, field, "not stated: in which order does the robot give quaternions?").
			WithHint("write policy.WXYZ or policy.XYZW")
	case needed && !s.Simulated && s.Quaternion != deployed:
		findings.Add(finding.QuatOrder, field,
			"this robot gives %s, but the contract's deployment says %q", s.Quaternion, deployed)
	}
	return findings
}

func (s Setup) checkAnchor(controller *lower.Controller) (findings finding.List) {
	fromRobot, _ := s.signalsBySource(controller)
	describesAnchor := func(signal *pb.Signal) bool { return strings.HasPrefix(signal.Name, "ref.anchor_") }
	anchor := controller.Contract.Robot.Anchor
	if slices.ContainsFunc(fromRobot, describesAnchor) && s.Anchor != anchor {
		findings.Add(finding.Anchor, "Setup.Anchor",
			"the model takes the reference of %q, and this robot's is of %q", anchor, s.Anchor)
	}
	return findings
}

func (s Setup) checkRates(c *pb.Contract) (findings finding.List) {
	const slack = 1e-4
	hz := contract.Float(contract.Rat(c.ControlHz))
	// These comparisons also refuse NaN.
	if s.ControlHz != 0 && !(math.Abs(s.ControlHz-hz) <= slack*hz) {
		findings.Add(finding.Rate, "Setup.ControlHz",
			"the model runs at %g Hz, and this program at %g Hz", hz, s.ControlHz)
	}
	if s.StateHz != 0 && !(s.StateHz >= (1-slack)*hz) {
		findings.Add(finding.Rate, "Setup.StateHz",
			"the model runs at %g Hz, and this robot's state is new only at %g Hz", hz, s.StateHz)
	}
	return findings
}
