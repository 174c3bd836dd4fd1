package resolve

import (
	"cmp"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/cuetree"
	"github.com/lockstep/lockstep/internal/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Deployment replaces a contract's deployment whole: nothing of the old one is kept.
func Deployment(c *pb.Contract, source *cuetree.Node, sources finding.Sources) finding.List {
	source.Record(sources)
	r := &resolver{c: c, sources: sources}
	if source.Get("motors") == nil {
		r.Add("joint-order", "deployment.motors", "not stated: this file replaces the deployment whole, so it needs the hardware's joint order").At(source.Position)
		return r.List
	}
	for _, key := range []string{"quaternion", "publish_hz", "sensor_delays"} {
		if path := "deployment." + key; source.Get(key) == nil {
			sources[path] = finding.Source{Position: source.Position, Field: path}
		}
	}
	old := c.Deployment
	if r.deployment(source, nil, nil); r.List == nil {
		r.refuseSilentChanges(old, source)
	}
	return r.List
}

// refuseSilentChanges keeps a file from undoing a sign, a zero, a filter, a limit or a mount by leaving it out.
func (r *resolver) refuseSilentChanges(old *pb.Deployment, source *node) {
	unstated := func(key, format string, args ...any) *finding.Finding {
		return r.Add("sign", "deployment."+key, "not stated: "+format+", and this file inherits nothing", args...).At(source.Position)
	}
	joints := contract.MotorOrder(&pb.Contract{Deployment: old})
	sign := r.perJoint(source.Get("sign"), "deployment.sign", "sign", joints, someJoints)
	zero := r.perJoint(source.Get("zero"), "deployment.zero", "default-pose", joints, someJoints)
	for i, motor := range old.Motors {
		if motor.Sign != 1 && sign[i] == nil {
			unstated("sign", "the contract mirrors %q", motor.Joint).WithHint("write its sign, -1 or 1")
		}
		if motor.Zero != 0 && zero[i] == nil {
			unstated("zero", "the contract gives %q the zero %g", motor.Joint, motor.Zero).WithHint("write its zero, even if that is 0").Kind = "default-pose"
		}
	}
	if old.PublishEma != 0 && source.Get("publish_ema") == nil {
		unstated("publish_ema", "the contract filters what is published").WithHint("write its weight, or 1 for no filter").Kind = "filter"
	}
	if now := r.c.Deployment.Guards; old.Guards != nil && now != nil && source.Get("guards") == nil && !sameLimits(old.Guards, now) {
		unstated("guards", "the contract has limits of its own").WithHint("write them, or guards: {} for the usual ones").Kind = finding.Invalid
	}
	for _, mount := range old.Mounts {
		if source.Get("mounts").Get(mount.Sensor) == nil {
			unstated("mounts", "the contract has a mount for %q", mount.Sensor).WithHint("write its mount, even if it is not turned").Kind = "frame"
		}
	}
}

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
	}
	if quaternion == nil && !r.c.Robot.FixedBase {
		r.List = append(r.List, contract.NoQuaternionOrder())
	}
	r.c.Deployment = deployment
	if publish := inherited("publish_hz", time); publish != nil {
		deployment.PublishHz = contract.Fraction(r.rate(publish))
	}
	for _, mount := range sorted(source.Get("mounts")) {
		deployment.Mounts = append(deployment.Mounts, &pb.Mount{Sensor: mount.Key, Body: r.frame(mount.Get("body")), QuatWxyz: r.rotation(mount)})
	}
	if ema := source.Get("publish_ema").Float(); ema < 1 {
		deployment.PublishEma = ema
	}
	r.guards(source.Get("stop"), source.Get("guards"))
	motors := names(inherited("motors", robot))
	if motors == nil {
		if needing := cmp.Or(source.Get("sign"), source.Get("zero"), source.Get("kp"), source.Get("kd"), source.Get("mounts"), source.Get("publish_ema"), source.Get("sensor_delays")); needing != nil {
			r.refuse(needing, "joint-order", "applies on the robot, but the hardware's joint order is not stated").WithHint("list it in robot.motors or deployment.motors")
		}
		return
	}
	joints := contract.Names(r.c.Robot.Joints)
	field := func(key, kind string) []*node {
		return r.perJoint(source.Get(key), "deployment."+key, kind, joints, someJoints)
	}
	sign, zero, kp, kd := field("sign", "sign"), field("zero", "default-pose"), field("kp", "gains"), field("kd", "gains")
	asBuilt, index := map[string]*node{}, contract.Positions(joints)
	for _, joint := range robot.Get("joints").Items() {
		asBuilt[joint.Key] = joint
	}
	for _, name := range motors {
		motor := &pb.Motor{Joint: name}
		if i, ok := index[name]; ok {
			motor.Sign = cmp.Or(sign[i].Float(), asBuilt[name].Get("sign").Float(), 1)
			motor.Zero = cmp.Or(zero[i], asBuilt[name].Get("zero")).Float()
			if built := asBuilt[name].Get("zero"); zero[i] == nil && built != nil {
				built.RecordAs(finding.Item("deployment.zero", name), r.sources)
			}
			motor.Kp, motor.Kd = departure(kp[i], r.c.Robot.Joints[i].Kp), departure(kd[i], r.c.Robot.Joints[i].Kd)
		}
		deployment.Motors = append(deployment.Motors, motor)
	}
}

// departure is a deployed gain, if it differs from the trained one.
func departure(deployed *node, trained *float64) *float64 {
	if trained != nil && *trained == deployed.Float() {
		return nil
	}
	return optional(deployed)
}
