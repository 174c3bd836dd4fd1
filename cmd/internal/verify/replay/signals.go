package replay

import (
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// signals reads the values of some ports from a tick. A signal that only some ticks read may be absent. A float is
// then NaN, so that the controller refuses it if it does read it. Any other type keeps its last value.
func (p *player) signals(tick *trace.Tick, ports []*ir.Port) (all [][]float64, _ error) {
	p.absent = nil
	for _, port := range ports {
		path := p.signalPath(tick, port.Name)
		values, err := p.signal(tick, port, path)
		mayLack := p.Occasional[port.Name] && !tick.Has(path...)
		switch {
		case err == nil && port.DType != ir.Float32:
			p.lastExact[port.Name] = values
		case err == nil:
		case mayLack && port.DType == ir.Float32:
			values = slices.Repeat([]float64{math.NaN()}, port.Shape.Size())
			if p.absent == nil {
				p.absent = map[string]error{}
			}
			p.absent[port.Name] = err
		case !tick.Has(path...) && p.lastExact[port.Name] != nil:
			values = p.lastExact[port.Name]
		default:
			return nil, err
		}
		all = append(all, values)
	}
	return all, nil
}

// signalPath gives where a tick has a signal: under its own name, or else as an input that is just that signal.
func (s *source) signalPath(tick *trace.Tick, name string) []string {
	own := strings.Split(name, ".")
	if signal := s.signalInfo[name]; tick.Has(own...) || signal.Type != pb.Signal_ARRAY || signal.PerStep {
		return own
	}
	for _, input := range s.Contract.Inputs {
		first := input.Terms[0]
		plain := &pb.Input{
			Name:        input.Name,
			Description: input.Description,
			Shape:       input.Shape,
			Dtype:       input.Dtype,
			Terms:       []*pb.Term{{Name: first.Name, Description: first.Description, Formula: name}},
		}
		isGiven := s.signalInfo[name].Source == pb.Signal_GIVEN
		if isGiven && first.Formula == name && tick.Has("inputs", input.Name) && proto.Equal(input, plain) {
			return []string{"inputs", input.Name}
		}
	}
	return own
}

// signal reads one port's values, in the controller's orders.
func (s *source) signal(tick *trace.Tick, port *ir.Port, path []string) (_ []float64, err error) {
	signal := s.signalInfo[port.Name]
	width := port.Shape[len(port.Shape)-1]
	columns := ir.Span(0, width)
	rows, recordedRows := []int{0}, 1
	switch signal.Type {
	case pb.Signal_PER_JOINT:
		columns, width = s.jointColumns, len(s.header.Joints)
	case pb.Signal_QUATERNION:
		columns = s.quaternionColumns
	}
	if signal.PerStep {
		if rows, recordedRows, err = s.stepRows(tick); err != nil {
			return nil, err
		}
	}
	recorded, err := numbers(tick, recordedRows*width, path...)
	if err != nil {
		return nil, err
	}
	values := make([]float64, port.Shape.Size())
	for i := range values {
		if column := columns[i%len(columns)]; column >= 0 {
			values[i] = recorded[rows[i/len(columns)]*width+column]
		}
		if !isOfType(port.DType, values[i]) {
			const otherType = "%s holds %g, which is no value of %s"
			return nil, finding.New(finding.TermSet, "", otherType, strings.Join(path, "."), values[i], port.DType).Err()
		}
	}
	return values, nil
}

// isOfType takes for an integer only one that JSON's numbers hold exactly.
func isOfType(dtype ir.DType, value float64) bool {
	switch dtype {
	case ir.Bool:
		return value == 0 || value == 1
	case ir.Int64:
		return value == math.Trunc(value) && math.Abs(value) <= 1<<53
	}
	return true
}

// stepRows finds the trace's row for each of the contract's future steps.
func (s *source) stepRows(tick *trace.Tick) (rows []int, recorded int, err error) {
	if !tick.Has("ref", "steps") {
		const noSteps = "the trace has no ref.steps, which says how far ahead each row lies"
		return nil, 0, finding.New(finding.CouldNotRun, "", noSteps).Err()
	}
	steps, err := tick.Numbers("ref", "steps")
	if err != nil {
		return nil, 0, err
	}
	for _, step := range s.Steps {
		row := slices.Index(steps, float64(step))
		if row < 0 {
			const otherSteps = "the reference is at the steps %v in the trace, but the contract needs %v"
			return nil, 0, finding.New(finding.Lookahead, "", otherSteps, steps, s.Steps).Err()
		}
		rows = append(rows, row)
	}
	return rows, len(steps), nil
}
