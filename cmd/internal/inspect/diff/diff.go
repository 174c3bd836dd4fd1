// Package diff says what changed between two contracts, and what that does to the robot.
package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The classes of change. The first three are changes of the policy, and so of its fingerprint.
const (
	Weights  = "weights"
	Behavior = "behavior"
	Callers  = "callers"
	Setup    = "setup"
	Training = "training"
)

// Classes lists them from the gravest.
var Classes = []string{Weights, Behavior, Callers, Setup, Training}

// side is one of the two contracts.
type side struct {
	// Contract is a copy, in which a rule may undo what it has explained.
	*pb.Contract
	loaded *load.Loaded
	// terms holds what lowering found of each term of the copy.
	terms  map[*pb.Term]*lower.Term
	joints map[string]*pb.Joint
	places map[string]int
}

func newSide(loaded *load.Loaded) *side {
	s := &side{Contract: proto.CloneOf(loaded.Contract), loaded: loaded, terms: map[*pb.Term]*lower.Term{}}
	for i, input := range s.Inputs {
		for j, term := range input.Terms {
			s.terms[term] = loaded.Inputs[i].Terms[j]
		}
	}
	s.index()
	return s
}

func (s *side) index() {
	s.joints, s.places = contract.ByName(s.Robot.Joints), contract.Positions(contract.Names(s.Robot.Joints))
}

// place is a field's path in the old contract and in the new.
type place struct{ old, new string }

func at(field string) place { return place{field, field} }

func (p place) field(key string) place { return place{p.old + "." + key, p.new + "." + key} }

// change is a finding in the making. Changes that differ only in their subject have one cause, and are joined.
type change struct {
	kind         finding.Kind
	class        string
	place        place
	subjects     []string
	text         string
	alternatives []finding.Kind
}

type differ struct {
	old, new *side
	changes  []*change
	joined   map[[3]string]*change
	// cameOrWent holds the joints that only one robot or one policy has. What follows from that is no finding of its own.
	cameOrWent map[string]int
	// formulas is the first change of which terms there are or of what they compute. Declarations come and go with those.
	formulas *change
	// clocks and constants mark names in formulas.
	clocks, constants map[string]bool
	// derived words, for a gain and a joint, how the action scale followed.
	derived map[string]string
	// phrases counts the words in the names of the new robot's joints.
	phrases map[string]int
	// renamed gives the new names of old joints.
	renamed map[string]string
}

// Compare lists the changes, gravest first.
func Compare(older, newer *load.Loaded) finding.List {
	d := &differ{old: newSide(older), new: newSide(newer), joined: map[[3]string]*change{}, constants: map[string]bool{}, derived: map[string]string{}, renamed: map[string]string{}}
	d.renames()
	d.clocks, d.phrases = clockNames(d.old), countPhrases(contract.Names(d.new.Robot.Joints))
	for _, constant := range slices.Concat(d.old.Constants, d.new.Constants) {
		d.constants[constant.Name] = true
	}
	for _, rules := range []func(){d.rate, d.jointOrder, d.robot, d.inputs, d.images, d.normalization, d.reference, d.chunk, d.action, d.actuators, d.declarations, d.outputs, d.shapes, d.training, d.deployment, d.guards} {
		rules()
	}
	d.unknown(d.old.Contract, d.new.Contract, at(""), Behavior,
		"robot policy_joints control_hz future_steps signals constants values state inputs outputs recurrent reference action training deployment cameras images normalization")
	if contract.Fingerprint(older.Contract) != contract.Fingerprint(newer.Contract) && !slices.ContainsFunc(d.changes, func(c *change) bool { return AtLeast(c.class, Callers) }) {
		d.add(finding.Changed, Behavior, at(""), "", "the policy's fingerprint changes, and no rule knows why: do not take it for safe")
	}
	setupChanges := contract.DeploymentFingerprint(older.Contract) != contract.DeploymentFingerprint(newer.Contract)
	if setupChanges && !slices.ContainsFunc(d.changes, func(c *change) bool { return Fails(c.class, Behavior) }) {
		d.add(finding.Changed, Setup, at("deployment"), "", "the deployment's fingerprint changes, and no rule knows why: do not take it for safe")
	}
	slices.SortStableFunc(d.changes, func(a, b *change) int { return slices.Index(Classes, a.class) - slices.Index(Classes, b.class) })
	return lists.Map(d.changes, func(c *change) *finding.Finding {
		source, message := newer.Sources.Find(c.place.new), c.text
		if c.subjects != nil {
			message = few(c.subjects) + ": " + message
		}
		return &finding.Finding{
			Kind: c.kind, Class: c.class, Alternatives: c.alternatives, Message: words.OneLine(message),
			Position: source.Position, Field: source.Field, Old: new(older.Sources.Find(c.place.old).Position),
		}
	})
}

