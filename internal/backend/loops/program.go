package loops

import (
	"reflect"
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
	program := &Program{Stages: map[ir.StageID]*Function{}, Helpers: map[*ir.Func]*Function{}}
	for _, slot := range source.Slots {
		size := slot.Shape.Size()
		all.slots[slot] = &Array{Name: all.names.Slot(slot), Role: Slot, DType: slot.DType, Size: size, Scalar: size == 1, Data: slot.Initial}
		program.Slots = append(program.Slots, all.slots[slot])
	}
	listed := map[*Array]bool{}
	for _, stage := range source.Stages() {
		program.Stages[stage.ID] = all.stage(stage)
		Walk(program.Stages[stage.ID].Body, func(e Expr, _ bool) {
			if at, ok := e.(Element); ok && at.Array.Role == Table && !listed[at.Array] {
				listed[at.Array], program.Tables = true, append(program.Tables, at.Array)
			}
		})
	}
	program.Signals = slices.Clone(program.Stages[ir.Observe].Inputs)
	for _, port := range source.GuardSignals() {
		at := slices.Index(source.Stage(ir.NoteReading).Inputs, port)
		program.Signals = append(program.Signals, program.Stages[ir.NoteReading].Inputs[at])
	}
	for _, helper := range source.Funcs {
		program.Helpers[helper] = all.helper(helper)
	}
	return program
}

func (s *shared) newWriter(roots []*ir.Node) *writer {
	w := &writer{
		shared: s, ports: map[*ir.Port]*Array{}, uses: map[*ir.Node]int{},
		stored: map[*ir.Node]view{}, homes: map[*ir.Node]*Array{}, noted: map[*ir.Node]bool{},
	}
	for _, n := range ir.Order(roots...) {
		for _, arg := range n.Args {
			w.uses[arg]++
		}
	}
	for _, root := range roots {
		w.uses[root]++
	}
	return w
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
	w, f := s.newWriter(source.Results), &Function{}
	// A helper reads best as its formulas were written. The compiler finds what they share.
	for n := range w.uses {
		if w.uses[n] = 1; n.Name != "" {
			w.uses[n] = 2
		}
	}
	for _, param := range source.Params {
		for _, component := range param.Components {
			array := w.port(component, Input)
			array.Scalar = true
			f.Inputs = append(f.Inputs, array)
		}
	}
	out := &Array{Name: "out", Role: Output, DType: ir.Float32, Size: len(source.Results), Scalar: len(source.Results) == 1}
	var results []Stmt
	for i, result := range source.Results {
		results = append(results, w.assign(view{array: out, offset: i, strides: []int{1}}, result)...)
	}
	f.Outputs, f.Body = []*Array{out}, append(w.body, results...)
	return f
}

func (s *shared) stage(source *ir.Stage) *Function {
	w, f := s.newWriter(source.Roots()), &Function{}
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

// pendingWrite is the code of a write, and the slots that it reads.
type pendingWrite struct {
	ir.Write
	code  []Stmt
	reads map[*Array]bool
}

// commit orders the writes so that each still reads old values. Where no order does, a value goes through a local.
func (w *writer) commit(writes []ir.Write) {
	readers := map[*Array]int{}
	plan := func(write ir.Write, throughLocal bool) pendingWrite {
		slot := w.slots[write.Slot]
		if throughLocal {
			delete(w.homes, write.Value)
			w.store(write.Value)
		}
		p := pendingWrite{write, w.assign(wholeView(slot, write.Value.Shape), write.Value), map[*Array]bool{}}
		Walk(p.code, func(e Expr, written bool) {
			if at, ok := e.(Element); ok && !written && at.Array != slot && !p.reads[at.Array] {
				p.reads[at.Array] = true
				readers[at.Array]++
			}
		})
		return p
	}
	release := func(p pendingWrite) {
		for array := range p.reads {
			readers[array]--
		}
	}
	var pending []pendingWrite
	for _, write := range writes {
		p := plan(write, false)
		if !safeInPlace(p.code, w.slots[write.Slot]) {
			release(p)
			p = plan(write, true)
		}
		pending = append(pending, p)
	}
	var ordered []Stmt
	for spilled := 0; len(pending) > 0; {
		next := slices.IndexFunc(pending, func(p pendingWrite) bool { return readers[w.slots[p.Slot]] == 0 })
		if next < 0 {
			spilled %= len(pending)
			release(pending[spilled])
			pending[spilled] = plan(pending[spilled].Write, true)
			spilled++
			continue
		}
		release(pending[next])
		ordered = append(ordered, pending[next].code...)
		pending = slices.Delete(pending, next, next+1)
	}
	w.body = append(w.body, ordered...)
}

// safeInPlace reports whether code that fills a slot front to back never reads an element of it that it has changed.
func safeInPlace(code []Stmt, slot *Array) bool {
	readsOnly := func(stmt Stmt, allowed func(Element) bool) bool {
		safe := true
		Walk([]Stmt{stmt}, func(e Expr, written bool) {
			if at, ok := e.(Element); ok && !written && at.Array == slot && !allowed(at) {
				safe = false
			}
		})
		return safe
	}
	never := func(Element) bool { return false }
	return !slices.ContainsFunc(code, func(stmt Stmt) bool {
		switch stmt := stmt.(type) {
		case For:
			return !safeInPlace(stmt.Body, slot)
		case If:
			return !readsOnly(Require{Holds: stmt.Condition}, never) || !safeInPlace(stmt.Then, slot) || !safeInPlace(stmt.Else, slot)
		case Assign:
			return !readsOnly(stmt, func(at Element) bool { return reflect.DeepEqual(at.Index, stmt.To.Index) })
		case Copy:
			return !readsOnly(stmt, func(at Element) bool {
				return len(at.Index.Terms)+len(stmt.To.Index.Terms) == 0 && at.Index.Offset >= stmt.To.Index.Offset
			})
		}
		return !readsOnly(stmt, never)
	})
}

// Walk visits every expression in some code, and says whether it is a place that is written.
func Walk(code []Stmt, visit func(e Expr, written bool)) {
	var expr func(e Expr, written bool)
	expr = func(e Expr, written bool) {
		visit(e, written)
		switch e := e.(type) {
		case Apply:
			for _, arg := range e.Args {
				expr(arg, false)
			}
		case Element:
			for _, term := range e.Index.Terms {
				if term.Load != nil {
					expr(term.Load, false)
				}
			}
		}
	}
	for _, stmt := range code {
		switch stmt := stmt.(type) {
		case Assign:
			expr(stmt.To, true)
			expr(stmt.From, false)
		case Copy:
			expr(stmt.To, true)
			expr(stmt.From, false)
		case Clear:
			expr(stmt.To, true)
		case For:
			Walk(stmt.Body, visit)
		case If:
			expr(stmt.Condition, false)
			Walk(stmt.Then, visit)
			Walk(stmt.Else, visit)
		case Call:
			expr(stmt.To, true)
			for _, arg := range stmt.Args {
				expr(arg, false)
			}
		case Require:
			for _, part := range []Expr{stmt.Holds, stmt.Value, stmt.Joint} {
				if part != nil {
					expr(part, false)
				}
			}
		case RequireFinite:
			expr(stmt.From, false)
		}
	}
}
