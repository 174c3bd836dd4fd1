package retime

import (
	"math/big"
	"slices"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// fill sets each number in a message, and gives it each message that it can hold.
func fill(message protoreflect.Message) {
	for _, field := range contract.Fields(message.Descriptor()) {
		var value protoreflect.Value
		switch {
		case field.Kind() == protoreflect.Int64Kind:
			value = protoreflect.ValueOfInt64(4)
		case field.Kind() == protoreflect.DoubleKind:
			value = protoreflect.ValueOfFloat64(0.5)
		case field.IsList():
			value = message.Mutable(field).List().NewElement()
		default:
			value = message.NewField(field)
		}
		if field.Message() != nil {
			fill(value.Message())
		}
		if field.IsList() {
			message.Mutable(field).List().Append(value)
		} else {
			message.Set(field, value)
		}
	}
}

func TestEachFieldThatDependsOnTheRateIsMovedOrListed(t *testing.T) {
	c := &pb.Contract{}
	fill(c.ProtoReflect())
	if refusal := To(c, big.NewRat(2, 1), false); refusal != nil {
		t.Fatal(refusal)
	}
	listed := unmovedFields(c)
	contract.EachSetField(c.ProtoReflect(), func(message protoreflect.Message, field protoreflect.FieldDescriptor) {
		options := contract.OptionsOf(field)
		value := contract.Values(message, field)[0].Interface()
		stayed := value == int64(4) || value == 0.5
		switch {
		case options.Rate == pb.RateRule_NO_RULE && !slices.Contains(listed, options.Label):
			t.Errorf("%s has no rule, and is not listed", field.FullName())
		case options.Rate > pb.RateRule_NO_RULE && stayed:
			t.Errorf("%s has a rule, and is not moved", field.FullName())
		}
	})
}
