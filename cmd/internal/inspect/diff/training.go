package diff

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (d *differ) training() {
	older, newer := d.old.Training, d.new.Training
	moved := differs(d.old.Contract, d.new.Contract, "control_hz")
	if differs(older, newer, "tuned_hz") && !moved {
		d.add(finding.Rate, Training, at("time.tuned_hz"), "",
			"tuned rate %s Hz: counts of ticks are stated for another rate", valuesText(older, newer, "tuned_hz"))
	}
	fields := d.fields(older, newer, at("training"), "").except("tuned_hz", "simulators")
	fields.except("episode_ticks").timed()
	// A contract states an episode in seconds.
	d.fields(older, newer, at("training"), "").
		timedAs("episode_ticks", "ticks in an episode", at("training.episode_seconds"))
	d.trainer(fields)
	fields.rest()
	simulators := paired(older.Simulators, newer.Simulators, (*pb.Simulator).GetName, func(a, b *pb.Simulator) {
		// The physics rate is the control rate times the decimation.
		if moved || a.Decimation != b.Decimation {
			a.PhysicsHz = b.PhysicsHz
		}
		p := at(finding.Path("time.simulators", b.Name))
		d.fields(a, b, p, b.Name).timedAs("decimation", "decimation", p).rest()
	})
	if simulators.any() {
		d.add(finding.Changed, Training, at("time.simulators"), "", "the list of simulators %s", simulators)
	}
}

const otherResults = "the trainer's formulas give other results"

// trainerSections gives the place of each part of the section that has no rule of its own,
// and what a change of it does.
var trainerSections = []struct{ field, place, effect string }{
	{"rewards", "training.rewards", "the policy learns for another reward"},
	{"terminations", "training.terminations", "episodes end elsewhere"},
	{"critic", "training.critic", "a saved critic no longer fits"},
	{"bodies", "training.bodies", "means over the bodies weigh them otherwise"},
	{"reset_noise", "training.reset_noise", "episodes start from other states"},
	{"pushes", "training.pushes", "the policy learns to recover from other pushes"},
	{"ppo", "training.ppo", "learning takes another course"},
	{"data", "training.data", "the policy learns from other labels"},
	{"signals", "signals", "the trainer must supply other values"},
	{"constants", "constants", otherResults},
	{"values", "values", otherResults},
	{"state", "state", otherResults},
}

// trainer compares those parts, and marks them as done.
func (d *differ) trainer(fields *fieldDiff) {
	older, newer := d.old.Training, d.new.Training
	// What formulas use comes and goes with them.
	formulasChanged := d.formulas != nil ||
		differs(older, newer, "rewards") || differs(older, newer, "terminations") || differs(older, newer, "critic")
	bodiesCameOrWent := len(older.Bodies) == 0 || len(newer.Bodies) == 0
	for _, section := range trainerSections {
		fields.except(section.field)
		if section.field == "bodies" && formulasChanged && bodiesCameOrWent {
			continue
		}
		isDeclaration := !strings.HasPrefix(section.place, "training.")
		s := setting{differ: d, effect: section.effect, quiet: formulasChanged && isDeclaration}
		s.field(older, newer, section.field, section.place, "")
	}
}

// setting compares any part of the training section, field by field.
type setting struct {
	*differ
	effect string
	// quiet leaves out what only one side has.
	quiet bool
}

func (s setting) report(path, subject, format string, args ...any) {
	s.add(finding.Changed, Training, at(path), subject, format+": %s", append(args, s.effect)...)
}

func (s setting) message(a, b proto.Message, path, subject string) {
	for _, field := range contract.Fields(a.ProtoReflect().Descriptor()) {
		// A reward's term has no level of its own in the source.
		name := string(field.Name())
		s.field(a, b, name, strings.TrimSuffix(path+"."+name, ".term"), subject)
	}
}

func (s setting) field(a, b proto.Message, name, path, subject string) {
	field := contract.Field(a, name)
	older, newer := a.ProtoReflect().Get(field), b.ProtoReflect().Get(field)
	isSection := field.Message() != nil && !field.IsList() && name != "hz"
	switch {
	case !differs(a, b, name):
	case field.IsList() && field.Message() != nil && field.Message().Fields().ByName("name") != nil:
		s.list(messages(a, field), messages(b, field), name, path, subject)
	case isSection && older.Message().IsValid() && newer.Message().IsValid():
		s.message(older.Message().Interface(), newer.Message().Interface(), path, subject)
	case isSection:
		s.report(path, subject, "%s is %s stated", name, comesOrGoes(newer.Message().IsValid()))
	case name == "formula":
		var parts []string
		for _, part := range mismatches(mismatch{old: parse(older.String()), new: parse(newer.String())}) {
			parts = append(parts, part.old.String()+" becomes "+part.new.String())
		}
		s.report(path, subject, "%s", few(slices.Compact(parts)))
	default:
		s.report(path, subject, "%s %s", name, valuesText(a, b, name))
	}
}

func messages(owner proto.Message, field protoreflect.FieldDescriptor) []proto.Message {
	return lists.Map(contract.Values(owner.ProtoReflect(), field), func(item protoreflect.Value) proto.Message {
		return item.Message().Interface()
	})
}

func nameOf(message proto.Message) string { return message.(contract.Named).GetName() }

func (s setting) list(older, newer []proto.Message, name, path, subject string) {
	// Terms go by their place, as their names only describe.
	if name == "terms" && len(older) == len(newer) {
		for i := range newer {
			s.message(older[i], newer[i], finding.Item(path, i), subject+" "+nameOf(newer[i]))
		}
		return
	}
	names := paired(older, newer, nameOf, func(a, b proto.Message) {
		s.message(a, b, finding.Path(path, nameOf(b)), strings.TrimSpace(subject+" "+nameOf(b)))
	})
	if names.any() && !s.quiet {
		s.report(path, subject, "the list of %s %s", strings.ReplaceAll(name, "_", " "), names)
	}
}

func (d *differ) noise(p place, a, b *pb.Term) {
	s := setting{differ: d, effect: "the policy learns with other noise"}
	s.field(a, b, "noise", p.field("noise").new, b.Name)
}
