package fromlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// kind is the sort of a source. Where two are alike in a log, the earlier kind is believed: a further key of a log is
// more often a copy of what the controller computed than a signal.
type kind int

const (
	standardKind kind = iota
	feedbackKind
	clockKind
	stateKind
	signalKind
	outputKind
)

// role is what a contract needs in order to read a quantity. The zero value is for a formula of standard signals.
type role struct {
	kind kind
	// isSignal marks a signal as it is, and not a formula of it. needsReset marks what counts from the reset.
	isSignal, needsReset bool
	// standard names the standard term that gives the quantity, and params has that term's parameters.
	standard string
	params   cuewrite.Struct
	// anchor is the body that the quantity takes for the robot's anchor.
	anchor string
	stage  pb.Feedback_Stage
	output *output
	state  *pb.State
	wave   *wave
}

// standardTerms gives the standard term of a formula.
var standardTerms = map[string]string{
	contract.RootAngVel:               "BaseAngVel",
	contract.RootLinVel:               "BaseLinVel",
	contract.JointPos:                 "JointPos",
	contract.JointVel:                 "JointVel",
	contract.JointTorque:              "JointTorque",
	contract.RefJointPos:              "RefJointPos",
	contract.RefJointVel:              "RefJointVel",
	commandKey:                        "Command",
	"joint_pos - q0":                  "JointPosRel",
	"rotate_inverse(root_quat, down)": "ProjectedGravity",
}

const commandKey = "command"

// notSignals are the keys of a tick that are the loop's own, beside those of package trace.
var notSignals = []string{
	"t", "reset", "inputs", "outputs", "ref", "stamps", "state_age", "missed_deadlines", contract.JointPos,
	contract.JointVel, contract.JointTorque, contract.RootQuat, contract.RootAngVel, contract.RootLinVel,
	contract.RootPos, trace.PublishesKey, trace.DroppedKey, trace.StopKey, trace.StopBeforeKey, trace.NetworkKey,
}

// addSignals adds the sources that follow from the log's signals.
func (r *recovery) addSignals() error {
	r.roles = map[*origin.Quantity]role{}
	r.elements = map[elementKey]*origin.Source{}
	r.declareSignals()
	c := &pb.Contract{
		Robot:      r.robot.Kinematics(),
		ControlHz:  contract.Fraction(draft.Rate(r.header.Dt)),
		Deployment: &pb.Deployment{},
		Signals:    slices.DeleteFunc(slices.Clone(r.signals), isOwnArray),
	}
	// The reference's signals need an anchor, but which one does not change their values.
	c.Robot.Anchor = c.Robot.Root
	sources, err := origin.FromSignals(c, r.header, r.ticks, r.furtherQuantities()...)
	if err != nil {
		return err
	}
	for _, s := range sources {
		role := r.roles[s.Quantity]
		role.isSignal = !strings.ContainsAny(s.Formula, "( ")
		if contract.ByName(r.signals)[s.Formula] != nil && s.Formula != commandKey && s.Steps == nil {
			role.kind = signalKind
		}
		if s.Formula == `quat_as(root_quat, "wxyz")` {
			role.standard, role.params = "BaseQuat", cuewrite.Of("order", "wxyz")
		}
		r.roles[s.Quantity] = role
	}
	r.sources = sources
	for _, signal := range r.signals {
		if isOwnArray(signal) {
			r.add(signal.Name, role{kind: signalKind, isSignal: true}, origin.Columns(r.ticks, signal.Name)...)
		}
	}
	return nil
}

// addTime adds the sources that count from the reset.
func (r *recovery) addTime() {
	ticks := make([]float64, len(r.ticks))
	for tick := range ticks {
		ticks[tick] = float64(r.age(tick))
	}
	seconds := lists.Map(ticks, func(count float64) float64 { return count * r.header.Dt })
	r.add("time", role{needsReset: true}, r.sinceReset(seconds))
	r.add("tick", role{needsReset: true}, r.sinceReset(ticks))
}

