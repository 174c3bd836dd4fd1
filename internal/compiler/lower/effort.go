package lower

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// longestLead is how far past its reading a position target may go, to offset a joint's damping.
// Without it, a false velocity or a Kp near zero would ask for a target of any size.
const longestLead = 0.5

func (g *guarding) isLimited(joint *pb.Joint) bool {
	return joint.Effort != nil && !g.DriversLimitTorque
}

func hasGains(joint *pb.Joint) bool { return joint.Kp != nil && joint.Kd != nil }

// needsVelocity reports whether the torque of some limited joint depends on its measured velocity.
func (g *guarding) needsVelocity() bool {
	isDampedAndLimited := func(joint *pb.Joint) bool {
		inPolicy := joint.GetKd() != 0 || joint.Command.Kd != "kd" || g.motors[joint.Name].GetKd() != 0
		inStop := g.guarded[joint.Name].Kd != 0
		return g.isLimited(joint) && hasGains(joint) && (inPolicy || inStop)
	}
	return g.isMeasured(contract.JointVel) && slices.ContainsFunc(g.Contract.Robot.Joints, isDampedAndLimited)
}

// motorLaw is a command at the newest reading: kp*(position-q) + kd*(velocity-dq) + torque.
type motorLaw struct {
	*guarding
	position, velocity, torque, kp, kd *ir.Node
	q, dq, effort                      *ir.Node
	// over marks the joints whose command asked for more than their effort. No other is changed.
	over *ir.Node
}

// withinEffort limits a command so that the motor law gives at most each joint's effort.
//
// It first gives up feed-forward, and then moves the target towards the reading. What is left is damping
// that is too strong by itself, and a lower Kd takes that away.
func (g *guarding) withinEffort(stage ir.StageID, wanted command) command {
	joints := g.Contract.Robot.Joints
	if !slices.ContainsFunc(joints, g.isLimited) {
		return wanted
	}
	law := g.newMotorLaw(stage, wanted)
	limited := maps.Clone(wanted)
	if g.isUsed("torque") {
		law.shedTorque()
		limited["torque"] = law.torque
	}
	if !slices.ContainsFunc(joints, func(joint *pb.Joint) bool { return g.isLimited(joint) && hasGains(joint) }) {
		return limited
	}
	// The stop may be the last command that a driver gets, so it never drives a moving joint along.
	lead := 0.0
	neutralVelocity := g.zeros(len(joints))
	if stage != ir.Stop {
		isWheel := g.marked("is_velocity_joint", func(joint *pb.Joint) bool { return joint.Mode == pb.Joint_VELOCITY })
		lead = longestLead
		neutralVelocity = g.b.Apply(ir.Select, isWheel, law.dq, neutralVelocity)
	}
	if g.isUsed("velocity") {
		law.moveVelocity(neutralVelocity)
		limited["velocity"] = law.velocity
	}
	remains := law.movePosition(lead)
	limited["position"] = law.position
	if wanted["kd"] != nil {
		limited["kd"] = law.easedDamping(remains, wanted["kd"])
	}
	return limited
}

// isUsed reports whether the policy ever gives a channel another value than 0.
func (g *guarding) isUsed(channel string) bool {
	return slices.ContainsFunc(g.Program.Act().Outputs, func(output ir.Output) bool {
		return output.Port.Name == channel && !isZero(output.Value)
	})
}

func (g *guarding) newMotorLaw(stage ir.StageID, wanted command) *motorLaw {
	b, zeros := g.b, g.zeros(len(g.joints))
	law := &motorLaw{
		guarding: g,
		position: wanted["position"],
		velocity: wanted["velocity"],
		torque:   wanted["torque"],
		kp:       g.knownGain("kp", wanted),
		kd:       g.knownGain("kd", wanted),
		q:        b.Read(stage, g.position),
		dq:       zeros,
	}
	if g.velocity != nil {
		law.dq = b.Read(stage, g.velocity)
	}
	if !g.isUsed("velocity") {
		law.velocity = zeros
	}
	if !g.isUsed("torque") {
		law.torque = zeros
	}
	effort := g.perJoint("effort", g.joints, func(joint *pb.Joint) float64 {
		if !g.isLimited(joint) {
			return math.MaxFloat32
		}
		return *joint.Effort
	})
	law.effort = ir.Named(g.toCaller(effort), "effort_limit")
	asked := ir.Named(b.Apply(ir.Add, b.Apply(ir.Add, law.spring(), law.damper()), law.torque), "asked_torque")
	law.over = ir.Named(b.Apply(ir.Not, b.Apply(ir.LessEqual, b.Apply(ir.Abs, asked), law.effort)), "over_effort")
	return law
}

// knownGain is 0 for a joint whose law is not known, so that only its feed-forward torque is limited.
func (g *guarding) knownGain(channel string, wanted command) *ir.Node {
	gain := wanted[channel]
	if gain == nil {
		gain = g.holding(channel, nil)
	}
	return g.b.Apply(ir.Select, g.marked("has_gains", hasGains), gain, g.zeros(len(g.joints)))
}

func (m *motorLaw) spring() *ir.Node {
	torque := m.b.Apply(ir.Mul, m.kp, m.b.Apply(ir.Sub, m.position, m.q))
	return ir.Named(torque, nameOfPart("spring", m.position))
}

