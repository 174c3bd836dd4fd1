package operate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// orientations gives those of some bodies by the contract's own kinematics. On the robot, the readings are the
// hardware's. Otherwise they are the joints' positions, in the robot's order.
func orientations(
	c *pb.Contract, bodies []string, onRobot bool, readings []float64, imu spatial.Quaternion,
) ([]spatial.Quaternion, error) {
	deployment := &pb.Deployment{}
	caller := lower.Caller{Joints: contract.Names(c.Robot.Joints)}
	if onRobot {
		deployment = &pb.Deployment{Motors: c.Deployment.Motors, Mounts: c.Deployment.Mounts, Quaternion: pb.Deployment_WXYZ}
		caller = lower.Caller{Joints: contract.MotorOrder(c), OnRobot: true}
	}
	kinematics, findings := lower.Kinematics(c, deployment, nil, bodies)
	if findings != nil {
		return nil, findings
	}
	binding, err := kinematics.Bind(caller)
	if err != nil {
		return nil, err
	}
	machine := interp.New(kinematics.Program)
	if err := machine.BindTo(binding); err != nil {
		return nil, err
	}
	for i, port := range kinematics.Program.Observe().Inputs {
		if port.Name == contract.RootQuat {
			copy(machine.Observe.Inputs[i], imu[:])
		} else {
			copy(machine.Observe.Inputs[i], readings)
		}
	}
	err = machine.Observe.Run()
	return lists.Map(machine.Observe.Outputs, func(q []float64) spatial.Quaternion { return spatial.Quaternion(q) }), err
}

// jointAxes gives the axis of each joint that has a body, in the root's frame and with all joints at 0.
func jointAxes(c *pb.Contract) (map[string]spatial.Vector, error) {
	joints := slices.DeleteFunc(slices.Clone(c.Robot.Joints), func(joint *pb.Joint) bool { return joint.Body == "" })
	axes := map[string]spatial.Vector{}
	if len(joints) == 0 {
		return axes, nil
	}
	turns, err := orientations(c, lists.Map(joints, (*pb.Joint).GetBody), false, nil, spatial.Identity())
	for i, turn := range turns {
		axes[joints[i].Name] = turn.Rotate(spatial.Vector(joints[i].Axis))
	}
	return axes, err
}

var down = spatial.Vector{0, 0, -1}

func angleBetween(a, b spatial.Vector) float64 {
	return spatial.Degrees(math.Acos(max(-1, min(1, a.Dot(b)))))
}

// checkIMU finds the root's axes from the direction of gravity in three poses.
func (c *checker) checkIMU(ctx context.Context) {
	root := c.contract.Robot.Root
	var samples []*sample
	var gravity []spatial.Vector
	for _, question := range []string{
		"IMU: hold " + root + " upright.",
		"  Now tilt it forwards by about 30 degrees, so that its front goes down.",
		"  Now bring it back, and tilt it to the robot's left by about 30 degrees, so that its left side goes down.",
	} {
		s := c.ask(ctx, question)
		if s == nil {
			c.skip("the IMU")
			return
		}
		believed, err := orientations(c.contract, []string{root}, true, s.readings, s.imu)
		if err != nil {
			c.find(finding.Frame, "deployment.mounts.imu", "the IMU gives no orientation: %v", err)
			return
		}
		samples, gravity = append(samples, s), append(gravity, believed[0].Conjugate().Rotate(down))
	}
	if c.judgeMount(gravity) {
		c.judgeGyro(samples)
	}
}

// judgeMount reports whether the tilts were large enough to judge by. A hand holds a pose to some degrees.
func (c *checker) judgeMount(gravity []spatial.Vector) bool {
	const field, leastTilt, mostLean, mostTurn = "deployment.mounts.imu", 10, 10, 25
	if min(angleBetween(gravity[0], gravity[1]), angleBetween(gravity[0], gravity[2])) < leastTilt {
		c.find(finding.Frame, field, "the body was tilted, and the IMU shows less than %d degrees of that", leastTilt).
			WithHint("it may be on another body, or give its quaternion in another order")
		return false
	}
	// These are the root's true axes, in the frame that the deployment takes for the root's.
	up := gravity[0].Scale(-1)
	across := func(tilted spatial.Vector) spatial.Vector {
		level := tilted.Sub(up.Scale(tilted.Dot(up)))
		return level.Scale(1 / spatial.Length(level[:]))
	}
	forward, left := across(gravity[1]), across(gravity[2])
	switch lean, turn := angleBetween(up, spatial.Vector{0, 0, 1}), angleBetween(forward, spatial.Vector{1, 0, 0}); {
	case angleBetween(up.Cross(forward), left) > 2*mostTurn:
		c.find(finding.QuatOrder, "deployment.quaternion",
			"no mount explains the IMU: its tilts are mirrored, or were not at right angles").
			WithHint("check the order of its quaternion, and that it turns the body into the world")
	case lean > mostLean || turn > mostTurn:
		angles := c.trueMount(forward, up)
		c.find(finding.Frame, field, "the IMU is turned by %.0f degrees from where the deployment has it", max(lean, turn)).
			WithHint(fmt.Sprintf("its mount is near rpy: [%.2f, %.2f, %.2f]", angles[0], angles[1], angles[2]))
	default:
		c.agree("the IMU's mount")
	}
	return true
}

// trueMount gives the roll, pitch and yaw of a mount with which these axes would be the root's own.
func (c *checker) trueMount(forward, up spatial.Vector) [3]float64 {
	stated := spatial.Identity()
	if mount := contract.IMUMount(c.contract.Deployment); mount != nil {
		stated = spatial.Quaternion(mount.QuatWxyz)
	}
	// These are the rows of its matrix.
	inSensor := stated.Conjugate().Rotate
	x, y, z := inSensor(forward), inSensor(up.Cross(forward)), inSensor(up)
	if math.Abs(z[0]) > 0.99 {
		// On its end, roll and yaw turn about one axis.
		return [3]float64{0, math.Copysign(math.Pi/2, -z[0]), math.Atan2(-x[1], y[1])}
	}
	return [3]float64{math.Atan2(z[1], z[2]), math.Asin(-z[0]), math.Atan2(y[0], x[0])}
}

// judgeGyro compares the turn that the gyro adds up to with that of the IMU's own quaternion.
func (c *checker) judgeGyro(samples []*sample) {
	const mostDrift = 15
	for i := 1; i < len(samples); i++ {
		predicted := samples[i-1].imu.Unit().Mul(samples[i].turned).Conjugate().Rotate(down)
		if gap := angleBetween(predicted, samples[i].imu.Unit().Conjugate().Rotate(down)); !(gap <= mostDrift) {
			c.find(finding.Frame, "deployment.mounts.imu",
				"the gyro adds up to a tilt that is %.0f degrees from the IMU's quaternion", gap).
				WithHint("it must be in rad/s, and in the IMU's own axes")
			return
		}
	}
	c.agree("the gyro's axes and unit")
}