// isOwnArray reports whether a signal needs no formula to be read, so that it may be missing from some ticks.
func isOwnArray(signal *pb.Signal) bool {
	return signal.Type == pb.Signal_ARRAY && signal.Name != commandKey
}

// add makes sources of the elements of a formula.
func (r *recovery) add(text string, role role, elements ...[]float64) *origin.Quantity {
	q := &origin.Quantity{Formula: text, Wording: text}
	for i := range elements {
		q.Labels = append(q.Labels, fmt.Sprint("element ", i))
	}
	r.roles[q] = role
	r.sources = append(r.sources, q.Sources(elements)...)
	return q
}

// declareSignals takes each further key that has numbers for a signal.
func (r *recovery) declareSignals() {
	const widest, fewestJoints = 4096, 5
	for _, key := range r.ticks[0].Keys() {
		isChannel := slices.Contains(slices.Collect(maps.Values(trace.JointKeys)), key)
		if isChannel || slices.Contains(notSignals, key) || !formula.IsName(key) || lower.IsReserved(key) {
			continue
		}
		values, _ := r.ticks[0].Numbers(key)
		lacksIt := func(tick *trace.Tick) bool {
			own, _ := tick.Numbers(key)
			return len(own) != len(values)
		}
		if len(values) == 0 || len(values) > widest {
			continue
		}
		signal := arraySignal(key, len(values))
		hasJoints := len(values) == len(r.header.Joints) && len(values) >= fewestJoints
		if key == commandKey {
			signal.Names = commandNames(len(values))
		} else if hasJoints && !slices.ContainsFunc(r.ticks, lacksIt) {
			signal.Type, signal.Shape = pb.Signal_PER_JOINT, nil
		}
		r.signals = append(r.signals, signal)
	}
	for _, name := range referenceVelocities {
		r.signals = append(r.signals, &pb.Signal{Name: name, Type: pb.Signal_VECTOR, PerStep: true})
	}
}

func arraySignal(name string, size int) *pb.Signal {
	return &pb.Signal{Name: name, Type: pb.Signal_ARRAY, Shape: []int64{int64(size)}, Source: pb.Signal_GIVEN}
}

var referenceVelocities = []string{"ref.anchor_lin_vel", "ref.anchor_ang_vel"}

// commandNames numbers the elements of a command that is not the standard one.
func commandNames(count int) (names []string) {
	if count == 3 {
		return []string{"vx", "vy", "yaw_rate"}
	}
	for i := range count {
		names = append(names, fmt.Sprint("command_", i))
	}
	return names
}

// furtherQuantities lists the formulas that package origin does not try by itself, most of which are a tracker's.
func (r *recovery) furtherQuantities() (all []*origin.Quantity) {
	add := func(text, body string, role role) {
		q := &origin.Quantity{Formula: text, Wording: text, Body: body}
		r.roles[q] = role
		all = append(all, q)
	}
	scalarLast := cuewrite.Of("order", "xyzw")
	add(`quat_as(root_quat, "xyzw")`, "", role{standard: "BaseQuat", params: scalarLast})
	add(`quat_as(ref.anchor_quat, "xyzw")`, "", role{standard: "RefAnchorQuat", params: scalarLast})
	add("ref.joint_pos - joint_pos", "", role{})
	add("rotate_inverse(ref.anchor_quat, down)", "", role{})
	for _, velocity := range referenceVelocities {
		add("rotate_inverse(ref.anchor_quat, "+velocity+")", "", role{})
	}
	for _, body := range r.likelyAnchors() {
		turn, place := fmt.Sprintf("body_quat(%q)", body), fmt.Sprintf("body_pos(%q)", body)
		if body == r.robot.Root {
			turn, place = contract.RootQuat, contract.RootPos
		} else {
			add("quat_as("+turn+`, "xyzw")`, body, role{})
		}
		for _, layout := range []string{"xy_rows", "xy_columns", "xz_columns", "top_rows"} {
			text := fmt.Sprintf("rot6d(quat_mul(conj(%s), ref.anchor_quat), %q)", turn, layout)
			add(text, body, role{standard: "RefAnchorRot6D", params: cuewrite.Of("layout", layout), anchor: body})
		}
		add("rpy(quat_mul(conj("+turn+"), ref.anchor_quat))", body, role{anchor: body})
		text := fmt.Sprintf("rotate_inverse(%s, ref.anchor_pos - %s)", turn, place)
		add(text, body, role{standard: "RefAnchorPos", anchor: body})
	}
	return all
}

