package replay

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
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

// newSource gives a misfit if the header does not suit the contract.
func newSource(controller *lower.Controller, header trace.Header) (*source, *finding.Finding) {
	c := controller.Contract
	s := &source{Controller: controller, header: header, signalInfo: contract.ByName(c.Signals)}
	if misfit := s.checkHeader(); misfit != nil {
		return nil, misfit
	}
	if header.MotorSpace {
		s.binding = lower.Hardware(c)
	} else {
		inRobot := contract.ByName(c.Robot.Joints)
		isForeign := func(name string) bool { return inRobot[name] == nil }
		s.binding.Joints = slices.DeleteFunc(slices.Clone(header.Joints), isForeign)
		s.binding.ScalarLast = header.Quat == "xyzw"
	}
	s.binding.Guarded = header.Guards
	s.quaternionColumns = quaternionColumns(header.Quat == "xyzw", s.binding.ScalarLast)
	s.jointColumns = slices.Repeat([]int{-1}, len(c.Robot.Joints))
	inTrace := contract.Positions(header.Joints)
	for place, joint := range s.binding.Joints {
		if column, ok := inTrace[joint]; ok {
			s.jointColumns[place] = column
		}
	}
	return s, nil
}

// quaternionColumns gives the trace's column for each component that the controller takes.
func quaternionColumns(scalarLastInTrace, scalarLastInController bool) []int {
	switch {
	case scalarLastInTrace == scalarLastInController:
		return []int{0, 1, 2, 3}
	case scalarLastInController:
		return []int{1, 2, 3, 0}
	}
	return []int{3, 0, 1, 2}
}

func (s *source) checkHeader() *finding.Finding {
	c, header := s.Contract, s.header
	// Four digits are enough to tell any two rates in use apart.
	if dt := contract.Float(contract.Dt(c)); math.Abs(header.Dt-dt) > 1e-4*dt {
		return finding.New(finding.Rate, "", "a tick is %g s in the trace, but %g s in the contract", header.Dt, dt)
	}
	inTrace := contract.Positions(header.Joints)
	for i, joint := range c.Robot.Joints {
		if _, ok := inTrace[joint.Name]; !ok && s.Needed[i] {
			f := finding.New(finding.CouldNotRun, "", "the trace has no joint %q", joint.Name)
			return f.WithHint("it has " + finding.Some(header.Joints, 6))
		}
	}
	isQuaternion := func(port *ir.Port) bool { return s.signalInfo[port.Name].Type == pb.Signal_QUATERNION }
	switch {
	case header.Quat == "" && slices.ContainsFunc(s.Program.Observe().Inputs, isQuaternion):
		f := finding.New(finding.CouldNotRun, "", "the header does not give the order of its quaternions")
		return f.WithHint(`add "quat": "wxyz" or "quat": "xyzw"`)
	case header.MotorSpace && lower.Hardware(c).Joints == nil:
		const noMotors = "the trace holds the motors' own values, but the contract does not state the motors"
		return finding.New(finding.JointOrder, "", noMotors).WithHint("give robot.motors, or --deployment")
	case header.Guards && s.Guarded == nil:
		const noStop = "the trace was recorded with guards, but the contract does not state its stop"
		return finding.New(finding.MetadataGap, "", noStop).WithHint("give deployment.stop, or --deployment")
	}
	return nil
}

// numbers reads a value that the tick must have, of a known size.
func numbers(tick *trace.Tick, size int, path ...string) ([]float64, error) {
	name := strings.Join(path, ".")
	if !tick.Has(path...) {
		f := finding.New(finding.CouldNotRun, "", "the trace has no %s, which the contract needs", name)
		if keys := tick.Keys(path[:len(path)-1]...); len(keys) > 0 {
			f.Hint = "it has " + finding.Some(keys, 16)
		}
		return nil, f.Err()
	}
	values, err := tick.Numbers(path...)
	if err == nil && len(values) != size {
		const otherSize = "%s has %d values in the trace, but should have %d"
		return nil, finding.New(finding.TermSet, "", otherSize, name, len(values), size).Err()
	}
	return values, err
}

// misspeltKey refuses a near miss of a key that a trace may lack, as its values would pass without being compared.
func misspeltKey(tick *trace.Tick) error {
	for _, wanted := range append(slices.Sorted(maps.Values(trace.JointKeys)), "inputs", "reset") {
		for _, key := range tick.Keys() {
			isNear := strings.TrimSuffix(strings.ToLower(key), "s") == strings.TrimSuffix(wanted, "s")
			if isNear && key != wanted && !tick.Has(wanted) {
				f := finding.New(finding.UnknownName, "", "the key %q would be ignored", key)
				return f.WithHint(finding.Suggest(key, []string{wanted})).Err()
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
