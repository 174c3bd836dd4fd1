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

const otherResults = "the trainer's formulas give other results"

// trainerSections gives the place of each part of the section that has no rule of its own, and what a change of it does.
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

// trainer returns the fields that it has covered.
func (d *differ) trainer() (covered string) {
	older, newer := d.old.Training, d.new.Training
	// What formulas use comes and goes with them.
	formulasChanged := slices.ContainsFunc([]string{"rewards", "terminations", "critic"}, func(field string) bool { return differs(older, newer, field) }) || d.formulas != nil
	for _, section := range trainerSections {
		covered += " " + section.field
		s := setting{d, section.effect, formulasChanged && !strings.HasPrefix(section.place, "training.")}
		if section.field != "bodies" || !formulasChanged || len(older.Bodies) > 0 && len(newer.Bodies) > 0 {
			s.field(older, newer, section.field, section.place, "")
		}
	}
	return covered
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
	fields := a.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		// A reward's term has no level of its own in the source.
		name := string(fields.Get(i).Name())
		s.field(a, b, name, strings.TrimSuffix(path+"."+name, ".term"), subject)
	}
}

func (s setting) field(a, b proto.Message, name, path, subject string) {
	field := fieldOf(a, name)
	older, newer := a.ProtoReflect().Get(field), b.ProtoReflect().Get(field)
	switch {
	case !differs(a, b, name):
	case field.IsList() && field.Message() != nil && field.Message().Fields().ByName("name") != nil:
		s.list(messages(older.List()), messages(newer.List()), name, path, subject)
	case name == "hz":
		s.report(path, subject, "hz %s to %s", valueText(a, name), valueText(b, name))
	case field.Message() != nil && !field.IsList() && older.Message().IsValid() && newer.Message().IsValid():
		s.message(older.Message().Interface(), newer.Message().Interface(), path, subject)
	case field.Message() != nil && !field.IsList():
		s.report(path, subject, "%s is %s stated", name, comesOrGoes(newer.Message().IsValid()))
	case name == "formula":
		parts := lists.Map(departures(departure{old: parse(older.String()), new: parse(newer.String())}), func(part departure) string {
			return part.old.String() + " becomes " + part.new.String()
		})
		s.report(path, subject, "%s", few(slices.Compact(parts)))
	default:
		s.report(path, subject, "%s %s to %s", name, valueText(a, name), valueText(b, name))
	}
}

func messages(list protoreflect.List) (all []proto.Message) {
	for i := range list.Len() {
		all = append(all, list.Get(i).Message().Interface())
	}
	return all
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
	removed, added := paired(older, newer, nameOf, func(a, b proto.Message) {
		s.message(a, b, finding.Path(path, nameOf(b)), strings.TrimSpace(subject+" "+nameOf(b)))
	})
	if len(removed)+len(added) > 0 && !s.quiet {
		s.report(path, subject, "the list of %s %s", strings.ReplaceAll(name, "_", " "), comings(removed, added))
	}
}

func (d *differ) noise(p place, a, b *pb.Term) {
	setting{differ: d, effect: "the policy learns with other noise"}.field(a, b, "noise", p.field("noise").new, b.Name)
}
