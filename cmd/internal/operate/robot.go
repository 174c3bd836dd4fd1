package operate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// robot is what the loop drives: the transport, with the operator's command.
type robot struct {
	*Session
	// byState finds a model by the state that it owns, as the loop switches on a tick of its own choice.
	byState map[*policy.State]*model
	// gripping has the places of the joints that stop by gripping.
	gripping []int

	// reads counts the loop's steps, and isSending tells that the last command went out.
	reads     atomic.Int64
	isSending atomic.Bool
	readAt    time.Time
	latencies histogram

	// mutex guards what the console shows. The loop never waits for it.
	mutex sync.Mutex
	seen  glimpse
}

// glimpse is the last state and command, as the hardware has them.
type glimpse struct {
	positions, targets []float32
	// grips has each channel of each joint that stops by gripping.
	grips    []float32
	imu      [4]float32
	velocity [3]float32
}

func (s *Session) newRobot() *robot {
	motors := len(s.contract.Deployment.Motors)
	r := &robot{Session: s, byState: map[*policy.State]*model{}}
	r.seen = glimpse{positions: make([]float32, motors), targets: make([]float32, motors)}
	r.gripping = grippingPlaces(s.contract)
	r.seen.grips = slices.Repeat([]float32{link.Unknown}, len(r.gripping)*len(contract.Channels))
	for _, m := range s.models {
		r.byState[m.State()] = m
	}
	return r
}

// Read implements policy.Robot.
func (r *robot) Read(state *policy.State) (time.Duration, error) {
	r.readAt = time.Now()
	r.reads.Add(1)
	age, err := r.transport.Read(state)
	m, velocity := r.byState[state], r.velocity()
	for i, value := range m.command {
		state.Command[i] = float32(value)
	}
	for i, place := range m.velocityAt {
		if place >= 0 {
			state.Command[place] += velocity[i]
		}
	}
	for name, values := range r.options.Signals {
		for i := range state.Signal(name) {
			state.Signal(name)[i] = float32(values[i])
		}
	}
	if r.mutex.TryLock() {
		copy(r.seen.positions, state.JointPos)
		r.seen.imu, r.seen.velocity = [4]float32(state.RootQuat), velocity
		r.mutex.Unlock()
	}
	return age, err
}

// Write implements policy.Robot.
func (r *robot) Write(command *policy.Command) (err error) {
	if !r.options.DryRun {
		err = r.transport.Write(command)
		r.isSending.Store(err == nil)
	}
	// A second command for one reading, as after a stop, is not a step of its own.
	if !r.readAt.IsZero() {
		r.latencies.add(time.Since(r.readAt))
		r.readAt = time.Time{}
	}
	if r.mutex.TryLock() {
		copy(r.seen.targets, command.Position)
		r.pairGrips(command, r.seen.grips, func(sent, kept *float32) { *kept = *sent })
		r.mutex.Unlock()
	}
	return err
}

// histogram counts times by the microsecond. Its last bin takes all that are longer.
type histogram struct {
	counts [50_000]int64
	total  int64
}

func (h *histogram) add(length time.Duration) {
	h.counts[min(length.Microseconds(), int64(len(h.counts)-1))]++
	h.total++
}

// quantile is in seconds.
func (h *histogram) quantile(share float64) float64 {
	left := int64(math.Ceil(share * float64(h.total)))
	for microseconds, count := range h.counts {
		left -= count
		if left <= 0 {
			return float64(microseconds+1) / 1e6
		}
	}
	return 0
}

// imuQuaternion takes a reading in the order that a deployment states.
func imuQuaternion(c *pb.Contract, reading [4]float32) spatial.Quaternion {
	q := spatial.Quaternion{float64(reading[0]), float64(reading[1]), float64(reading[2]), float64(reading[3])}
	if c.Deployment.Quaternion == pb.Deployment_XYZW {
		return spatial.FromXYZW(q[:])
	}
	return q
}

// table sets the robot's state beside the contract.
func (r *robot) table() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) } // a Builder takes all
	row("slot\tjoint\tposition\tdefault\tlimits")
	joints, slots := contract.ByName(r.contract.Robot.Joints), contract.MotorSlots(r.contract)
	for place, motor := range r.contract.Deployment.Motors {
		joint, position := joints[motor.Joint], contract.PositionAt(motor, float64(r.seen.positions[place]))
		usual, limits := "unknown", "unknown"
		if !joint.Q0Unknown {
			usual = fmt.Sprintf("%.2f", joint.Q0)
		}
		if joint.Limits != nil {
			limits = contract.RangeText(joint.Limits)
		}
		if beyondLimits(joint, position) > slack {
			limits += ", which it is outside"
		}
		row("%d\t%s\t%.2f\t%s\t%s", slots[place], words.OneLine(joint.Name), position, usual, limits)
	}
	_ = table.Flush()
	return strings.TrimSuffix(text.String(), "\n") + r.tiltText("\nThe IMU is tilted by %.0f degrees.")
}

func beyondLimits(joint *pb.Joint, position float64) float64 {
	low, high := contract.Bounds(joint.Limits)
	return max(low-position, position-high, 0)
}

// tiltText is empty for a robot that gives no orientation.
func (r *robot) tiltText(format string) string {
	tilt := imuQuaternion(r.contract, r.seen.imu).Tilt()
	if math.IsNaN(tilt) {
		return ""
	}
	return fmt.Sprintf(format, spatial.Degrees(tilt))
}

// status is one line, with the joint that is furthest from its target.
func (r *robot) status(phase policy.Phase) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	velocity := r.seen.velocity
	text := fmt.Sprintf("%s, command %.1f %.1f %.1f", phase, velocity[0], velocity[1], velocity[2])
	text += r.tiltText(", tilt %.0f°")
	worst, largest := "", 0.0
	for place, motor := range r.contract.Deployment.Motors {
		gap := math.Abs(float64(r.seen.targets[place]-r.seen.positions[place])) / contract.MotorScale(motor)
		if gap > largest {
			worst, largest = motor.Joint, gap
		}
	}
	if phase == policy.Stopped || worst == "" {
		return text
	}
	return fmt.Sprintf("%s, %s is %.2f from its target", text, words.OneLine(worst), largest)
}
