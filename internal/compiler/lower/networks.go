package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// network is one of the contract's networks. A contract that names none has one, whose name is "".
//
// A network is lowered when a formula first reads its outputs, so the order of the schedule follows from the formulas.
type network struct {
	*ir.Network
	// stage gives the network its inputs. It follows the stage of each network that this one reads.
	stage ir.StageID
	// due tells whether the network runs on this tick. It is nil if it always does.
	due *ir.Node
	// scheduled is set once due is known, which is before the inputs are lowered.
	scheduled, lowered bool
}

func (l *lowering) declareNetworks() {
	names := contract.Names(l.Contract.Networks)
	if len(names) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		l.networks = append(l.networks, &network{Network: &ir.Network{Name: name}, stage: ir.Observe})
	}
}

func (l *lowering) hasSeveralNetworks() bool { return len(l.Contract.Networks) > 0 }

// networkNamed gives a network, or nil.
func (l *lowering) networkNamed(name string) *network { return contract.ByName(l.networks)[name] }

// networkOf gives the network that a tensor belongs to, or nil for the input of a critic beside several networks.
func (l *lowering) networkOf(tensor string) *network {
	name, _ := contract.SplitTensorName(l.Contract, tensor)
	return l.networkNamed(name)
}

// lowerInputs lowers each network's inputs and the condition under which it runs, and then any of the critic's.
func (l *lowering) lowerInputs() {
	c := l.Contract
	l.Inputs = make([]Layout, len(c.Inputs)+len(c.Recurrent))
	for _, n := range l.networks {
		l.lowerNetwork(n)
	}
	l.lowerInputsOf(nil)
	if l.findings != nil {
		return
	}
	for i, link := range c.Recurrent {
		l.Inputs[len(c.Inputs)+i] = l.lowerRecurrentInput(link)
	}
}

func (l *lowering) lowerInputsOf(n *network) {
	for i, input := range l.Contract.Inputs {
		if l.networkOf(input.Name) == n {
			l.Inputs[i] = l.lowerInput(input, false)
		}
	}
}

func (l *lowering) lowerNetwork(n *network) {
	if n.lowered {
		return
	}
	n.lowered = true
	l.scheduleOnce(n)
	l.asReader(n, func() { l.lowerInputsOf(n) })
	// State may carry another network's output without a formula of this one naming it.
	for _, layout := range l.Inputs {
		if layout.node != nil && l.networkOf(layout.Name) == n {
			n.stage = max(n.stage, layout.node.Stage())
		}
	}
	if n.due != nil && !l.LateChunks {
		n.stage = max(n.stage, n.due.Stage())
	}
}

// asReader lowers formulas of a network.
func (l *lowering) asReader(n *network, lower func()) {
	l.readers = append(l.readers, n)
	lower()
	l.readers = l.readers[:len(l.readers)-1]
}

func (l *lowering) scheduleOnce(n *network) {
	if !n.scheduled {
		l.asReader(n, func() { l.attempt(func() { l.schedule(n) }) })
		n.scheduled = true
	}
}

// runFirst puts a network ahead of the one that is being lowered, which reads it as name.
func (s *scope) runFirst(n *network, name string) {
	// The sole network's outputs are read only in Act, even by a formula that is lowered along with its inputs.
	if s.hasSeveralNetworks() {
		s.refuseCycle(n, name, "zeros(SIZE)")
		s.lowerNetwork(n)
	}
}

// refuseCycle fails if a network is waiting for the formula that reads it as name. start suits past() of that.
func (s *scope) refuseCycle(n *network, name, start string) {
	at := slices.Index(s.readers, n)
	if at < 0 {
		return
	}
	hint := fmt.Sprintf("for its value on the tick before, write past(%s, 1, %s)", name, start)
	if at == len(s.readers)-1 {
		s.failWith(hint, finding.NetworkTiming, "%s is not known until %s has run", name, n.Name)
	}
	others := strings.Join(contract.Names(s.readers[at+1:]), ", which reads ")
	s.failWith(hint, finding.NetworkTiming, "no network can run first: %s reads %s, which reads %s", n.Name, others, name)
}

// holdBack keeps the network that is being lowered from running before a stage.
func (l *lowering) holdBack(stage ir.StageID) {
	if len(l.readers) > 0 && l.hasSeveralNetworks() {
		reader := l.readers[len(l.readers)-1]
		reader.stage = max(reader.stage, stage)
	}
}

