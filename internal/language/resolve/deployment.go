package resolve

import (
	"cmp"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// deployment lays the section over what the robot and the timing say of the hardware.
func (r *resolver) deployment(source, robot, time *node) {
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
	for _, mount := range sorted(source.Get("mounts")) {
		deployment.Mounts = append(deployment.Mounts, &pb.Mount{
			Sensor:   mount.Key,
			Body:     r.frame(mount.Get("body")),
			QuatWxyz: r.rotation(mount),
		})
	}
	if ema := source.Get("publish_ema").Float(); ema < 1 {
		deployment.PublishEma = ema
	}
	if deployment.PublishEma == 0 {
		r.idle(source.Get("publish_ema_initial"), finding.Filter, "there is no publish_ema")
	}
	r.guards(source.Get("stop"), source.Get("guards"))
	motors := names(inherited("motors", robot))
	if motors == nil {
		needing := firstStated(source,
			"sign", "zero", "kp", "kd", "mounts", "publish_ema", "sensor_delays", "action_delay")
		if needing != nil {
			r.refuse(needing, finding.JointOrder, "applies on the robot, but the hardware's joint order is not stated").
				WithHint("list it in robot.motors or deployment.motors")
		}
		return
	}
	deployment.Motors = r.motors(motors, source, robot)
}

// motors takes each sign and zero from the deployment, or else from the robot's joint.
func (r *resolver) motors(order []string, source, robot *node) (motors []*pb.Motor) {
	joints := contract.Names(r.c.Robot.Joints)
	field := func(key string, kind finding.Kind) []*node {
		return r.perJoint(source.Get(key), "deployment."+key, kind, joints, someJoints)
	}
	sign, zero := field("sign", finding.Sign), field("zero", finding.DefaultPose)
	kp, kd := field("kp", finding.Gains), field("kd", finding.Gains)
	publishStart := field("publish_ema_initial", finding.Filter)
	index := contract.Positions(joints)
	asBuilt := map[string]*node{}
	for _, joint := range robot.Get("joints").Items() {
		asBuilt[joint.Key] = joint
	}
	for _, name := range order {
		motor := &pb.Motor{Joint: name}
		if i, ok := index[name]; ok {
			motor.Sign = cmp.Or(sign[i].Float(), asBuilt[name].Get("sign").Float(), 1)
			motor.Zero = cmp.Or(zero[i], asBuilt[name].Get("zero")).Float()
			if built := asBuilt[name].Get("zero"); zero[i] == nil && built != nil {
				built.RecordAs(finding.Item("deployment.zero", name), r.sources)
			}
			joint := r.c.Robot.Joints[i]
			motor.Kp = departure(r.stiffness(kp[i], joint, "deployment.kp"), joint.Kp)
			motor.Kd = departure(optional(kd[i]), joint.Kd)
			motor.PublishEmaInitial = r.formulaText(publishStart[i])
		}
		motors = append(motors, motor)
	}
	return motors
}

// departure is a deployed gain, if it differs from the trained one.
func departure(deployed, trained *float64) *float64 {
	if deployed != nil && trained != nil && *trained == *deployed {
		return nil
	}
	return deployed
}
