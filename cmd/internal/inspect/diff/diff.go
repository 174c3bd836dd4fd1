// Package diff says what changed between two contracts, and what that does to the robot.
//
// Each change has a kind, which names the mistake that it would be, and a class, which says what it breaks.
// A field whose change needs only its two values and a sentence declares that rule in schema/*.proto.
// The code here is for the others: lists that go by name, formulas, and fields that change together, where one
// cause should give one finding. A change that no rule covers is still reported, as having an unknown effect.
//
// The work has three steps, each on copies of the contracts. First, whatever either side leaves unknown is taken out
// of both, and listed as a gap. Next, each change that the network cannot feel is applied to the old contract: if
// that gives the new fingerprint, a stamped model may take the new contract. The rules then compare what is left.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The classes of change. All but Setup and Training are changes of the policy, and so of its fingerprint.
const (
	Weights  = "weights"
	Behavior = "behavior"
	Callers  = "callers"
	Setup    = "setup"
	Restamp  = "restamp"
	Training = "training"
)

// Classes lists them from the gravest.
var Classes = []string{Weights, Behavior, Callers, Setup, Restamp, Training}

func graverFirst(a, b string) int { return slices.Index(Classes, a) - slices.Index(Classes, b) }

// classBySize is the class of a change to a list that the network reads or writes.
func classBySize(sameSize bool) string {
	if sameSize {
		return Behavior
	}
	return Weights
}

// side is one of the two contracts.
type side struct {
	// Contract is a copy, in which a rule may undo what it has explained.
	*pb.Contract
	loaded *load.Loaded
	// terms holds what lowering found of each term of the copy.
	terms map[*pb.Term]*lower.Term
	// added is what the deployment adds to the robot, which the copy lacks. joints has those of both.
	added  *pb.Robot
	joints map[string]*pb.Joint
	unknown
}

func newSide(source *Source) *side {
	loaded := source.Contract
	s := &side{Contract: proto.CloneOf(loaded.Contract), loaded: loaded, terms: map[*pb.Term]*lower.Term{}}
	s.added = cmp.Or(contract.Additions(s.Robot), &pb.Robot{})
	s.Robot = contract.PolicyRobot(s.Robot)
	s.unknown = unknownOf(source)
	for i, input := range s.Inputs {
		for j, term := range input.Terms {
			s.terms[term] = loaded.Inputs[i].Terms[j]
		}
	}
	s.index()
	return s
}

func (s *side) index() {
	s.joints = contract.ByName(slices.Concat(s.added.Joints, s.Robot.Joints))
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
	isAbout      map[string]bool
	text         string
	alternatives []finding.Kind
}

type differ struct {
	old, new *side
	changes  []*change
	joined   map[[3]string]*change
	// cameOrWent holds the joints that only one robot or one policy has.
	// What follows from that is no finding of its own.
	cameOrWent map[string]int
	// formulas is the first change of which terms there are or of what they compute.
	// Declarations come and go with those.
	formulas *change
	// clocks and constants mark names in formulas.
	clocks, constants map[string]bool
	// derived words, for a gain and a joint, how the action scale followed.
	derived map[string]string
	// phrases counts the words in the names of the new robot's joints.
	phrases map[string]int
	// renamed gives the new names of old joints.
	renamed renaming
	// permuted gathers the per-joint numbers whose values have only changed places, by their class.
	permuted map[string]*permutedNumbers
	gaps     []Gap
}

// Compare lists the changes between two contracts, gravest first.
func Compare(older, newer *load.Loaded) finding.List {
	findings, _ := compare(&Source{Contract: older}, &Source{Contract: newer})
	return findings
}

// IsUnfelt reports whether the weights of one contract serve another, because the network cannot feel how they differ.
func IsUnfelt(older, newer *load.Loaded) bool {
	d := newDiffer(&Source{Contract: older}, &Source{Contract: newer})
	d.applyUnfelt()
	return contract.Fingerprint(d.old.Contract) == contract.Fingerprint(d.new.Contract)
}

func newDiffer(older, newer *Source) *differ {
	a, b := newSide(older), newSide(newer)
	a.findDoubts(b.unknown)
	b.findDoubts(a.unknown)
	return &differ{
		old:       a,
		new:       b,
		joined:    map[[3]string]*change{},
		constants: map[string]bool{},
		derived:   map[string]string{},
		renamed:   renaming{},
		permuted:  map[string]*permutedNumbers{},
	}
}

