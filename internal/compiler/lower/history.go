package lower

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// memory is what lowering keeps for histories, and for formulas that look back. Its zero value is ready for use.
type memory struct {
	// earlier reads the signals of the stage WarmUp. It is nil if the program has none.
	earlier *sensors
	// isNew holds on a controller's very first tick.
	isNew *ir.Node
	// recalled has the results of the functions that look back, so that equal calls share their state.
	recalled map[recollection]*ir.Node
	// pending records the values that formulas recalled before the tick had computed them.
	pending []func()
}

// recording is a vector that is to be kept in a history.
type recording struct {
	*pb.History
	// name is that of the vector, owner that of the tensor it goes into, and field the history's path in the source.
	name, owner, field string
	now                *ir.Node
	// fill is the value of the history's fill_value, or nil.
	fill *ir.Node
}

// record keeps a history, and gives its frames as one vector.
func (l *lowering) record(r recording) *ir.Node {
	ages := contract.Ages(r.History)
	fill := l.fillOf(r)
	repeatsFirst := fill == r.now && r.fill == nil
	now := r.now
	if r.SkipTicks > 0 && !repeatsFirst {
		now = l.b.Apply(ir.Select, l.isSkipped(r), l.atReset(fill, r.name+"_fill"), now)
		ir.Named(now, r.name+"_recorded")
	}
	frames := now
	if depth := slices.Max(ages); depth > 0 {
		line := l.newDelayLine(r.name+"_history", depth, fill)
		// A term may be in several inputs, and in the noisy twin of each.
		line.slot.Hint = r.owner + "_" + line.slot.Name
		switch {
		case r.KeepOnReset:
			line.outliveResets()
		case l.needsWarmUp(r):
			line.startBeforeReset(now, r.field+".fill")
		case r.SkipTicks > 0 && repeatsFirst:
			line.restarts = ir.Hinted(l.before(ir.Observe, int(r.SkipTicks)+1), "history_restarts")
		}
		frames = line.frames(now, ages)
	}
	if r.Fill == pb.History_ZEROS_THEN_FIRST_FRAME {
		ir.Hinted(frames, r.name+"_frames")
		frames = l.b.Apply(ir.Select, l.before(ir.Observe, 1), l.framesOnReset(r, ages), frames)
		ir.Hinted(frames, r.name+"_seen")
	}
	return frames
}

// fillOf gives what a history's line starts from.
func (l *lowering) fillOf(r recording) *ir.Node {
	switch {
	case r.fill != nil:
		return r.fill
	case r.Fill == pb.History_ZEROS, l.needsWarmUp(r):
		return l.zeros(r.now.Shape.Size())
	}
	return r.now
}

// needsWarmUp reports whether a history starts from readings that the caller gives. A simulator has no ticks before
// a reset, so in training the robot is taken to have been at rest.
func (l *lowering) needsWarmUp(r recording) bool {
	return r.Fill == pb.History_BEFORE_RESET && l.trainer == nil && r.now.Stage() >= ir.Observe
}

func (l *lowering) isSkipped(r recording) *ir.Node {
	return ir.Hinted(l.before(ir.Observe, int(r.SkipTicks)), "is_skipped")
}

// framesOnReset gives zeros for each frame but the reset tick's own.
func (l *lowering) framesOnReset(r recording, ages []int) *ir.Node {
	width := r.now.Shape.Size()
	if r.SkipTicks > 0 || slices.Min(ages) > 0 {
		return l.zeros(len(ages) * width)
	}
	parts := []*ir.Node{r.now, l.zeros((len(ages) - 1) * width)}
	if ages[0] > 0 {
		slices.Reverse(parts)
	}
	return ir.Hinted(l.b.Concat(0, parts...), r.name+"_on_reset")
}

// outliveResets leaves a line as it is at a reset, and has it filled only when the controller is new.
func (d *delayLine) outliveResets() {
	d.slot.Initial = nil
	if value, isSplat := d.fill.Splat(); isSplat && value == 0 {
		return
	}
	if d.memory.isNew == nil {
		slot := &ir.Slot{Name: "has_ticked", DType: ir.Bool, Shape: ir.Shape{1}, Lasts: true}
		d.Program.Act().Write(slot, d.b.Truth(true))
		d.memory.isNew = ir.Named(d.b.Apply(ir.Not, d.b.Read(ir.Observe, slot)), "is_new")
	}
	d.isEmpty = d.memory.isNew
}

