package contract_test

import (
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func isNumber(field protoreflect.FieldDescriptor) bool {
	return field.Kind() == protoreflect.Int64Kind || field.Kind() == protoreflect.DoubleKind
}

// Only its author knows whether a number counts ticks, so each one has to say.
func TestEveryNumberSaysWhatBecomesOfItAtAnotherRate(t *testing.T) {
	seen := map[protoreflect.FullName]bool{}
	var visit func(message protoreflect.MessageDescriptor)
	visit = func(message protoreflect.MessageDescriptor) {
		seen[message.FullName()] = true
		for _, field := range contract.Fields(message) {
			rule := contract.OptionsOf(field).Rate
			if isNumber(field) && rule == pb.RateRule_RATE_RULE_UNSTATED {
				t.Errorf("%s needs the option (rate): its rule, NO_RULE if it counts ticks and has none, or SAME", field.FullName())
			}
			if inner := field.Message(); inner != nil && rule != pb.RateRule_NO_RULE && !seen[inner.FullName()] {
				visit(inner)
			}
		}
	}
	visit(new(pb.Contract).ProtoReflect().Descriptor())
}

func TestTheOptionsOfAFieldFitTogether(t *testing.T) {
	for _, message := range contract.Messages() {
		for _, field := range contract.Fields(message) {
			options := contract.OptionsOf(field)
			converts := options.Rate > pb.RateRule_NO_RULE
			switch name := field.FullName(); {
			case converts && !isNumber(field):
				t.Errorf("%s is no number, so no formula can convert it", name)
			case options.Rate >= pb.RateRule_NO_RULE && options.Label == "":
				t.Errorf("%s depends on the rate, so it needs a label", name)
			case options.RowTitle != "" && options.Label == "":
				t.Errorf("%s has a row title, and no label", name)
			case options.Kind == "" && (options.Effect != "" || options.Class != pb.Class_BY_ROLE):
				t.Errorf("%s has a part of a rule for diff, and no kind", name)
			case options.Kind != "" && options.Effect == "" && (!converts || field.IsList()):
				t.Errorf("%s needs an effect, as it is not one number with a rule for another rate", name)
			case options.Class != pb.Class_BY_ROLE && contract.RoleOf(field) != pb.Role_POLICY:
				t.Errorf("%s is not the policy's, so its class follows from its role", name)
			}
		}
	}
}
