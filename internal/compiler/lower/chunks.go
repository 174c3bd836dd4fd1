package lower

import (
	"math"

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
		l.outputPorts[name] = &ir.Port{Name: name, DType: ir.Float32, Shape: ir.Shape{1}}
	}
	return l.b.Input(ir.Act, l.outputPorts[name])
}

// whenAsked gives a value as it was on the tick whose observation the output answers.
func (l *lowering) whenAsked(now *ir.Node) *ir.Node {
	if !l.LateChunks {
		return now
	}
	b, line := l.b, l.newDelayLine("when_asked", 1, l.zeros(now.Shape.Size()))
	line.push(b.Apply(ir.Select, b.Apply(ir.Less, b.Floats(0), l.lateInput(ChunkAsked)), now, line.at(ir.Act, 1)))
	return b.Apply(ir.Select, b.Apply(ir.Equal, l.lateInput(ChunkAge), b.Floats(0)), now, line.at(ir.Act, 1))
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

// playChunks keeps, for each of the next ticks, a weighted sum of its rows and the sum of their weights. A weight of 0, and never a
// value, marks a tick that has no row. A queue is the case in which a new chunk replaces the sums.
func (l *lowering) playChunks(rows *ir.Node) *ir.Node {
	b, chunk, horizon := l.b, l.Contract.Action.Chunk, rows.Shape[0]
	weights := l.rowWeights(chunk)
	rows = b.Apply(ir.Mul, rows, weights)
	if l.scheduleNetwork(); l.LateChunks {
		rows, weights = l.withoutStaleRows(rows), l.withoutStaleRows(weights)
	}
	accumulate := func(name string, arrived *ir.Node) *ir.Node {
		slot := &ir.Slot{Name: name, DType: ir.Float32, Shape: arrived.Shape, Lasts: true}
		// An episode's first chunk replaces all of a queue that is on time.
		if chunk.Mode == pb.Chunk_ENSEMBLE || l.LateChunks {
			slot.Initial = make([]float64, arrived.Shape.Size())
		}
		kept := b.Read(ir.Act, slot)
		if chunk.Mode == pb.Chunk_ENSEMBLE {
			arrived = b.Apply(ir.Add, kept, arrived)
		}
		if l.takesOutputs != nil {
			arrived = b.Apply(ir.Select, l.takesOutputs, arrived, kept)
		}
		l.keepFinite(l.Program.Act, ir.Named(arrived, "all_"+name), "the chunk")
		next := b.Reshape(l.zeros(arrived.Shape[1]), 1, arrived.Shape[1])
		if horizon > 1 {
			next = b.Concat(0, b.Pick(arrived, 0, ir.Span(1, horizon)...), next)
		}
		l.Program.Act.Writes = append(l.Program.Act.Writes, ir.Write{Slot: slot, Value: next})
		return b.Flatten(b.Pick(arrived, 0, 0))
	}
	// A queue that is on time always has a row.
	if chunk.Mode == pb.Chunk_QUEUE && !l.LateChunks {
		return accumulate("queued_rows", rows)
	}
	weight := accumulate("weight_sums", weights)
	if l.LateChunks {
		l.Program.Act.Checks = append(l.Program.Act.Checks, ir.Check{Holds: b.Apply(ir.Less, b.Floats(0), weight), Subject: "the network", Problem: ir.Late, Detail: ": its last chunk has run out"})
	}
	return b.Apply(ir.Div, accumulate("row_sums", rows), weight)
}

func (l *lowering) scheduleNetwork() {
	b, every := l.b, int(contract.ReplanTicks(l.Contract))
	l.NetworkDue = &ir.Slot{Name: "network_due", DType: ir.Bool, Shape: ir.Shape{1}, Lasts: true, Initial: []float64{1}}
	next := b.Const(ir.Bool, ir.Shape{1}, []float64{1})
	if l.LateChunks {
		l.takesOutputs = b.Apply(ir.LessEqual, b.Floats(0), l.lateInput(ChunkAge))
		l.lateInput(ChunkAsked)
	} else if every > 1 {
		l.takesOutputs = b.Read(ir.Act, l.NetworkDue)
		next = b.Apply(ir.Equal, b.Apply(ir.Mod, b.Apply(ir.Add, l.tick(ir.Act), b.Ints(1)), b.Ints(every)), b.Ints(0))
	}
	l.Program.Act.Writes = append(l.Program.Act.Writes, ir.Write{Slot: l.NetworkDue, Value: next})
}

// withoutStaleRows moves the rows up by the chunk's age, and fills the end with zeros. It shifts by each binary digit in turn.
func (l *lowering) withoutStaleRows(rows *ir.Node) *ir.Node {
	b, horizon := l.b, rows.Shape[0]
	left, shift := b.Apply(ir.Min, l.lateInput(ChunkAge), b.Floats(float64(horizon))), 1
	for 2*shift <= horizon {
		shift *= 2
	}
	for ; shift > 0; shift /= 2 {
		moved := b.Reshape(l.zeros(shift*rows.Shape[1]), shift, rows.Shape[1])
		if shift < horizon {
			moved = b.Concat(0, b.Pick(rows, 0, ir.Span(shift, horizon)...), moved)
		}
		by := b.Floats(float64(shift))
		applies := b.Apply(ir.LessEqual, by, left)
		rows, left = b.Apply(ir.Select, applies, moved, rows), b.Apply(ir.Select, applies, b.Apply(ir.Sub, left, by), left)
	}
	return rows
}
