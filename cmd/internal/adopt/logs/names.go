package logs

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// family is the columns whose names differ only in a joint, a number or an axis.
type family struct {
	key, pattern string
	meaning      sense
	// isOfJoints is true of a tensor whose elements are named after joints.
	isOfJoints bool
	// names and joints are set where no contract tells the joints from other words.
	names, joints []string
}

// proposeColumns adds an entry for each key that the names of a table's columns suggest.
func (b *binder) proposeColumns() {
	own := b.ownKeys()
	var families []*family
	byPattern := map[[2]string]*family{}
	for _, name := range b.names {
		found := b.familyOf(name, own)
		if found == nil || b.used[name] || b.columns[name].stream.times == nil {
			continue
		}
		if known := byPattern[[2]string{found.key, found.pattern}]; known != nil {
			known.names = append(known.names, found.names...)
			known.joints = append(known.joints, found.joints...)
		} else {
			byPattern[[2]string{found.key, found.pattern}] = found
			families = append(families, found)
		}
	}
	b.proposeCommand(commandElement)
	b.proposeWholeState(families)
	for _, f := range families {
		if f.joints == nil {
			b.proposeFamily(f)
		}
	}
	for _, f := range families {
		isOfJoints := len(f.joints) > 1 || f.joints != nil && f.meaning&(ofJoint|wanted) != 0
		if isOfJoints && b.entry(f.key) == nil {
			b.proposeFamily(f)
		}
	}
	b.proposeBareCommand()
	b.proposeAngles(families)
}

// ownKeys gives the keys that a column may be named after, by their words.
func (b *binder) ownKeys() map[string]string {
	keys := map[string]string{resetKey: resetKey, episodeKey: episodeKey}
	keys["episode id"], keys["episode index"] = episodeKey, episodeKey
	for _, key := range slices.Concat(b.tensorKeys(), contract.Names(b.contract.GetSignals()), b.sentKeys(), reportKeys) {
		keys[strings.Join(wordsOf(key), " ")] = key
		if _, tensor, _ := strings.Cut(key, "."); isTensor(key) {
			keys[strings.Join(wordsOf(tensor), " ")] = key
		}
	}
	return keys
}

// familyOf tries each run of a name's words as its element, and the rest as its quantity. It gives nil if none fits.
func (b *binder) familyOf(name string, own map[string]string) *family {
	const mostWords = 16
	spans, words := spansOf(name), wordsOf(name)
	if key := own[strings.Join(words, " ")]; key != "" && !b.isPerJoint(key) {
		return &family{key: key, pattern: name}
	}
	var atEdge, inside *family
	for size := len(words) - 1; size > 0 && len(words) <= mostWords; size-- {
		for first := 0; first+size <= len(words); first++ {
			start, end := spans[first][0], spans[first+size-1][1]
			rest := slices.Concat(words[:first], words[first+size:])
			f := &family{pattern: name[:start] + "*" + name[end:]}
			if b.explains(f, words[first:first+size], rest, own) {
				return f
			}
			if b.contract != nil || !b.isFreeJoint(f, rest) {
				continue
			}
			// The shortest name wins, but it keeps its ending, as in left_knee_joint and wrist_angle.
			f.names, f.joints = []string{name}, []string{name[start:end]}
			switch {
			case first+size == len(words) || first == 0 && !slices.Contains([]string{"joint", "angle"}, words[size]):
				atEdge = f
			case first > 0 && words[first+size] != "joint":
				inside = f
			}
		}
	}
	return cmp.Or(atEdge, inside)
}

// explains fills in a family's key, and reports whether the element suits it.
func (b *binder) explains(f *family, element, rest []string, own map[string]string) bool {
	text := strings.Join(element, "_")
	isJoint := b.joints[plainName(element)] != ""
	isNumber := digits.FindString(text) == text
	isAxis := len(text) == 1 && strings.Contains(wxyz, text)
	f.key = own[strings.Join(rest, " ")]
	if slices.Contains(b.signal(f.key).GetNames(), text) {
		return true
	}
	meaning, isKnown := senseOf(rest)
	if isJoint && meaning == action {
		f.key, f.isOfJoints = b.keyOf(meaning), true
		return isKnown
	} else if isJoint {
		meaning |= ofJoint
	} else if isAxis {
		meaning |= ofRoot
	}
	f.meaning = meaning
	if isKnown && f.key == "" {
		f.key = b.keyOf(meaning)
	}
	if b.isPerJoint(f.key) {
		return isJoint || isNumber
	}
	return f.key != "" && (isNumber || isAxis)
}

