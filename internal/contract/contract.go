// Package contract works on a resolved contract: it validates, fingerprints and encodes one.
// It does not link CUE.
package contract

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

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

// Rat returns a fraction as a number to compute with.
func Rat(f *pb.Fraction) *big.Rat { return big.NewRat(f.GetNumerator(), f.GetDenominator()) }

// Fraction is the inverse of Rat.
func Fraction(r *big.Rat) *pb.Fraction {
	return &pb.Fraction{Numerator: r.Num().Int64(), Denominator: r.Denom().Int64()}
}

// RateFits reports whether both parts of a positive rate are within MaxRatePart.
func RateFits(hz *big.Rat) bool {
	limit := big.NewInt(MaxRatePart)
	return hz.Num().Cmp(limit) <= 0 && hz.Denom().Cmp(limit) <= 0
}

// Dt is the length of one tick in seconds.
func Dt(c *pb.Contract) *big.Rat { return new(big.Rat).Inv(Rat(c.ControlHz)) }

// Float returns the nearest float64.
func Float(r *big.Rat) float64 {
	f, _ := r.Float64()
	return f
}

// RatText prints a number exactly: as a decimal if it has one, else as a fraction.
func RatText(r *big.Rat) string {
	if digits, exact := r.FloatPrec(); exact {
		return r.FloatString(digits)
	}
	return r.RatString()
}

// Number prints a float in the fewest digits that read back as the same.
func Number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// Word is an enum value as a contract spells it, or "" if it is unstated.
func Word(value protoreflect.Enum) string {
	if value.Number() == 0 {
		return ""
	}
	return strings.ToLower(string(value.Descriptor().Values().ByNumber(value.Number()).Name()))
}

// Enum is any enum of the contract.
type Enum interface {
	~int32
	protoreflect.Enum
}

// FromWord is the inverse of Word.
func FromWord[E Enum](word string) E {
	var unstated E
	if value := unstated.Descriptor().Values().ByName(protoreflect.Name(strings.ToUpper(word))); value != nil {
		return E(value.Number())
	}
	return unstated
}

// Choices lists the words of an enum, for a message.
func Choices(value protoreflect.Enum) string {
	values := value.Descriptor().Values()
	var words []string
	for i := 1; i < values.Len(); i++ {
		words = append(words, strconv.Quote(strings.ToLower(string(values.Get(i).Name()))))
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

// Bounds returns the ends of a range, infinite where it is open or absent.
func Bounds(r *pb.Range) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if r != nil && r.Min != nil {
		low = *r.Min
	}
	if r != nil && r.Max != nil {
		high = *r.Max
	}
	return low, high
}

// LowerLimit is a joint's lowest position, or nil if it is unknown or there is none.
func LowerLimit(joint *pb.Joint) *float64 { return cmp.Or(joint.Limits, &pb.Range{}).Min }

// UpperLimit is a joint's highest position, or nil if it is unknown or there is none.
func UpperLimit(joint *pb.Joint) *float64 { return cmp.Or(joint.Limits, &pb.Range{}).Max }

// Named is a message with a name.
type Named interface{ GetName() string }

// Names lists the names of messages.
func Names[T Named](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.GetName()
	}
	return names
}

// ByName indexes messages by name.
func ByName[T Named](items []T) map[string]T {
	index := make(map[string]T, len(items))
	for _, item := range items {
		index[item.GetName()] = item
	}
	return index
}

// Positions maps each name to its index.
func Positions(names []string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	return index
}

// MotorOrder lists the joints in the hardware's order. It is empty if that is not stated.
func MotorOrder(c *pb.Contract) []string {
	var names []string
	for _, motor := range c.Deployment.GetMotors() {
		names = append(names, motor.Joint)
	}
	return names
}

// Motors gives the deployment's motors by their joints' names.
func Motors(c *pb.Contract) map[string]*pb.Motor {
	motors := map[string]*pb.Motor{}
	for _, motor := range c.Deployment.Motors {
		motors[motor.Joint] = motor
	}
	return motors
}

// WrongMaps returns the policy's joints, by index, as they arrive when the map from the motors' order is applied twice, and backwards.
func WrongMaps(c *pb.Contract) (twice, backwards []int) {
	inPolicy := Positions(c.PolicyJoints)
	var toPolicy []int
	for _, joint := range MotorOrder(c) {
		if at, ok := inPolicy[joint]; ok {
			toPolicy = append(toPolicy, at)
		}
	}
	twice = slices.Clone(toPolicy)
	for motor, at := range toPolicy {
		twice[at], backwards = motor, append(backwards, toPolicy[at])
	}
	return twice, backwards
}

// Size is the number of elements in a tensor.
func Size(shape []int64) int {
	size := 1
	for _, extent := range shape {
		size *= int(extent)
	}
	return size
}

// Channels names the five channels of a command.
var Channels = []string{"position", "velocity", "torque", "kp", "kd"}

// ChannelFormulas points to a command's formulas, in the order of Channels.
func ChannelFormulas(c *pb.Command) []*string {
	return []*string{&c.Position, &c.Velocity, &c.Torque, &c.Kp, &c.Kd}
}

// RangeText words a range.
func RangeText(r *pb.Range) string {
	low, high := Bounds(r)
	if math.IsInf(low, 0) && math.IsInf(high, 0) {
		return "none"
	}
	return Number(low) + ".." + Number(high)
}

// StopText words what a joint does when the robot is stopped.
func StopText(joint *pb.GuardedJoint) string {
	if joint.Stop == pb.GuardedJoint_DAMP {
		return "damp with Kd " + Number(joint.Kd)
	}
	return Word(joint.Stop)
}

// MarginText words a joint's margin.
func MarginText(joint *pb.GuardedJoint) string {
	if joint.Margin == nil {
		return "none"
	}
	return strconv.FormatFloat(*joint.Margin, 'g', 6, 64)
}
