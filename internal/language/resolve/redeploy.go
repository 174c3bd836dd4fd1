package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Deployment gives a contract the deployment of a file. What says how the policy is run is kept unless the file states
// it. Any other setting may be true of one robot alone, so leaving it out is refused wherever that would change it.
// robot is the contract's robot as it was written, or nil for a stamped model.
func Deployment(c *pb.Contract, robot, file *cuetree.Node, sources finding.Sources) finding.List {
	kept := keep(c, sources, file.Get("robot"))
	source := spec.Definition("#Deployment").Overlay(kept.section, file)
	if findings := spec.Definition("#Deployment").Check(source); findings != nil {
		return findings
	}
	if f := lackingMotors(source); f != nil {
		return finding.List{f}
	}
	r := &resolver{c: c, sources: finding.Sources{}, everJoints: contract.Names(c.Robot.Joints)}
	old, oldOrder := r.withJointsAsBuilt(c.Deployment, robot), contract.SlotOrder(c)
	if file.Get("robot") != nil {
		c.Robot = contract.PolicyRobot(c.Robot)
	}
	source.Record(r.sources)
	r.deployment(source, nil, nil)
	if c.Deployment.Bus == nil && r.suitsBus(oldOrder, old.Bus.GetUnitree() != nil) {
		c.Deployment.Bus = old.Bus
	}
	r.requireMotorModes(source, file.Get("robot") == nil && old.Bus.GetUnitree().GetMotorMode() != nil)
	// Motors that are not the robot's joints are refused later, and nothing can be said of their settings.
	if r.List == nil && !omitsMotor(c) {
		r.refuseSilentChanges(old, kept, source)
	}
	maps.DeleteFunc(sources, func(path string, _ finding.Source) bool { return strings.HasPrefix(path, "deployment.") })
	maps.Copy(sources, r.sources)
	return r.List
}

func omitsMotor(c *pb.Contract) bool {
	motors := contract.Positions(contract.MotorOrder(c))
	return len(motors) > 0 && slices.ContainsFunc(c.Robot.Joints, func(joint *pb.Joint) bool {
		_, hasMotor := motors[joint.Name]
		return !hasMotor
	})
}

func lackingMotors(file *node) *finding.Finding {
	if file.Get("motors") != nil || file.Get("robot").Get("motors") != nil {
		return nil
	}
	const message = "not stated: a deployment file needs the hardware's joint order"
	return finding.New(finding.JointOrder, "deployment.motors", message).At(file.Position)
}

// keptSettings is the part of a contract's deployment that a file is laid over.
type keptSettings struct {
	section *node
	// paths holds those of the settings in it.
	paths map[string]bool
}

// keep spells the publish rate, the deployed gains, the start and the stop as a file would. Each keeps its position.
// So are the held joints, unless the file has a robot of its own.
func keep(c *pb.Contract, sources finding.Sources, ownRobot *node) keptSettings {
	kept := keptSettings{section: &node{Kind: cuetree.Struct}, paths: map[string]bool{}}
	put := func(value node, path string, keys ...string) {
		kept.paths[path] = true
		source := sources.Find(path)
		parent := kept.section
		for _, key := range keys {
			if parent.Get(key) == nil {
				child := &node{Kind: cuetree.Struct, Key: key, Path: source.Field, Position: source.Position}
				parent.Children = append(parent.Children, child)
			}
			parent = parent.Get(key)
		}
		parent.Kind, parent.Number, parent.Text = value.Kind, value.Number, value.Text
	}
	number := func(x float64) node { return node{Kind: cuetree.Number, Number: new(big.Rat).SetFloat64(x)} }
	text := func(word string) node { return node{Kind: cuetree.String, Text: word} }
	stiffness := func(kp float64) node {
		if kp == 0 {
			return text("none")
		}
		return number(kp)
	}

	old := c.Deployment
	if old.PublishHz != nil {
		put(node{Kind: cuetree.Number, Number: contract.Rat(old.PublishHz)}, "deployment.publish_hz", "publish_hz")
	}
	// A floating base must have its own stated.
	if order := contract.Word(old.Quaternion); order != "" && c.Robot.FixedBase {
		put(text(order), "deployment.quaternion", "quaternion")
	}
	joints := contract.ByName(c.Robot.Joints)
	isGone := func(name string) bool {
		return ownRobot != nil && joints[name].GetOfDeployment() && ownRobot.Get("joints").Get(name) == nil
	}
	for _, motor := range old.Motors {
		if isGone(motor.Joint) {
			continue
		}
		if motor.Kp != nil {
			put(stiffness(*motor.Kp), finding.Item("deployment.kp", motor.Joint), "kp", motor.Joint)
		}
		if motor.Kd != nil {
			put(number(*motor.Kd), finding.Item("deployment.kd", motor.Joint), "kd", motor.Joint)
		}
		if motor.StartKp != nil {
			put(number(*motor.StartKp), finding.Item("deployment.start.kp", motor.Joint), "start", "kp", motor.Joint)
		}
		if motor.StartKd != nil {
			put(number(*motor.StartKd), finding.Item("deployment.start.kd", motor.Joint), "start", "kd", motor.Joint)
		}
	}
	if old.StartSeconds != 0 {
		put(number(old.StartSeconds), "deployment.start.seconds", "start", "seconds")
	}
	for _, joint := range c.Robot.Joints {
		if joint.OfDeployment && ownRobot == nil {
			put(number(joint.Q0), finding.Item("deployment.held.position", joint.Name), "held", "position", joint.Name)
			put(stiffness(*joint.Kp), finding.Item("deployment.held.kp", joint.Name), "held", "kp", joint.Name)
			put(number(*joint.Kd), finding.Item("deployment.held.kd", joint.Name), "held", "kd", joint.Name)
		}
	}
	putStop := func(key string, joint *pb.GuardedJoint) {
		put(text(contract.Word(joint.Stop)), finding.Item("deployment.stop.mode", joint.Name), "stop", "mode", key)
		if joint.Kd > 0 {
			put(number(joint.Kd), finding.Item("deployment.stop.kd", joint.Name), "stop", "kd", key)
		}
	}
	stops := old.Guards.GetJoints()
	for _, joint := range stops {
		if !isGone(joint.Name) {
			putStop(joint.Name, joint)
		}
	}
	// A stop that all joints share is that of the further ones too, as in a contract.
	differs := func(joint *pb.GuardedJoint) bool { return joint.Stop != stops[0].Stop || joint.Kd != stops[0].Kd }
	isFurther := func(joint *node) bool { return joints[joint.Key] == nil }
	if stops != nil && !slices.ContainsFunc(stops, differs) &&
		slices.ContainsFunc(ownRobot.Get("joints").Items(), isFurther) {
		putStop(spec.Otherwise, stops[0])
	}
	for _, channel := range old.Guards.GetChannels() {
		path := finding.Path("deployment.stop.channels", channel.Name)
		put(text(contract.Word(channel.Stop)), path, "stop", "channels", channel.Name)
	}
	return kept
}

