package report

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/base/spatial"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// A course has a curve for each quantity, then these, and then those of each joint.
const (
	tiltCurve = int(quantities) + iota
	heightCurve
	firstJointCurve
)

type jointCurve int

const (
	measured jointCurve = iota
	// wanted is the target of the position, or of the velocity or the torque if the joint is controlled by that.
	wanted
	speed
	torque
	jointCurves
)

func (c jointCurve) of(joint int) int { return firstJointCurve + joint*int(jointCurves) + int(c) }

// course is how a run went over time.
type course struct {
	curves
	joints []*pb.Joint
	// values are those of the tick that is being read.
	values []float64
	// hasCloseUp tells of the first fall, and of the first stop, that its ticks are kept.
	hasCloseUp [2]bool
	marks      []mark
	// strains has an entry for each joint, over the last ticks before the first fall or stop, or else over all.
	strains []strain
}

// mark is a moment that every plot of a run shows.
type mark struct {
	Kind    string
	Seconds float64
}

const resetMark = "reset"

// strain is how hard a joint worked.
type strain struct{ gap, torque tally }

func newCourse(c *pb.Contract) *course {
	count := len(c.Robot.Joints)
	return &course{joints: c.Robot.Joints, values: unknowns(measured.of(count)), strains: make([]strain, count)}
}

func unknowns(count int) []float64 { return slices.Repeat([]float64{math.NaN()}, count) }

// note keeps the largest size that a quantity has on this tick.
func (c *course) note(of quantity, value float64) {
	if !(c.values[of] >= math.Abs(value)) {
		c.values[of] = math.Abs(value)
	}
}

func wantedOf(joint *pb.Joint, j state.Joint) float64 {
	switch {
	case joint.Mode == pb.Joint_VELOCITY:
		return j.TargetVelocity
	case joint.Mode == pb.Joint_TORQUE:
		return j.TargetTorque
	case j.Kp == 0:
		return math.NaN() // a joint that is only damped has no target
	}
	return j.Target
}

// add ends a tick.
func (c *course) add(s *state.State, posture health.Posture, meter *health.Meter) {
	c.values[tiltCurve] = spatial.Degrees(posture.Tilt)
	if math.Abs(posture.Height) <= math.MaxFloat32 {
		c.values[heightCurve] = posture.Height
	}
	for i, j := range s.Joints {
		c.values[measured.of(i)], c.values[wanted.of(i)] = j.Position, wantedOf(c.joints[i], j)
		c.values[speed.of(i)], c.values[torque.of(i)] = j.Velocity, j.Torque
	}
	now := row{s.Tick, s.Seconds, c.values}
	c.curves.add(now)
	c.addStrains(now)
	c.values = unknowns(len(c.values))
	if s.Reset && s.Tick > 0 && len(c.marks) < health.MostEvents {
		c.marks = append(c.marks, mark{resetMark, s.Seconds})
	}
	falls, stops := meter.Events()
	for i, events := range [][]health.Symptom{falls, stops} {
		if events != nil && !c.hasCloseUp[i] && s.Tick >= events[0].Tick+ticksAfter {
			c.hasCloseUp[i] = true
			c.keepRecent()
		}
	}
}

func (c *course) addStrains(r row) {
	for i, joint := range c.joints {
		gap := r.values[wanted.of(i)] - r.values[measured.of(i)]
		if joint.Mode == pb.Joint_POSITION && !math.IsNaN(gap) {
			c.strains[i].gap.add(gap)
		}
		if value := r.values[torque.of(i)]; !math.IsNaN(value) {
			c.strains[i].torque.add(value)
		}
	}
}

// strainBefore keeps only the last ticks before one, as a long and quiet run would drown them.
func (c *course) strainBefore(tick int) {
	clear(c.strains)
	for _, r := range c.closeUps[0] {
		if r.tick < tick {
			c.addStrains(r)
		}
	}
}

// end keeps the last ticks too, as a log often ends where things went wrong.
func (c *course) end(meter *health.Meter) {
	c.keepRecent()
	c.recent = nil
	first := math.MaxInt
	for _, event := range slices.Concat(meter.Events()) {
		c.marks = append(c.marks, mark{string(event.Kind), event.Seconds})
		first = min(first, event.Tick)
	}
	if first < math.MaxInt {
		c.strainBefore(first)
	}
}

// hasAny reports whether some joint has a curve.
func (c *course) hasAny(curve jointCurve) bool {
	for joint := range c.joints {
		if c.points(curve.of(joint)) != nil {
			return true
		}
	}
	return false
}