func (b *binder) isFreeJoint(f *family, rest []string) bool {
	meaning, isKnown := senseOf(rest)
	f.meaning = meaning
	f.key = b.keyOf(meaning | ofJoint)
	return isKnown && meaning&ofRoot == 0 && b.isPerJoint(f.key)
}

func (b *binder) proposeFamily(f *family) {
	e := &entry{key: f.key, columns: []string{f.pattern}}
	if f.joints != nil {
		e.columns, e.joints.names = f.names, f.joints
	}
	if f.isOfJoints {
		b.proposeActions(f)
		return
	}
	if slices.Equal(wordsOf(f.pattern), []string{"qd"}) {
		e.doubt = "is " + f.pattern + " the joints' velocity, and not their desired position?"
	}
	if f.meaning&inDegrees != 0 {
		e.unit = degrees
	}
	chosen, err := b.selectColumns(e)
	if err != nil {
		return
	}
	isNumbered := b.isPerJoint(e.key) && chosen.joints == nil && f.joints == nil
	switch {
	case e.key == anglesKey:
		return
	case e.key == contract.Command && b.entry(e.key) != nil && len(chosen.columns) <= 4:
		if named := b.entry(e.key); named.doubt != "" && len(chosen.columns) == len(named.columns) {
			*named = *e
		}
		return
	case e.key == contract.Command && len(chosen.columns) == len(b.contract.GetPolicyJoints()) && b.widthOf(e.key) < 4:
		e.key = targetKey
		e.doubt = f.pattern + " has a column for each joint: are those the position targets?"
	case isNumbered && b.contract != nil && len(chosen.columns) < len(b.contract.Action.Joints):
		return
	case f.meaning&letterG != 0 && isUnitVector(chosen.columns):
		return
	case e.key == targetTorqueKey && !b.commandsTorque():
		// This is more often the torque of a PD loop in software than one that is added to it.
		return
	case e.key == contract.RootLinVel && b.signal(e.key) == nil:
		return
	case e.key == contract.RootLinVel && !strings.Contains(f.pattern, e.key):
		e.doubt = "is " + f.pattern + " the measured velocity, in the base's own axes? If not, write none"
	}
	b.propose(e)
}

func (b *binder) commandsTorque() bool {
	commands := func(joint *pb.Joint) bool { return joint.Command.GetTorque() != "0" }
	return slices.ContainsFunc(b.contract.GetRobot().GetJoints(), commands)
}

// isUnitVector tells gravity from a gyro.
func isUnitVector(columns []column) bool {
	var first []float64
	for _, c := range columns {
		first = append(first, median(c.values))
	}
	return math.Abs(length(first)-1) < 0.05 && math.Abs(first[len(first)-1]) > 0.9
}

// proposeActions keeps the columns in the file's order, since sorting them by name could hide a wrong order.
func (b *binder) proposeActions(f *family) {
	chosen := named(b.matching(f.pattern), b.jointNamed)
	e := &entry{key: f.key, columns: lists.Map(chosen.columns, func(c column) string { return c.name })}
	if !slices.Equal(chosen.joints, contract.Names(b.contract.Action.Joints)) {
		e.doubt = "are these the network's outputs, in the order in which it gave them? If not, write none"
	}
	b.propose(e)
}

// proposeWholeState splits MuJoCo's qpos and qvel, which start with the floating base.
func (b *binder) proposeWholeState(families []*family) {
	joints := len(b.contract.GetPolicyJoints())
	spanOf := func(key string, width int) func(first, last int) []string {
		for _, f := range families {
			numbered, _ := inNumberOrder(b.matching(f.pattern))
			if f.key == key && joints > 0 && len(numbered) == width && numbered[0].element == "0" {
				return func(first, last int) []string {
					return []string{strings.Replace(f.pattern, "*", fmt.Sprintf("{%d..%d}", first, last), 1)}
				}
			}
		}
		return nil
	}
	positions, speeds := spanOf(contract.JointPos, joints+7), spanOf(contract.JointVel, joints+6)
	if positions == nil {
		return
	}
	const doubt = "is this MuJoCo's state, with the floating base first?"
	whole := []*entry{
		{key: contract.JointPos, columns: positions(7, joints+6), doubt: doubt},
		{key: contract.RootPos, columns: positions(0, 2)},
		{key: contract.RootQuat, columns: positions(3, 6), quat: wxyz},
	}
	if speeds != nil {
		whole = append(whole, &entry{key: contract.JointVel, columns: speeds(6, joints+5)},
			&entry{key: contract.RootAngVel, columns: speeds(3, 5)})
	}
	for _, e := range whole {
		b.propose(e)
		_ = b.reserve(e) // its columns have just been counted
	}
}

