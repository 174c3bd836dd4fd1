package replay

import (
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// Evaluate runs a program of lower.Formulas on some ticks. It gives, for each formula, a series for each element.
// These are unknown on a tick that lacks a signal.
func Evaluate(formulas *lower.Controller, header trace.Header, ticks []*trace.Tick) ([][][]float64, error) {
	header.Guards = false
	s, misfit := newSource(formulas, header)
	if misfit != nil {
		return nil, finding.List{misfit.At(header.Position)}
	}
	binding, err := formulas.Bind(s.binding)
	if err != nil {
		return nil, err
	}
	machine := interp.New(formulas.Program)
	if err := machine.BindTo(binding); err != nil {
		return nil, err
	}
	results := make([][][]float64, len(machine.Observe.Outputs))
	for i, output := range machine.Observe.Outputs {
		for range output {
			results[i] = append(results[i], series.Unknown(len(ticks)))
		}
	}
	for at, tick := range ticks {
		if !s.fill(machine.Observe.Inputs, tick) || machine.Observe.Run() != nil {
			continue
		}
		for i, output := range machine.Observe.Outputs {
			for element, value := range output {
				results[i][element][at] = value
			}
		}
	}
	return results, nil
}

// fill puts a tick's signals in the inputs of Observe, and reports whether it has them all.
func (s *source) fill(inputs [][]float64, tick *trace.Tick) bool {
	for i, port := range s.Program.Observe().Inputs {
		values, err := s.signal(tick, port, s.signalPath(tick, port.Name))
		if err != nil {
			return false
		}
		copy(inputs[i], values)
	}
	return true
}
