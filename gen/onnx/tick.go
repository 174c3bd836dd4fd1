package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/gen/ir"
)

// The names of a baked graph's tensors. Signals go under their own.
const (
	ResetInput  = "reset"
	FaultOutput = "fault"

	statePrefix, nextStatePrefix = "state/", "next_state/"
	commandPrefix                = "command/"
	inputsPrefix, outputsPrefix  = "inputs/", "outputs/"
	primedPrefix                 = "primed/"
	picturesPrefix               = "pictures/"
)

// tick is Bind, Observe and Act as one pure function, for one caller.
type tick struct {
	b *ir.Builder
	// inputs are the graph's own, and fromNetwork the network's outputs, in the order of Act's ports.
	inputs, fromNetwork []*ir.Port
	// toNetwork are the network's inputs, in the order of Observe's ports, and outputs the graph's own.
	toNetwork, outputs []ir.Output
	// faults holds the message of each value of the output "fault".
	faults []string
}

func (t *tick) input(list *[]*ir.Port, name string, dtype ir.DType, shape ir.Shape) *ir.Node {
	port := &ir.Port{Name: name, DType: dtype, Shape: shape}
	*list = append(*list, port)
	return t.b.Input(ir.Observe, port)
}

func output(name string, n *ir.Node) ir.Output {
	return ir.Output{Port: &ir.Port{Name: name, DType: n.DType, Shape: n.Shape}, Value: n}
}

// newTick takes the outputs of the priming run as constants or, if there are none, as further inputs.
func newTick(program *ir.Program, binding ir.Binding, primed map[string][]float64) *tick {
	t := &tick{b: ir.NewBuilder(), faults: []string{""}}
	ports, slots := map[*ir.Port]*ir.Node{}, map[*ir.Slot]*ir.Node{}
	copier := &ir.Rebuilder{Builder: t.b, Replace: func(n *ir.Node, args []*ir.Node) *ir.Node {
		switch n.Op {
		case ir.Input:
			return ports[n.Port]
		case ir.Read:
			return slots[n.Slot]
		case ir.Call:
			return t.inline(n.Func, args, n.Shape)
		}
		return nil
	}}
	bindValues := binding.Values()
	for _, port := range program.Bind.Inputs {
		ports[port] = t.b.Const(port.DType, port.Shape, bindValues[port.Name])
	}
	for _, port := range program.Observe.Inputs {
		ports[port] = t.b.Reshape(t.input(&t.inputs, port.Name, port.DType, append(ir.Shape{1}, port.Shape...)), port.Shape...)
	}
	for _, write := range program.Bind.Writes {
		slots[write.Slot] = copier.Copy(write.Value)
	}
	look := cmp.Or(program.Stage(ir.Look), &ir.Stage{})
	for _, port := range look.Inputs {
		ports[port] = t.b.Reshape(t.input(&t.inputs, picturesPrefix+port.Name, port.DType, append(ir.Shape{1}, port.Shape...)), port.Shape...)
	}
	if prime := program.Stage(ir.Prime); prime != nil {
		for _, port := range prime.Inputs {
			if primed != nil {
				ports[port] = t.b.Const(port.DType, port.Shape, primed[port.Name])
			} else {
				ports[port] = t.input(&t.inputs, primedPrefix+port.Name, port.DType, port.Shape)
			}
		}
		for _, write := range prime.Writes {
			slots[write.Slot] = copier.Copy(write.Value)
		}
	}
	for _, port := range program.Act.Inputs {
		ports[port] = t.input(&t.fromNetwork, port.Name, port.DType, port.Shape)
	}
	reset, stateNames, names := t.input(&t.inputs, ResetInput, ir.Bool, ir.Shape{1}), map[*ir.Slot]string{}, gen.NewNamer(nil)
	for _, slot := range program.Slots {
		if !slot.Lasts {
			continue
		}
		stateNames[slot] = names.Take(gen.Snake(slot.Name))
		if slots[slot] = t.input(&t.inputs, statePrefix+stateNames[slot], slot.DType, slot.Shape); slot.Initial != nil {
			slots[slot] = t.b.Apply(ir.Select, reset, t.b.Const(slot.DType, slot.Shape, slot.Initial), slots[slot])
		}
	}
	for _, write := range program.Observe.Writes {
		slots[write.Slot] = copier.Copy(write.Value)
	}
	for _, tensor := range slices.Concat(program.Observe.Outputs, look.Outputs) {
		t.toNetwork = append(t.toNetwork, output(tensor.Port.Name, copier.Copy(tensor.Value)))
	}

	fault := t.fault(slices.Concat(program.Observe.Checks, look.Checks, program.Act.Checks), copier)
	fine := t.b.Apply(ir.Equal, fault, t.b.Ints(0))
	for _, channel := range program.Act.Outputs {
		n := copier.Copy(channel.Value)
		// A graph cannot raise an error. NaN keeps a refused tick's command from passing for a real one.
		if n.Op != ir.Const {
			n = t.b.Apply(ir.Select, fine, n, t.b.Floats(math.NaN()))
		}
		t.outputs = append(t.outputs, output(commandPrefix+channel.Port.Name, t.b.Reshape(n, 1, n.Shape.Size())))
	}
	t.outputs = append(t.outputs, output(FaultOutput, fault))
	for _, write := range program.Act.Writes {
		if write.Slot.Lasts {
			t.outputs = append(t.outputs, output(nextStatePrefix+stateNames[write.Slot], t.b.Apply(ir.Select, fine, copier.Copy(write.Value), slots[write.Slot])))
		}
	}
	return t
}

// fault is the number of the first check that fails, or 0.
func (t *tick) fault(checks []ir.Check, copier *ir.Rebuilder) *ir.Node {
	for _, check := range checks {
		t.faults = append(t.faults, check.Message())
	}
	fault := t.b.Ints(0)
	for i, check := range slices.Backward(checks) {
		// failures is 0 if the check holds everywhere.
		var failures *ir.Node
		if check.Holds.Op == ir.IsFinite {
			x := copier.Copy(check.Holds.Args[0])
			failures = t.b.Apply(ir.Sub, x, x)
		} else {
			failures = t.b.Apply(ir.Cast, t.b.Apply(ir.Not, copier.Copy(check.Holds)))
		}
		holds := t.b.Apply(ir.Less, t.b.Reduce(ir.Sum, t.b.Flatten(failures), 0), t.b.Floats(1))
		fault = t.b.Apply(ir.Select, holds, fault, t.b.Ints(i+1))
	}
	return fault
}
