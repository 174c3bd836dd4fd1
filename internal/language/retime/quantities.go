package retime

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Quantity is a number in a contract that depends on the control rate.
type Quantity struct {
	// Name is for people. With Place, it identifies the quantity in any contract.
	Name, Place string
	Field       protoreflect.FieldDescriptor
	*Rule

	message protoreflect.Message
	// index is the number's place in a repeated field.
	index int
}

// isCount reports whether the quantity is a whole number.
func (q Quantity) isCount() bool { return q.Field.Kind() == protoreflect.Int64Kind }

func (q Quantity) stored() protoreflect.Value {
	if q.Field.IsList() {
		return q.message.Get(q.Field).List().Get(q.index)
	}
	return q.message.Get(q.Field)
}

// Value returns the quantity as it is now.
func (q Quantity) Value() float64 {
	if q.isCount() {
		return float64(q.stored().Int())
	}
	return q.stored().Float()
}

// Set changes the contract. A count takes the nearest whole value that it can have.
func (q Quantity) Set(value float64) {
	stored := protoreflect.ValueOfFloat64(value)
	if q.isCount() {
		stored = protoreflect.ValueOfInt64(max(q.leastCount(), int64(math.Round(value))))
	}
	if q.Field.IsList() {
		q.message.Mutable(q.Field).List().Set(q.index, stored)
	} else {
		q.message.Set(q.Field, stored)
	}
}

// leastCount is 1 for a field of its own, where 0 would turn it off. In a list, 0 is a value like any other.
func (q Quantity) leastCount() int64 {
	if q.Field.IsList() {
		return 0
	}
	return 1
}

// Fits reports whether the quantity needs no rounding when a tick lasts ratio times as long.
func (q Quantity) Fits(ratio *big.Rat) bool {
	if !q.isCount() {
		return true
	}
	count := big.NewRat(q.stored().Int(), 1)
	if q.Rule == rules[pb.RateRule_TICKS] {
		return count.Quo(count, ratio).IsInt()
	}
	return count.Mul(count, ratio).IsInt()
}

var (
	criticField  = contract.Field(&pb.Training{}, "critic")
	rewardsField = contract.Field(&pb.Training{}, "rewards")
	weightField  = contract.Field(&pb.Score{}, "weight")
	ageField     = contract.Field(&pb.Feedback{}, "age")
)

// Quantities lists each number that a contract states, and whose field has a rule for another rate.
func Quantities(c *pb.Contract) []Quantity {
	return scope{contract: c}.quantities(c.ProtoReflect())
}

// scope is where in a contract a message is.
type scope struct {
	contract *pb.Contract
	// owner starts the names of quantities, as in "the critic's delay".
	owner string
	place string
}

// quantities lists a message's own, and then those of the messages inside it.
func (s scope) quantities(message protoreflect.Message) []Quantity {
	var all []Quantity
	for _, field := range FieldsWithRule(message.Descriptor()) {
		if !message.Has(field) {
			continue
		}
		for i := range contract.Values(message, field) {
			all = append(all, s.quantity(message, field, i))
		}
	}
	for _, field := range contract.Fields(message.Descriptor()) {
		if field.Message() != nil && message.Has(field) {
			all = append(all, s.inside(message, field)...)
		}
	}
	return all
}

func (s scope) quantity(message protoreflect.Message, field protoreflect.FieldDescriptor, index int) Quantity {
	name := contract.OptionsOf(field).Label
	if s.owner != "" {
		name = s.owner + strings.TrimPrefix(name, "the ")
	}
	return Quantity{
		Name:    name,
		Place:   fmt.Sprint(s.place, " ", index),
		Field:   field,
		Rule:    RuleOf(field),
		message: message,
		index:   index,
	}
}

// inside lists the quantities of the messages that a field holds.
func (s scope) inside(message protoreflect.Message, field protoreflect.FieldDescriptor) []Quantity {
	if field == criticField {
		s.owner = "the critic's "
	}
	var all []Quantity
	repeats := map[string]int{}
	for _, value := range contract.Values(message, field) {
		item := value.Message().Interface()
		inner := s
		if field.IsList() {
			inner = s.ofItem(item, repeats)
		}
		found := inner.quantities(value.Message())
		if field == rewardsField {
			found = inner.ofReward(item.(*pb.Score), found)
		}
		all = append(all, found...)
	}
	return all
}

// ofItem gives the scope of a list's item. repeats counts the formulas of the terms before it.
func (s scope) ofItem(item proto.Message, repeats map[string]int) scope {
	switch item := item.(type) {
	case *pb.Input:
		s.place = item.Name
	case *pb.Term:
		// A term's name only describes it, and may differ in another contract.
		repeats[item.Formula]++
		s.place = fmt.Sprint(s.place, " ", item.Formula, " ", repeats[item.Formula])
	case contract.Named:
		s.owner += item.GetName() + "'s "
	}
	return s
}

// ofReward corrects what was found in a reward, whose age and weight may follow the rate already.
func (s scope) ofReward(reward *pb.Score, found []Quantity) []Quantity {
	training := s.contract.Training
	// A formula that divides the action's change by dt is right at any rate.
	dividesByDt := usesDt(reward.Term.GetFormula(), slices.Concat(s.contract.Values, training.Values))
	var all []Quantity
	for _, q := range found {
		if q.Field == weightField || q.Field == ageField && dividesByDt {
			continue
		}
		if q.Field == ageField {
			q.Name = "the age of the action in " + reward.Name
		}
		all = append(all, q)
	}
	// Without the factor dt, the weight is what keeps the reward per second, and so the return.
	if !training.GetRewardsTimesDt() {
		weight := s.quantity(reward.ProtoReflect(), weightField, 0)
		weight.Name = "the weight of " + reward.Name
		all = append(all, weight)
	}
	return all
}

func usesDt(text string, values []*pb.NamedFormula) (uses bool) {
	contract.EachPart(text, values, func(part *formula.Expr) { uses = uses || part.Mentions("dt") })
	return uses
}