// AtLeast reports whether a class is as grave as another.
func AtLeast(class, other string) bool {
	return slices.Index(Classes, class) <= slices.Index(Classes, other)
}

// Fails reports whether a finding's class fails a check for another, which may be "none". A set-up moves
// the robot as a policy does, so only a check of the weights lets one pass.
func Fails(class, failOn string) bool {
	return AtLeast(class, failOn) || class == Setup && AtLeast(Behavior, failOn)
}

func (d *differ) add(kind finding.Kind, class string, p place, subject, format string, args ...any) *change {
	key := [3]string{string(kind), class, fmt.Sprintf(format, args...)}
	c := d.joined[key]
	if c == nil {
		c = &change{kind: kind, class: class, place: p, text: key[2]}
		d.changes, d.joined[key] = append(d.changes, c), c
	}
	if subject != "" {
		c.subjects = append(c.subjects, subject)
	}
	return c
}

// unknown reports each field that differs, but for those that rules have covered.
func (d *differ) unknown(a, b proto.Message, p place, class, covered string) {
	fields := a.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		if name := string(fields.Get(i).Name()); !slices.Contains(strings.Fields(covered), name) && differs(a, b, name) {
			d.add(finding.Changed, class, p.field(name), "", "%s changes, and no rule knows the effect: do not take it for safe", strings.TrimPrefix(p.field(name).new, "."))
		}
	}
}

func fieldOf(message proto.Message, name string) protoreflect.FieldDescriptor {
	return message.ProtoReflect().Descriptor().Fields().ByName(protoreflect.Name(name))
}

func differs(a, b proto.Message, name string) bool {
	return !contract.SameField(a.ProtoReflect(), b.ProtoReflect(), fieldOf(a, name))
}

// rule covers one field whose change needs no more than its two values and a sentence.
type rule struct {
	field         string
	kind          finding.Kind
	class, effect string
}

// apply runs rules on two messages, and reports the fields that neither they nor the caller cover.
func (d *differ) apply(a, b proto.Message, p place, subject, class, covered string, rules ...rule) {
	for _, r := range rules {
		if covered += " " + r.field; differs(a, b, r.field) {
			d.add(r.kind, cmp.Or(r.class, class), p.field(r.field), subject, "%s %s to %s: %s", r.field, valueText(a, r.field), valueText(b, r.field), r.effect)
		}
	}
	d.unknown(a, b, p, class, covered)
}

// paired calls both for each name that two lists share, and returns the names that only one has.
func paired[T any](older, newer []T, name func(T) string, both func(a, b T)) (removed, added []string) {
	inOld, inNew := contract.Positions(lists.Map(older, name)), contract.Positions(lists.Map(newer, name))
	for _, a := range older {
		if _, ok := inNew[name(a)]; !ok {
			removed = append(removed, name(a))
		}
	}
	for _, b := range newer {
		if i, ok := inOld[name(b)]; ok {
			both(older[i], b)
		} else {
			added = append(added, name(b))
		}
	}
	return removed, added
}

// compareNames gives the names that only one list has, and the shared ones in each list's order.
func compareNames(older, newer []string) (removed, added, oldOrder, newOrder []string) {
	itself := func(name string) string { return name }
	removed, added = paired(older, newer, itself, func(name, _ string) { newOrder = append(newOrder, name) })
	paired(newer, older, itself, func(name, _ string) { oldOrder = append(oldOrder, name) })
	return removed, added, oldOrder, newOrder
}

func orElse[T any](own, usual []T) []T {
	if len(own) == 0 {
		return usual
	}
	return own
}
