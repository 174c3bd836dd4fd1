package lower

import (
	"math"
	"math/bits"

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

// whenAsked gives a value as it was on the tick whose observation the output answers.
func (l *lowering) whenAsked(now *ir.Node) *ir.Node {
	if !l.LateChunks {
		return now
	}
	b := l.b
	line := l.newDelayLine("when_asked", 1, l.zeros(now.Shape.Size()))
	kept := line.at(ir.Act, 1)
	asksNow := b.Apply(ir.Less, b.Floats(0), l.lateInput(ChunkAsked))
	line.push(b.Apply(ir.Select, asksNow, now, kept))
	answersNow := b.Apply(ir.Equal, l.lateInput(ChunkAge), b.Floats(0))
	return b.Apply(ir.Select, answersNow, now, kept)
}

// rowWeights gives the weight of each row. A row is played when its chunk is as old as its index.
func (l *lowering) rowWeights(chunk *pb.Chunk) *ir.Node {
	weights := make([]float64, chunk.Horizon)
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
func (l *lowering) playChunks(rows *ir.Node) *ir.Node {
	b, chunk := l.b, l.Contract.Action.Chunk
	weights := l.rowWeights(chunk)
	rows = ir.Hinted(b.Apply(ir.Mul, rows, weights), "weighted_rows")
	if l.LateChunks {
		rows = l.withoutStaleRows(rows)
		weights = l.withoutStaleRows(weights)
	}
	// A queue that is on time always has a row.
	if chunk.Mode == pb.Chunk_QUEUE && !l.LateChunks {
		return l.accumulate("queued_rows", rows)
	}
	weight := l.accumulate("weight_sums", weights)
	if l.LateChunks {
		l.Program.Act().Checks = append(l.Program.Act().Checks, ir.Check{
			Holds:   b.Apply(ir.Less, b.Floats(0), weight),
			Subject: "the network",
			Problem: ir.Late,
			Detail:  ": its last chunk has run out",
		})
	}
	return b.Apply(ir.Div, l.accumulate("row_sums", rows), weight)
}

// accumulate keeps a row for each of the next ticks in a slot, takes in those that have arrived, and gives this tick's.
func (l *lowering) accumulate(name string, arrived *ir.Node) *ir.Node {
	b := l.b
	horizon, width := arrived.Shape[0], arrived.Shape[1]
	isEnsemble := l.Contract.Action.Chunk.Mode == pb.Chunk_ENSEMBLE
	slot := &ir.Slot{Name: name, DType: ir.Float32, Shape: arrived.Shape, Lasts: true}
	// An episode's first chunk replaces all of a queue that is on time.
	if isEnsemble || l.LateChunks {
		slot.Initial = make([]float64, arrived.Shape.Size())
	}
	kept, all := b.Read(ir.Act, slot), arrived
	if isEnsemble {
		all = b.Apply(ir.Add, kept, all)
	}
	if l.takesOutputs != nil {
		all = b.Apply(ir.Select, l.takesOutputs, all, kept)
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
