package faults

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/gen/ir"
	"github.com/lockstep/lockstep/internal/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// parse reads a formula that is known to be valid.
func parse(format string, args ...any) *formula.Expr {
	expr, err := formula.Parse(fmt.Sprintf(format, args...))
	if err != nil {
		return &formula.Expr{Kind: formula.Name} // too long once wrapped, so the fault does not apply
	}
	return expr
}

// inFormulas offers a fault that rewrites the parts of the observation's formulas for which replace gives something.
func (c *catalogue) inFormulas(description string, replace func(part *formula.Expr) *formula.Expr) {
	c.inContract(description, func(edited *pb.Contract) {
		rewrite := func(text *string) { *text = parse("%s", *text).Rewrite(replace).String() }
		for _, input := range edited.Inputs {
			for _, term := range input.Terms {
				rewrite(&term.Formula)
			}
		}
		for _, value := range edited.Values {
			rewrite(&value.Formula)
		}
		for _, state := range edited.State {
			rewrite(&state.Update)
		}
	})
}

// inNames replaces a name, which may have a dot, by a formula.
func (c *catalogue) inNames(description, name, replacement string) {
	c.inFormulas(description, func(part *formula.Expr) *formula.Expr {
		if (part.Kind == formula.Name || part.Kind == formula.Field) && part.String() == name {
			return parse("%s", replacement)
		}
		return nil
	})
}

// inCalls replaces each call of a function by a format of its arguments.
func (c *catalogue) inCalls(description, function, format string) {
	c.inFormulas(description, func(part *formula.Expr) *formula.Expr {
		if part.Kind == formula.Call && part.Text == function {
			return parse(format, gen.Each(part.Args, func(arg *formula.Expr) any { return "(" + arg.String() + ")" })...)
		}
		return nil
	})
}

// wiring is a program that is being changed.
type wiring struct {
	*ir.Program
	b *ir.Builder
}

// inProgram offers a fault that no contract can state.
func (c *catalogue) inProgram(description string, edit func(wiring)) {
	if controller := c.lowerEdited(func(*pb.Contract) {}); controller != nil {
		edit(wiring{controller.Program, ir.NewBuilder()})
		c.offer(Fault{Description: description, Controller: controller, InProgram: true})
	}
}

// inEachSignal offers a fault for each signal of a type, or of any if that is 0, that changes it as it arrives.
func (c *catalogue) inEachSignal(description string, only pb.Signal_Type, change func(w wiring, signal *ir.Node) *ir.Node) {
	for _, signal := range c.Contract.Signals {
		at := slices.IndexFunc(c.Program.Observe.Inputs, func(port *ir.Port) bool { return port.Name == signal.Name })
		if at < 0 || only != 0 && signal.Type != only {
			continue
		}
		c.inProgram(signal.Name+" "+description, func(w wiring) {
			port := w.Observe.Inputs[at]
			// A change may add writes of its own, which take the signal as it is.
			original := &ir.Stage{ID: ir.Observe, Outputs: w.Observe.Outputs, Writes: slices.Clone(w.Observe.Writes)}
			w.replaceInput(original, port, change(w, w.b.Input(ir.Observe, port)))
			copy(w.Observe.Writes, original.Writes)
		})
	}
}

// replaceInput has a stage compute from another value than one of its inputs.
func (w wiring) replaceInput(stage *ir.Stage, port *ir.Port, changed *ir.Node) {
	copier := &ir.Rebuilder{Builder: w.b, Stage: stage.ID, Replace: func(n *ir.Node, _ []*ir.Node) *ir.Node {
		return map[*ir.Port]*ir.Node{port: changed}[n.Port]
	}}
	for i := range stage.Outputs {
		stage.Outputs[i].Value = copier.Copy(stage.Outputs[i].Value)
	}
	for i := range stage.Writes {
		stage.Writes[i].Value = copier.Copy(stage.Writes[i].Value)
	}
}

// late gives a stage's value of one tick ago, or this tick's after a reset.
func (w wiring) late(stage *ir.Stage, n *ir.Node) *ir.Node {
	last := &ir.Slot{Name: "late", DType: n.DType, Shape: n.Shape, Lasts: true}
	started := &ir.Slot{Name: "started", DType: ir.Bool, Shape: ir.Shape{1}, Lasts: true, Initial: []float64{0}}
	w.Slots = append(w.Slots, last, started)
	stage.Writes = append(stage.Writes, ir.Write{Slot: last, Value: n}, ir.Write{Slot: started, Value: w.b.Const(ir.Bool, started.Shape, []float64{1})})
	return w.b.Apply(ir.Select, w.b.Read(stage.ID, started), w.b.Read(stage.ID, last), n)
}

// permuted lists the items in a new order, if there is one for each place of it.
func permuted[T any](items []T, order []int) []T {
	if len(items) != len(order) {
		return items
	}
	return gen.Each(order, func(from int) T { return items[from] })
}

// swapLast is the order in which the last two of some items change places.
func swapLast(count int) []int {
	order := ir.Span(0, count)
	slices.Reverse(order[max(0, count-2):])
	return order
}

// scaled multiplies a term's scale, of which it may have none.
func scaled(term *pb.Term, factor float64) {
	if term.Scale == nil {
		term.Scale, term.Order = []float64{1}, pb.Term_CLIP_THEN_SCALE
	}
	term.Scale = gen.Each(term.Scale, func(scale float64) float64 { return scale * factor })
}

// inFirstAndLast offers a fault on one joint, for each end of a list of them.
func inFirstAndLast[T interface{ GetName() string }](c *catalogue, description string, joints func(*pb.Contract) []T, edit func(T)) {
	if count := len(joints(c.Contract)); count > 0 {
		for _, at := range []int{0, count - 1} {
			c.inContract(joints(c.Contract)[at].GetName()+" "+description, func(edited *pb.Contract) { edit(joints(edited)[at]) })
		}
	}
}

func robotJoints(c *pb.Contract) []*pb.Joint        { return c.Robot.Joints }
func drivenJoints(c *pb.Contract) []*pb.DrivenJoint { return c.Action.Joints }