// velocityElements match the words for vx, vy and yaw_rate.
var velocityElements = []*regexp.Regexp{
	regexp.MustCompile(`^(lin |linear )?(v |vel |velocity )?x( vel)?$`),
	regexp.MustCompile(`^(lin |linear )?(v |vel |velocity )?y( vel)?$`),
	regexp.MustCompile(`^(ang |angular )?(v |vel )?(yaw|vyaw|dyaw|wyaw)( rate| vel)?$|` +
		`^(vel )?(w|omega|ang|angular)( vel)?( z)?$`),
}

// commandElement gives the words of a name other than the one that marks a command, or "" if it has no such mark.
func commandElement(words []string) string {
	rest := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return vocabulary[word] == commanded })
	if len(rest) == len(words) {
		return ""
	}
	return strings.Join(rest, " ")
}

// proposeCommand looks for a column for each of the command's elements.
func (b *binder) proposeCommand(elementOf func(words []string) string) *entry {
	elements := b.signal(contract.Command).GetNames()
	if b.contract == nil {
		elements = contract.VelocityCommand
	}
	e := &entry{key: contract.Command}
	var lacking []string
	for _, element := range elements {
		usual := slices.Index(contract.VelocityCommand, element)
		at := slices.IndexFunc(b.names, func(name string) bool {
			spelt := elementOf(wordsOf(name))
			return spelt == strings.Join(wordsOf(element), " ") || usual >= 0 && velocityElements[usual].MatchString(spelt)
		})
		if at < 0 {
			lacking = append(lacking, element)
			e.columns = append(e.columns, "0")
		} else {
			e.columns = append(e.columns, b.names[at])
		}
	}
	if len(lacking) == len(elements) || b.entry(e.key) != nil {
		return nil
	}
	if lacking != nil {
		e.doubt = "no column has the command's " + strings.Join(lacking, " or ") + ": what was it?"
	}
	b.propose(e)
	return e
}

// proposeBareCommand takes columns such as vx, vy and wz, which could also be measured.
func (b *binder) proposeBareCommand() {
	e := b.proposeCommand(func(words []string) string {
		if len(words) == 1 && !strings.HasSuffix(words[0], "yaw") || slices.Equal(words, []string{"yaw"}) {
			return ""
		}
		return strings.Join(words, " ")
	})
	if e == nil {
		return
	}
	var rows, changes int
	for _, name := range e.columns {
		steps := intervals(b.columns[name].values)
		rows = max(rows, len(steps))
		changes = max(changes, countFunc(steps, isNonZero))
	}
	// What is measured changes all the time, and what an operator commands does not.
	isHeld := rows > 0 && 2*changes <= rows
	switch {
	case isHeld:
	case e.doubt != "" || b.entry(contract.RootLinVel) != nil:
		b.entries = slices.DeleteFunc(b.entries, func(other *entry) bool { return other == e })
	default:
		e.doubt = "are " + strings.Join(e.columns, ", ") + " the command? If they are measured, write none"
	}
}

// proposeAngles takes Euler angles for want of a quaternion.
func (b *binder) proposeAngles(families []*family) {
	if b.entry(contract.RootQuat) != nil {
		return
	}
	const doubt = "are these the base's roll, pitch and yaw, about the fixed axes x, y and z, in that unit?"
	var columns []string
	for _, angle := range []string{"roll", "pitch", "yaw"} {
		at := slices.IndexFunc(b.names, func(name string) bool {
			words := wordsOf(name)
			meaning, isKnown := senseOf(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == angle }))
			return slices.Contains(words, angle) && isKnown && meaning&^(ofRoot|angles|inDegrees) == 0
		})
		if at >= 0 {
			columns = append(columns, b.names[at])
		}
	}
	if at := slices.IndexFunc(families, func(f *family) bool { return f.key == anglesKey }); at >= 0 {
		columns = []string{families[at].pattern}
	}
	if columns == nil {
		return
	}
	e := &entry{key: anglesKey, columns: columns, unit: radians, doubt: doubt}
	if slices.ContainsFunc(wordsOf(columns[0]), func(word string) bool { return vocabulary[word] == inDegrees }) {
		e.unit = degrees
	}
	b.propose(e)
}
