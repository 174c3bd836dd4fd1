package resolve

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// deployment lays the section over what the robot and the timing say of the hardware.
func (r *resolver) deployment(source, robot, time *node) {
	whole := source.Get("robot")
	robot = cmp.Or(whole, robot)
	imu := cmp.Or(source.Get("mounts").Get(contract.IMU), robot.Get("imu"))
	if whole != nil {
		r.addRobot(whole, imu.Get("body"))
	}
	r.held(source.Get("held"), whole)
	inherited := func(key string, from *node) *node {
		value := cmp.Or(source.Get(key), from.Get(key))
		if value != nil {
			value.RecordAs("deployment."+key, r.sources)
		} else if from != nil {
			r.sources["deployment."+key] = finding.Source{Position: from.Position, Field: from.Path + "." + key}
		}
		return value
	}
	quaternion := inherited("quaternion", robot)
	deployment := &pb.Deployment{
		Description:  source.Get("description").String(),
		Quaternion:   word[pb.Deployment_QuaternionOrder](quaternion),
		SensorDelays: word[pb.Deployment_SensorDelays](source.Get("sensor_delays")),
		ActionDelay:  word[pb.Deployment_SensorDelays](source.Get("action_delay")),
	}
	if quaternion == nil && !r.c.Robot.FixedBase && !r.isFragment {
		r.List = append(r.List, contract.NoQuaternionOrder())
	}
	r.c.Deployment = deployment
	if publish := inherited("publish_hz", time); publish != nil {
		deployment.PublishHz = contract.Fraction(r.rate(publish))
	}
	deployment.Mounts = r.mounts(source.Get("mounts"), imu)
	if ema := source.Get("publish_ema").Float(); ema < 1 {
		deployment.PublishEma = ema
	}
	if deployment.PublishEma == 0 {
		r.idle(source.Get("publish_ema_initial"), finding.Filter, "there is no publish_ema")
	}
	r.guards(source.Get("stop"), source.Get("guards"))
	r.start(source.Get("start"))
	motors := names(inherited("motors", robot))
	if motors == nil {
		needing := cmp.Or(firstStated(source.Get("start"), "kp", "kd"), firstStated(source,
			"robot", "bus", "sign", "scale", "zero", "kp", "kd", "mounts", "publish_ema", "sensor_delays", "action_delay"))
		if needing != nil {
			r.refuse(needing, finding.JointOrder, "applies on the robot, but the hardware's joint order is not stated").
				WithHint("list it in robot.motors or deployment.motors")
		}
		return
	}
	deployment.Motors = r.motors(motors, source, robot)
	if source.Get("bus") != nil || r.suitsBus(names(robot.Get("motors")), robot.Get("bus").Get("unitree") != nil) {
		deployment.Bus = r.bus(inherited("bus", robot))
	}
	r.requireMotorModes(source, robot.Get("bus").Get("unitree").Get("motor_mode") != nil)
}

// mounts takes the IMU's apart, as that may be the robot's.
func (r *resolver) mounts(source, imu *node) (mounts []*pb.Mount) {
	bySensor := map[string]*node{}
	for _, mount := range source.Items() {
		bySensor[mount.Key] = mount
	}
	if imu != nil {
		bySensor[contract.IMU] = imu
		imu.RecordAs(finding.Path("deployment.mounts", contract.IMU), r.sources)
	}
	for _, sensor := range slices.Sorted(maps.Keys(bySensor)) {
		mount := bySensor[sensor]
		mounts = append(mounts, &pb.Mount{Sensor: sensor, Body: r.frame(mount.Get("body")), QuatWxyz: r.rotation(mount)})
	}
	return mounts
}

func (r *resolver) start(source *node) {
	if r.c.Deployment.Guards == nil {
		r.idle(source, finding.Invalid, "the start-up sequence needs a stop")
	}
	if seconds := source.Get("seconds").Float(); seconds != contract.UsualStartSeconds {
		r.c.Deployment.StartSeconds = seconds
	}
}