// shareHistory reports whether two neighbouring pieces are laid out as one history. With tensors that is quicker
// even where their frames must then be sorted by term.
func (l *lowering) shareHistory(a, b piece) bool {
	first, second := a.terms[0], b.terms[0]
	if first.History.GetLayout() == pb.History_PER_TERM {
		return l.style == ForTensors && shareLine(a, b)
	}
	return !second.NewBlock && contract.Interleave(first.History, second.History)
}

// shareLine reports whether two pieces of one history can be kept in one delay line.
func shareLine(a, b piece) bool {
	first, second := a.terms[0], b.terms[0]
	return !first.hasFrames && !second.hasFrames && proto.Equal(first.History, second.History)
}

// withHistory lays the pieces of one history out frame by frame.
func (l *lowering) withHistory(pieces []piece) piece {
	history := pieces[0].terms[0].History
	if history == nil {
		return l.join(pieces)
	}
	ages := contract.Ages(history)
	var out piece
	var columns []*ir.Node
	var blocks []Block
	width := 0
	for _, run := range runs(pieces, shareLine) {
		frame := l.join(run)
		frames := l.framesOf(frame)
		columns = append(columns, frames)
		out.terms = append(out.terms, frame.terms...)
		blocks = append(blocks, shifted(frame.blocks, width)...)
		width += frames.Shape.Size() / len(ages)
	}
	out.node = l.sideBySide(columns, len(ages))
	for i, age := range ages {
		for _, block := range shifted(blocks, i*width) {
			block.Age = age
			out.blocks = append(out.blocks, block)
		}
	}
	return out
}

// sideBySide joins vectors that each have the same number of frames, frame by frame.
func (l *lowering) sideBySide(columns []*ir.Node, frames int) *ir.Node {
	if len(columns) == 1 {
		return columns[0]
	}
	for i, column := range columns {
		columns[i] = l.b.Reshape(column, frames, column.Shape.Size()/frames)
	}
	return l.b.Flatten(ir.Hinted(l.b.Concat(1, columns...), "frames"))
}

// framesOf records a piece, unless its formula has read the frames itself.
func (l *lowering) framesOf(frame piece) *ir.Node {
	first := frame.terms[0]
	if first.hasFrames {
		return frame.node
	}
	r := recording{
		History: first.History,
		name:    first.Name,
		owner:   first.input,
		field:   first.Field + ".history",
		now:     frame.node,
	}
	if len(frame.terms) > 1 {
		r.name = ir.Named(frame.node, "frame").Name
		// The same frame often has a second history, which does hold this tick.
		if r.NewestAge > 0 {
			r.name = "past_" + r.name
		}
	}
	if first.fill != nil {
		var parts []*ir.Node
		for _, block := range frame.blocks {
			parts = append(parts, l.b.Pick(block.fill, 0, ir.Span(block.Row*block.Width, (block.Row+1)*block.Width)...))
		}
		r.fill = ir.Hinted(l.b.Concat(0, parts...), r.name+"_fill")
	}
	if l.needsWarmUp(r) {
		l.checkKnownBeforeReset(frame.terms)
	}
	frames := l.record(r)
	order := strings.ReplaceAll(contract.Word(r.Order), "_", " ")
	if r.Frames > 1 {
		frames.Note = fmt.Sprintf("%s: %d frames, %s", r.name, r.Frames, order)
	}
	return frames
}

// checkKnownBeforeReset blames the very term that has no value there, and not the first of its frame.
func (l *lowering) checkKnownBeforeReset(terms []*Term) {
	l.warmUp(0)
	for _, term := range terms {
		l.beforeReset(term.node, term.Field+".history.fill")
	}
}

// fillValue computes the fill_value of the scope's history, to stand in for a value. It is nil if there is none.
func (s *scope) fillValue(x value) *ir.Node {
	if s.history.GetFillValue() == "" {
		return nil
	}
	history, field := s.history, s.field
	s.history, s.field = nil, s.historyField+".fill_value"
	fill := s.standIn(x, s.evaluate(history.FillValue))
	s.history, s.field = history, field
	return fill
}
