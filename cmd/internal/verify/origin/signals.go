package origin

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// standardSignals have no frames, so that a formula may mix them up as a loop may.
var standardSignals = []*pb.Signal{
	{Name: contract.JointPos, Type: pb.Signal_PER_JOINT},
	{Name: contract.JointVel, Type: pb.Signal_PER_JOINT},
	{Name: contract.JointTorque, Type: pb.Signal_PER_JOINT},
	{Name: contract.RootQuat, Type: pb.Signal_QUATERNION},
	{Name: contract.RootAngVel, Type: pb.Signal_VECTOR},
	{Name: contract.RootLinVel, Type: pb.Signal_VECTOR},
	{Name: contract.RootPos, Type: pb.Signal_VECTOR},
	{Name: contract.RefJointPos, Type: pb.Signal_PER_JOINT, PerStep: true},
	{Name: contract.RefJointVel, Type: pb.Signal_PER_JOINT, PerStep: true},
	{Name: contract.RefAnchorQuat, Type: pb.Signal_QUATERNION, PerStep: true},
	{Name: contract.RefAnchorPos, Type: pb.Signal_VECTOR, PerStep: true},
}

// FromSignals gives the sources that follow from a log's signals: each signal, and what policies commonly make of
// them, in the root's axes and in those of the bodies near it. Of the contract it reads the robot, the rate, the
// deployment and the signals that it declares. more are further formulas, which count if the log can supply them.
func FromSignals(c *pb.Contract, header trace.Header, ticks []*trace.Tick, more ...*Quantity) ([]*Source, error) {
	logged := loggedContract(c, header, ticks[0])
	quantities := append(commonQuantities(logged), more...)
	formulas, terms := lower.Formulas(logged, lists.Map(quantities, func(q *Quantity) string { return q.Formula }))
	header.Dt = contract.Float(contract.Dt(c))
	results, err := replay.Evaluate(formulas, header, ticks)
	if err != nil {
		return nil, err
	}
	var sources []*Source
	for i, term := range terms {
		q := quantities[slices.IndexFunc(quantities, func(q *Quantity) bool { return q.Formula == term.Formula })]
		q.PerJoint, q.Steps = term.PerJoint, term.Rows
		for element := range term.Width {
			q.Labels = append(q.Labels, term.Label(element))
		}
		sources = append(sources, q.Sources(results[i])...)
	}
	return sources, nil
}

// Declare adds to a contract the standard signals that a formula reads and it lacks.
func Declare(c *pb.Contract, text string) {
	contract.EachPart(text, c.Values, func(part *formula.Expr) {
		signal := contract.ByName(standardSignals)[part.String()]
		if signal != nil && contract.ByName(c.Signals)[signal.Name] == nil {
			declared := proto.CloneOf(signal)
			declared.Source = pb.Signal_MEASURED
			if signal.Type != pb.Signal_PER_JOINT {
				declared.Frame = c.Robot.Root
			}
			c.Signals = append(c.Signals, declared)
		}
	})
}

// FromKey gives a source for each number that the ticks have under a key, such as an output, as it was logged.
func FromKey(ticks []*trace.Tick, path ...string) []*Source {
	name := strings.Join(path, ".")
	q := &Quantity{Formula: name, Wording: name}
	columns := Columns(ticks, path...)
	for element := range columns {
		q.Labels = append(q.Labels, fmt.Sprint("element ", element))
	}
	return q.Sources(columns)
}

// Columns gives a series for each number under a key. The first tick that has the key says how many there are.
func Columns(ticks []*trace.Tick, path ...string) (columns [][]float64) {
	for at, tick := range ticks {
		values, _ := tick.Numbers(path...)
		if columns == nil {
			for range values {
				columns = append(columns, series.Unknown(len(ticks)))
			}
		}
		for i := 0; i < len(values) && len(values) == len(columns); i++ {
			columns[i][at] = values[i]
		}
	}
	return columns
}

