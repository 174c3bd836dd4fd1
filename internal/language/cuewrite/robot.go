package cuewrite

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/resolve"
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
	if motors := contract.MotorOrder(w.contract); len(motors) > 0 {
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
		"name", "type", "limits", "mode", "q0", "q0_unknown", "kp", "kd", "effort", "command",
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

func (w *Writer) deployment(deployment *pb.Deployment) Struct {
	joints := contract.ByName(w.contract.Robot.GetJoints())
	kp := func(motor *pb.Motor) any {
		return stiffness(joints[motor.Joint], w.field(motor, contract.Field(motor, "kp")))
	}
	publishStart := func(motor *pb.Motor) any { return formulaValue(motor.PublishEmaInitial) }
	var mounts Struct
	for _, mount := range deployment.Mounts {
		mounts = mounts.With(mount.Sensor, w.message(mount))
	}
	return w.plain(deployment, "motors", "quaternion", "mounts", "guards").
		Join(column(w, deployment.Motors, "sign", func(motor *pb.Motor) any { return unless(motor.Sign, 1) })).
		Join(column(w, deployment.Motors, "zero", func(motor *pb.Motor) any { return unless(motor.Zero, 0) })).
		Join(column(w, deployment.Motors, "kp", kp)).
		Join(plainColumns(w, deployment.Motors, "joint", "sign", "zero", "kp", "publish_ema_initial")).
		Join(column(w, deployment.Motors, "publish_ema_initial", publishStart)).
		With("mounts", mounts).
		With("stop", w.stop(deployment.Guards)).
		With("guards", w.unusualGuards(deployment.Guards))
}

// unusualGuards leaves out, for an author, the limits that have their usual values.
func (w *Writer) unusualGuards(guards *pb.Guards) Struct {
	fields := w.guards(guards)
	if !w.asAuthor || guards == nil {
		return fields
	}
	usual := w.guards(resolve.UsualGuards(w.contract.Robot))
	return slices.DeleteFunc(fields, func(field Field) bool { return text(field.Value) == text(usual.get(field.Key)) })
}

func (w *Writer) stop(guards *pb.Guards) Struct {
	joints := guards.GetJoints()
	var channels Struct
	for _, channel := range guards.GetChannels() {
		channels = channels.With(channel.Name, contract.Word(channel.Stop))
	}
	return column(w, joints, "mode", func(joint *pb.GuardedJoint) any { return contract.Word(joint.Stop) }).
		Join(column(w, joints, "kd", func(joint *pb.GuardedJoint) any { return unless(joint.Kd, 0) })).
		With("channels", channels)
}

// guards also writes the limits that are off, as one that is left out has its usual value.
func (w *Writer) guards(guards *pb.Guards) Struct {
	if guards == nil {
		return nil
	}
	fields := column(w, guards.Joints, "margin", func(joint *pb.GuardedJoint) any {
		if joint.Margin == nil {
			return "none"
		}
		return *joint.Margin
	})
	fields = fields.
		Join(plainColumns(w, guards.Joints, "name", "stop", "kd", "margin")).
		Join(w.plain(guards, "joints", "channels", "blend_seconds", "drivers_limit_torque")).
		With("blend_seconds", guards.BlendSeconds)
	if guards.TiltDegrees == 0 && !w.contract.Robot.FixedBase {
		fields = fields.With("tilt_degrees", "none")
	}
	if guards.DriversLimitTorque {
		fields = fields.With("torque_limit", "drivers")
	}
	return fields
}
