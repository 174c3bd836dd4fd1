package contract

import (
	"regexp"
	"strings"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The signals that lockstep itself gives a meaning to.
const (
	JointPos    = "joint_pos"
	JointVel    = "joint_vel"
	JointTorque = "torque"
	RootQuat    = "root_quat"
	RootAngVel  = "root_ang_vel"
	RootPos     = "root_pos"
	RootLinVel  = "root_lin_vel"
	Command     = "command"

	// RefPrefix starts the name of each signal of the reference.
	RefPrefix     = "ref."
	RefJointPos   = RefPrefix + JointPos
	RefJointVel   = RefPrefix + JointVel
	RefAnchorQuat = RefPrefix + "anchor_quat"
	RefAnchorPos  = RefPrefix + "anchor_pos"

	RefAnchorLinVel = RefPrefix + "anchor_lin_vel"
	RefAnchorAngVel = RefPrefix + "anchor_ang_vel"
)

// World is the frame that does not move.
const World = "world"

// IMU is the sensor whose mount applies to RootQuat and RootAngVel.
const IMU = "imu"

var velocityName = regexp.MustCompile(`(?i)(^|[._])(q|lin|ang)?vel(ocity|ocities|s)?($|_)`)

// IsMotion reports whether a signal of a reference is zero at rest: a velocity, or a rate of one.
func IsMotion(signal *pb.Signal) bool {
	if signal.Unit != "" {
		return strings.Contains(signal.Unit, "/s")
	}
	return velocityName.MatchString(signal.Name)
}

// isAnchorVelocity is false for a signal that a contract has declared under such a name, with another meaning.
func isAnchorVelocity(signal *pb.Signal) bool {
	units := map[string]string{RefAnchorLinVel: "m/s", RefAnchorAngVel: "rad/s"}
	unit, isNamed := units[signal.Name]
	inWorld := signal.Type == pb.Signal_VECTOR && signal.Frame == World
	return isNamed && inWorld && (signal.Unit == "" || signal.Unit == unit)
}

// VelocityCommand names the elements of the standard command.
var VelocityCommand = []string{"vx", "vy", "yaw_rate"}
