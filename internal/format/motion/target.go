package motion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Target is the contract that a clip is for, and the columns that its player or its trainer reads.
type Target struct {
	contract *pb.Contract
	joints   map[string]*pb.Joint
	wanted   map[string]bool
}

// NewTarget ignores a column named "".
func NewTarget(c *pb.Contract, columns []string) *Target {
	t := &Target{c, contract.ByName(c.Robot.Joints), map[string]bool{}}
	for _, column := range columns {
		t.wanted[column] = true
	}
	return t
}

// playback is nil for the usual one.
func (t *Target) playback() *pb.Playback {
	if t == nil {
		return nil
	}
	return t.contract.Playback
}

func (t *Target) hasLimits(joint string) bool {
	if t == nil || t.joints[joint] == nil {
		return false
	}
	return contract.LowerLimit(t.joints[joint]) != nil || t.joints[joint].Type == pb.Joint_PRISMATIC
}

func (t *Target) wants(body string, suffixes ...[]string) bool {
	return slices.ContainsFunc(suffixes, func(of []string) bool { return t.wanted[body+of[0]] })
}

func (t *Target) wantsPosition(body string) bool {
	return t.wants(body, contract.PosSuffixes, contract.LinVelSuffixes)
}

// lacksPosition reports whether a body's position has to be computed.
func (t *Target) lacksPosition(c *Clip, body string) bool {
	hasVelocityAlone := c.Group(body, contract.LinVelSuffixes) != nil && c.Group(Root, contract.PosSuffixes) == nil
	if hasVelocityAlone && !t.wants(body, contract.PosSuffixes) {
		return false
	}
	return t.wantsPosition(body) && c.Group(body, contract.PosSuffixes) == nil
}

// bodies lists those whose pose is wanted.
func (t *Target) bodies() []string {
	if t == nil {
		return nil
	}
	return slices.DeleteFunc(contract.AllBodies(t.contract.Robot), func(body string) bool {
		return !t.wantsPosition(body) && !t.wants(body, contract.QuatSuffixes, contract.AngVelSuffixes)
	})
}

// parts is Clip.Parts, but that a joint of the robot is one whatever its name ends with.
func (t *Target) parts(c *Clip) (joints, bodies []string) {
	joints, bodies = c.Parts()
	if t == nil {
		return joints, bodies
	}
	listed := contract.Positions(joints)
	for _, name := range c.names {
		if _, ok := listed[name]; !ok && t.joints[name] != nil {
			joints = append(joints, name)
		}
	}
	return joints, bodies
}

// bind gives the clip's joints the contract's spelling, and checks that the wanted ones are there.
func (t *Target) bind(c *Clip) error {
	spelt := map[string]int{}
	for i, name := range c.names {
		spelt[strings.ToLower(name)] = i
	}
	var missing []string
	for _, joint := range t.contract.Robot.Joints {
		for _, name := range []string{joint.Name, joint.Name + contract.JointVelSuffix} {
			at, found := spelt[strings.ToLower(name)]
			if found && c.values[name] == nil && t.joints[c.names[at]] == nil {
				c.values[name] = c.values[c.names[at]]
				delete(c.values, c.names[at])
				c.names[at] = name
			}
		}
		if c.values[joint.Name] == nil && (t.wanted[joint.Name] || t.wanted[joint.Name+contract.JointVelSuffix]) {
			missing = append(missing, joint.Name)
		} else if err := withinReach(c, joint); err != nil {
			return err
		}
	}
	if missing != nil {
		return c.Refuse(finding.UnknownJoint, finding.Suggest(missing[0], c.names),
			"it lacks the contract's joint %s", finding.Some(missing, 4))
	}
	return nil
}

// withinReach lets a retargeted clip pass a limit, but not by as much as another unit or another joint would.
func withinReach(c *Clip, joint *pb.Joint) error {
	const slack = 1
	low, high := contract.Bounds(joint.Limits)
	for frame, value := range c.values[joint.Name] {
		if value < low-slack || value > high+slack {
			return c.Refuse(finding.Units, "is it in degrees, or are the joints in another order?",
				"%s is %.4g in frame %d, far outside its limits of %s",
				joint.Name, value, frame, contract.RangeText(joint.Limits))
		}
	}
	return nil
}

// Bind is for a clip that is used as it is. It reports whether that has every wanted column, and was prepared
// for the contract's playback if that is not the usual one.
func (t *Target) Bind(c *Clip) (complete bool, err error) {
	err = cmp.Or(c.checkStart(t), t.bind(c))
	complete = c.Rules == contract.RulesOf(t.playback()) && (c.Rules.End != contract.EndLoop || c.Frames > 1)
	if c.Rules.End == "" {
		complete = contract.RulesOf(t.playback()) == contract.RulesOf(nil)
	}
	for column := range t.wanted {
		complete = complete && (c.values[column] != nil || column == "" || column == contract.TimeColumn)
	}
	return complete, err
}

