package contract

// The signals that lockstep itself gives a meaning to.
const (
	JointPos    = "joint_pos"
	JointVel    = "joint_vel"
	JointTorque = "torque"
	RootQuat    = "root_quat"
	RootAngVel  = "root_ang_vel"
	RootPos     = "root_pos"

	// RefPrefix starts the name of each signal of the reference.
	RefPrefix     = "ref."
	RefJointPos   = RefPrefix + JointPos
	RefJointVel   = RefPrefix + JointVel
	RefAnchorQuat = RefPrefix + "anchor_quat"
	RefAnchorPos  = RefPrefix + "anchor_pos"
)

// World is the frame that does not move.
const World = "world"

// IMU is the sensor whose mount applies to RootQuat and RootAngVel.
const IMU = "imu"
