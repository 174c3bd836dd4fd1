package loops

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// shared is what all functions of a program can reach.
type shared struct {
	slots  map[*ir.Slot]*Array
	tables map[*ir.Node]*Array
	names  *ir.Names
}

// Compile writes a program as loops.
func Compile(source *ir.Program) *Program {
	all := &shared{slots: map[*ir.Slot]*Array{}, tables: map[*ir.Node]*Array{}, names: ir.NameValues(source)}
	program := &Program{
		SlotArrays: all.slots,
		Stages:     map[ir.StageID]*Function{},
		Helpers:    map[*ir.Func]*Function{},
	}
	for _, slot := range source.Slots {
		array := newArray(all.names.Slot(slot), Slot, slot.DType, slot.Shape.Size())
		array.Data = slot.Initial
		all.slots[slot] = array
		program.Slots = append(program.Slots, array)
	}
	for _, stage := range source.Stages() {
		if stage.ID != ir.Bind {
			program.Stages[stage.ID] = all.stage(stage)
		}
	}
	program.Stages[ir.Bind] = all.stage(program.dropUnread(source.Bind))
	for _, stage := range source.Stages() {
		program.addTables(program.Stages[stage.ID])
		program.addScratch(program.Stages[stage.ID])
	}
	program.Signals = slices.Clone(program.Stages[ir.Observe].Inputs)
	for _, port := range source.GuardSignals() {
		at := slices.Index(source.Stage(ir.NoteReading).Inputs, port)
		program.Signals = append(program.Signals, program.Stages[ir.NoteReading].Inputs[at])
	}
	for _, stage := range source.Schedule {
		if stage.ID != ir.Observe {
			program.FromNetworks = append(program.FromNetworks, program.Stages[stage.ID].Inputs...)
		}
		if stage.ID != ir.Act {
			program.ToNetworks = append(program.ToNetworks, program.Stages[stage.ID].Outputs...)
		}
	}
	for _, helper := range source.Funcs {
		program.Helpers[helper] = all.helper(helper)
	}
	program.markScalarInputs()
	return program
}

// newArray makes a plain variable of what has one element.
func newArray(name string, role Role, dtype ir.DType, size int) *Array {
	return &Array{Name: name, Role: role, DType: dtype, Size: size, Scalar: size == 1}
}

// dropUnread removes the slots that only Bind touches, and returns that stage without its writes to them.
// The IR reads them, but loops may not: a gather that is fused into a loop ignores whether it is in order.
func (p *Program) dropUnread(bind *ir.Stage) *ir.Stage {
	touched := map[*Array]bool{}
	for _, code := range p.Stages {
		walk(code.Body, func(at Element, _ bool) { touched[at.Array] = true })
	}
	kept := *bind
	kept.Writes = nil
	for _, write := range bind.Writes {
		array := p.SlotArrays[write.Slot]
		if touched[array] {
			kept.Writes = append(kept.Writes, write)
		} else {
			p.Slots = slices.DeleteFunc(p.Slots, func(slot *Array) bool { return slot == array })
		}
	}
	return &kept
}

// addTables lists the tables that a function reads, in the order of their first use.
func (p *Program) addTables(code *Function) {
	walk(code.Body, func(at Element, _ bool) {
		if at.Array.Role == Table && !slices.Contains(p.Tables, at.Array) {
			p.Tables = append(p.Tables, at.Array)
		}
	})
}

func (p *Program) addScratch(code *Function) {
	walk(code.Body, func(at Element, _ bool) {
		if at.Array.Role == Local && at.Array.Size > LargestOnStack && !slices.Contains(p.Scratch, at.Array) {
			p.Scratch = append(p.Scratch, at.Array)
		}
	})
}

// markScalarInputs lets a caller give its flags and its timing as plain values. A signal is an array, however short.
func (p *Program) markScalarInputs() {
	for _, port := range p.Stages[ir.Bind].Inputs {
		port.Scalar = port.DType == ir.Bool
	}
	for _, id := range []ir.StageID{ir.NoteTiming, ir.CheckTiming} {
		if stage := p.Stages[id]; stage != nil {
			for _, port := range stage.Inputs {
				port.Scalar = true
			}
		}
	}
}

func (s *shared) newWriter(roots []*ir.Node) *writer {
	return &writer{
		shared: s,
		ports:  map[*ir.Port]*Array{},
		uses:   ir.Uses(roots...),
		stored: map[*ir.Node]view{},
		homes:  map[*ir.Node]*Array{},
		noted:  map[*ir.Node]bool{},
	}
}

func (w *writer) port(port *ir.Port, role Role) *Array {
	array := &Array{Name: port.Name, Role: role, DType: port.DType, Size: port.Shape.Size(), Port: port}
	if len(port.Shape) == 2 {
		array.Row = port.Shape[1]
	}
	w.ports[port] = array
	return array
}

func (s *shared) helper(source *ir.Func) *Function {
	w := s.newWriter(source.Results)
	f := &Function{}
	// A helper reads best as its formulas were written. The compiler finds what they share.
	for n := range w.uses {
		w.uses[n] = 1
		if n.Name != "" {
			w.uses[n] = 2
		}
	}
	for _, param := range source.Params {
		var components []*Array
		for _, component := range param.Components {
			array := w.port(component, Input)
			array.Scalar = true
			components = append(components, array)
		}
		f.Params = append(f.Params, components)
	}
	out := newArray("out", Output, ir.Float32, len(source.Results))
	var results []Stmt
	for i, result := range source.Results {
		results = append(results, w.assign(view{array: out, offset: i, strides: []int{1}}, result)...)
	}
	f.Outputs = []*Array{out}
	f.Body = append(w.body, results...)
	return f
}

func (s *shared) stage(source *ir.Stage) *Function {
	w := s.newWriter(source.Roots())
	f := &Function{}
	for _, port := range source.Inputs {
		f.Inputs = append(f.Inputs, w.port(port, Input))
	}
	for _, check := range source.Checks {
		w.check(check)
	}
	// Nothing can fail from here on, so a slot that the stage does not read can hold its value from the start.
	read := map[*ir.Slot]bool{}
	for _, n := range ir.Order(source.Roots()...) {
		read[n.Slot] = true
	}
	for _, write := range source.Writes {
		if !read[write.Slot] {
			w.homes[write.Value] = s.slots[write.Slot]
		}
	}
	for _, output := range source.Outputs {
		f.Outputs = append(f.Outputs, w.port(output.Port, Output))
		code := w.assign(wholeView(w.ports[output.Port], output.Value.Shape), output.Value)
		w.body = append(w.body, code...)
	}
	w.commit(source.Writes)
	f.Body = fuse(w.body)
	return f
}
