package lower

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// warmUp gives the stage that takes the ticks before a reset, and has each episode need at least so many of them.
func (l *lowering) warmUp(ticks int) *ir.Stage {
	if l.memory.earlier == nil {
		l.memory.earlier = l.newSensors(ir.WarmUp)
		l.Program.Optional = append([]*ir.Stage{{ID: ir.WarmUp}}, l.Program.Optional...)
	}
	l.WarmUpTicks = max(l.WarmUpTicks, ticks)
	return l.Program.Stage(ir.WarmUp)
}

// writeBeforeEpisode has WarmUp give a slot a value. Once the episode has begun it leaves the slot as it is, as the
// environments of a batch are warmed up together and reset apart.
func (l *lowering) writeBeforeEpisode(slot *ir.Slot, next *ir.Node) {
	next = l.b.Apply(ir.Select, l.before(ir.WarmUp, 1), next, l.b.Read(ir.WarmUp, slot))
	l.Program.Stage(ir.WarmUp).Write(slot, ir.Hinted(next, "warm_"+slot.Name))
}

// startBeforeReset has WarmUp fill a line with a value of the earlier ticks. field is blamed if it has none then.
func (d *delayLine) startBeforeReset(now *ir.Node, field string) {
	depth, width := d.slot.Shape[0], d.slot.Shape[1]
	stage := d.warmUp(depth)
	frame := d.beforeReset(now, field)
	d.keepFinite(stage, frame, "a frame of "+d.slot.Name)
	window := d.b.Concat(0, d.b.Read(ir.WarmUp, d.slot), d.b.Reshape(frame, 1, width))
	ir.Hinted(window, d.slot.Name+"_extended")
	d.writeBeforeEpisode(d.slot, ir.Hinted(d.b.Pick(window, 0, ir.Span(1, depth+1)...), "shifted_"+d.slot.Name))
}

// beforeReset computes a value of Observe from the signals that WarmUp takes.
func (l *lowering) beforeReset(now *ir.Node, field string) *ir.Node {
	replace := func(n *ir.Node, _ []*ir.Node) *ir.Node {
		if n.Stage() < ir.Observe {
			return n
		}
		if n.Op != ir.Input && n.Op != ir.Read {
			return nil
		}
		signal := l.readingBehind(n)
		if signal == nil {
			failWith("give such a term a fill_value of its own", finding.HistoryFill, field,
				"the term depends on %s, which has no value before the reset", leafName(n))
		}
		return l.memory.earlier.raw(signal)
	}
	return (&ir.Rebuilder{Builder: l.b, Stage: ir.WarmUp, Replace: replace}).Copy(now)
}

// readingBehind gives the signal that a leaf reads, or nil unless the caller has it before an episode too.
func (l *lowering) readingBehind(leaf *ir.Node) *pb.Signal {
	if leaf.Op != ir.Input || leaf.Stage() != ir.Observe {
		return nil
	}
	signal := l.signals[leaf.Port.Name]
	if signal.GetRandom() != pb.Signal_RANDOM_UNSTATED || strings.HasPrefix(signal.GetName(), "ref.") {
		return nil
	}
	return signal
}

func leafName(leaf *ir.Node) string {
	if leaf.Op == ir.Input {
		return leaf.Port.Name
	}
	return fmt.Sprintf("the controller's own state (%s)", leaf.Slot.Name)
}

// declareWarmUp completes the stage WarmUp, if there is one, and has Observe wait for it.
func (l *lowering) declareWarmUp() {
	earlier, b := l.memory.earlier, l.b
	if earlier == nil {
		return
	}
	for name := range earlier.ports {
		earlier.jointsRead[name] = l.observed.jointsRead[name]
	}
	earlier.declare(l.Program.Stage(ir.WarmUp))
	count := &ir.Slot{Name: "warm_up_ticks", DType: ir.Int64, Shape: ir.Shape{1}, Lasts: true, Initial: []float64{0}}
	l.writeBeforeEpisode(count, ir.Hinted(b.Apply(ir.Add, b.Read(ir.WarmUp, count), b.Ints(1)), "next_warm_up_ticks"))
	isWarm := ir.Hinted(b.Apply(ir.LessEqual, b.Ints(l.WarmUpTicks), b.Read(ir.Observe, count)), "is_warm")
	observe := l.Program.Observe()
	observe.Checks = append(observe.Checks, ir.Check{
		Holds:   isWarm,
		Subject: "the history",
		Problem: ir.NotWarm,
		Detail:  fmt.Sprintf(": it needs %d", l.WarmUpTicks),
	})
}
