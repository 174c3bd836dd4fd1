package draft

import (
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// ReadyRobots gives the library's robots. Their joints are in the order of their motors.
func ReadyRobots() (robots []*Robot) {
	for _, c := range cuewrite.ReadyRobots() {
		robots = append(robots, fromReady(c))
	}
	return robots
}

func fromReady(c *pb.Contract) *Robot {
	r := &Robot{
		Name:       c.Robot.Name,
		Base:       "floating",
		Root:       c.Robot.Root,
		Quaternion: contract.Word(c.Deployment.Quaternion),
		Motors:     contract.SlotOrder(c),
		Bus:        c.Deployment.Bus,
		IMU:        contract.IMUMount(c.Deployment),
	}
	if c.Robot.FixedBase {
		r.Base = "fixed"
	}
	joints := contract.ByName(c.Robot.Joints)
	for _, name := range contract.MotorOrder(c) {
		r.Joints = append(r.Joints, readyJoint(joints[name]))
	}
	for _, body := range c.Robot.Bodies {
		r.Bodies = append(r.Bodies, Body{Name: body.Name, Parent: body.Parent, Pos: body.Pos, QuatWXYZ: body.QuatWxyz})
	}
	return r
}

func readyJoint(from *pb.Joint) Joint {
	joint := Joint{
		Name: from.Name, Body: from.Body, Slides: from.Type == pb.Joint_PRISMATIC, Axis: from.Axis, Effort: from.GetEffort(),
	}
	if contract.LowerLimit(from) != nil {
		joint.Limits = [2]float64{*from.Limits.Min, *from.Limits.Max}
	} else if from.Limits != nil {
		joint.Limits = "none"
	}
	return joint
}

// WithoutGaps gives the joints in a list of slots.
func WithoutGaps(slots []string) []string {
	return slices.DeleteFunc(slices.Clone(slots), func(name string) bool { return name == contract.EmptySlot })
}
