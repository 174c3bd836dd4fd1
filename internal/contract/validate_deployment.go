package contract

import (
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// NoQuaternionOrder asks for the hardware's.
func NoQuaternionOrder() *finding.Finding {
	return finding.New(finding.QuatOrder, "deployment.quaternion",
		"not stated: in which order does the hardware report quaternions?").
		WithHint("write " + Choices(pb.Deployment_WXYZ))
}

func (v *validator) deployment() {
	deployment := v.c.Deployment
	motors := MotorOrder(v.c)
	if !v.c.Robot.FixedBase && len(motors) > 0 && deployment.Quaternion == pb.Deployment_QUATERNION_ORDER_UNSTATED {
		v.List = append(v.List, NoQuaternionOrder())
	}
	if len(motors) == 0 || !v.jointList(motors, "deployment.motors") {
		return
	}
	listed := Positions(motors)
	missing := slices.DeleteFunc(Names(v.c.Robot.Joints), func(name string) bool {
		_, ok := listed[name]
		return ok
	})
	if len(missing) > 0 {
		v.Add(finding.JointOrder, "deployment.motors", "leaves out %s", finding.Some(missing, 3))
	}
	for _, motor := range deployment.Motors {
		v.motor(motor, v.joints[motor.Joint])
	}
	if v.List == nil {
		v.bus()
	}
	for _, mount := range deployment.Mounts {
		v.mount(mount)
	}
	if v.c.Action.Delay > 0 && deployment.ActionDelay == pb.Deployment_SENSOR_DELAYS_UNSTATED {
		v.Add(finding.Delay, "deployment.action_delay",
			"not stated: the policy was trained with a delayed action, so are this robot's motors that late too?").
			WithHint(`write "omitted" if they are, or "added" to have the controller delay it`)
	}
}

func (v *validator) motor(motor *pb.Motor, joint *pb.Joint) {
	field := func(name string) string { return finding.Item("deployment."+name, motor.Joint) }
	v.radians(joint, motor.Zero/MotorScale(motor), field("zero"))
	if math.Abs(motor.Sign) != 1 {
		v.Add(finding.Sign, field("sign"), "a sign is 1 or -1")
	}
	const widestScale = 1e9
	if scale := MotorScale(motor); !(1/widestScale <= scale && scale <= widestScale) {
		v.Add(finding.Units, field("scale"), "a scale lies between %g and %g", 1/widestScale, float64(widestScale))
	}
	if motor.Gap < 0 || motor.Gap > MaxJoints {
		v.Add(finding.TooLarge, "deployment.motors", "at most %d slots in a row are empty", MaxJoints)
	}
	v.departingGains(joint, motor.Kp, motor.Kd, field)
	v.departingGains(joint, motor.StartKp, motor.StartKd, func(name string) string { return field("start." + name) })
}

func (v *validator) departingGains(joint *pb.Joint, kp, kd *float64, field func(string) string) {
	if kp != nil && joint.Kp == nil {
		v.Add(finding.Gains, field("kp"),
			"the trained Kp of %q is unknown, so there is nothing to depart from", joint.Name).
			WithHint("state it in actuators.kp")
	} else if kd != nil && joint.Kd == nil {
		v.Add(finding.Gains, field("kd"),
			"the trained Kd of %q is unknown, so there is nothing to depart from", joint.Name).
			WithHint("state it in actuators.kd")
	}
	v.gains(joint, kp, kd, field)
}

func (v *validator) mount(mount *pb.Mount) {
	field := finding.Path("deployment.mounts", mount.Sensor)
	frames := map[string]string{IMU: mount.Body}
	for _, signal := range v.c.Signals {
		if signal.Type == pb.Signal_VECTOR && signal.Frame != World && signal.Name != RootAngVel {
			frames[signal.Name] = signal.Frame
		}
	}
	frame, ok := frames[mount.Sensor]
	switch {
	case !ok:
		v.Add(finding.Frame, field, "%q is neither the IMU nor a vector signal in a body's frame", mount.Sensor).
			WithHint(finding.Suggest(mount.Sensor, slices.Sorted(maps.Keys(frames))))
	case !v.body(mount.Body, finding.Frame, field+".body"):
	case frame != mount.Body:
		v.Add(finding.Frame, field+".body",
			"the signal is in the frame of %q, so its sensor must be on that body", frame)
	case !isUnit(mount.QuatWxyz, 4):
		v.Add(finding.Frame, field, "a mount needs a unit quaternion")
	}
}