// addBodies computes, from the root and the joints, each wanted pose that the clip does not hold.
func (t *Target) addBodies(c *Clip) error {
	robot := t.contract.Robot
	for _, suffixes := range [][]string{contract.PosSuffixes, contract.QuatSuffixes} {
		if own := c.Group(robot.Root, suffixes); own != nil && c.Group(Root, suffixes) == nil {
			c.setGroup(Root, suffixes, own)
		}
	}
	// Stored velocities serve where there is no position to take them from.
	stored := c.Group(Root, contract.LinVelSuffixes)
	if stored != nil && c.Group(Root, contract.PosSuffixes) == nil {
		c.setGroup(robot.Root, contract.LinVelSuffixes, stored)
	}
	if err := t.checkBodies(c); err != nil {
		return err
	}
	var placed, oriented []string
	for _, body := range t.bodies() {
		if t.lacksPosition(c, body) {
			placed = append(placed, body)
		}
		if c.Group(body, contract.QuatSuffixes) == nil {
			oriented = append(oriented, body)
		}
	}
	if placed == nil && oriented == nil {
		return nil
	}
	positions, orientations, err := t.poses(c, placed, oriented)
	if err != nil {
		return err
	}
	for i, body := range placed {
		c.setGroup(body, contract.PosSuffixes, positions[i])
	}
	for i, body := range oriented {
		c.setGroup(body, contract.QuatSuffixes, orientations[i])
	}
	return nil
}

// poses runs the contract's own kinematics on each frame. It gives a group of columns for each of the bodies named.
func (t *Target) poses(c *Clip, placed, oriented []string) (positions, orientations [][][]float64, err error) {
	kinematics, findings := lower.Kinematics(t.contract, &pb.Deployment{}, placed, oriented)
	if findings != nil {
		return nil, nil, findings
	}
	joints := contract.Names(t.contract.Robot.Joints)
	binding, err := kinematics.Bind(lower.Caller{Joints: joints})
	if err != nil {
		return nil, nil, err
	}
	signals := map[string][]string{
		contract.JointPos: joints,
		contract.RootPos:  contract.BodyColumns(Root, contract.PosSuffixes),
		contract.RootQuat: contract.BodyColumns(Root, contract.QuatSuffixes),
	}
	var inputs [][][]float64
	for _, port := range kinematics.Program.Observe().Inputs {
		var columns [][]float64
		for i, name := range signals[port.Name] {
			needed := port.Name != contract.JointPos || kinematics.Needed[i]
			if needed && c.values[name] == nil {
				const hint = "a clip holds either a body's own pose, or the root's and the joints'"
				bodies := finding.Some(slices.Concat(oriented, placed), 2)
				return nil, nil, c.Refuse(finding.Anchor, hint,
					"it lacks %s, which the pose of %s is computed from", name, bodies)
			}
			columns = append(columns, c.values[name])
		}
		inputs = append(inputs, columns)
	}
	machine := interp.New(kinematics.Program)
	if err := machine.BindTo(binding); err != nil {
		return nil, nil, err
	}
	poses, err := observeEachFrame(machine, inputs, c.Frames)
	return poses[:len(placed)], poses[len(placed):], err
}

// observeEachFrame takes the columns of each input, and gives those of each output. A nil column stays zero.
func observeEachFrame(machine *interp.Machine, inputs [][][]float64, frames int) ([][][]float64, error) {
	outputs := make([][][]float64, len(machine.Observe.Outputs))
	for i, output := range machine.Observe.Outputs {
		outputs[i] = newColumns(len(output), frames)
	}
	for frame := range frames {
		for i, columns := range inputs {
			for j, column := range columns {
				if column != nil {
					machine.Observe.Inputs[i][j] = column[frame]
				}
			}
		}
		if err := machine.Observe.Run(); err != nil {
			return outputs, err
		}
		for i, output := range machine.Observe.Outputs {
			setFrame(outputs[i], frame, output)
		}
	}
	return outputs, nil
}

// ReadAtControlRate reads a CSV file that says what it holds, and gives some of a contract's columns at its rate.
func ReadAtControlRate(path string, c *pb.Contract, columns []string) (*Clip, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	clip, err := ParseCSV(data, path, Facts{})
	if err != nil {
		const wanted = "a CSV file that records its rate and names, as lockstep motion resample writes"
		return nil, fmt.Errorf("the clip is not %s: %s", wanted, err.Error())
	}
	hz, target := contract.Rat(c.ControlHz), NewTarget(c, columns)
	complete, err := target.Bind(clip)
	if err == nil && (!complete || clip.Hz.Cmp(hz) != 0) {
		return clip.Resample(hz, target)
	}
	return clip, err
}