func (m *motorLaw) damper() *ir.Node {
	torque := m.b.Apply(ir.Mul, m.kd, m.b.Apply(ir.Sub, m.velocity, m.dq))
	return ir.Named(torque, nameOfPart("damper", m.velocity))
}

// nameOfPart tells a part of the law after its target was limited from the same part before.
func nameOfPart(part string, target *ir.Node) string {
	if strings.HasPrefix(target.Name, "limited_") {
		return "limited_" + part
	}
	return part
}

// room gives the least and the most torque that one part of the law may give, beside the two others.
func (m *motorLaw) room(first, second *ir.Node) (least, most *ir.Node) {
	rest := m.b.Apply(ir.Add, first, second)
	lowest := ir.Hinted(m.b.Apply(ir.Neg, m.effort), "negative_effort_limit")
	return m.b.Apply(ir.Sub, lowest, rest), m.b.Apply(ir.Sub, m.effort, rest)
}

// towards clips a value to a range, but never takes it past a neutral one.
func (m *motorLaw) towards(neutral, value, least, most *ir.Node) *ir.Node {
	return m.between(value, m.b.Apply(ir.Min, least, neutral), m.b.Apply(ir.Max, most, neutral))
}

// andPositive narrows a mark to the joints that have a gain.
func (m *motorLaw) andPositive(marked, gain *ir.Node) *ir.Node {
	return m.b.Apply(ir.And, marked, m.b.Apply(ir.Less, m.b.Floats(0), gain))
}

func (m *motorLaw) shedTorque() {
	least, most := m.room(m.spring(), m.damper())
	shed := m.towards(m.b.Floats(0), m.torque, least, most)
	m.torque = ir.Named(m.b.Apply(ir.Select, m.over, shed, m.torque), "limited_torque")
}

func (m *motorLaw) moveVelocity(neutral *ir.Node) {
	b := m.b
	least, most := m.room(m.spring(), m.torque)
	slowest := b.Apply(ir.Add, m.dq, b.Apply(ir.Div, least, m.kd))
	fastest := b.Apply(ir.Add, m.dq, b.Apply(ir.Div, most, m.kd))
	moved := m.towards(neutral, m.velocity, slowest, fastest)
	m.velocity = ir.Named(b.Apply(ir.Select, m.andPositive(m.over, m.kd), moved, m.velocity), "limited_velocity")
}

// movePosition moves the target at most lead past the reading. It marks the joints for which that is not enough.
func (m *motorLaw) movePosition(lead float64) (remains *ir.Node) {
	b := m.b
	ahead := ir.Named(m.inMotorUnits(b.Floats(lead)), "lead_ahead")
	behind := ir.Named(m.inMotorUnits(b.Floats(-lead)), "lead_behind")
	least, most := m.room(m.damper(), m.torque)
	least = ir.Named(b.Apply(ir.Div, least, m.kp), "least_error")
	most = ir.Named(b.Apply(ir.Div, most, m.kp), "most_error")
	lowest := ir.Hinted(b.Apply(ir.Add, m.q, b.Apply(ir.Min, least, ahead)), "lowest_target")
	highest := ir.Hinted(b.Apply(ir.Add, m.q, b.Apply(ir.Max, most, behind)), "highest_target")
	moves := ir.Named(m.andPositive(m.over, m.kp), "moves_target")
	moved := ir.Hinted(m.between(m.position, lowest, highest), "moved_target")
	m.position = ir.Named(b.Apply(ir.Select, moves, moved, m.position), "limited_position")

	reaches := b.Apply(ir.And, b.Apply(ir.LessEqual, least, ahead), b.Apply(ir.LessEqual, behind, most))
	isEnough := b.Apply(ir.And, moves, ir.Hinted(reaches, "is_within_lead"))
	return ir.Named(b.Apply(ir.And, m.over, b.Apply(ir.Not, isEnough)), "still_over")
}

// easedDamping gives the channel Kd, lowered where the damper alone passes the limit.
func (m *motorLaw) easedDamping(remains, channel *ir.Node) *ir.Node {
	b, zero := m.b, m.b.Floats(0)
	least, most := m.room(m.spring(), m.torque)
	slip := ir.Named(b.Apply(ir.Sub, m.velocity, m.dq), "slip")
	allowed := b.Apply(ir.Select, b.Apply(ir.Less, slip, zero), b.Apply(ir.Neg, least), most)
	ir.Hinted(allowed, "room_for_damping")
	allowed = ir.Named(b.Apply(ir.Max, allowed, zero), "allowed_damping")
	// Rounding alone, after a velocity target has been moved, is no reason to change a gain.
	const rounding = 1e-5
	excessive := b.Apply(ir.Less, b.Apply(ir.Mul, allowed, b.Floats(1+rounding)), b.Apply(ir.Abs, m.damper()))
	tooStrong := ir.Hinted(b.Apply(ir.And, remains, excessive), "damps_too_much")
	eased := b.Apply(ir.Div, allowed, b.Apply(ir.Abs, slip))
	return ir.Named(b.Apply(ir.Select, tooStrong, eased, channel), "limited_kd")
}
