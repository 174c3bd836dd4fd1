package operate

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Checked is the result of a bring-up check.
type Checked struct {
	Findings finding.List `json:"-"`
	// Agree lists what was found to be right, and Unchecked what was skipped or could not be judged.
	Agree     []string `json:"agree"`
	Unchecked []string `json:"unchecked"`
	// Skipped counts the joints, and the IMU, of which nothing was checked.
	Skipped int `json:"skipped"`
}

// checker is a call of Check.
type checker struct {
	*Session
	Checked
	// failure ends the questions.
	failure error
}

// sample is the robot's state when the operator has answered.
type sample struct {
	// readings are the motors' own values, and positions the joints', in the order of the motors.
	readings, positions []float64
	imu                 spatial.Quaternion
	// turned is what the gyro has added up to since the question was asked.
	turned spatial.Quaternion
}

// Check asks the operator to move each joint and to tilt the body, and compares the readings with the deployment.
// It sends nothing.
func (s *Session) Check(ctx context.Context, in *os.File, out io.Writer) (*Checked, error) {
	ctx, release := s.untilEnded(ctx)
	defer release()
	s.checks, s.options.DryRun = true, true
	if err := s.attend(ctx, in, out); err != nil {
		return nil, err
	}
	c := &checker{Session: s, Checked: Checked{Agree: []string{}, Unchecked: []string{}}}
	keys := "Enter confirms, n skips, and q ends."
	if s.usesRemote() {
		keys = "Enter or A confirms, n or X skips, and q ends."
	}
	s.console.say("Nothing is sent. The motors must be limp, and the robot must hang or lie. %s", keys)
	axes, err := jointAxes(s.contract)
	if err != nil {
		return nil, err
	}
	for place, motor := range s.contract.Deployment.Motors {
		c.checkJoint(ctx, place, axes[motor.Joint])
	}
	if !s.contract.Robot.FixedBase {
		c.checkIMU(ctx)
	}
	return &c.Checked, c.failure
}

func (c *checker) find(kind finding.Kind, field, format string, args ...any) *finding.Finding {
	f := c.Findings.Add(kind, field, format, args...)
	c.console.say("  wrong: %s", words.OneLine(f.Message))
	return f
}

func (c *checker) agree(what string) {
	c.Agree = append(c.Agree, what)
	c.console.say("  right: %s", words.OneLine(what))
}

func (c *checker) skip(what string) {
	c.Unchecked = append(c.Unchecked, what)
	c.Skipped++
}

// ask returns nil if the operator skips the question, or has ended the check.
func (c *checker) ask(ctx context.Context, question string) *sample {
	if ctx.Err() != nil || c.failure != nil {
		return nil
	}
	c.forgetOrders()
	c.console.say("%s", words.OneLine(question))
	ticker := time.NewTicker(2 * time.Millisecond)
	defer ticker.Stop()
	state, turned := c.models[0].State(), spatial.Identity()
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			_, _ = c.transport.Read(state) // a fault does not matter to a limp robot
			spin := spatial.Vector(widened(state.RootAngVel))
			if axis, speed := spatial.Normalize(spin[:]); speed > 0 {
				turned = turned.Mul(spatial.FromAxisAngle(spatial.Vector(axis), speed*now.Sub(last).Seconds()))
			}
			last = now
		case o := <-c.orders:
			switch o {
			case orderNext:
				return nil
			case orderConfirm, orderStart:
				return c.take(turned)
			}
		}
	}
}

func (c *checker) take(turned spatial.Quaternion) *sample {
	state := c.models[0].State()
	if age, _ := c.transport.Read(state); age > time.Second {
		c.failure = fmt.Errorf("the robot's state has not come for %.0f s", age.Seconds())
		return nil
	}
	imu := imuQuaternion(c.contract, [4]float32(state.RootQuat))
	s := &sample{readings: widened(state.JointPos), imu: imu, turned: turned}
	for place, motor := range c.contract.Deployment.Motors {
		s.positions = append(s.positions, contract.PositionAt(motor, s.readings[place]))
	}
	return s
}

func widened(values []float32) []float64 {
	return lists.Map(values, func(value float32) float64 { return float64(value) })
}

// slack is how far a joint's hard stop may be from its stated limit, in rad. Models leave such a reserve.
const slack = 0.15

