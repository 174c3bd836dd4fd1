package onnx

import (
	"maps"
	"math"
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
	passes, why := t.judge(checks, binding.Places)
	mayRun := b.Apply(ir.Or, wasRunning, clearStop)
	fine := b.Apply(ir.And, mayRun, passes)
	why = t.chooseReason(fine, t.noReason(), t.chooseReason(mayRun, why, latched))

	ran := t.slots
	t.startOver(sensed)
	t.giveCommandOrStop(fine)
	t.giveReason(why)
	next := map[*ir.Slot]*ir.Node{}
	for slot := range t.stateNames {
		next[slot] = b.Apply(ir.Select, fine, ran[slot], t.slots[slot])
	}
	t.giveLiveState(next)
}

// withoutRepeats drops the checks that an earlier one makes, as CheckState does those of Observe. A guard keeps its
// fault's number even where the simplifier finds that it repeats another.
func withoutRepeats(checks []ir.Check) []ir.Check {
	seen := map[*ir.Node]bool{}
	return slices.DeleteFunc(checks, func(check ir.Check) bool {
		repeats := seen[check.Holds] && check.Value == nil
		seen[check.Holds] = true
		return repeats
	})
}

// skipCorrections has a guard's outputs, and its checks of them, take a short way when no joint needs correcting.
func (t *tick) skipCorrections(stage *ir.Stage, checks []ir.Check) {
	b := t.b
	isCorrected := func(output ir.Output) bool { return marksOf(t.ports[output.Port]) != nil }
	at := slices.IndexFunc(stage.Outputs, isCorrected)
	if at < 0 {
		return
	}
	marks := marksOf(t.ports[stage.Outputs[at].Port])
	isUnmarked := b.all(b.Apply(ir.Not, marks))
	unmarked := b.replacing(map[*ir.Node]*ir.Node{marks: b.Broadcast(b.Truth(false), marks.Shape)})
	chosen := map[*ir.Node]*ir.Node{}
	for _, output := range stage.Outputs {
		corrected := t.ports[output.Port]
		chosen[corrected] = b.Apply(ir.Select, isUnmarked, unmarked.Copy(corrected), corrected)
		t.ports[output.Port] = chosen[corrected]
	}
	for i, check := range checks {
		if check.Holds.Op == ir.IsFinite && chosen[check.Value] != nil {
			checks[i] = copyCheck(b.replacing(map[*ir.Node]*ir.Node{check.Value: chosen[check.Value]}), check)
		}
	}
}

// marksOf gives the first condition for a joint to be corrected, or nil if the value is not chosen joint by joint.
func marksOf(n *ir.Node) *ir.Node {
	if n.Op != ir.Select || n.Args[0].Op == ir.Const || n.Args[0].Shape.Size() == 1 {
		return nil
	}
	marks := n.Args[0]
	for marks.Op == ir.And {
		marks = marks.Args[0]
	}
	return marks
}

// giveCommandOrStop runs Stop, and gives the command of LimitCommand where the tick was fine.
func (t *tick) giveCommandOrStop(fine *ir.Node) {
	b := t.b
	channels := t.channels()
	limited := lists.Map(channels, func(channel ir.Output) *ir.Node { return t.ports[channel.Port] })
	canStop := b.Truth(true)
	for _, check := range t.run(ir.Stop) {
		canStop = b.Apply(ir.And, canStop, check.Holds)
	}
	for i, channel := range channels {
		stop := t.ports[channel.Port]
		chosen := b.Apply(ir.Select, fine, limited[i], stop)
		if chosen.Op != ir.Const {
			chosen = b.Apply(ir.Select, fine, limited[i], b.Apply(ir.Select, canStop, stop, b.Floats(math.NaN())))
		}
		t.giveChannel(channel.Port.Name, chosen)
	}
	t.outputs = append(t.outputs, output(HasCommandOutput, b.Apply(ir.Or, fine, canStop)))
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
