package contract

import (
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// What follows the name of a joint or a body in the columns of a clip. Bodies are in the world's frame.
var (
	PosSuffixes    = []string{"_x", "_y", "_z"}
	QuatSuffixes   = []string{"_qw", "_qx", "_qy", "_qz"}
	LinVelSuffixes = []string{"_vx", "_vy", "_vz"}
	AngVelSuffixes = []string{"_wx", "_wy", "_wz"}
)

// JointVelSuffix follows a joint's name in the column of its velocity. That of its position has the name alone.
const JointVelSuffix = "_vel"

// TimeColumn holds each frame's time in seconds.
const TimeColumn = "t"

// ClipTitle is the first line of a clip's CSV file, with the rate left open.
const ClipTitle = "# lockstep clip: hz=%s quaternions=wxyz end=hold"

// BodyColumns names the columns of one quantity of a body.
func BodyColumns(body string, suffixes []string) (columns []string) {
	for _, suffix := range suffixes {
		columns = append(columns, body+suffix)
	}
	return columns
}

var perBodySuffixes = map[string][]string{
	"ref.body_pos_w":     PosSuffixes,
	"ref.body_quat_w":    QuatSuffixes,
	"ref.body_lin_vel_w": LinVelSuffixes,
	"ref.body_ang_vel_w": AngVelSuffixes,
}

var widths = map[pb.Signal_Type]int{pb.Signal_VECTOR: 3, pb.Signal_QUATERNION: 4}

// ClipColumns names a clip's column for each element of a signal, at one step.
// It is nil if clips do not hold the signal.
func ClipColumns(c *pb.Contract, signal *pb.Signal) (columns []string) {
	switch name := signal.Name; {
	case signal.PerBody && len(perBodySuffixes[name]) == widths[signal.Type]:
		for _, body := range c.Training.Bodies {
			columns = append(columns, BodyColumns(body, perBodySuffixes[name])...)
		}
	case !signal.PerStep:
	case name == RefJointPos && signal.Type == pb.Signal_PER_JOINT:
		return Names(c.Robot.Joints)
	case name == RefJointVel && signal.Type == pb.Signal_PER_JOINT:
		for _, joint := range c.Robot.Joints {
			columns = append(columns, joint.Name+JointVelSuffix)
		}
	case name == RefAnchorQuat && signal.Type == pb.Signal_QUATERNION:
		return BodyColumns(c.Robot.Anchor, QuatSuffixes)
	case name == RefAnchorPos && signal.Type == pb.Signal_VECTOR:
		return BodyColumns(c.Robot.Anchor, PosSuffixes)
	}
	return columns
}