// direction words a turn about an axis in the root's frame, or a slide along it.
func direction(joint *pb.Joint, axis spatial.Vector) string {
	sides := [3][2]string{{"in front", "behind"}, {"the robot's left", "the robot's right"}, {"above", "below"}}
	ways := [3][2]string{{"forwards", "backwards"}, {"to the robot's left", "to the robot's right"}, {"up", "down"}}
	main := 0
	for i := range axis {
		if math.Abs(axis[i]) > math.Abs(axis[main]) {
			main = i
		}
	}
	end := 0
	if axis[main] < 0 {
		end = 1
	}
	switch {
	case axis == spatial.Vector{}:
		return "in the direction in which its position grows in your model"
	case joint.Type == pb.Joint_PRISMATIC:
		return ways[main][end]
	}
	return "anticlockwise as seen from " + sides[main][end]
}

func (c *checker) checkJoint(ctx context.Context, place int, axis spatial.Vector) {
	motors := c.contract.Deployment.Motors
	name := motors[place].Joint
	joint := contract.ByName(c.contract.Robot.Joints)[name]
	var lower *sample
	const question = "%s (%d of %d): move it %s, as far as it goes."
	upper := c.ask(ctx, fmt.Sprintf(question, name, place+1, len(motors), direction(joint, axis)))
	if upper != nil {
		lower = c.ask(ctx, "  Now move it the other way, as far as it goes.")
	}
	if lower == nil {
		c.skip(name)
		return
	}
	if c.isItsOwnSlot(joint, place, upper, lower) {
		c.judgeSweep(joint, upper.positions[place], lower.positions[place])
	}
}

// isItsOwnSlot allows for limp neighbours, which swing along with the joint that is moved.
func (c *checker) isItsOwnSlot(joint *pb.Joint, place int, upper, lower *sample) bool {
	const leastTravel = 0.2
	travel := func(at int) float64 { return math.Abs(upper.positions[at] - lower.positions[at]) }
	most := place
	for at := range upper.positions {
		if travel(at) > travel(most) {
			most = at
		}
	}
	low, high := contract.Bounds(joint.Limits)
	slots, motors := contract.MotorSlots(c.contract), c.contract.Deployment.Motors
	switch {
	case !(travel(most) >= min(leastTravel, (high-low)/4)):
		c.find(finding.JointOrder, "deployment.motors", "%q was moved, and no motor of the deployment shows it", joint.Name).
			WithHint("its motor may be in a slot that is marked as empty, or it may read in smaller units")
	case travel(place) < min(travel(most), high-low)/2:
		c.find(finding.JointOrder, "deployment.motors",
			"%q moves slot %d, where the deployment has %q, and not its own slot %d",
			joint.Name, slots[most], motors[most].Joint, slots[place])
	default:
		return true
	}
	return false
}

// judgeSweep takes the positions that the deployment makes of the readings at the joint's two ends.
func (c *checker) judgeSweep(joint *pb.Joint, upper, lower float64) {
	field := func(key string) string { return finding.Item("deployment."+key, joint.Name) }
	low, high := contract.Bounds(joint.Limits)
	allowed := slack
	if joint.Type == pb.Joint_PRISMATIC {
		allowed = (high - low) / 10
	}
	shortfall := (high - low) - math.Abs(upper-lower)
	offset := (upper+lower)/2 - (high+low)/2
	beyond := max(beyondLimits(joint, upper), beyondLimits(joint, lower))
	switch {
	case upper < lower:
		c.find(finding.Sign, field("sign"), "%q reads less where it should read more: its sign is wrong", joint.Name)
	case shortfall < -max(4*allowed, (high-low)/2):
		c.find(finding.Units, field("scale"), "%q travels %.3g, and its limits are %.3g apart: its scale is wrong",
			joint.Name, upper-lower, high-low)
	case math.Abs(shortfall) <= 2*allowed && math.Abs(offset) > allowed:
		c.find(finding.DefaultPose, field("zero"),
			"%q goes from %.2f to %.2f, and its limits are %s: its zero is off by %+.2f",
			joint.Name, lower, upper, contract.RangeText(joint.Limits), offset)
	case shortfall > 2*allowed && beyond > allowed:
		c.find(finding.DefaultPose, field("zero"),
			"%q goes from %.2f to %.2f, and its limits are %s: its zero is off by at least %.2f",
			joint.Name, lower, upper, contract.RangeText(joint.Limits), beyond)
	case math.Abs(shortfall) <= 2*allowed:
		c.agree("the slot, sign and zero of " + joint.Name)
	default:
		c.agree("the slot and sign of " + joint.Name)
		c.Unchecked = append(c.Unchecked, "the zero of "+joint.Name+", as its travel was not that between its limits")
	}
}