// likelyAnchors lists the root, and the bodies where limbs branch off. On a small robot it lists all that move.
func (r *recovery) likelyAnchors() []string {
	const smallRobot = 8
	branches := map[string]int{}
	for _, joint := range r.robot.Joints {
		if chain := r.robot.Chain(joint.Body); len(chain) > 1 {
			branches[chain[len(chain)-2].Body]++
		}
	}
	anchors := []string{r.robot.Root}
	isUnlogged := func(joint draft.Joint) bool { return !slices.Contains(r.header.Joints, joint.Name) }
	for _, joint := range r.robot.Joints {
		isLogged := !slices.ContainsFunc(r.robot.Chain(joint.Body), isUnlogged)
		if joint.Body != "" && isLogged && (branches[joint.Body] > 1 || len(r.robot.Joints) <= smallRobot) {
			anchors = append(anchors, joint.Body)
		}
	}
	return anchors
}

// addOutputs adds the stages of the action, and the outputs' other columns.
func (r *recovery) addOutputs() {
	switch {
	case r.action != nil:
		for _, stage := range []pb.Feedback_Stage{pb.Feedback_RAW, pb.Feedback_CLIPPED, pb.Feedback_FILTERED} {
			r.addStage(stage, r.action.slots(), r.stageOf(r.action, stage))
		}
	case len(r.outputs) == 0 && r.has("target"):
		r.addStage(pb.Feedback_FILTERED, r.header.Joints, origin.Columns(r.ticks, "target"))
	}
	// A chunk of actions is too wide to be searched, and no input holds one.
	const widest = 512
	for _, o := range r.outputs {
		if len(o.columns) > widest {
			continue
		}
		q := r.add("outputs."+o.name, role{kind: outputKind, output: o}, lists.Map(o.columns, r.held)...)
		r.sources = slices.DeleteFunc(r.sources, func(s *origin.Source) bool {
			return s.Quantity == q && r.action.covers(o, s.Element)
		})
	}
}

func (r *recovery) addStage(stage pb.Feedback_Stage, slots []string, columns [][]float64) {
	if len(columns) == len(slots) {
		q := r.add("previous_action", role{kind: feedbackKind, stage: stage, standard: "PreviousAction"}, columns...)
		q.Wording = "the " + contract.Word(stage) + " action"
		q.Labels, q.PerJoint = slots, true
	}
}

// naturalLag is how old a source is when a controller reads it as soon as it can.
func (r *recovery) naturalLag(s *origin.Source) int {
	role := r.roles[s.Quantity]
	isLast := role.output != nil && (len(r.outputs) == 1 || r.action != nil && r.action.output == role.output)
	if role.kind == feedbackKind || isLast {
		return 1
	}
	return 0
}

type elementKey struct {
	*origin.Quantity
	row, element int
}

// sibling gives another element in a source's row, or nil.
func (r *recovery) sibling(s *origin.Source, element int) *origin.Source {
	for _, other := range r.sources[r.indexed:] {
		r.elements[elementKey{other.Quantity, other.Row, other.Element}] = other
	}
	r.indexed = len(r.sources)
	return r.elements[elementKey{s.Quantity, s.Row, element}]
}

// nameOf words a source for the user.
func nameOf(s *origin.Source) string {
	switch {
	case s.PerJoint:
		return s.Wording + " of " + s.Label()
	case len(s.Labels) == 1:
		return s.Wording
	}
	return fmt.Sprintf("element %d of %s", s.Element, s.Wording)
}
