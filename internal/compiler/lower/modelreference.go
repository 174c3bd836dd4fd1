package lower

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// modelFrame is one signal of a reference that comes out of the model.
type modelFrame struct {
	// primed is the formula's value in the priming run.
	primed value
	// next is its value on this tick, which the next one observes.
	next        *ir.Node
	first, last *ir.Slot
}

// modelSource gives the formula of a signal that the model supplies, or nil.
func (l *lowering) modelSource(signal string) *pb.NamedFormula {
	return contract.ModelSource(l.Contract, signal)
}

func (s *scope) fromModel(signal *pb.Signal, source *pb.NamedFormula, joints []string) value {
	if signal.PerStep && !slices.Equal(s.steps, []int64{0}) {
		s.failWith("write future_steps: [0]", finding.Lookahead,
			"the model gives one frame of %s, and not the steps %v", signal.Name, s.steps)
	}
	v := s.frameOf(signal, source).primed
	v.node = s.alignedWithModel(signal, s.frameAt(ir.Observe, signal.Name))
	v = s.restrict(v, joints, signal.Name)
	v.unit, v.frame = signal.Unit, signal.Frame
	if signal.PerStep {
		v.node = s.b.Reshape(v.node, 1, v.width())
		v.rows = rows{steps: s.steps}
	}
	switch {
	case v.kind == quaternion:
		v.to = contract.World
	case signal.Type == pb.Signal_VECTOR:
		v.labels = xyz
	case signal.Type == pb.Signal_ARRAY:
		v.labels = signal.Names
	}
	ir.Named(v.node, signal.Name)
	return v
}

// frameAt gives a signal as the model gave it on the last tick, or in the priming run.
func (l *lowering) frameAt(stage ir.StageID, signal string) *ir.Node {
	frame := l.frames[signal]
	first, last := l.b.Read(stage, frame.first), l.b.Read(stage, frame.last)
	given := l.b.Apply(ir.Select, l.before(stage, 1), first, last)
	return l.b.Flatten(ir.Hinted(given, "given_"+signal))
}

// alignedWithModel aligns a signal, from the model or the caller, that shares the world of the model's reference.
func (l *lowering) alignedWithModel(signal *pb.Signal, rows *ir.Node) *ir.Node {
	if !contract.IsAlignedWithModel(l.Contract, signal) {
		return rows
	}
	if l.alignment == nil {
		l.alignment = &alignment{
			lowering:   l,
			robot:      l.observed,
			commit:     l.Program.Act(),
			field:      "reference.align",
			knowsPlace: true,
			start:      l.primedFrame,
		}
	}
	return l.alignment.apply(signal, rows)
}

// primedFrame gives a signal as the model gave it in the priming run.
func (l *lowering) primedFrame(signal string) *ir.Node {
	source := l.modelSource(signal)
	if l.signals[signal] == nil {
		fail(finding.Anchor, "reference.from_model",
			"the alignment needs %s too", strings.TrimPrefix(signal, contract.RefPrefix))
	}
	return l.b.Flatten(l.b.Read(ir.Observe, l.frameOf(l.signals[signal], source).first))
}

func (l *lowering) frameOf(signal *pb.Signal, source *pb.NamedFormula) *modelFrame {
	if l.frames[signal.Name] == nil {
		primed := l.frameFormula(signal, source, true)
		next := l.frameFormula(signal, source, false).node
		ir.Hinted(primed.node, "primed_"+source.Name)
		ir.Hinted(next, "model_"+source.Name)
		shape := ir.Shape{1, primed.width()}
		frame := &modelFrame{
			primed: primed,
			next:   l.b.Reshape(next, shape...),
			first:  &ir.Slot{Name: "first_" + signal.Name, DType: ir.Float32, Shape: shape},
			last:   &ir.Slot{Name: "last_" + signal.Name, DType: ir.Float32, Shape: shape, Lasts: true},
		}
		l.keepFinite(l.Program.Act(), next, "the model's "+signal.Name)
		l.frames[signal.Name] = frame
		l.Used[signal.Name] = true
	}
	return l.frames[signal.Name]
}

func (l *lowering) frameFormula(signal *pb.Signal, source *pb.NamedFormula, priming bool) value {
	s := l.newScope(finding.Path("reference.from_model", source.Name), acting).over(l.driven())
	s.priming = priming
	expr := s.parse(source.Formula)
	expr.Rewrite(func(part *formula.Expr) *formula.Expr {
		if name := dottedName(part); s.defines(name) && !l.isKnownInPriming(name) {
			s.failWith("use outputs and constants", finding.Invalid, "%s is not known in the priming run", name)
		}
		if part.Kind == formula.Slice {
			s.checkWholeRow(part)
		}
		return nil
	})
	v := s.compile(expr)
	shape := l.SignalPort(signal).Shape
	switch width := shape[len(shape)-1]; {
	case signal.Type == pb.Signal_QUATERNION && v.kind != quaternion:
		s.failWith(`write quat_from(outputs.NAME, "wxyz"), or "xyzw"`, finding.QuatOrder,
			"%s is a quaternion, but the formula gives %s", signal.Name, v)
	case signal.Type == pb.Signal_QUATERNION:
		return v
	case signal.Type == pb.Signal_PER_JOINT && !v.perJoint:
		s.failWith("declare the output with per_joint: true", finding.JointOrder,
			"the formula gives %s that are not tied to joints by name", v)
	case signal.Type != pb.Signal_PER_JOINT && v.width() != width:
		s.fail(finding.TermSet, "%s has %d values, but the formula gives %s", signal.Name, width, v)
	}
	return s.asNumbers(v)
}