// Sources pairs the quantity's elements, row by row, with their series.
func (q *Quantity) Sources(all [][]float64) (sources []*Source) {
	for i, values := range all {
		sources = append(sources, &Source{q, i % len(q.Labels), i / len(q.Labels), values})
	}
	return sources
}

// loggedContract has the signals, the joints and the future steps that a tick has.
func loggedContract(c *pb.Contract, header trace.Header, tick *trace.Tick) *pb.Contract {
	logged := &pb.Contract{
		Robot:      c.Robot,
		ControlHz:  c.ControlHz,
		Deployment: c.Deployment,
		Action:     &pb.Action{},
		Training:   &pb.Training{},
	}
	isUnlogged := func(joint string) bool { return !slices.Contains(header.Joints, joint) }
	logged.PolicyJoints = slices.DeleteFunc(contract.Names(c.Robot.Joints), isUnlogged)
	steps, _ := tick.Numbers("ref", "steps")
	logged.FutureSteps = lists.Map(steps, func(step float64) int64 { return int64(step) })
	slices.Sort(logged.FutureSteps)
	for _, signal := range slices.Concat(standardSignals, c.Signals) {
		isNew := contract.ByName(logged.Signals)[signal.Name] == nil
		isReadable := signal.Type != pb.Signal_QUATERNION || header.Quat != ""
		if isNew && isReadable && tick.Has(strings.Split(signal.Name, ".")...) {
			logged.Signals = append(logged.Signals, signal)
		}
	}
	return logged
}

// commonQuantities puts the plainer first, as those win where two are alike.
func commonQuantities(c *pb.Contract) (all []*Quantity) {
	add := func(body, formula, wording string) {
		all = append(all, &Quantity{Formula: formula, Wording: wording, Body: body})
	}
	for _, signal := range c.Signals {
		name := signal.Name
		if signal.Type != pb.Signal_QUATERNION {
			add("", name, name)
			continue
		}
		add("", fmt.Sprintf("quat_as(%s, \"wxyz\")", name), name)
		add("", "rpy("+name+")", "the roll, pitch and yaw of "+name)
	}
	add("", "rotate_inverse(root_quat, down)", "gravity in "+c.Robot.Root)
	add("", "matrix(root_quat)", "the rotation matrix of root_quat")
	for _, vector := range []string{contract.RootAngVel, contract.RootLinVel} {
		add(contract.World, "rotate(root_quat, "+vector+")", vector+" in the world's axes")
	}
	for _, body := range bodiesNearTheRoot(c) {
		inWorld, inRoot := fmt.Sprintf("body_quat(%q)", body), fmt.Sprintf("body_quat_in_root(%q)", body)
		add(body, "rotate_inverse("+inWorld+", down)", "gravity in "+body)
		add(body, "rotate_inverse("+inRoot+", root_ang_vel)", "the root's angular velocity in the axes of "+body)
		add(body, "rotate_inverse("+inRoot+", root_lin_vel)", "the root's linear velocity in the axes of "+body)
		add(body, "rotate_inverse("+inRoot+", "+contract.SpinFormula(c.Robot, body)+")", "the angular velocity of "+body)
		add(body, "rpy("+inWorld+")", "the roll, pitch and yaw of "+body)
		add(body, "quat_as("+inWorld+", \"wxyz\")", "the orientation of "+body)
	}
	return all
}

// bodiesNearTheRoot lists those that an IMU may be on, and the anchor.
func bodiesNearTheRoot(c *pb.Contract) (near []string) {
	const farthest = 4
	bodies := contract.ByName(c.Robot.Bodies)
	isUnknown := map[string]bool{}
	for _, joint := range c.Robot.Joints {
		isUnknown[joint.Body] = !slices.Contains(c.PolicyJoints, joint.Name)
	}
	for _, body := range c.Robot.Bodies {
		depth, isKnown := 0, true
		for at := body; at != nil; at = bodies[at.Parent] {
			depth++
			isKnown = isKnown && !isUnknown[at.Name]
		}
		if isKnown && (depth <= farthest || body.Name == c.Robot.Anchor) {
			near = append(near, body.Name)
		}
	}
	return near
}
