package cuewrite

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/resolve"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (w *Writer) deployment(deployment *pb.Deployment) Struct {
	joints := contract.ByName(slices.Concat(w.added.GetJoints(), w.contract.Robot.GetJoints()))
	kp := func(motor *pb.Motor) any {
		return stiffness(joints[motor.Joint], w.field(motor, contract.Field(motor, "kp")))
	}
	publishStart := func(motor *pb.Motor) any { return formulaValue(motor.PublishEmaInitial) }
	var mounts Struct
	for _, mount := range deployment.Mounts {
		mounts = mounts.With(mount.Sensor, w.message(mount))
	}
	start := Of("seconds", unless(deployment.StartSeconds, 0)).
		Join(column(w, deployment.Motors, "kp", func(motor *pb.Motor) any { return ifStated(motor.StartKp) })).
		Join(column(w, deployment.Motors, "kd", func(motor *pb.Motor) any { return ifStated(motor.StartKd) }))
	elsewhere := []protoreflect.Name{"joint", "sign", "zero", "kp", "publish_ema_initial", "gap", "start_kp", "start_kd"}
	return w.additionsToRobot().
		Join(w.plain(deployment, "motors", "quaternion", "mounts", "guards", "start_seconds")).
		Join(column(w, deployment.Motors, "sign", func(motor *pb.Motor) any { return unless(motor.Sign, 1) })).
		Join(column(w, deployment.Motors, "zero", func(motor *pb.Motor) any { return unless(motor.Zero, 0) })).
		Join(column(w, deployment.Motors, "kp", kp)).
		Join(plainColumns(w, deployment.Motors, elsewhere...)).
		Join(column(w, deployment.Motors, "publish_ema_initial", publishStart)).
		With("mounts", mounts).
		With("stop", w.stop(deployment.Guards)).
		With("start", start).
		With("guards", w.unusualGuards(deployment.Guards))
}

func ifStated(value *float64) any {
	if value == nil {
		return nil
	}
	return *value
}

// withoutAdditions leaves what a deployment adds to the robot for that section to write.
func (w *Writer) withoutAdditions(c *pb.Contract) *pb.Contract {
	added := contract.Additions(c.Robot)
	if added == nil {
		return c
	}
	w.added = added
	c = proto.CloneOf(c)
	c.Robot = contract.PolicyRobot(c.Robot)
	return c
}

// additionsToRobot spells a deployment's robot with only what the policy's lacks, and how those joints are held.
func (w *Writer) additionsToRobot() Struct {
	if w.added == nil {
		return nil
	}
	own := w.contract.Robot
	whole := &pb.Robot{
		Name: own.Name, FixedBase: own.FixedBase, Root: own.Root, Joints: w.added.Joints, Bodies: w.added.Bodies,
	}
	w.Put(whole, "motors", contract.SlotOrder(w.contract))
	held := slices.DeleteFunc(slices.Clone(whole.Joints), func(joint *pb.Joint) bool { return !joint.OfDeployment })
	for _, joint := range held {
		w.Put(joint, "effort", ifStated(joint.Effort))
	}
	pose := slices.Concat(
		column(w, held, "position", func(joint *pb.Joint) any { return joint.Q0 }),
		column(w, held, "kp", func(joint *pb.Joint) any { return stiffness(joint, joint.GetKp()) }),
		column(w, held, "kd", func(joint *pb.Joint) any { return joint.GetKd() }),
	)
	return Of("robot", w.message(whole)).With("held", pose)
}

func (w *Writer) unitree(bus *pb.Unitree) Struct {
	modes, motors := PerJoint{}, contract.MotorOrder(w.contract)
	for place, mode := range bus.MotorMode {
		modes[motors[place]] = float64(mode)
	}
	return w.plain(bus, "motor_mode").With("motor_mode", w.over(modes, motors))
}

// envelope writes every limit, as one that is left out has its usual value.
func envelope(limits *pb.Envelope) any {
	if proto.Equal(limits, &pb.Envelope{}) {
		return "none"
	}
	limit := func(value float64) any { return cmp.Or(unless(value, 0), "none") }
	return Of("pose", limit(limits.Pose)).With("speed", limit(limits.Speed)).
		With("tilt_degrees", limit(limits.TiltDegrees))
}

func (w *Writer) wholeRobot() *pb.Robot {
	whole := proto.CloneOf(w.contract.Robot)
	contract.Add(whole, w.added)
	return whole
}

// unusualGuards leaves out, for an author, the limits that have their usual values.
func (w *Writer) unusualGuards(guards *pb.Guards) Struct {
	fields := w.guards(guards)
	if !w.asAuthor || guards == nil {
		return fields
	}
	usual := w.guards(resolve.UsualGuards(w.wholeRobot()))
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
