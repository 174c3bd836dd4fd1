package lower

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// outputPort takes one of a network's output tensors into the program.
type outputPort struct {
	*ir.Port
	stage ir.StageID
}

// givenOutput is a tensor as the caller gives it. It means nothing on a tick where its network does not run.
func (l *lowering) givenOutput(tensor string) *ir.Node {
	if l.outputPorts[tensor] == nil {
		output := l.outputs[tensor]
		shape := ir.Shape{contract.Size(output.Shape)}
		port := &ir.Port{Name: tensor, Doc: output.Description, DType: ir.Float32, Shape: shape}
		l.outputPorts[tensor] = &outputPort{Port: port, stage: ir.Act}
		if len(l.readers) > 0 && l.hasSeveralNetworks() {
			l.outputPorts[tensor].stage = l.networkOf(tensor).stage + 1
		}
	}
	port := l.outputPorts[tensor]
	return l.b.Input(port.stage, port.Port)
}

// newOutput gives an output of a network or of a switch, and the condition under which this tick has given it.
// That is nil if every tick does.
func (l *lowering) newOutput(name string) (output, isNew *ir.Node) {
	tensors := contract.OutputTensors(l.Contract, name)
	for _, tensor := range slices.Backward(tensors) {
		l.readOutputs[tensor] = true
		given := l.givenOutput(tensor)
		if output == nil {
			output = given
			continue
		}
		output = ir.Hinted(l.b.Apply(ir.Select, l.networkOf(tensor).due, given, output), "chosen_"+words.Snake(name))
	}
	first := l.firstNetworkOf(name)
	if len(tensors) == 1 {
		return output, first.due
	}
	return output, l.onInterval(contract.RunInterval(l.Contract, first.Name))
}

func (l *lowering) firstNetworkOf(output string) *network {
	return l.networkOf(contract.OutputTensors(l.Contract, output)[0])
}

// output gives an output as it was on the last tick that gave it, and zeros before that.
func (l *lowering) output(name string) *ir.Node {
	if l.outputNodes[name] != nil {
		return l.outputNodes[name]
	}
	output, isNew := l.newOutput(name)
	if isNew != nil {
		line := l.newDelayLine("last_"+words.Snake(name), 1, l.zeros(output.Shape.Size()))
		output = ir.Named(l.b.Apply(ir.Select, isNew, output, line.at(ir.Observe, 1)), "held_"+words.Snake(name))
		line.push(output)
		// A network that has only an interval runs on the reset tick, so nothing reads what it held before.
		interval := contract.RunInterval(l.Contract, l.firstNetworkOf(name).Name)
		if l.hasSeveralNetworks() && isNew == l.onInterval(interval) {
			line.slot.Initial = nil
		}
		l.HeldOutputs[name] = line.slot
	}
	l.outputNodes[name] = output
	return output
}

// outputValue is what outputs.NAME stands for. written is the name as the formula has it.
func (s *scope) outputValue(written string) value {
	names := contract.OutputsNamed(s.Contract, written)
	if len(names) > 1 {
		spelt := outputPrefix + strings.Replace(names[0], "/", ".", 1)
		s.failWith("name the network too, as in "+spelt, finding.NetworkChoice,
			"several networks have the output %q", written)
	}
	name := names[0]
	for _, tensor := range contract.OutputTensors(s.Contract, name) {
		s.runFirst(s.networkOf(tensor), outputPrefix+written)
	}
	n := s.output(name)
	s.holdBack(n.Stage())
	if s.priming {
		n = s.b.Input(ir.Prime, n.Port)
	}
	if contract.FindOutput(s.Contract, name).PerJoint {
		return s.overDriven(s.b.Pick(n, 0, contract.JointPlaces(s.Contract.Action)...))
	}
	return value{node: n}
}

// runsValue is what runs.NAME stands for. It needs only the network's conditions, so it may decide on its inputs.
func (s *scope) runsValue(n *network) value {
	if !n.scheduled {
		s.refuseCycle(n, runsPrefix+n.Name, "false")
		s.scheduleOnce(n)
	}
	return value{node: cmp.Or(n.due, s.b.Truth(true)), kind: truths}
}

// lowerRecurrentInput feeds a network with an output of its last run.
func (l *lowering) lowerRecurrentInput(link *pb.Recurrent) Layout {
	size := contract.Size(link.Shape)
	line := l.newDelayLine(link.Input, 1, l.zeros(size))
	last := line.at(ir.Observe, 1)
	l.recurrentLines = append(l.recurrentLines, line)
	state := &Term{Term: &pb.Term{Name: link.Input, Formula: "the last run's " + link.Output}, Width: size}
	layout := Layout{Name: link.Input, Shape: link.Shape, Terms: []*Term{state}, Blocks: []Block{{Term: state}}}
	return layout.of(last)
}

// keepRecurrentState has each run of a network end by storing its state.
func (l *lowering) keepRecurrentState() {
	for i, link := range l.Contract.Recurrent {
		line := l.recurrentLines[i]
		next := l.givenOutput(link.Output)
		if due := l.networkOf(link.Input).due; due != nil {
			next = ir.Hinted(l.b.Apply(ir.Select, due, next, line.at(ir.Observe, 1)), "next_"+words.Snake(link.Input))
		}
		line.push(next)
	}
}

// declareOutputs gives the stages the networks' outputs that were read, and puts their checks ahead of the others.
func (l *lowering) declareOutputs() {
	checks := map[*ir.Stage][]ir.Check{}
	for _, name := range slices.Sorted(maps.Keys(l.outputPorts)) {
		port := l.outputPorts[name]
		stage := l.tickStage(port.stage)
		stage.Inputs = append(stage.Inputs, port.Port)
		checks[stage] = append(checks[stage], l.finiteCheck(l.b.Input(stage.ID, port.Port), "output "+name))
		if l.outputs[name] != nil {
			n := l.networkOf(name)
			n.Outputs = append(n.Outputs, port.Port)
		}
	}
	for stage, first := range checks {
		stage.Checks = append(first, stage.Checks...)
	}
}

// outputsFrom is the first phase that may read outputs. With several networks, runFirst decides.
func (l *lowering) outputsFrom() phase {
	if l.hasSeveralNetworks() {
		return beforeRead
	}
	return acting
}

// outputIsTooEarly reports an input of the sole network that reads one of its outputs.
func (s *scope) outputIsTooEarly(name string) {
	hint := "if another network gives it, state both under networks. " +
		fmt.Sprintf("For its value on the tick before, write past(%s, 1, zeros(SIZE))", name)
	if name == outputPrefix+s.Contract.Action.Output {
		hint = "for the action of the tick before, use previous_action"
	}
	s.failWith(hint, finding.Invalid, "%s is not known until the network has run", name)
}