// motors takes each sign, scale and zero from the deployment, or else from the robot's joint.
func (r *resolver) motors(order []string, source, robot *node) (motors []*pb.Motor) {
	joints := contract.Names(r.c.Robot.Joints)
	field := func(key string, kind finding.Kind) []*node {
		return r.perJoint(source.Get(key), "deployment."+key, kind, joints, someJoints)
	}
	sign, scale := field("sign", finding.Sign), field("scale", finding.Units)
	zero := field("zero", finding.DefaultPose)
	kp, kd := field("kp", finding.Gains), field("kd", finding.Gains)
	publishStart := field("publish_ema_initial", finding.Filter)
	startKp := r.perJoint(source.Get("start").Get("kp"), "deployment.start.kp", finding.Gains, joints, someJoints)
	startKd := r.perJoint(source.Get("start").Get("kd"), "deployment.start.kd", finding.Gains, joints, someJoints)
	index := contract.Positions(joints)
	asBuilt := map[string]*node{}
	for _, joint := range slices.Concat(r.root.Get("robot").Get("joints").Items(), robot.Get("joints").Items()) {
		asBuilt[joint.Key] = joint
	}
	gap := int64(0)
	for _, name := range order {
		i, isJoint := index[name]
		if name == contract.EmptySlot && !isJoint {
			gap++
			continue
		}
		motor := &pb.Motor{Joint: name, Gap: gap}
		motors, gap = append(motors, motor), 0
		if !isJoint {
			continue
		}
		joint := r.c.Robot.Joints[i]
		motor.Sign = cmp.Or(sign[i].Float(), asBuilt[name].Get("sign").Float(), 1)
		motor.Zero = cmp.Or(zero[i], asBuilt[name].Get("zero")).Float()
		if built := asBuilt[name].Get("zero"); zero[i] == nil && built != nil {
			built.RecordAs(finding.Item("deployment.zero", name), r.sources)
		}
		r.scaleMotor(motor, joint, cmp.Or(scale[i], asBuilt[name].Get("scale")))
		motor.Kp = departure(r.stiffness(kp[i], joint, "deployment.kp"), joint.Kp)
		motor.Kd = departure(optional(kd[i]), joint.Kd)
		motor.PublishEmaInitial = r.formulaText(publishStart[i])
		if joint.Mode == pb.Joint_POSITION {
			motor.StartKp = optional(startKp[i])
		}
		motor.StartKd = optional(startKd[i])
	}
	return motors
}

// scaleMotor comes after the sign and the zero. A percentage moves the zero, so that the joint's range starts at 0.
func (r *resolver) scaleMotor(motor *pb.Motor, joint *pb.Joint, scale *node) {
	low, high := contract.Bounds(joint.Limits)
	switch unit := scale.String(); {
	case unit == "degrees" && joint.Type == pb.Joint_PRISMATIC:
		r.refuse(scale, finding.Units, "%q slides, so it has no degrees", joint.Name)
	case unit == "degrees":
		motor.Scale = 180 / math.Pi
	case unit == "percent" && !math.IsInf(high-low, 0):
		motor.Scale = 100 / (high - low)
		motor.Zero -= motor.Scale * min(motor.Sign*low, motor.Sign*high)
	case unit == "percent" && !r.isFragment:
		r.refuse(scale, finding.Units, "a percentage needs the limits of %q", joint.Name)
	case scale.Float() != 1:
		motor.Scale = scale.Float()
	}
	if scale != nil {
		scale.RecordAs(finding.Item("deployment.scale", joint.Name), r.sources)
	}
	if scale.String() == "percent" {
		scale.RecordAs(finding.Item("deployment.zero", joint.Name), r.sources)
	}
}

// departure is a deployed gain, if it differs from the trained one.
func departure(deployed, trained *float64) *float64 {
	if deployed != nil && trained != nil && *trained == *deployed {
		return nil
	}
	return deployed
}
