package explain

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (f *fitter) chunks() {
	chunk, target := f.contract().Action.Chunk, f.wrongTargets()
	if chunk == nil || len(target) == 0 && f.misfit == nil {
		return
	}
	f.chunkTiming(chunk)
	if len(target) == 0 || !f.wants(finding.ChunkWeights) {
		return
	}
	weighed := func(k, _ float64) candidate {
		heaviest := pb.Chunk_NEWEST
		if k > 0 {
			heaviest = pb.Chunk_OLDEST
		}
		return edit(finding.ChunkWeights, 1, func(c *pb.Contract) {
			c.Action.Chunk = &pb.Chunk{Horizon: chunk.Horizon, FirstRow: chunk.FirstRow, Mode: pb.Chunk_ENSEMBLE}
			c.Action.Chunk.K, c.Action.Chunk.Heaviest = math.Abs(k), heaviest
		}, "predictions are blended with the %s heaviest, and k = %.4g", contract.Word(heaviest), math.Abs(k))
	}
	start := f.nearest(target, weighed, [][2]float64{{-1.5}, {-0.4}, {-0.05}, {0.05}, {0.4}, {1.5}}...)
	f.offerPlainest(weighed, f.refine(target, weighed, start, [2]float64{1e-3, 0}))
}

func (f *fitter) chunkTiming(chunk *pb.Chunk) {
	tensors := f.actionTensors()
	output := tensors[0]
	for _, first := range []int{-1, 2, 3} {
		shifted := faults.OnInputs(ir.Act, faults.FromRow(first, int(chunk.Horizon)), tensors...)
		row := int(chunk.FirstRow) + first
		f.offer(rewire(finding.ChunkTiming, 1, shifted, "each chunk is played from its row %d", row))
	}
	// With several networks, the ticks that have outputs are not those of the chunks.
	if len(f.contract().Networks) > 0 {
		return
	}
	asked := slices.IndexFunc(f.ticks[1:], func(tick *trace.Tick) bool { return tick.Has("outputs") }) + 1
	intervals := []int{asked}
	// A log may hold a chunk on every tick, also where it was not taken.
	if asked == 1 && chunk.Mode == pb.Chunk_QUEUE {
		intervals = ir.Span(1, int(contract.PlayableRows(chunk))+1)
	}
	values, _ := f.ticks[0].Numbers("outputs", output)
	shape := contract.ByName(f.contract().Outputs)[output].Shape
	rows := int64(len(values)) / shape[len(shape)-1]
	kind := finding.ChunkTiming
	if chunk.Mode == pb.Chunk_ENSEMBLE {
		// Without a chunk for each tick there is nothing to blend.
		kind = finding.ChunkWeights
	}
	for _, interval := range intervals {
		if rows == chunk.Horizon {
			every := strings.TrimPrefix(ticks(interval), "a ")
			f.offer(edit(kind, 1, func(c *pb.Contract) {
				c.Action.Chunk = &pb.Chunk{Horizon: rows, FirstRow: chunk.FirstRow, Mode: pb.Chunk_QUEUE}
				c.Action.Chunk.ReplanTicks = int64(interval)
			}, "the network runs every %s, and its rows are played in turn", every))
			continue
		}
		f.offer(edit(finding.ChunkTiming, 1, func(c *pb.Contract) {
			c.Action.Chunk.Horizon, c.Action.Chunk.ReplanTicks = rows, min(chunk.ReplanTicks, 1)*int64(interval)
			contract.ByName(c.Outputs)[output].Shape[len(shape)-2] = rows
		}, "a chunk has %d rows, and the contract says %d", rows, chunk.Horizon))
	}
}
