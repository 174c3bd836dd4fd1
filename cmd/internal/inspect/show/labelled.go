package show

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// inOtherRows lists the fields with a label in schema/*.proto that some section words in its own way.
// Every other one gets a plain row, so a new field is shown without a change here.
var inOtherRows = []string{
	"Contract.future_steps", "Action.delay",
	"History.newest_age", "History.ages", "History.skip_ticks",
	"Term.steps", "Term.delay", "History.stride", "Feedback.age",
	"Training.gamma", "Training.gae_lambda", "Training.episode_ticks",
	"Simulator.decimation", "Score.weight", "PPO.rollout_ticks",
}

func hasPlainRow(field protoreflect.FieldDescriptor) bool {
	name := fmt.Sprint(field.Parent().Name(), ".", field.Name())
	return contract.OptionsOf(field).Label != "" && field.Message() == nil && !slices.Contains(inOtherRows, name)
}

// actionSettings gives the plain rows of the action's own fields, also of those that are off.
func (s *sheet) actionSettings() {
	action := s.c.Action.ProtoReflect()
	for _, field := range contract.Fields(action.Descriptor()) {
		if hasPlainRow(field) {
			s.row(contract.OptionsOf(field).RowTitle, plainValue(action, field))
		}
	}
}

// otherSettings gives the plain rows of the fields that are set anywhere else.
func (s *sheet) otherSettings() {
	var rows [][]string
	contract.EachSetField(s.c.ProtoReflect(), func(message protoreflect.Message, field protoreflect.FieldDescriptor) {
		if _, isAction := message.Interface().(*pb.Action); isAction || !hasPlainRow(field) {
			return
		}
		title := contract.OptionsOf(field).RowTitle
		if owner, isNamed := message.Interface().(contract.Named); isNamed {
			title += " of " + owner.GetName()
		}
		rows = append(rows, []string{title, plainValue(message, field)})
	})
	if len(rows) > 0 {
		s.heading("Other settings")
	}
	for _, row := range rows {
		s.row(row...)
	}
}

func plainValue(message protoreflect.Message, field protoreflect.FieldDescriptor) string {
	if !message.Has(field) {
		return "off"
	}
	items := lists.Map(contract.Values(message, field), func(value protoreflect.Value) string {
		switch field.Kind() {
		case protoreflect.DoubleKind:
			return number(value.Float())
		case protoreflect.EnumKind:
			return contract.EnumWord(field.Enum(), value.Enum())
		}
		return value.String()
	})
	text := strings.Join(items, ", ")
	if rule := retime.RuleOf(field); rule != nil {
		text += " " + rule.Unit
	}
	return text
}