func (l *lowering) isKnownInPriming(name string) bool {
	isConstant := l.constants[name] != nil || name == "pi" || name == "q0" || name == "dt"
	return isConstant || strings.HasPrefix(name, outputPrefix)
}

// checkWholeRow refuses a slice that is as long as a row of an output and straddles two, as [7:11] does where
// body 7 was meant.
func (s *scope) checkWholeRow(slice *formula.Expr) {
	output := strings.TrimPrefix(dottedName(slice.Args[0]), outputPrefix)
	shape := s.outputs[output].GetShape()
	if len(shape) < 2 || len(slice.Args) < 3 || slice.Args[1].Exact() == nil || slice.Args[2].Exact() == nil {
		return
	}
	start, end := slice.Args[1].Exact().Num().Int64(), slice.Args[2].Exact().Num().Int64()
	width := shape[len(shape)-1]
	if end-start == width && start%width != 0 {
		hint := fmt.Sprintf("row %d is [%d:%d]", start, start*width, (start+1)*width)
		s.failWith(hint, finding.Anchor, "%s takes parts of two rows of %d values", slice, width)
	}
}

// keepFrames has each tick end by storing the model's frame for the next.
func (l *lowering) keepFrames() {
	passed := l.passedModelEnd()
	for _, name := range slices.Sorted(maps.Keys(l.frames)) {
		frame := l.frames[name]
		l.Program.Act().Write(frame.last, l.atRest(name, frame.next, passed))
	}
}

// lowerPriming adds the two stages around the run that gives the reference's first frame.
func (l *lowering) lowerPriming() {
	reference := l.Contract.Reference
	if reference == nil {
		return
	}
	for _, source := range reference.Signals {
		field := finding.Path("reference.from_model", source.Name)
		signal := contract.RefPrefix + source.Name
		if l.signals[signal] == nil {
			const hint = "write joint_pos, joint_vel, anchor_quat, anchor_pos, anchor_lin_vel, anchor_ang_vel, " +
				"or a ref. signal of your own"
			failWith(hint, finding.UnknownName, field, "there is no signal %s", signal)
		}
		if l.frames[signal] == nil {
			fail(finding.Invalid, field, "has no effect: no formula uses %s", signal)
		}
	}
	if len(l.frames) == 0 {
		fail(finding.Invalid, "reference.from_model", "it names no signal")
	}
	l.keepFrames()
	isPrimed := &ir.Slot{Name: "is_primed", DType: ir.Bool, Shape: ir.Shape{1}}
	l.Program.Optional = append(l.Program.Optional, l.primingStage(), l.primeStage(isPrimed))
	l.Program.Observe().Checks = slices.Insert(l.Program.Observe().Checks, 0, ir.Check{
		Holds:   l.b.Read(ir.Observe, isPrimed),
		Subject: "the reference",
		Problem: ir.NotPrimed,
		Detail:  ": run the network once on the priming inputs, and give its outputs to prime",
	})
}

// primingStage gives the network's inputs for the priming run. They are zeros, unless the contract states them.
func (l *lowering) primingStage() *ir.Stage {
	stage := &ir.Stage{ID: ir.Priming}
	stated := contract.ByName(l.Contract.Reference.Priming)
	for _, input := range l.Program.Observe().Outputs {
		values := make([]float64, input.Port.Shape.Size())
		if given := stated[input.Port.Name]; given != nil {
			values = slices.Repeat(given.Values, len(values))
		}
		value := l.b.Const(input.Port.DType, input.Port.Shape, values)
		stage.Outputs = append(stage.Outputs, ir.Output{Port: input.Port, Value: value})
	}
	return stage
}

// primeStage stores the first frame of each signal, from the outputs of the priming run.
func (l *lowering) primeStage(isPrimed *ir.Slot) *ir.Stage {
	b := l.b
	stage := &ir.Stage{ID: ir.Prime}
	for _, name := range slices.Sorted(maps.Keys(l.outputPorts)) {
		port := l.outputPorts[name].Port
		stage.Inputs = append(stage.Inputs, port)
		stage.Checks = append(stage.Checks, l.finiteCheck(b.Input(ir.Prime, port), "output "+name))
	}
	var values []*ir.Node
	for _, name := range slices.Sorted(maps.Keys(l.frames)) {
		frame := l.frames[name]
		values = append(values, frame.primed.node)
		l.keepFinite(stage, frame.primed.node, "the model's "+name)
		stage.Write(frame.first, b.Reshape(frame.primed.node, frame.first.Shape...))
	}
	// A batch cannot refuse a step, so there a bad run must leave its environment unprimed.
	all := ir.Hinted(b.Concat(0, values...), "primed_frame")
	stage.Write(isPrimed, b.Apply(ir.IsFinite, b.Reduce(ir.Sum, all, 0)))
	return stage
}
