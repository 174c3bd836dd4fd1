package lower

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Once playback has passed the last frame of a motion, that frame's pose holds, at rest. Until then, a
// look-ahead row past the end is the last frame with its velocities, which is what trainers show a policy.

// atRest gives the values of a reference's signal, given whether playback has passed the end.
func (l *lowering) atRest(signal string, values, passed *ir.Node) *ir.Node {
	if !contract.IsMotion(l.signals[signal]) {
		return values
	}
	return ir.Hinted(l.b.Apply(ir.Select, passed, l.b.Floats(0), values), signal+"_or_rest")
}

// passedClipEnd compares the tick with the time of the frame that it was given. Only past the end does that lag.
func (l *lowering) passedClipEnd(frameTime *ir.Node) *ir.Node {
	b := l.b
	frame := b.Apply(ir.Div, frameTime, b.Floats(contract.Float(l.dt)))
	lag := ir.Hinted(b.Apply(ir.Sub, b.Apply(ir.Cast, l.tick(ir.Follow)), frame), "ticks_past_frame")
	return ir.Named(b.Apply(ir.Less, b.Floats(0.5), lag), "past_the_end")
}

// passedModelEnd reports whether the frame that the model gives on this tick lies past its motion's end.
// A contract does not know the motion's length. But a model answers every later index with its last frame,
// so the end has passed once the index has moved on by a whole frame, and no value of the frame has changed.
func (l *lowering) passedModelEnd() *ir.Node {
	b := l.b
	var first, given, asked []*ir.Node
	var hasPose, hasMotion bool
	for _, name := range slices.Sorted(maps.Keys(l.frames)) {
		first = append(first, b.Flatten(b.Read(ir.Observe, l.frames[name].first)))
		given = append(given, b.Flatten(l.frames[name].next))
		hasMotion = hasMotion || contract.IsMotion(l.signals[name])
		hasPose = hasPose || !contract.IsMotion(l.signals[name])
	}
	priming := contract.ByName(l.Contract.Reference.Priming)
	for _, input := range l.Program.Observe().Outputs {
		if start := priming[input.Port.Name]; start != nil {
			asked = append(asked, b.Apply(ir.Sub, b.Flatten(input.Value), b.Floats(start.Values...)))
		}
	}
	// Velocities alone may stay the same in the middle of a motion.
	if !hasPose || !hasMotion || asked == nil {
		return b.Truth(false)
	}
	largestChange := func(now, before *ir.Node) *ir.Node {
		return b.Reduce(ir.Greatest, b.Apply(ir.Abs, b.Apply(ir.Sub, now, before)), 0)
	}

	frame := ir.Hinted(b.Concat(0, given...), "model_frame")
	lastFrame := l.newDelayLine("last_model_frame", 1, ir.Hinted(b.Concat(0, first...), "first_model_frame"))
	lastFrame.push(frame)
	repeats := b.Apply(ir.LessEqual, largestChange(frame, lastFrame.at(ir.Act, 1)), b.Floats(0))
	ir.Named(repeats, "frame_repeats")

	index := b.Concat(0, asked...)
	firstAsked := l.newDelayLine("frame_first_asked_at", 1, l.zeros(index.Shape.Size()))
	since := firstAsked.at(ir.Act, 1)
	firstAsked.push(b.Apply(ir.Select, repeats, since, index))
	movedOn := b.Apply(ir.LessEqual, b.Floats(1), largestChange(index, since))
	return ir.Named(b.Apply(ir.And, repeats, movedOn), "past_the_end")
}

// WithMovingEnd gives a controller for which the last frame of the model's motion holds with its velocities, as
// it does in the exporters' own controllers. It is for judging their logs, and has no priming inputs.
func WithMovingEnd(c *pb.Contract, features ...Feature) (*Controller, finding.List) {
	c = proto.CloneOf(c)
	c.Reference.Priming = nil // without an index, nothing shows the end
	return Lower(c, ForLoops, features...)
}
