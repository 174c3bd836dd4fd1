package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// unknown is what one side does not say. No finding is made of it.
type unknown struct {
	// isPartial tells that the side is no whole contract, so that "unknown" in it is no statement.
	isPartial bool
	// isConfig tells that it is another project's, which has no place for most of the deployment and of training.
	isConfig bool
	section  string
	holes    finding.List
	// doubted matches the fields, as the file spells them, that a hole leaves in doubt. It may be nil.
	doubted *regexp.Regexp
}

// question describes a hole that import leaves at the top of a contract, or one that needs other words than its path.
type question struct {
	what string
	// doubts matches the starts of the fields that depend on the answer.
	doubts string
	// isMild tells that no answer would change how the robot moves.
	isMild bool
}

const (
	anyTerm        = `.*terms\[\d+\]`
	tensorLists    = `(inputs|outputs|recurrent)$`
	numberedJoints = "joint_names"
	missingTerms   = "missing_terms"
	// UnnamedTensors is the field of a hole for a source that does not name its network's tensors.
	UnnamedTensors = "tensor_names"
)

var questions = map[string]question{
	numberedJoints:     {what: "the joints' names", isMild: true},
	UnnamedTensors:     {what: "the tensors' names", isMild: true},
	"motor_order":      {what: "the joints' names and the motors' order", isMild: true},
	"robot.root":       {what: "the root body", isMild: true},
	"robot.bodies":     {what: "the bodies that lead to the anchor"},
	"robot.quaternion": {what: "the hardware's quaternion order", isMild: true},
	"robot.base":       {what: "whether the base is fixed", doubts: `robot\.fixed_base`, isMild: true},
	"time.control_hz":  {what: "the control rate"},
	"action.scale":     {what: "the action's scale"},
	"action_clip":      {what: "the action's clip", doubts: `action\.(target_)?clip`},
	"scales_and_clips": {
		what:   "the terms' scales and clips, and the action's clip",
		doubts: anyTerm + `\.(scale|clip|order)|inputs\.[^.]+\.clip|action\.(target_)?clip`,
	},
	missingTerms:       {what: "whether there are further terms"},
	"gain_order":       {what: "the order of the gains", doubts: `actuators\.k[pd]`},
	"action_joints":    {what: "the action's joints", doubts: `action\.joints`},
	"action_names":     {what: "the action's joints", doubts: `action\.joints`},
	"action.semantics": {what: "how the output becomes a command", doubts: `action`},
	"history":          {what: "the history", doubts: `.*\.history`},
	"recurrent":        {what: "the recurrent state", doubts: tensorLists},
	"units":            {what: "the dataset's units", doubts: `normalization|.*\.normalize|action\.scale`},
}

// holeUnit matches the start of a hole's path, if findings about the hole are filed there.
var holeUnit = regexp.MustCompile(
	`^(normalization|action\.chunk|(cameras|signals|outputs)\.[^.]+|.*\.(normalize|steps))` +
		`[.\[]|^(` + anyTerm + `)\.params`,
)

var wholeTerm = regexp.MustCompile(`terms(\[\d+\])?$`)

func unknownOf(source *Source) unknown {
	u := unknown{isConfig: source.IsConfig, holes: source.Holes}
	if fragment := source.Contract.Fragment; fragment != nil {
		u.section = fragment.Section
		u.holes = slices.Concat(u.holes, fragment.Holes)
	}
	u.isPartial = u.isConfig || source.Contract.Fragment != nil
	return u
}

