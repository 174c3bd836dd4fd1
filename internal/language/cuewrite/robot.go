package cuewrite

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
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
	if motors := w.contract.Deployment.GetMotors(); len(motors) > 0 {
		fields = fields.With("motors", lists.Map(motors, (*pb.Motor).GetJoint))
	}
	return fields
}

// joint leaves the joint's motor to Actuators, and its command to the action.
func (w *Writer) joint(joint *pb.Joint) (fields Struct) {
	if joint.Type == pb.Joint_PRISMATIC {
		fields = Of("type", contract.Word(joint.Type))
	}
	fields = fields.Join(w.plain(joint, "name", "type", "limits", "mode", "q0", "kp", "kd", "effort", "command"))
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
		column(w, joints, "q0", func(joint *pb.Joint) any { return joint.Q0 }),
		column(w, joints, "kp", func(joint *pb.Joint) any { return orUnknown(joint.Kp) }),
		column(w, joints, "kd", func(joint *pb.Joint) any { return orUnknown(joint.Kd) }),
		column(w, joints, "effort", func(joint *pb.Joint) any { return orUnknown(joint.Effort) }),
	)
	if slices.ContainsFunc(joints, func(joint *pb.Joint) bool { return joint.Mode != pb.Joint_POSITION }) {
		fields = fields.Join(column(w, joints, "mode", func(joint *pb.Joint) any { return contract.Word(joint.Mode) }))
	}
	return fields
}

func (w *Writer) deployment(deployment *pb.Deployment) Struct {
	var mounts Struct
	for _, mount := range deployment.Mounts {
		mounts = mounts.With(mount.Sensor, w.message(mount))
	}
	return w.plain(deployment, "motors", "quaternion", "mounts", "guards").
		Join(column(w, deployment.Motors, "sign", func(motor *pb.Motor) any { return unless(motor.Sign, 1) })).
		Join(plainColumns(w, deployment.Motors, "joint", "sign")).
		With("mounts", mounts).
		With("stop", w.stop(deployment.Guards)).
		With("guards", w.guards(deployment.Guards))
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
