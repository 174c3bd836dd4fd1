package contract

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Limits on a contract's size.
const (
	MaxJoints = 4096
	// MaxTicks limits a history's length, a fed-back action's age and a future step.
	MaxTicks = 10_000
	// MaxElements and MaxRank limit one tensor.
	MaxElements = 1 << 20
	MaxRank     = 8
	// MaxRatePart limits the numerator and the denominator of a rate.
	MaxRatePart = 1_000_000
)

// Validate checks everything about a contract but its formulas, which lowering checks.
// The findings' fields are paths in the source.
func Validate(c *pb.Contract) finding.List {
	if c.Robot == nil || c.Action == nil || c.Training == nil || c.Deployment == nil {
		const message = "the contract lacks its robot, action, training or deployment section"
		return finding.List{finding.New(finding.Invalid, "", message)}
	}
	v := &validator{c: c, joints: ByName(c.Robot.Joints), bodies: ByName(c.Robot.Bodies)}
	v.name()
	v.robot()
	v.rates()
	// The other checks rely on the robot and the rates.
	if len(v.List) > 0 {
		return v.List
	}
	v.actuators()
	v.networks()
	v.names()
	v.signals()
	v.declarations()
	v.inputs()
	v.outputs()
	v.action()
	v.chunk()
	v.images()
	v.normalization()
	v.data()
	v.reference()
	v.training()
	v.deployment()
	v.publishFilter()
	v.guards()
	return v.List
}

type validator struct {
	finding.List
	c      *pb.Contract
	joints map[string]*pb.Joint
	bodies map[string]*pb.Body
}

var packageName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func (v *validator) name() {
	if !packageName.MatchString(v.c.Name) {
		v.Add(finding.Invalid, "name",
			"%q cannot name a package: use lower-case letters, digits and underscores, and start with a letter",
			v.c.Name)
	}
}

// stated reports a convention that is needed and missing.
func (v *validator) stated(value protoreflect.Enum, kind finding.Kind, field, question string) {
	if value.Number() == 0 {
		v.Add(kind, field, "not stated: %s", question).WithHint("write " + Choices(value))
	}
}

func (v *validator) rates() {
	for _, simulator := range v.c.Training.Simulators {
		v.rate(simulator.PhysicsHz, finding.Path("time.simulators", simulator.Name)+".physics_hz")
	}
	if v.rate(v.c.ControlHz, "time.control_hz") && v.rate(v.c.Training.TunedHz, "time.tuned_hz") {
		v.publishRate()
	}
	v.steps(v.c.FutureSteps, "time.future_steps")
}

func (v *validator) rate(hz *pb.Fraction, field string) bool {
	numerator, denominator := hz.GetNumerator(), hz.GetDenominator()
	ok := min(numerator, denominator) > 0 && max(numerator, denominator) <= MaxRatePart
	if !ok {
		v.Add(finding.Rate, field, "a rate is a fraction of whole numbers from 1 to %d", MaxRatePart)
	}
	return ok
}

func (v *validator) publishRate() {
	const field = "deployment.publish_hz"
	publish, control := v.c.Deployment.PublishHz, v.c.ControlHz
	if publish != nil && v.rate(publish, field) && Rat(publish).Cmp(Rat(control)) < 0 {
		v.Add(finding.Rate, field, "%s Hz is below the control rate of %s Hz, so some commands would never be sent",
			RatText(Rat(publish)), RatText(Rat(control)))
	}
}

func (v *validator) steps(steps []int64, field string) {
	seen := map[int64]bool{}
	for _, step := range steps {
		if step < 0 || step > MaxTicks {
			v.Add(finding.TooLarge, field, "step %d is outside 0 to %d", step, MaxTicks)
		} else if seen[step] {
			v.Add(finding.Lookahead, field, "step %d is listed twice", step)
		}
		seen[step] = true
	}
}

// JointList checks that each name is one of the robot's joints, and is listed once.
func JointList(names, robot []string, field string) finding.List {
	var findings finding.List
	known := Positions(robot)
	seen := map[string]bool{}
	for i, name := range names {
		if _, ok := known[name]; !ok {
			findings.Add(finding.UnknownJoint, finding.Item(field, i), "the robot has no joint %q", name).
				WithHint(finding.Suggest(name, robot))
			break
		} else if seen[name] {
			findings.Add(finding.JointOrder, finding.Item(field, i), "%q is listed twice", name)
		}
		seen[name] = true
	}
	return findings
}

func (v *validator) jointList(names []string, field string) bool {
	if len(names) == 0 {
		return true
	}
	findings := JointList(names, Names(v.c.Robot.Joints), field)
	v.List = append(v.List, findings...)
	return len(findings) == 0
}

func (v *validator) interval(r *pb.Range, kind finding.Kind, field string) {
	if low, high := Bounds(r); low > high {
		v.Add(kind, field, "the minimum %s is above the maximum %s", Number(low), Number(high))
	}
}

func (v *validator) shape(shape []int64, field string) bool {
	if len(shape) > MaxRank {
		v.Add(finding.TooLarge, field, "a tensor has at most %d axes", MaxRank)
		return false
	}
	size := int64(1)
	for _, extent := range shape {
		size *= min(extent, MaxElements+1)
		if extent < 1 || size > MaxElements {
			v.Add(finding.TooLarge, field, "a tensor has from 1 to %d elements", MaxElements)
			return false
		}
	}
	return true
}

// entry is a name, and the field that states it.
type entry struct{ name, field string }

// distinct reports names that generated code could not tell apart.
func (v *validator) distinct(sections ...[]entry) {
	first := map[string]string{}
	for _, entry := range slices.Concat(sections...) {
		name, field := entry.name, entry.field
		key := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, name)
		if other, ok := first[key]; ok {
			v.Add(finding.Invalid, field, "%q and %q would have the same name in generated code", name, other).
				WithHint("rename one of them")
		} else if key == "" {
			v.Add(finding.Invalid, field, "a name needs a letter or a digit")
		}
		first[key] = name
	}
}

func entries(section string, names []string) []entry {
	out := make([]entry, len(names))
	for i, name := range names {
		out[i] = entry{name, finding.Path(section, name)}
	}
	return out
}

func (v *validator) names() {
	var recurrent []string
	for _, link := range v.c.Recurrent {
		recurrent = append(recurrent, link.Input)
	}
	v.distinct(entries("signals", Names(v.c.Signals)))
	v.distinct(
		entries("inputs", Names(v.c.Inputs)),
		entries("recurrent", recurrent),
		entries("images", Names(v.c.Images)),
	)
	v.distinct(entries("cameras", Names(v.c.Cameras)))
	v.distinct(entries("outputs", Names(v.c.Outputs)))
	v.distinct(entries("action.command", Channels), entries("action.channels", Names(v.c.Action.Channels)))
}
