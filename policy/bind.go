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
	findings := slices.Concat(s.checkJoints(c), s.checkSignals(controller), s.checkCameras(c), s.checkRates(c))
	if controller.Guarded == nil && !s.WithoutGuards {
		findings.Add(finding.MetadataGap, "deployment.stop", "not stated: what is the robot sent when a guard trips?").WithHint(contract.StopHint + ". Then stamp the model again")
	}
	if findings != nil {
		return ir.Binding{}, findings
	}
	return controller.Bind(lower.Caller{Joints: s.Joints, ScalarLast: s.Quaternion == XYZW, OnRobot: !s.Simulated})
}

func (s Setup) checkJoints(c *pb.Contract) (findings finding.List) {
	joints, motors := contract.Names(c.Robot.Joints), contract.MotorOrder(c)
	if _, err := ir.Places(joints, slices.Repeat([]bool{true}, len(joints)), s.Joints); err != nil {
		findings.Add(finding.JointOrder, "Setup.Joints", "%v", err).WithHint("the contract's joints are " + finding.Some(joints, 6))
	} else if !s.Simulated && motors == nil {
		findings.Add(finding.JointOrder, "deployment.motors", "not stated, so the contract is for simulators alone").WithHint("state the hardware's joint order, or set Setup.Simulated")
	}
	for place := 0; !s.Simulated && findings == nil && place < len(motors); place++ {
		if s.Joints[place] != motors[place] {
			findings.Add(finding.JointOrder, "Setup.Joints", "motor %d is %q on this robot, but %q in the contract's deployment", place, s.Joints[place], motors[place])
		}
	}
	return findings
}

func (s Setup) checkSignals(controller *lower.Controller) (findings finding.List) {
	c, signals := controller.Contract, contract.ByName(controller.Contract.Signals)
	var hasQuaternion, hasAnchor bool
	for _, port := range controller.Program.Observe.Inputs {
		if s.Clip != "" && contract.ClipColumns(c, signals[port.Name]) != nil {
			if slices.Contains(s.Signals, port.Name) {
				findings.Add(finding.TermSet, "Setup.Signals", "%s would come from both the robot and Setup.Clip", port.Name)
			}
			continue
		}
		hasQuaternion, hasAnchor = hasQuaternion || signals[port.Name].Type == pb.Signal_QUATERNION, hasAnchor || strings.HasPrefix(port.Name, "ref.anchor_")
		if !slices.Contains(s.Signals, port.Name) {
			kind := finding.TermSet
			if signals[port.Name].Source == pb.Signal_ESTIMATED {
				kind = finding.PrivilegedSignal
			}
			findings.Add(kind, "Setup.Signals", "the model needs %s, which this robot does not supply", port.Name).WithHint(port.Name + ": " + controller.DescribeSignal(signals[port.Name]))
		}
	}
	if controller.Guarded != nil && !s.WithoutGuards {
		for _, port := range controller.Guarded.GuardSignals() {
			if !slices.Contains(s.Signals, port.Name) {
				findings.Add(finding.TermSet, "Setup.Signals", "the guards need %s to limit the torque, and this robot does not supply it", port.Name).
					WithHint(`supply it or, if the motor drivers limit the torque, state deployment: guards: torque_limit: "drivers"`)
			}
		}
	}
	switch deployed := QuaternionOrder(contract.Word(c.Deployment.Quaternion)); {
	case !hasQuaternion && s.Quaternion == "":
	case s.Quaternion != WXYZ && s.Quaternion != XYZW:
		findings.Add(finding.QuatOrder, "Setup.Quaternion", "not stated: in which order does the robot give quaternions?").WithHint("write policy.WXYZ or policy.XYZW")
	case hasQuaternion && !s.Simulated && s.Quaternion != deployed:
		findings.Add(finding.QuatOrder, "Setup.Quaternion", "this robot gives %s, but the contract's deployment says %q", s.Quaternion, deployed)
	}
	if hasAnchor && s.Anchor != c.Robot.Anchor {
		findings.Add(finding.Anchor, "Setup.Anchor", "the model takes the reference of %q, and this robot's is of %q", c.Robot.Anchor, s.Anchor)
	}
	return findings
}

func (s Setup) checkRates(c *pb.Contract) (findings finding.List) {
	const slack = 1e-4
	hz := contract.Float(contract.Rat(c.ControlHz))
	if s.ControlHz != 0 && !(math.Abs(s.ControlHz-hz) <= slack*hz) {
		findings.Add(finding.Rate, "Setup.ControlHz", "the model runs at %g Hz, and this program at %g Hz", hz, s.ControlHz)
	}
	if s.StateHz != 0 && !(s.StateHz >= (1-slack)*hz) {
		findings.Add(finding.Rate, "Setup.StateHz", "the model runs at %g Hz, and this robot's state is new only at %g Hz", hz, s.StateHz)
	}
	return findings
}
