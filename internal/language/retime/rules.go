package retime

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Rule says how a quantity follows the length of a tick.
type Rule struct {
	// Text is the rule as a formula, and Unit is what a value is stated in.
	Text, Unit string
	// Apply gives a value for a tick that is r times as long.
	Apply func(x, r float64) float64
	// Meaning words a value, at a length of tick, in physical terms. It may be empty.
	Meaning func(x, dt float64) string
}

var rules = map[pb.RateRule]*Rule{
	pb.RateRule_DISCOUNT: {
		Text:    "x^r",
		Unit:    "per tick",
		Apply:   math.Pow,
		Meaning: timeConstant,
	},
	pb.RateRule_AVERAGE: {
		Text:    "1 - (1 - x)^r",
		Unit:    "of the new target",
		Apply:   func(x, r float64) float64 { return 1 - math.Pow(1-x, r) },
		Meaning: func(x, dt float64) string { return timeConstant(1-x, dt) },
	},
	pb.RateRule_PER_TICK: {
		Text:    "x * r",
		Unit:    "per tick",
		Apply:   func(x, r float64) float64 { return x * r },
		Meaning: func(x, dt float64) string { return fmt.Sprintf("%.5g a second", x/dt) },
	},
	pb.RateRule_PER_TICK_SQUARED: {
		Text:    "x * r^2",
		Unit:    "per tick squared",
		Apply:   func(x, r float64) float64 { return x * (r * r) },
		Meaning: func(x, dt float64) string { return fmt.Sprintf("%.5g rad/s²", x/dt/dt) },
	},
	pb.RateRule_TICKS: {
		Text:    "x / r",
		Unit:    "ticks",
		Apply:   func(x, r float64) float64 { return x / r },
		Meaning: func(x, dt float64) string { return Duration(x * dt) },
	},
	pb.RateRule_PHYSICS_STEPS: {
		Text:    "x * r",
		Unit:    "physics steps per tick",
		Apply:   func(x, r float64) float64 { return x * r },
		Meaning: func(x, dt float64) string { return fmt.Sprintf("physics at %.6g Hz", x/dt) },
	},
}

// RuleOf returns the rule that a field declares, or nil if no formula converts the field.
func RuleOf(field protoreflect.FieldDescriptor) *Rule { return rules[contract.OptionsOf(field).Rate] }

// FieldsWithRule lists those of a message, in the order of their rules.
func FieldsWithRule(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	fields := slices.DeleteFunc(contract.Fields(message), func(field protoreflect.FieldDescriptor) bool {
		return RuleOf(field) == nil
	})
	slices.SortStableFunc(fields, func(a, b protoreflect.FieldDescriptor) int {
		return cmp.Compare(contract.OptionsOf(a).Rate, contract.OptionsOf(b).Rate)
	})
	return fields
}

// Duration words a time.
func Duration(seconds float64) string {
	if math.Abs(seconds) < 1 {
		return fmt.Sprintf("%.4g ms", 1000*seconds)
	}
	return fmt.Sprintf("%.5g s", seconds)
}

// timeConstant words the decay of something that keeps a share of itself in each tick.
func timeConstant(kept, dt float64) string {
	if kept <= 0 || kept >= 1 {
		return ""
	}
	return "time constant " + Duration(-dt/math.Log(kept))
}