// findDoubts sets what is in doubt. A hole that both sides have gets one stand-in, so the rest stays comparable.
func (u *unknown) findDoubts(other unknown) {
	var patterns []string
	for _, hole := range u.holes {
		if other.asks(hole.Field) {
			continue
		}
		patterns = append(patterns, regexp.QuoteMeta(unitOf(hole.Field)))
		if doubts := questions[hole.Field].doubts; doubts != "" {
			patterns = append(patterns, doubts)
		}
	}
	if patterns != nil {
		u.doubted = regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)([.\[]|$)`)
	}
}

func unitOf(field string) string {
	if match := holeUnit.FindStringSubmatch(field); match != nil {
		return match[1] + match[4]
	}
	return field
}

func (u unknown) asks(field string) bool {
	return slices.ContainsFunc(u.holes, func(hole *finding.Finding) bool { return hole.Field == field })
}

// lacks reports whether the side does not know a field, a change of which would be of a class.
func (s *side) lacks(field, class string) bool {
	if _, isStated := s.loaded.Sources[field]; s.isConfig && !isStated && (class == Setup || class == Training) {
		return true
	}
	return s.doubted != nil && s.doubted.MatchString(s.loaded.Sources.Find(field).Field)
}

// mayHaveMoreTerms reports whether an input has terms that the side does not describe, and the other may.
func (s *side) mayHaveMoreTerms(input *pb.Input, other *side) bool {
	name := input.Name
	if s.asks(UnnamedTensors) && len(s.Inputs) == 1 {
		name = s.loaded.Contract.Inputs[0].Name // the copy has the other side's
	}
	terms := s.loaded.Sources.Find(finding.Path("inputs", name)).Field + ".terms"
	isOfInput := func(hole *finding.Finding) bool {
		return strings.HasPrefix(hole.Field, terms) && wholeTerm.MatchString(hole.Field)
	}
	return s.asks(missingTerms) && !other.asks(missingTerms) || slices.ContainsFunc(s.holes, isOfInput)
}

func (d *differ) eitherHoldsOnly(section string) bool {
	return d.old.section == section || d.new.section == section
}

func (d *differ) bothHoldOnly(section string) bool {
	return d.old.section == section && d.new.section == section
}

func (d *differ) eitherNumbersJoints() bool {
	isNumbered := func(s *side) bool {
		return s.asks(numberedJoints) || s.asks("motor_order")
	}
	return isNumbered(d.old) || isNumbered(d.new)
}

// eitherIsUncompiled tells that sizes, and the signals that are read, are not known on both sides.
func (d *differ) eitherIsUncompiled() bool {
	return d.old.loaded.Fragment != nil || d.new.loaded.Fragment != nil
}

// shareUnknown makes the sides agree wherever a partial one says nothing, and that would spread to other findings.
func (d *differ) shareUnknown() {
	if !d.old.isPartial && !d.new.isPartial {
		return
	}
	if d.eitherNumbersJoints() {
		d.renameJointsByMotor()
		d.renameJointsByPlace()
	}
	d.old.takeUnknownFrom(d.new)
	d.new.takeUnknownFrom(d.old)
}

func (s *side) takeUnknownFrom(other *side) {
	if !s.isPartial {
		return
	}
	if s.asks("time.control_hz") {
		s.ControlHz = other.ControlHz
	}
	if s.asks(UnnamedTensors) {
		s.takeTensorNames(other)
	}
	if s.Deployment.Motors == nil {
		other.Deployment.Motors = nil
	}
	if s.Deployment.Quaternion == pb.Deployment_QUATERNION_ORDER_UNSTATED {
		other.Deployment.Quaternion = s.Deployment.Quaternion
	}
	if s.Robot.Anchor == "" && s.isConfig {
		other.Robot.Anchor = ""
	}
	if s.Robot.Bodies == nil {
		other.Robot.Bodies = nil
	}
	paired(s.Robot.Joints, other.Robot.Joints, (*pb.Joint).GetName, func(own, theirs *pb.Joint) {
		for _, number := range jointNumbers {
			if number.isUnknown(own) {
				number.forget(theirs)
			}
		}
		if s.Robot.Bodies == nil {
			theirs.Body, theirs.Axis = own.Body, own.Axis
		}
	})
}

// takeTensorNames names a sole observation and the action as another side does.
func (s *side) takeTensorNames(other *side) {
	if len(s.Inputs) == 1 && len(other.Inputs) == 1 {
		s.Inputs[0].Name = other.Inputs[0].Name
	}
	if output := contract.ByName(s.Outputs)[s.Action.Output]; output != nil {
		output.Name = other.Action.Output
	}
	s.Action.Output = other.Action.Output
}

// jointNumbers are those that a contract may state as "unknown".
var jointNumbers = []struct {
	what, field string
	isMild      bool
	isUnknown   func(*pb.Joint) bool
	forget      func(*pb.Joint)
}{
	{"the default pose", "actuators.q0", false,
		(*pb.Joint).GetQ0Unknown, func(j *pb.Joint) { j.Q0, j.Q0Unknown = 0, true }},
	{"Kp", "actuators.kp", false, func(j *pb.Joint) bool { return j.Kp == nil }, func(j *pb.Joint) { j.Kp = nil }},
	{"Kd", "actuators.kd", false, func(j *pb.Joint) bool { return j.Kd == nil }, func(j *pb.Joint) { j.Kd = nil }},
	{"the torque limits", "actuators.effort", true,
		func(j *pb.Joint) bool { return j.Effort == nil }, func(j *pb.Joint) { j.Effort = nil }},
	{"the position limits", "robot.joints", true,
		func(j *pb.Joint) bool { return j.Limits == nil }, func(j *pb.Joint) { j.Limits = nil }},
}
