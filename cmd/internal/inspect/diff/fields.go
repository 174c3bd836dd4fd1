package diff

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/retime"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// fieldDiff compares two messages by the rules that schema/*.proto declares beside their fields.
// It remembers which fields are done, so that each is reported once and none is passed over.
type fieldDiff struct {
	differ   *differ
	old, new proto.Message
	place    place
	subject  string
	done     []string
}

func (d *differ) fields(older, newer proto.Message, p place, subject string) *fieldDiff {
	return &fieldDiff{differ: d, old: older, new: newer, place: p, subject: subject}
}

// except leaves some fields to the caller.
func (f *fieldDiff) except(names ...string) *fieldDiff {
	f.done = append(f.done, names...)
	return f
}

// first reports some fields ahead of the rest.
func (f *fieldDiff) first(names ...string) *fieldDiff { return f.firstAs("", names...) }

// firstAs is first, with a kind that takes the place of the declared one unless it is empty.
func (f *fieldDiff) firstAs(kind finding.Kind, names ...string) *fieldDiff {
	for _, name := range names {
		if !f.take(name) {
			continue
		}
		field := contract.Field(f.old, name)
		options := contract.OptionsOf(field)
		f.differ.add(cmp.Or(kind, options.Kind), classOf(field), f.place.field(name), f.subject,
			"%s %s: %s", name, valuesText(f.old, f.new, name), options.Effect)
	}
	return f
}

// timed reports the numbers that have a kind and a rule for another rate, with their physical meanings.
func (f *fieldDiff) timed() *fieldDiff {
	for _, field := range retime.FieldsWithRule(f.old.ProtoReflect().Descriptor()) {
		name, options := string(field.Name()), contract.OptionsOf(field)
		if options.Kind != "" && options.Effect == "" {
			f.timedAs(name, options.Label, f.place.field(name))
		}
	}
	return f
}

// timedAs reports one such number, under a label and at a place of the caller's choice.
func (f *fieldDiff) timedAs(name, label string, p place) *fieldDiff {
	if !f.take(name) {
		return f
	}
	field := contract.Field(f.old, name)
	older, newer := numberIn(f.old, field), numberIn(f.new, field)
	from, to := distinctDigits(older, newer)
	meaning := func(value float64, s *side) string {
		if value > 0 {
			return cmp.Or(retime.RuleOf(field).Meaning(value, s.dt()), "none")
		}
		return "none"
	}
	f.differ.add(contract.OptionsOf(field).Kind, classOf(field), p, f.subject, "%s %s to %s: %s to %s",
		label, offIfZero(from), offIfZero(to), meaning(older, f.differ.old), meaning(newer, f.differ.new))
	return f
}

// rest reports every field that is not done yet. One that declares no rule has an unknown effect.
func (f *fieldDiff) rest() {
	all := contract.Fields(f.old.ProtoReflect().Descriptor())
	for _, field := range all {
		if contract.OptionsOf(field).Effect != "" {
			f.first(string(field.Name()))
		}
	}
	f.timed()
	for _, field := range all {
		if f.take(string(field.Name())) {
			p := f.place.field(string(field.Name()))
			path := strings.TrimPrefix(p.new, ".")
			f.differ.add(finding.Changed, classOf(field), p, "", "%s changes, and %s", path, unknownEffect)
		}
	}
}

const unknownEffect = "no rule knows the effect: do not take it for safe"

// take marks a field as done, and reports whether it has a change that is still to be reported.
func (f *fieldDiff) take(name string) bool {
	if slices.Contains(f.done, name) {
		return false
	}
	f.done = append(f.done, name)
	return differs(f.old, f.new, name)
}

func classOf(field protoreflect.FieldDescriptor) string {
	if class := contract.OptionsOf(field).Class; class != pb.Class_BY_ROLE {
		return contract.Word(class)
	}
	switch contract.RoleOf(field) {
	case pb.Role_DEPLOYMENT:
		return Setup
	case pb.Role_TRAINING:
		return Training
	}
	return Behavior
}

func differs(a, b proto.Message, name string) bool {
	return !contract.SameField(a.ProtoReflect(), b.ProtoReflect(), contract.Field(a, name))
}

// numberIn gives NaN for an optional number that is not stated.
func numberIn(message proto.Message, field protoreflect.FieldDescriptor) float64 {
	if field.HasPresence() && !message.ProtoReflect().Has(field) {
		return math.NaN()
	}
	value := message.ProtoReflect().Get(field)
	if field.Kind() == protoreflect.Int64Kind {
		return float64(value.Int())
	}
	return value.Float()
}

func offIfZero(number string) string {
	if number == "0" {
		return "off"
	}
	return number
}
