package lower

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The further inputs of Act, where chunks are late.
const (
	// ChunkAge is how many ticks ago the output's observation was made, or -1 if there is no new output.
	ChunkAge = "chunk/age"
	// ChunkAsked is 1 if this tick's observation was given to the network.
	ChunkAsked = "chunk/asked"
)

func (l *lowering) lateInput(name string) *ir.Node {
	if l.outputPorts[name] == nil {
		port := &ir.Port{Name: name, DType: ir.Float32, Shape: ir.Shape{1}}
		l.outputPorts[name] = &outputPort{Port: port, stage: ir.Act}
	}
	return l.b.Input(ir.Act, l.outputPorts[name].Port)
}

// asWhenAsked computes a late chunk's rows from the values that were current when its observation was made.
func (l *lowering) asWhenAsked(n *ir.Node) *ir.Node {
	if l.action.whenAsked == nil {
		l.action.whenAsked = map[*ir.Node]*ir.Node{}
	}
	answers := map[*ir.Node]bool{}
	copier := &ir.Rebuilder{Builder: l.b}
	copyOf := func(n *ir.Node) *ir.Node {
		if l.action.whenAsked[n] == nil {
			l.action.whenAsked[n] = l.keptFromAsking(n)
		}
		return l.action.whenAsked[n]
	}
	for _, part := range ir.Order(n) {
		isOutput := part.Op == ir.Input && part.Stage() == ir.Act
		answers[part] = isOutput || slices.ContainsFunc(part.Args, func(arg *ir.Node) bool { return answers[arg] })
		if isOutput {
			l.action.whenAsked[part] = part
		} else if answers[part] {
			l.action.whenAsked[part] = copier.Like(part, lists.Map(part.Args, copyOf))
		}
	}
	return copyOf(n)
}

// keptFromAsking gives a value as it was on the tick whose observation the output answers.
func (l *lowering) keptFromAsking(now *ir.Node) *ir.Node {
	if now.Stage() <= ir.Bind {
		return now
	}
	b, size := l.b, now.Shape.Size()
	line := l.newDelayLine("when_asked", 1, b.Const(now.DType, ir.Shape{size}, make([]float64, size)))
	kept := b.Reshape(line.at(ir.Act, 1), now.Shape...)
	asksNow := b.Apply(ir.Less, b.Floats(0), l.lateInput(ChunkAsked))
	line.push(b.Apply(ir.Select, asksNow, now, kept))
	answersNow := b.Apply(ir.Equal, l.lateInput(ChunkAge), b.Floats(0))
	return b.Apply(ir.Select, answersNow, now, kept)
}

// rowWeights gives the weight of each row. A row is played when its chunk is as old as its index.
func (l *lowering) rowWeights(chunk *pb.Chunk) *ir.Node {
	weights := make([]float64, contract.PlayableRows(chunk))
	for age := range weights {
		fromHeaviest := age
		if chunk.Heaviest == pb.Chunk_OLDEST {
			fromHeaviest = len(weights) - 1 - age
		}
		weights[age] = math.Exp(-chunk.K * float64(fromHeaviest))
	}
	return ir.Named(l.b.Const(ir.Float32, ir.Shape{len(weights), 1}, weights), "row_weights")
}

// playChunks keeps, for each of the next ticks, a weighted sum of its rows and the sum of their weights. A weight of
// 0, and never a value, marks a tick that has no row. A queue is the case in which a new chunk replaces the sums.
func (l *lowering) playChunks(name string, rows *ir.Node, of kind) *ir.Node {
	b, chunk := l.b, l.Contract.Action.Chunk
	if l.LateChunks {
		rows = l.asWhenAsked(rows)
	}
	rows = ir.Hinted(b.Apply(ir.Mul, rows, l.rowWeights(chunk)), "weighted_"+name)
	if l.LateChunks {
		rows = l.withoutStaleRows(rows)
	}
	var played *ir.Node
	// A queue that is on time always has a row.
	if chunk.Mode == pb.Chunk_QUEUE && !l.LateChunks {
		played = l.accumulate("queued_"+name, rows, of)
	} else {
		weight := l.weightOfRows()
		played = b.Apply(ir.Div, l.accumulate(strings.TrimSuffix(name, "s")+"_sums", rows, of), weight)
	}
	switch {
	case of == truths:
		return b.Apply(ir.Less, b.Floats(0.5), played)
	case of == quaternion && chunk.Mode == pb.Chunk_ENSEMBLE:
		ir.Hinted(played, "mean_of_"+name)
		return l.call("normalize", played, ir.Hinted(l.call("squared_length", played), name+"_squares"))
	}
	return played
}

