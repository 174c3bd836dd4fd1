package cuewrite

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// robot includes the hardware's two orders, which the resolved contract has in its deployment.
func (w *Writer) robot(robot *pb.Robot) Struct {
	base, quaternion := "fixed", contract.Word(w.contract.Deployment.GetQuaternion())
	if !robot.FixedBase {
		base = "floating"
		if quaternion == "" {
			quaternion = "unknown"
		}
	}
	fields := w.plain(robot, "fixed_base").With("base", base).With("quaternion", unless(quaternion, ""))
	if len(robot.Joints) == 0 {
		fields = fields.With("joints", code("{}"))
	}
	if motors := contract.SlotOrder(w.contract); len(motors) > 0 && w.added == nil {
		fields = fields.With("motors", w.jointList(motors))
	}
	return fields
}

// joint leaves the joint's motor to Actuators, and its command to the action.
func (w *Writer) joint(joint *pb.Joint) (fields Struct) {
	if joint.Type == pb.Joint_PRISMATIC {
		fields = Of("type", contract.Word(joint.Type))
	}
	elsewhere := []protoreflect.Name{
		"name", "type", "limits", "mode", "q0", "q0_unknown", "kp", "kd", "effort", "command", "of_deployment",
	}
	fields = fields.Join(w.plain(joint, elsewhere...))
	switch {
	case joint.Limits == nil:
		return fields.With("limits", "unknown")
	case isOpen(joint.Limits):
		return fields.With("limits", "none")
	}
	return fields.With("limits", pair(joint.Limits))
}

// Actuators spells the section of that name for some joints. It reads holes that were put at a joint's "q0" and so on.
func (w *Writer) Actuators(joints []*pb.Joint) Struct {
	fields := slices.Concat(
		column(w, joints, "q0", func(joint *pb.Joint) any { return orUnknown(contract.DefaultPosition(joint)) }),
		column(w, joints, "kp", func(joint *pb.Joint) any { return stiffness(joint, orUnknown(joint.Kp)) }),
		column(w, joints, "kd", func(joint *pb.Joint) any { return orUnknown(joint.Kd) }),
		column(w, joints, "effort", func(joint *pb.Joint) any { return orUnknown(joint.Effort) }),
	)
	if slices.ContainsFunc(joints, func(joint *pb.Joint) bool { return joint.Mode != pb.Joint_POSITION }) {
		fields = fields.Join(column(w, joints, "mode", func(joint *pb.Joint) any { return contract.Word(joint.Mode) }))
	}
	return fields
}

// stiffness spells a position joint's Kp of 0 as the word that says it is meant.
func stiffness(joint *pb.Joint, kp any) any {
	if kp == 0.0 && joint.GetMode() == pb.Joint_POSITION {
		return "none"
	}
	return kp
}
