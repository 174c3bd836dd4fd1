package replay

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// source feeds a trace to a controller. The controller is bound to the trace's own orders
// where it can be, so that a replay exercises the binding too.
type source struct {
	*lower.Controller
	header     trace.Header
	binding    lower.Caller
	signalInfo map[string]*pb.Signal
	// jointColumns gives the trace's column for each place of the controller's arrays, or -1.
	jointColumns, quaternionColumns []int
}

func newSource(controller *lower.Controller, header trace.Header) (*source, *finding.Finding) {
	c := controller.Contract
	s := &source{Controller: controller, header: header, signalInfo: contract.ByName(c.Signals), quaternionColumns: ir.Span(0, 4)}
	// Four digits are enough to tell any two rates in use apart.
	if dt := contract.Float(contract.Dt(c)); math.Abs(header.Dt-dt) > 1e-4*dt {
		return nil, finding.New(finding.Rate, "", "a tick is %g s in the trace, but %g s in the contract", header.Dt, dt)
	}
	joints, inTrace := contract.Names(c.Robot.Joints), contract.Positions(header.Joints)
	for i, joint := range joints {
		if _, ok := inTrace[joint]; !ok && controller.Needed[i] {
			return nil, finding.New(finding.TermSet, "", "the trace has no joint %q", joint).WithHint("it has " + finding.Some(header.Joints, 6))
		}
	}
	if header.Quat == "" && slices.ContainsFunc(controller.Program.Observe.Inputs, func(port *ir.Port) bool { return s.signalInfo[port.Name].Type == pb.Signal_QUATERNION }) {
		return nil, finding.New(finding.QuatOrder, "", `the header does not give the order of its quaternions`).WithHint(`add "quat": "wxyz" or "quat": "xyzw"`)
	}
	inRobot := contract.Positions(joints)
	s.binding = lower.Caller{
		Joints:     slices.DeleteFunc(slices.Clone(header.Joints), func(name string) bool { _, ok := inRobot[name]; return !ok }),
		ScalarLast: header.Quat == "xyzw",
	}
	if header.MotorSpace {
		if s.binding = lower.Hardware(c); s.binding.Joints == nil {
			return nil, finding.New(finding.JointOrder, "", "the trace holds the motors' own values, but the contract does not state the motors").WithHint("give robot.motors, or --deployment")
		}
		if s.binding.ScalarLast && header.Quat != "xyzw" {
			s.quaternionColumns = []int{1, 2, 3, 0}
		} else if !s.binding.ScalarLast && header.Quat == "xyzw" {
			s.quaternionColumns = []int{3, 0, 1, 2}
		}
	}
	if s.binding.Guarded = header.Guards; header.Guards && controller.Guarded == nil {
		return nil, finding.New(finding.MetadataGap, "", "the trace was recorded with guards, but the contract does not state its stop").WithHint("give deployment.stop, or --deployment")
	}
	s.jointColumns = slices.Repeat([]int{-1}, len(joints))
	for place, joint := range s.binding.Joints {
		if column, ok := inTrace[joint]; ok {
			s.jointColumns[place] = column
		}
	}
	return s, nil
}

// numbers reads a value that the tick must have, of a known size.
func numbers(tick *trace.Tick, size int, path ...string) ([]float64, error) {
	name := strings.Join(path, ".")
	if !tick.Has(path...) {
		f := finding.New(finding.TermSet, "", "the trace has no %s, which the contract needs", name)
		if keys := tick.Keys(path[:len(path)-1]...); len(keys) > 0 {
			f.Hint = "it has " + finding.Some(keys, 16)
		}
		return nil, f.Err()
	}
	values, err := tick.Numbers(path...)
	if err == nil && len(values) != size {
		return nil, finding.New(finding.TermSet, "", "%s has %d values in the trace, but should have %d", name, len(values), size).Err()
	}
	return values, err
}

func (s *source) signals(tick *trace.Tick) ([][]float64, error) {
	var all [][]float64
	for _, port := range s.Program.Observe.Inputs {
		signal := s.signalInfo[port.Name]
		width := port.Shape[len(port.Shape)-1]
		rows, recordedRows, columns := []int{0}, 1, ir.Span(0, width)
		switch signal.Type {
		case pb.Signal_PER_JOINT:
			columns, width = s.jointColumns, len(s.header.Joints)
		case pb.Signal_QUATERNION:
			columns = s.quaternionColumns
		}
		var err error
		if signal.PerStep {
			if rows, recordedRows, err = s.stepRows(tick); err != nil {
				return nil, err
			}
		}
		recorded, err := numbers(tick, recordedRows*width, strings.Split(port.Name, ".")...)
		if err != nil {
			return nil, err
		}
		values := make([]float64, port.Shape.Size())
		for i := range values {
			if column := columns[i%len(columns)]; column >= 0 {
				values[i] = recorded[rows[i/len(columns)]*width+column]
			}
		}
		all = append(all, values)
	}
	return all, nil
}

// stepRows finds the trace's row for each of the contract's future steps.
func (s *source) stepRows(tick *trace.Tick) (rows []int, recorded int, err error) {
	if !tick.Has("ref", "steps") {
		return nil, 0, finding.New(finding.Lookahead, "", "the trace has no ref.steps, which says how far ahead each row lies").Err()
	}
	steps, err := tick.Numbers("ref", "steps")
	for i := 0; i < len(s.Steps) && err == nil; i++ {
		if rows = append(rows, slices.Index(steps, float64(s.Steps[i]))); rows[i] < 0 {
			err = finding.New(finding.Lookahead, "", "the reference is at the steps %v in the trace, but the contract needs %v", steps, s.Steps).Err()
		}
	}
	return rows, len(steps), err
}

// misspeltKey refuses a near miss of a key that a trace may lack, as its values would pass without being compared.
func misspeltKey(tick *trace.Tick) error {
	for _, wanted := range append(lists.Map(contract.Channels, trace.ChannelKey), "inputs", "reset") {
		for _, key := range tick.Keys() {
			if key != wanted && !tick.Has(wanted) && strings.TrimSuffix(strings.ToLower(key), "s") == strings.TrimSuffix(wanted, "s") {
				return finding.New(finding.UnknownName, "", "the key %q would be ignored", key).WithHint(finding.Suggest(key, []string{wanted})).Err()
			}
		}
	}
	return nil
}

// Caller gives the conventions in which a trace is fed to a controller.
func Caller(controller *lower.Controller, header trace.Header) lower.Caller {
	if s, refusal := newSource(controller, header); refusal == nil {
		return s.binding
	}
	return lower.Caller{}
}
