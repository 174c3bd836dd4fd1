package beyondmimic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// mjlab's tasks read base_lin_vel and base_ang_vel from the MJCF's sensors of these names.
const velocimeterName, gyroName = "imu_lin_vel", "imu_ang_vel"

// isIsaacLab reports whether the metadata has the key that BeyondMimic writes and mjlab does not.
// Early releases of both write the same keys.
func isIsaacLab(metadata *source.Node) bool { return metadata.Has("observation_history_lengths") }

func baseLinVel(metadata *source.Node, c *draft.Contract) draft.Term {
	if isIsaacLab(metadata) {
		c.NoteCentreOfMass()
		return draft.Term{Standard: "BaseLinVel"}
	}
	term := draft.Term{Name: "base_lin_vel", ReadsRoot: true}
	if sensor := find(&c.Robot, "velocimeter", velocimeterName); sensor != nil {
		c.Note("base_lin_vel is what the velocimeter %q reads at its site. The controller derives it from "+
			"root_lin_vel, which is the velocity of the root's origin.", sensor.Name)
		term.Formula = reading(&c.Robot, sensor, siteVelocity(&c.Robot, sensor))
		return term
	}
	term.Formula = "root_lin_vel + cross(root_ang_vel, imu_site)"
	site := &pb.Constant{Name: "imu_site"}
	c.Sections.Constants = []*pb.Constant{site}
	c.Lacks(site, "", draft.Holef("mjlab measures base_lin_vel with the velocimeter %q, "+
		"which the robot's file lacks: import again with --robot and the MJCF that was trained in. Or, if its site is "+
		"on the root and not rotated, write the site's [x, y, z]: [0, 0, 0] gives the root's own velocity",
		velocimeterName))
	return term
}

func baseAngVel(metadata *source.Node, c *draft.Contract) draft.Term {
	ofRoot := draft.Term{Standard: "BaseAngVel"}
	robot := &c.Robot
	if isIsaacLab(metadata) {
		return ofRoot
	}
	sensor := find(robot, "gyro", gyroName)
	if sensor == nil {
		askAboutGyro(c)
		return ofRoot
	}
	if isLevelOnRoot(robot, sensor) && sensor.Cutoff == 0 {
		return ofRoot
	}
	c.Note("base_ang_vel is what the gyro %q reads. The controller derives it from root_ang_vel, which is in the "+
		"root's frame. If the robot's IMU sits like that gyro, say so in deployment.mounts.", sensor.Name)
	return draft.Term{Name: "base_ang_vel", Formula: reading(robot, sensor, spin(robot, sensor)), ReadsRoot: true}
}

// askAboutGyro is for a robot without mjlab's gyro. It leaves a hole if the robot's IMU is shown to be elsewhere.
func askAboutGyro(c *draft.Contract) {
	imus := c.Robot.Sensors
	if velocimeter := find(&c.Robot, "velocimeter", velocimeterName); velocimeter != nil {
		imus = []draft.Sensor{*velocimeter}
	}
	if imus == nil || slices.ContainsFunc(imus, func(s draft.Sensor) bool { return isLevelOnRoot(&c.Robot, &s) }) {
		c.Note("base_ang_vel is in the root's frame, as on mjlab's own robots. If yours was trained with its gyro %q "+
			"rotated or on another body, import again with --robot and that MJCF.", gyroName)
		return
	}
	c.Ask("gyro", draft.Holef("mjlab measures base_ang_vel with the gyro %q, which the robot's file lacks, and "+
		"that file's IMU is rotated or not on the root: import again with the MJCF that was trained in, or delete "+
		"this line if the policy saw the root's own angular velocity", gyroName))
}

func find(robot *draft.Robot, kind, name string) *draft.Sensor {
	for i, sensor := range robot.Sensors {
		if sensor.Kind == kind && sensor.Name == name {
			return &robot.Sensors[i]
		}
	}
	return nil
}

func isRotated(sensor *draft.Sensor) bool { return [3]float64(sensor.QuatWXYZ[1:]) != [3]float64{} }

func isLevelOnRoot(robot *draft.Robot, sensor *draft.Sensor) bool {
	return sensor.Body == robot.Root && !isRotated(sensor)
}

// spin is the formula of the angular velocity of a sensor's body, in the root's frame.
func spin(robot *draft.Robot, sensor *draft.Sensor) string {
	sum := "root_ang_vel"
	for _, joint := range robot.Chain(sensor.Body) {
		if !joint.Slides {
			sum += " + " + motion(joint)
		}
	}
	return sum
}

// siteVelocity is the formula of the velocity of a sensor's site, in the root's frame.
func siteVelocity(robot *draft.Robot, sensor *draft.Sensor) string {
	site := vec(sensor.Pos)
	if sensor.Body != robot.Root {
		site = fmt.Sprintf("%s + rotate(%s, %s)", position(sensor.Body), orientation(sensor.Body), site)
	}
	sum := fmt.Sprintf("root_lin_vel + cross(root_ang_vel, %s)", site)
	for _, joint := range robot.Chain(sensor.Body) {
		if joint.Slides {
			sum += " + " + motion(joint)
		} else {
			sum += fmt.Sprintf(" + cross(%s, %s - %s)", motion(joint), site, position(joint.Body))
		}
	}
	return sum
}

// reading takes the formula of a vector in the root's frame to what a sensor reports of it.
func reading(robot *draft.Robot, sensor *draft.Sensor, vector string) string {
	if sensor.Body != robot.Root {
		vector = fmt.Sprintf("rotate_inverse(%s, %s)", orientation(sensor.Body), vector)
	}
	if isRotated(sensor) {
		vector = fmt.Sprintf("rotate_inverse(quat_from(%s, wxyz), %s)", vec(sensor.QuatWXYZ), vector)
	}
	if sensor.Cutoff > 0 {
		vector = fmt.Sprintf("clip(%s, -%s, %[2]s)", vector, cuewrite.Number(sensor.Cutoff))
	}
	return vector
}

// motion is a joint's axis in the root's frame, times its velocity.
func motion(joint draft.Joint) string {
	return fmt.Sprintf("rotate(%s, %s) * joint_vel[%q]", orientation(joint.Body), vec(joint.Axis), joint.Name)
}

func orientation(body string) string { return "body_quat_in_root(" + strconv.Quote(body) + ")" }
func position(body string) string    { return "body_pos_in_root(" + strconv.Quote(body) + ")" }

func vec(values []float64) string {
	var numbers []string
	for _, value := range values {
		numbers = append(numbers, cuewrite.Number(value))
	}
	return "vec(" + strings.Join(numbers, ", ") + ")"
}
