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
	for _, key := range []string{"quaternion", "publish_hz"} {
		if path := "deployment." + key; source.Get(key) == nil {
			sources[path] = finding.Source{Position: source.Position, Field: path}
		}
	}
	r.deployment(source, nil, nil)
	return r.List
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
	deployment := &pb.Deployment{
		Description: source.Get("description").String(),
		Quaternion:  word[pb.Deployment_QuaternionOrder](inherited("quaternion", robot)),
	}
	r.c.Deployment = deployment
	if publish := inherited("publish_hz", time); publish != nil {
		deployment.PublishHz = contract.Fraction(r.rate(publish))
	}
	for _, mount := range sorted(source.Get("mounts")) {
		deployment.Mounts = append(deployment.Mounts, &pb.Mount{Sensor: mount.Key, Body: r.frame(mount.Get("body")), QuatWxyz: r.rotation(mount)})
	}
	motors := names(inherited("motors", robot))
	if motors == nil {
		if needing := cmp.Or(source.Get("sign"), source.Get("zero"), source.Get("kp"), source.Get("kd"), source.Get("mounts")); needing != nil {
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