// withJointsAsBuilt adds the signs, scales and zeros of the robot's joints, which a contract without motors has no
// place for.
func (r *resolver) withJointsAsBuilt(deployment *pb.Deployment, robot *node) *pb.Deployment {
	if len(deployment.Motors) > 0 {
		return deployment
	}
	deployment = proto.CloneOf(deployment)
	joints := contract.ByName(r.c.Robot.Joints)
	for _, joint := range robot.Get("joints").Items() {
		motor := &pb.Motor{Joint: joint.Key, Sign: joint.Get("sign").Float(), Zero: joint.Get("zero").Float()}
		// What this refuses or records is not the deployment's own.
		(&resolver{sources: finding.Sources{}}).scaleMotor(motor, joints[joint.Key], joint.Get("scale"))
		deployment.Motors = append(deployment.Motors, motor)
	}
	return deployment
}

// refuseSilentChanges gives a finding for each field that has changed though the file says nothing of it.
func (r *resolver) refuseSilentChanges(old *pb.Deployment, kept keptSettings, source *node) {
	now := map[contract.SettingID]string{}
	for _, setting := range contract.DeploymentSettings(r.c.Deployment) {
		now[setting.SettingID] = setting.Value
	}
	// "stop: null" asks for no guards, and "guards: {}" for the usual ones.
	guards := source.Get("guards")
	guardsStated := r.c.Deployment.Guards == nil || guards != nil && len(guards.Children) == 0
	joints := contract.ByName(r.c.Robot.Joints)
	lost := map[string][]contract.DeploymentSetting{}
	for _, setting := range contract.DeploymentSettings(old) {
		_, stated := r.sources[setting.Path]
		field := section(setting.Path)
		// Gaps are stated with the motors, and a joint that is gone takes its settings with it.
		isGone := setting.Owner != "" && slices.Contains(r.everJoints, setting.Owner) && joints[setting.Owner] == nil
		if field == "motors" || isGone {
			continue
		}
		if stated || kept.paths[setting.Path] || now[setting.SettingID] == setting.Value {
			continue
		}
		// Without the filter, its start means nothing.
		if field == "publish_ema_initial" && r.c.Deployment.PublishEma == 0 {
			continue
		}
		if guardsStated && (field == "guards" || field == "stop") {
			continue
		}
		// A mount is two settings at one path.
		samePath := func(other contract.DeploymentSetting) bool { return other.Path == setting.Path }
		if !slices.ContainsFunc(lost[field], samePath) {
			lost[field] = append(lost[field], setting)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(lost)) {
		r.List = append(r.List, leftOut(field, lost[field]).At(source.Position))
	}
}

// section gives the field of a deployment that a path is in.
func section(path string) string {
	path = strings.TrimPrefix(path, "deployment.")
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}

// leftOut words the settings that one field of a file lacks.
func leftOut(field string, settings []contract.DeploymentSetting) *finding.Finding {
	const mostListed = 6
	var names, values []string
	for _, setting := range settings {
		names = append(names, setting.Owner)
		name := strings.TrimPrefix(strings.TrimPrefix(setting.Path, "deployment."), "guards.")
		values = append(values, name+" is "+cmp.Or(setting.Value, "none"))
	}
	if len(values) > mostListed {
		values = append(values[:mostListed], fmt.Sprintf("and %d more", len(values)-mostListed))
	}
	kind, hint := finding.Invalid, "write the value that this robot has"
	fact := "in the contract, " + strings.Join(values, ", ")
	switch field {
	case "sign":
		kind, hint = finding.Sign, "write each sign, -1 or 1"
		fact = "the contract mirrors " + finding.Some(names, mostListed)
	case "scale":
		kind, hint = finding.Units, "write each scale, even if it is 1"
	case "zero":
		kind, hint = finding.DefaultPose, "write each zero, even if it is 0"
	case "publish_ema":
		kind, hint = finding.Filter, "write its weight, or 1 for no filter"
	case "publish_ema_initial":
		kind, hint = finding.Filter, "write where this robot's filter starts"
	case "mounts":
		kind, hint = finding.Frame, "write each mount, even if it is not turned"
		fact = "the contract has a mount for " + finding.Some(names, mostListed)
	case "guards":
		hint = "write each of them, or guards: {} for the usual ones"
		fact = "the contract has limits of its own (" + strings.Join(values, ", ") + ")"
	}
	return finding.New(kind, "deployment."+field, "not stated: %s, and this file does not inherit that", fact).
		WithHint(hint)
}
