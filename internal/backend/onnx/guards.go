package onnx

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// The further tensors of a graph with guards.
const (
	ClearStopInput   = "clear_stop"
	HasCommandOutput = "has_command"
	FaultJointOutput = "fault_joint"
	FaultValueOutput = "fault_value"
)

// byCaller is the message of fault 1, which a caller latches by writing 1 to the state.
const byCaller = "the caller stopped the robot"

// reason is why a robot is stopped: the fault's number, or 0, and its joint and value.
type reason struct{ fault, joint, value *ir.Node }

// latchedReason declares the inputs that hold the reason from the last tick.
func (t *tick) latchedReason() reason {
	return reason{
		fault: t.input(statePrefix+FaultOutput, ir.Int64, ir.Shape{1}),
		joint: t.input(statePrefix+FaultJointOutput, ir.Int64, ir.Shape{1}),
		value: t.input(statePrefix+FaultValueOutput, ir.Float32, ir.Shape{1}),
	}
}

// giveReason adds each part of a reason as an output, and as the next tick's state.
func (t *tick) giveReason(why reason) {
	give := func(name string, part *ir.Node) {
		t.outputs = append(t.outputs, output(name, part), output(nextStatePrefix+name, part))
	}
	give(FaultOutput, why.fault)
	give(FaultJointOutput, why.joint)
	give(FaultValueOutput, why.value)
}

// runGuarded is a tick with the stop and each guard that needs no clock. Where package latch
// leaves a stage out, a graph computes it and drops its results.
func (t *tick) runGuarded(reset *ir.Node, binding ir.Binding) {
	b := t.b
	clearStop := t.input(ClearStopInput, ir.Bool, ir.Shape{1})
	latched := t.latchedReason()
	wasRunning := b.Apply(ir.Equal, latched.fault, b.Ints(0))
	restart := b.Apply(ir.Select, wasRunning, reset, clearStop)
	t.declareState(restart, emit.NewNamer(nil, FaultOutput, FaultJointOutput, FaultValueOutput))

	for _, port := range t.stage(ir.NoteTiming).Inputs {
		t.ports[port] = b.Floats(0)
	}
	t.run(ir.GuardedSense...)
	sensed := maps.Clone(t.slots)
	var checks []ir.Check
	for _, id := range ir.GuardedObserve {
		// A graph has no clock.
		if id.IsGuard() && id != ir.CheckTiming {
			checks = append(checks, t.run(id)...)
		}
	}
	checks = append(checks, t.runUpToAct()...)
	checks = withoutRepeats(append(checks, t.run(ir.GuardedAct...)...))
	checks = t.orOtherRuns(checks, sensed)

	t.faults = append(t.faults, byCaller)
	why := t.firstFailure(checks, binding)
	mayRun := b.Apply(ir.Or, wasRunning, clearStop)
	why.fault = b.Apply(ir.Select, mayRun, why.fault, latched.fault)
	why.joint = b.Apply(ir.Select, mayRun, why.joint, latched.joint)
	why.value = b.Apply(ir.Select, mayRun, why.value, latched.value)
	fine := b.Apply(ir.Equal, why.fault, b.Ints(0))

	ran := t.slots
	t.slots = sensed
	t.giveCommandOrStop(fine)
	t.giveReason(why)
	next := map[*ir.Slot]*ir.Node{}
	for slot := range t.stateNames {
		next[slot] = b.Apply(ir.Select, fine, ran[slot], t.slots[slot])
	}
	t.giveLiveState(next)
}

// withoutRepeats drops the checks that an earlier one makes, as CheckState does those of Observe.
func withoutRepeats(checks []ir.Check) []ir.Check {
	seen := map[*ir.Node]bool{}
	return slices.DeleteFunc(checks, func(check ir.Check) bool {
		repeats := seen[check.Holds]
		seen[check.Holds] = true
		return repeats
	})
}

// firstFailure gives the first check that fails, with the joint and the value of its first element that does.
func (t *tick) firstFailure(checks []ir.Check, binding ir.Binding) reason {
	b := t.b
	first := len(t.faults)
	fault := t.fault(checks)
	var holds, values []*ir.Node
	var faults, places []int
	for i, check := range checks {
		if check.Value == nil {
			continue
		}
		holds = append(holds, b.Flatten(check.Holds))
		values = append(values, b.Flatten(check.Value))
		for element := range check.Holds.Shape.Size() {
			place := ir.NoJoint
			if check.Joint != nil {
				place = binding.Places[int(check.Joint.Data[element])]
			}
			faults = append(faults, first+i)
			places = append(places, place)
		}
	}
	failed := b.Apply(ir.And, b.Apply(ir.Not, b.Concat(0, holds...)), b.Apply(ir.Equal, b.Ints(faults...), fault))
	// Earlier elements rank higher, so the greatest rank among those that failed is the first.
	ranks := b.Apply(ir.Cast, b.Apply(ir.Sub, b.Ints(len(faults)), b.Ints(ir.Span(0, len(faults))...)))
	highest := b.Reduce(ir.Greatest, b.Apply(ir.Mul, b.Apply(ir.Cast, failed), ranks), 0)
	isFirst := b.Apply(ir.Equal, ranks, highest)
	pick := func(all, zero *ir.Node) *ir.Node {
		return b.Reduce(ir.Sum, b.Apply(ir.Select, isFirst, all, zero), 0)
	}
	noJoint := b.Ints(ir.NoJoint)
	// Where nothing is picked the sum is 0, which the offset turns into NoJoint.
	joint := b.Apply(ir.Add, pick(b.Apply(ir.Sub, b.Ints(places...), noJoint), b.Ints(0)), noJoint)
	return reason{fault, joint, pick(b.Concat(0, values...), b.Floats(0))}
}

// giveCommandOrStop runs Stop, and gives the command of LimitCommand where the tick was fine.
func (t *tick) giveCommandOrStop(fine *ir.Node) {
	b := t.b
	channels := t.channels()
	limited := lists.Map(channels, func(channel ir.Output) *ir.Node { return t.ports[channel.Port] })
	canStop := b.Const(ir.Bool, ir.Shape{1}, []float64{1})
	for _, check := range t.run(ir.Stop) {
		canStop = b.Apply(ir.And, canStop, check.Holds)
	}
	hasCommand := b.Apply(ir.Or, fine, canStop)
	for i, channel := range channels {
		chosen := b.Apply(ir.Select, fine, limited[i], t.ports[channel.Port])
		t.giveChannel(channel.Port.Name, t.orNaN(hasCommand, chosen))
	}
	t.outputs = append(t.outputs, output(HasCommandOutput, hasCommand))
}

// giveLiveState adds the next value of each state that an output depends on, on any later tick.
// It drops the others' inputs.
func (t *tick) giveLiveState(next map[*ir.Slot]*ir.Node) {
	live := map[*ir.Slot]bool{}
	// A next value is an output too, and may read further state.
	for grew := true; grew; {
		grew = false
		for _, n := range ir.Order(t.roots()...) {
			slot, isState := t.stateInputs[n.Port]
			if isState && !live[slot] {
				t.outputs = append(t.outputs, output(nextStatePrefix+t.stateNames[slot], next[slot]))
				live[slot] = true
				grew = true
			}
		}
	}
	t.inputs = slices.DeleteFunc(t.inputs, func(port *ir.Port) bool {
		slot, isState := t.stateInputs[port]
		return isState && !live[slot]
	})
}
