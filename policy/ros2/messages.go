package ros2

import "github.com/lockstep/lockstep/internal/runtime/dds"

type header struct {
	Stamp   stamp
	FrameID dds.String
}

type stamp struct {
	Seconds     int32
	Nanoseconds uint32
}

type jointState struct {
	Header                     header
	Name                       dds.Sequence[dds.String]
	Position, Velocity, Effort dds.Sequence[float64]
}

type imu struct {
	Header header
	// Orientation has w last. A covariance that starts with -1 says that its value is not measured.
	Orientation                  [4]float64
	OrientationCovariance        [9]float64
	AngularVelocity              [3]float64
	AngularVelocityCovariance    [9]float64
	LinearAcceleration           [3]float64
	LinearAccelerationCovariance [9]float64
}

type twist struct{ Linear, Angular [3]float64 }

// array is a Float64MultiArray whose layout has no dimensions. Their count is all that stands for them.
type array struct {
	Dimensions, DataOffset uint32
	Data                   dds.Sequence[float64]
}

// arrayStart takes any Float64MultiArray, of which it reads only the first word.
type arrayStart struct{ Dimensions uint32 }

func (jointState) TypeName() string { return "sensor_msgs::msg::dds_::JointState_" }
func (imu) TypeName() string        { return "sensor_msgs::msg::dds_::Imu_" }
func (twist) TypeName() string      { return "geometry_msgs::msg::dds_::Twist_" }
func (array) TypeName() string      { return "std_msgs::msg::dds_::Float64MultiArray_" }
func (arrayStart) TypeName() string { return array{}.TypeName() }

// onWire gives the name that DDS has for a topic of ROS.
func onWire(topic string) string { return "rt" + topic }
