package onnx

import (
	"cmp"
	"maps"
	"math"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The names of a baked graph's tensors. Signals go under their own.
const (
	ResetInput  = "reset"
	FaultOutput = "fault"

	statePrefix     = "state/"
	nextStatePrefix = "next_state/"
	commandPrefix   = "command/"
	inputsPrefix    = "inputs/"
	outputsPrefix   = "outputs/"
	primedPrefix    = "primed/"
	picturesPrefix  = "pictures/"
	duePrefix       = "due/"
)

// tick is Bind and the schedule, with any guards, as one pure function for one caller.
type tick struct {
	b        *simplifier
	contract *pb.Contract
	program  *ir.Program
	// inputs and outputs are the graph's own.
	inputs  []*ir.Port
	outputs []ir.Output
	// calls has the networks in the order that they run.
	calls []call
	// warmsUp is nil unless the program has the stage WarmUp. So are publishes and hasActed without Publish.
	warmsUp, publishes *ir.Node
	hasActed           *ir.Slot
	// faults holds the message of each value of the output "fault".
	faults []string

	// ports and slots hold each one's value so far.
	ports map[*ir.Port]*ir.Node
	slots map[*ir.Slot]*ir.Node
	// state has the slots that pass from one run to the next, and stateNames names them.
	state      []*ir.Slot
	stateNames map[*ir.Slot]string
	// stateInputs gives the slot that each input of state stands for.
	stateInputs map[*ir.Port]*ir.Slot
}

func (t *tick) input(name string, dtype ir.DType, shape ir.Shape) *ir.Node {
	port := &ir.Port{Name: name, DType: dtype, Shape: shape}
	t.inputs = append(t.inputs, port)
	return t.b.Input(ir.Observe, port)
}

func output(name string, n *ir.Node) ir.Output {
	return ir.Output{Port: &ir.Port{Name: name, DType: n.DType, Shape: n.Shape}, Value: n}
}

// newTick takes the outputs of the priming run as constants or, if there are none, as further inputs.
func newTick(c *pb.Contract, program *ir.Program, binding ir.Binding, primed map[string][]float64) *tick {
	t := &tick{
		b:           newSimplifier(),
		contract:    c,
		program:     program,
		faults:      []string{""},
		ports:       map[*ir.Port]*ir.Node{},
		slots:       map[*ir.Slot]*ir.Node{},
		stateNames:  map[*ir.Slot]string{},
		stateInputs: map[*ir.Port]*ir.Slot{},
	}
	t.declareInputs(binding, primed)
	reset := t.input(ResetInput, ir.Bool, ir.Shape{1})
	t.declareOtherRuns()
	if program.Guards != nil {
		t.runGuarded(reset, binding)
	} else {
		t.runBare(reset)
	}
	return t
}

// stage returns one of the program's stages, or an empty one.
func (t *tick) stage(id ir.StageID) *ir.Stage { return cmp.Or(t.program.Stage(id), &ir.Stage{}) }

func (t *tick) declareInputs(binding ir.Binding, primed map[string][]float64) {
	batchOfOne := func(prefix string, port *ir.Port) {
		batch := t.input(prefix+port.Name, port.DType, append(ir.Shape{1}, port.Shape...))
		t.ports[port] = t.b.Reshape(batch, port.Shape...)
	}
	bindValues := binding.Values()
	for _, port := range t.program.Bind.Inputs {
		t.ports[port] = t.b.Const(port.DType, port.Shape, bindValues[port.Name])
	}
	t.run(ir.Bind)
	for _, port := range t.program.Signals() {
		batchOfOne("", port)
	}
	for _, port := range t.stage(ir.Look).Inputs {
		batchOfOne(picturesPrefix, port)
	}
	for _, port := range t.stage(ir.Prime).Inputs {
		if primed != nil {
			t.ports[port] = t.b.Const(port.DType, port.Shape, primed[port.Name])
		} else {
			t.ports[port] = t.input(primedPrefix+port.Name, port.DType, port.Shape)
		}
	}
	t.run(ir.Prime)
	for _, port := range t.program.FromNetworks() {
		t.ports[port] = t.b.Input(ir.Observe, &ir.Port{Name: port.Name, DType: port.DType, Shape: port.Shape})
	}
}

// declareState makes an input of each slot of the state. Where restart is true, it has its initial value instead.
func (t *tick) declareState(restart *ir.Node, names *emit.Namer) {
	t.state = t.stateSlots()
	for _, slot := range t.state {
		t.stateNames[slot] = names.Take(words.Snake(slot.Name))
		state := t.input(statePrefix+t.stateNames[slot], slot.DType, slot.Shape)
		t.stateInputs[state.Port] = slot
		if slot.Initial != nil {
			state = t.b.Apply(ir.Select, restart, t.b.Const(slot.DType, slot.Shape, slot.Initial), state)
		}
		t.slots[slot] = state
	}
}

// run computes stages in order as if their checks held, and returns the checks.
func (t *tick) run(stages ...ir.StageID) (checks []ir.Check) {
	for _, id := range stages {
		stage, copier := t.stage(id), t.newCopier()
		first := len(checks)
		for _, check := range stage.Checks {
			check = copyCheck(copier, check)
			t.b.rely(check)
			checks = append(checks, check)
		}
		for _, output := range stage.Outputs {
			t.ports[output.Port] = copier.Copy(output.Value)
		}
		if id.IsGuard() {
			t.skipCorrections(stage, checks[first:])
		}
		// Each write reads the slots as they were before any.
		values := lists.Map(stage.Writes, func(write ir.Write) *ir.Node { return copier.Copy(write.Value) })
		for i, write := range stage.Writes {
			t.slots[write.Slot] = values[i]
		}
	}
	return checks
}

// newCopier gives a stage's nodes in terms of the ports and slots as they are now.
func (t *tick) newCopier() *ir.Rebuilder {
	return &ir.Rebuilder{Builder: t.b.Builder, Replace: func(n *ir.Node, args []*ir.Node) *ir.Node {
		switch n.Op {
		case ir.Input:
			return t.ports[n.Port]
		case ir.Read:
			return t.slots[n.Slot]
		}
		made := t.b.like(n, args)
		// Only lowering knows that a quaternion has been checked for its length.
		made.AssumeBound(n.Bound())
		return made
	}}
}

// startOver goes back to earlier slots, for stages whose results count although the checks so far have failed.
func (t *tick) startOver(slots map[*ir.Slot]*ir.Node) {
	t.slots = maps.Clone(slots)
	t.b.finiteness = newFiniteness()
}

func copyCheck(copier *ir.Rebuilder, check ir.Check) ir.Check {
	check.Holds = copier.Copy(check.Holds)
	if check.Value != nil {
		check.Value = copier.Copy(check.Value)
	}
	if check.Joint != nil {
		check.Joint = copier.Copy(check.Joint)
	}
	return check
}

// rowOutput gives a value flattened, as a batch of one.
func (t *tick) rowOutput(name string, n *ir.Node) ir.Output {
	return output(name, t.b.Reshape(n, 1, n.Shape.Size()))
}

// channels lists the parts of a command.
func (t *tick) channels() []ir.Output {
	return cmp.Or(t.program.Stage(ir.LimitCommand), t.program.Act()).Outputs
}

func (t *tick) giveChannel(name string, n *ir.Node) {
	t.outputs = append(t.outputs, t.rowOutput(commandPrefix+name, n))
}

// orNaN keeps what is no command from passing for one, as a graph cannot raise an error.
func (t *tick) orNaN(isCommand, channel *ir.Node) *ir.Node {
	if channel.Op == ir.Const {
		return channel
	}
	return t.b.Apply(ir.Select, isCommand, channel, t.b.Floats(math.NaN()))
}

// runBare is a tick without guards. One that fails gives no command, and leaves the state as it was.
func (t *tick) runBare(reset *ir.Node) {
	t.declareState(reset, emit.NewNamer(nil))
	before := maps.Clone(t.slots)
	checks := append(t.runUpToAct(), t.run(ir.Act)...)
	fine, why := t.judge(t.orOtherRuns(checks, before), nil)
	for _, channel := range t.channels() {
		command := t.ports[channel.Port]
		if t.warmsUp != nil {
			command = t.orNaN(t.b.Apply(ir.Not, t.warmsUp), command)
		}
		t.giveChannel(channel.Port.Name, t.orNaN(fine, command))
	}
	t.outputs = append(t.outputs, output(FaultOutput, t.chooseReason(fine, t.noReason(), why).fault))
	for _, slot := range t.state {
		next := t.b.Apply(ir.Select, fine, t.slots[slot], before[slot])
		t.outputs = append(t.outputs, output(nextStatePrefix+t.stateNames[slot], next))
	}
}