// schedule decides on which ticks a network runs.
func (l *lowering) schedule(n *network) {
	if !l.hasSeveralNetworks() {
		if l.Contract.Action.Chunk != nil {
			l.scheduleChunks(n)
		}
		return
	}
	due := l.onInterval(contract.RunInterval(l.Contract, n.Name))
	if when := contract.ByName(l.Contract.Networks)[n.Name].When; when != "" {
		due = l.both(due, l.condition(when, finding.Path("networks", n.Name)+".when"))
	}
	if group := contract.SwitchOf(l.Contract, n.Name); group != nil {
		due = l.both(due, l.isChosen(group, n.Name))
	}
	if due != nil {
		n.due = ir.Named(due, n.Name+"_runs")
		n.Due = &ir.Slot{Name: n.Name + "_due", DType: ir.Bool, Shape: ir.Shape{1}}
	}
}

// onInterval holds on the reset tick and once in so many ticks after it. It is nil for every tick.
func (l *lowering) onInterval(ticks int64) *ir.Node {
	if ticks == 1 {
		return nil
	}
	phase := ir.Hinted(l.b.Apply(ir.Mod, l.tick(ir.Observe), l.b.Ints(int(ticks))), "ticks_since_run")
	return ir.Hinted(l.b.Apply(ir.Equal, phase, l.b.Ints(0)), "is_on_interval")
}

// isChosen holds where a network's case is the first of its switch whose condition holds.
func (l *lowering) isChosen(group *pb.Switch, name string) (chosen *ir.Node) {
	for i, alternative := range group.Cases {
		if alternative.When == "" {
			break
		}
		holds := l.condition(alternative.When, finding.Item(finding.Path("switches", group.Name), i)+".when")
		ir.Hinted(holds, alternative.Network+"_applies")
		if alternative.Network == name {
			return l.both(chosen, holds)
		}
		chosen = l.both(chosen, ir.Hinted(l.b.Apply(ir.Not, holds), "not_"+alternative.Network))
	}
	return chosen
}

func (l *lowering) condition(text, field string) *ir.Node {
	s := l.newScope(field, observing)
	v := s.asTruths(s.evaluate(text))
	if v.node.Shape.Size() != 1 {
		s.failWith("join them with any or all", finding.Invalid, "the formula gives %d conditions, and not one",
			v.node.Shape.Size())
	}
	return l.b.Flatten(v.node)
}

// both joins two conditions, of which nil always holds.
func (l *lowering) both(a, b *ir.Node) *ir.Node {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return l.b.Apply(ir.And, a, b)
}

// tickStage gives a stage of the schedule, and adds the feeds up to it.
func (l *lowering) tickStage(id ir.StageID) *ir.Stage {
	program := l.Program
	for program.Stage(id) == nil {
		last := len(program.Schedule) - 1
		program.Schedule = slices.Insert(program.Schedule, last, &ir.Stage{ID: program.Schedule[last-1].ID + 1})
	}
	return program.Stage(id)
}

// connectNetworks puts the networks in the schedule, and has the stage before each give its inputs.
func (l *lowering) connectNetworks() {
	for _, n := range l.networks {
		stage := l.tickStage(n.stage)
		stage.Networks = append(stage.Networks, n.Network)
		if n.Due != nil && l.hasSeveralNetworks() {
			stage.Write(n.Due, n.due)
		}
	}
	for _, layout := range l.Inputs {
		id := max(ir.Observe, layout.node.Stage())
		if n := l.networkOf(layout.Name); n != nil {
			id = n.stage
			n.Inputs = append(n.Inputs, layout.Port)
		} else if n := l.networkOf(strings.TrimPrefix(layout.Name, NoisyPrefix)); n != nil {
			id = n.stage
		}
		stage := l.tickStage(id)
		stage.Outputs = append(stage.Outputs, ir.Output{Port: layout.Port, Value: layout.node})
	}
}

// connectImages gives each network its inputs from the stage Look.
func (l *lowering) connectImages() {
	look := l.Program.Stage(ir.Look)
	if look == nil {
		return
	}
	for _, output := range look.Outputs {
		n := l.networkOf(output.Port.Name)
		n.Inputs = append(n.Inputs, output.Port)
	}
}

// checkNetworksAreRead refuses a network that would run for nothing.
func (l *lowering) checkNetworksAreRead() {
	isRead := map[*network]bool{}
	for name := range l.readOutputs {
		isRead[l.networkOf(name)] = true
	}
	for _, n := range l.networks {
		if !isRead[n] && l.hasSeveralNetworks() {
			failWith("read one as outputs.NAME or, if it runs in place of another network, list both under switches",
				finding.Invalid, finding.Path("networks", n.Name), "has no effect: nothing reads its outputs")
		}
	}
}

// NetworkDue is the slot that tells whether the coming tick takes a new chunk. It is nil unless the contract has one
// network, whose action is a chunk. It means nothing where chunks are late.
func (c *Controller) NetworkDue() *ir.Slot {
	if len(c.Contract.Networks) > 0 {
		return nil
	}
	return c.Program.Networks()[0].Due
}