// weightOfRows gives the sum of the weights of the rows for this tick.
func (l *lowering) weightOfRows() *ir.Node {
	if l.action.weightSum != nil {
		return l.action.weightSum
	}
	weights := l.rowWeights(l.Contract.Action.Chunk)
	if l.LateChunks {
		weights = l.withoutStaleRows(weights)
	}
	l.action.weightSum = l.accumulate("weight_sums", weights, numbers)
	if l.LateChunks {
		l.Program.Act().Checks = append(l.Program.Act().Checks, ir.Check{
			Holds:   l.b.Apply(ir.Less, l.b.Floats(0), l.action.weightSum),
			Subject: "the network",
			Problem: ir.Late,
			Detail:  ": its last chunk has run out",
		})
	}
	return l.action.weightSum
}

// onSameSide negates the quaternions that point away from the sums that they are added to. Both signs stand for one
// rotation, and would cancel.
func (l *lowering) onSameSide(quaternions, sums *ir.Node) *ir.Node {
	b := l.b
	agreement := ir.Hinted(b.Reduce(ir.Sum, b.Apply(ir.Mul, quaternions, sums), 1), "agreement")
	pointsAway := ir.Hinted(b.Apply(ir.Less, agreement, b.Floats(0)), "points_away")
	return ir.Hinted(b.Apply(ir.Select, pointsAway, b.Apply(ir.Neg, quaternions), quaternions), "on_same_side")
}

// accumulate keeps a row for each of the next ticks in a slot, takes in those that have arrived, and gives this tick's.
func (l *lowering) accumulate(name string, arrived *ir.Node, of kind) *ir.Node {
	b := l.b
	horizon, width := arrived.Shape[0], arrived.Shape[1]
	isEnsemble := l.Contract.Action.Chunk.Mode == pb.Chunk_ENSEMBLE
	slot := &ir.Slot{Name: name, DType: ir.Float32, Shape: arrived.Shape, Lasts: true}
	// An episode's first chunk replaces all of a queue that is on time.
	if isEnsemble || l.LateChunks {
		slot.Initial = make([]float64, arrived.Shape.Size())
	}
	kept, all := b.Read(ir.Act, slot), arrived
	if isEnsemble && of == quaternion {
		all = l.onSameSide(all, kept)
	}
	if isEnsemble {
		all = b.Apply(ir.Add, kept, all)
	}
	if _, isNew := l.newOutput(l.Contract.Action.Output); isNew != nil {
		all = b.Apply(ir.Select, isNew, all, kept)
	}
	l.keepFinite(l.Program.Act(), ir.Named(all, "all_"+name), "the chunk")
	next := b.Reshape(l.zeros(width), 1, width)
	if horizon > 1 {
		next = b.Concat(0, b.Pick(all, 0, ir.Span(1, horizon)...), next)
	}
	l.Program.Act().Write(slot, next)
	return b.Flatten(ir.Hinted(b.Pick(all, 0, 0), "first_of_"+name))
}

// scheduleChunks decides on which ticks Act takes a new chunk from the sole network. The slot Due is state, so that
// a caller knows before the tick.
func (l *lowering) scheduleChunks(n *network) {
	b := l.b
	every := int(contract.ReplanTicks(l.Contract))
	n.Due = &ir.Slot{Name: "network_due", DType: ir.Bool, Shape: ir.Shape{1}, Lasts: true, Initial: []float64{1}}
	next := b.Truth(true)
	if l.LateChunks {
		n.due = b.Apply(ir.LessEqual, b.Floats(0), l.lateInput(ChunkAge))
		l.lateInput(ChunkAsked) // the caller gives it whether or not the program reads it
	} else if every > 1 {
		n.due = b.Read(ir.Observe, n.Due)
		nextTick := b.Apply(ir.Add, l.tick(ir.Act), b.Ints(1))
		next = b.Apply(ir.Equal, b.Apply(ir.Mod, nextTick, b.Ints(every)), b.Ints(0))
	}
	l.Program.Act().Write(n.Due, next)
}

// withoutStaleRows moves the rows up by the chunk's age, and fills the end with zeros. It shifts by each binary
// digit of the age in turn.
func (l *lowering) withoutStaleRows(rows *ir.Node) *ir.Node {
	b := l.b
	horizon, width := rows.Shape[0], rows.Shape[1]
	left := b.Apply(ir.Min, l.lateInput(ChunkAge), b.Floats(float64(horizon)))
	highestDigit := 1 << (bits.Len(uint(horizon)) - 1)
	for shift := highestDigit; shift > 0; shift /= 2 {
		moved := b.Reshape(l.zeros(shift*width), shift, width)
		if shift < horizon {
			moved = b.Concat(0, b.Pick(rows, 0, ir.Span(shift, horizon)...), moved)
		}
		by := b.Floats(float64(shift))
		applies := b.Apply(ir.LessEqual, by, left)
		rows = b.Apply(ir.Select, applies, moved, rows)
		left = b.Apply(ir.Select, applies, b.Apply(ir.Sub, left, by), left)
	}
	return rows
}
