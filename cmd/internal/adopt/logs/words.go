package logs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
)

var (
	wordPattern = regexp.MustCompile(`\p{Lu}+\p{Ll}*|[\p{Ll}\p{Lo}]+|\d+`)
	// gluedAxis matches a word such as qw or gx.
	gluedAxis = regexp.MustCompile(`(?i)^(q[wxyz]|[gwv][xyz])$`)
)

// spansOf gives where each word of a name starts and ends.
func spansOf(name string) (spans [][]int) {
	for _, span := range wordPattern.FindAllStringIndex(name, -1) {
		if gluedAxis.MatchString(name[span[0]:span[1]]) {
			spans = append(spans, []int{span[0], span[0] + 1})
			span[0]++
		}
		spans = append(spans, span)
	}
	return spans
}

func wordsOf(name string) (words []string) {
	for _, span := range spansOf(name) {
		words = append(words, strings.ToLower(name[span[0]:span[1]]))
	}
	return words
}

// plainName is the same for all the ways in which people spell one joint.
func plainName(words []string) string { return strings.TrimSuffix(strings.Join(words, ""), "joint") }

// plainNames gives joints by their own names, and by their plain names where those differ.
func plainNames(joints []string) map[string]string {
	names := map[string]string{}
	for _, joint := range joints {
		plain := plainName(wordsOf(joint))
		if _, isTaken := names[plain]; isTaken || plain == "" {
			joint = ""
		}
		names[plain] = joint
	}
	for _, joint := range joints {
		names[joint] = joint
	}
	return names
}

// jointNamed gives the contract's joint that some text spells, or "".
func (b *binder) jointNamed(text string) string {
	if joint := b.joints[text]; joint != "" {
		return joint
	}
	return b.joints[plainName(wordsOf(text))]
}

// sense is what the words of a name say, as a set.
type sense uint

const (
	position sense = 1 << iota
	velocity
	torque
	stiffness
	damping
	rotation
	angles
	angular
	linear
	wanted
	commanded
	observation
	action
	// letterQ is a joint's position, or else part of a quaternion.
	letterQ
	// letterG is the gyro, or else gravity.
	letterG
	ofJoint
	ofRoot
	inDegrees

	qualifiers = ofJoint | ofRoot | inDegrees
)

var vocabulary = func() map[string]sense {
	spellings := map[sense]string{
		0: "measured meas actual real state states est estimated current cur curr robot data sensor value low " +
			"lowstate field controller forward group policy nn rad rads radians s sec nm n m mps msg log b u",
		ofJoint:                     "joint joints jnt dof dofs motor motors j",
		ofRoot:                      "root base body imu pelvis trunk",
		inDegrees:                   "deg degs degree degrees dps",
		position:                    "pos position positions",
		position | ofJoint:          "qpos jpos qj angle angles",
		letterQ:                     "q",
		letterG:                     "g",
		velocity:                    "vel velocity velocities v speed",
		velocity | ofJoint:          "dq qd qvel qdot jvel dqj",
		torque:                      "tau taus torque torques effort efforts tauest",
		stiffness:                   "kp kps stiffness",
		damping:                     "kd kds damping",
		rotation:                    "quat quaternion orientation ori rot",
		angles:                      "rpy euler",
		angular:                     "ang angular",
		linear:                      "lin linear",
		angular | velocity:          "gyro gyr gyroscope omega w angvel",
		linear | velocity:           "linvel",
		wanted:                      "des desired target targets tgt goal setpoint",
		commanded:                   "cmd cmds command commands commanded lowcmd",
		position | wanted | ofJoint: "qdes qtarget qcmd",
		velocity | wanted | ofJoint: "dqdes dqtarget dqcmd",
		observation:                 "obs observation observations",
		action:                      "act action actions",
	}
	senses := map[string]sense{}
	for meaning, words := range spellings {
		for word := range strings.FieldsSeq(words) {
			senses[word] = meaning
		}
	}
	return senses
}()

// senseOf fails if a word is not known, since that word may change the meaning, as in last_action.
func senseOf(words []string) (all sense, isKnown bool) {
	for _, word := range words {
		meaning, isKnown := vocabulary[word]
		if !isKnown && word != "raw" {
			return 0, false
		}
		all |= meaning
	}
	// A raw action is the network's own, but a raw reading is not what the network was given.
	return all, all&action != 0 || !slices.Contains(words, "raw")
}

var (
	jointMeanings = map[sense]string{
		position: contract.JointPos, letterQ: contract.JointPos, velocity: contract.JointVel, torque: contract.JointTorque,
		wanted: targetKey, position | wanted: targetKey, letterQ | wanted: targetKey,
		velocity | wanted: targetVelKey, torque | wanted: targetTorqueKey,
		stiffness: kpKey, stiffness | wanted: kpKey, damping: kdKey, damping | wanted: kdKey,
	}
	rootMeanings = map[sense]string{
		position: contract.RootPos, letterQ: contract.RootQuat, rotation: contract.RootQuat, angles: anglesKey,
		velocity: contract.RootLinVel, velocity | linear: contract.RootLinVel,
		velocity | angular: contract.RootAngVel, letterG: contract.RootAngVel,
		wanted: contract.Command, velocity | wanted: contract.Command,
	}
)

// keyOf gives the key that a sense stands for, or "".
func (l *Log) keyOf(meaning sense) string {
	quantity := meaning &^ qualifiers
	isVelocityCommand := quantity&^velocity == commanded && meaning&ofJoint == 0
	if quantity&commanded != 0 {
		quantity = quantity&^commanded | wanted
	}
	switch inputs := l.contract.GetInputs(); {
	case quantity == observation && len(inputs) == 1:
		return inputsPrefix + inputs[0].Name
	case quantity == observation && l.contract == nil:
		return inputsPrefix + "obs"
	case quantity == action && l.contract == nil:
		return outputsPrefix + "actions"
	case quantity == action:
		return outputsPrefix + l.contract.Action.Output
	case meaning&ofJoint != 0:
		return jointMeanings[quantity]
	case meaning&ofRoot != 0 || isVelocityCommand || jointMeanings[quantity] == "":
		return rootMeanings[quantity]
	}
	return jointMeanings[quantity]
}
