package resolve

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The contracts that are made here hold one section, to be compared with another. They are not valid, and do not run.

func newFragment(sources finding.Sources) *resolver {
	c := &pb.Contract{
		ControlHz: &pb.Fraction{Numerator: 1, Denominator: 1},
		Action:    &pb.Action{},
		Training:  &pb.Training{},
	}
	return &resolver{c: c, sources: sources, isFragment: true}
}

// RobotAlone gives a contract of a robot that has passed the schema's check, and of what that says of its hardware.
func RobotAlone(robot *cuetree.Node, sources finding.Sources) (*pb.Contract, finding.List) {
	r := newFragment(sources)
	robot.Record(sources)
	r.robot(robot, cuetree.Texts(nil))
	if r.List != nil {
		return nil, r.List
	}
	for _, joint := range r.c.Robot.Joints {
		joint.Q0Unknown = true
		sources[finding.Item("actuators.effort", joint.Name)] = sources.Find(finding.Path("robot.joints", joint.Name))
	}
	r.deployment(nil, robot, nil)
	r.c.Deployment = r.withJointsAsBuilt(r.c.Deployment, robot)
	return r.c, r.List
}

// DeploymentAlone gives a contract of a deployment file, for a robot of which only that file's motors are known.
// What the file leaves to the contract stays unstated. removed lists the paths that it sets to null.
func DeploymentAlone(file *cuetree.Node, sources finding.Sources) (_ *pb.Contract, removed []string, _ finding.List) {
	source := withoutNulls(file, &removed)
	// The contract may have the stop, or its mode.
	stop := cmp.Or(source.Get("stop"), source.Child("stop", node{Kind: cuetree.Struct}))
	if stop.Is(cuetree.Struct) && stop.Get("mode") == nil && !slices.Contains(removed, stop.Path) {
		source = source.With(stop.With(stop.Child("mode", node{Kind: cuetree.Struct})))
	}
	if findings := spec.Definition("#Deployment").Check(source); findings != nil {
		return nil, nil, findings
	}
	if f := lackingMotors(source); f != nil {
		return nil, nil, finding.List{f}
	}
	r := newFragment(sources)
	file.Record(sources)
	r.c.Robot = &pb.Robot{Root: "root", Anchor: "anchor"}
	whole := source.Get("robot")
	if whole != nil {
		r.c.Robot.Root, r.c.Robot.FixedBase = whole.Get("root").String(), whole.Get("base").String() == "fixed"
	}
	motors := r.withoutSlots(cmp.Or(source.Get("motors"), whole.Get("motors")))
	if len(motors) > contract.MaxJoints {
		r.refuse(source.Get("motors"), finding.TooLarge, "a robot has at most %d joints", contract.MaxJoints)
		return nil, nil, r.List
	}
	// Which joints the policy lacks is unknown here, so any may be held.
	isHeld := source.Get("held") != nil
	for _, name := range motors {
		r.c.Robot.Joints = append(r.c.Robot.Joints, &pb.Joint{Name: name, Mode: pb.Joint_POSITION, OfDeployment: isHeld})
	}
	r.List = contract.JointList(motors, motors, "deployment.motors")
	r.deployment(source, nil, nil)
	return r.c, removed, r.List
}

// withoutNulls copies a value, less each field in it that is null. It adds their paths to a list.
func withoutNulls(value *node, paths *[]string) *node {
	if !value.Is(cuetree.Struct) {
		return value
	}
	rest := *value
	rest.Children = nil
	for _, field := range value.Children {
		if field.Is(cuetree.Null) {
			*paths = append(*paths, field.Path)
		} else {
			rest.Children = append(rest.Children, withoutNulls(field, paths))
		}
	}
	return &rest
}