func compare(older, newer *Source) (finding.List, []Gap) {
	d := newDiffer(older, newer)
	d.phrases = countPhrases(contract.Names(d.new.Robot.Joints))
	d.listGaps()
	switch {
	case d.eitherHoldsOnly(load.DeploymentSection):
		d.deploymentFiles()
	case d.eitherHoldsOnly(load.RobotSection):
		d.shareUnknown()
		d.robotsAlone()
	default:
		d.shareUnknown()
		d.contracts()
	}
	slices.SortStableFunc(d.changes, func(a, b *change) int { return graverFirst(a.class, b.class) })
	return lists.Map(d.changes, d.finding), d.gaps
}

func (d *differ) contracts() {
	d.applyUnfelt()
	policyDiffers := contract.Fingerprint(d.old.Contract) != contract.Fingerprint(d.new.Contract)
	setupDiffers := contract.DeploymentFingerprint(d.old.Contract) != contract.DeploymentFingerprint(d.new.Contract)
	d.renameJointsByPlace()
	d.clocks = clockNames(d.old)
	for _, constant := range slices.Concat(d.old.Constants, d.new.Constants) {
		d.constants[constant.Name] = true
	}
	d.sections()
	// A stand-in has no meaning, and yet is in the fingerprint.
	if !d.old.isPartial && !d.new.isPartial {
		d.accountFor(policyDiffers, setupDiffers)
	}
}

// sections compares the parts of the contracts. The order matters, as a rule may leave out what
// follows from a change that an earlier one has reported.
func (d *differ) sections() {
	d.rate()
	d.jointOrder()
	d.robot()
	d.networks()
	d.inputs()
	d.images()
	d.normalization()
	d.reference()
	d.chunk()
	d.action()
	d.actuators()
	d.declarations()
	d.signals()
	d.outputs()
	d.shapes()
	d.training()
	d.deployment()
	d.guards()
	d.fields(d.old.Contract, d.new.Contract, at(""), "").except(
		"robot", "policy_joints", "control_hz", "future_steps", "signals", "constants", "values", "state", "inputs",
		"networks", "switches",
		"outputs", "recurrent", "reference", "action", "training", "deployment", "cameras", "images", "normalization",
	).rest()
}

// accountFor reports a change of either fingerprint that no rule has explained.
func (d *differ) accountFor(policyDiffers, setupDiffers bool) {
	const unexplained = "the %s's fingerprint changes, and no rule knows why: do not take it for safe"
	policyExplained := slices.ContainsFunc(d.changes, func(c *change) bool { return AtLeast(c.class, Callers) })
	if policyDiffers && !policyExplained {
		d.add(finding.Changed, Behavior, at(""), "", unexplained, "policy")
	}
	setupExplained := slices.ContainsFunc(d.changes, func(c *change) bool { return Fails(c.class, Behavior) })
	if setupDiffers && !setupExplained {
		d.add(finding.Changed, Setup, at("deployment"), "", unexplained, "deployment")
	}
}

func (d *differ) finding(c *change) *finding.Finding {
	message := c.text
	if c.subjects != nil {
		message = few(c.subjects) + ": " + message
	}
	source := d.new.loaded.Sources.Find(c.place.new)
	return &finding.Finding{
		Kind:         c.kind,
		Class:        c.class,
		Alternatives: c.alternatives,
		Message:      words.OneLine(message),
		Position:     source.Position,
		Field:        source.Field,
		Old:          new(d.old.loaded.Sources.Find(c.place.old).Position),
	}
}

// AtLeast reports whether a class is as grave as another.
func AtLeast(class, other string) bool {
	return graverFirst(class, other) <= 0
}

// Fails reports whether a finding's class fails a check for another, which may be "none". A set-up moves
// the robot as a policy does, so only a check of the weights lets one pass.
func Fails(class, failOn string) bool {
	return AtLeast(class, failOn) || class == Setup && AtLeast(Behavior, failOn)
}

// add reports a change, unless either side does not know the field.
func (d *differ) add(kind finding.Kind, class string, p place, subject, format string, args ...any) *change {
	if d.old.lacks(p.old, class) || d.new.lacks(p.new, class) {
		return &change{}
	}
	key := [3]string{string(kind), class, fmt.Sprintf(format, args...)}
	c := d.joined[key]
	if c == nil {
		c = &change{kind: kind, class: class, place: p, text: key[2], isAbout: map[string]bool{}}
		d.changes = append(d.changes, c)
		d.joined[key] = c
	}
	if subject != "" && !c.isAbout[subject] {
		c.subjects = append(c.subjects, subject)
		c.isAbout[subject] = true
	}
	return c
}

// noteFormulas records a change of the formulas, unless there is an earlier one.
func (d *differ) noteFormulas(c *change) {
	if d.formulas == nil {
		d.formulas = c
	}
}
