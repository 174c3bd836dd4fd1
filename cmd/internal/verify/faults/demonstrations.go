package faults

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (c *catalogue) inChunk(description string, edit func(*pb.Chunk)) {
	if c.Contract.Action.Chunk != nil {
		c.inContract(description, func(edited *pb.Contract) { edit(edited.Action.Chunk) })
	}
}

func chunkWeights(c *catalogue) {
	c.inChunk("the other end of the ensemble weighs most", func(chunk *pb.Chunk) {
		if chunk.K > 0 {
			chunk.Heaviest = theOther(chunk.Heaviest, pb.Chunk_OLDEST, pb.Chunk_NEWEST)
		}
	})
	chunk := c.Contract.Action.Chunk
	if chunk.GetMode() == pb.Chunk_ENSEMBLE && chunk.Horizon > 1 && chunk.FirstRow == 0 {
		c.offer(Change{
			Description: "predictions that hold an exact zero are dropped, as ACT's own loop drops them",
			Rewire:      OnInputs(ir.Act, withoutZeros(chunk), actionTensors(c.Contract)...),
			Edit: func(edited *pb.Contract) {
				edited.Action.Chunk = &pb.Chunk{Horizon: chunk.Horizon, Mode: pb.Chunk_QUEUE, ReplanTicks: 1}
			},
		})
	}
	c.inChunk("all predictions weigh alike", func(chunk *pb.Chunk) { chunk.K, chunk.Heaviest = 0, 0 })
	c.inChunk("chunks are blended on one side only", func(chunk *pb.Chunk) {
		if chunk.Mode == pb.Chunk_QUEUE {
			chunk.Mode, chunk.ReplanTicks = pb.Chunk_ENSEMBLE, 0
		} else {
			chunk.Mode, chunk.ReplanTicks = pb.Chunk_QUEUE, 1
		}
		chunk.K, chunk.Heaviest = 0, 0
	})
}

func chunkTiming(c *catalogue) {
	for _, more := range []int64{-1, 1} {
		c.inChunk("the network runs at another interval", func(chunk *pb.Chunk) { chunk.ReplanTicks += more })
	}
	c.inChunk("each chunk is played from its row 0", func(chunk *pb.Chunk) { chunk.FirstRow = 0 })
	if chunk := c.Contract.Action.Chunk; chunk.GetHorizon() > 1 {
		description := "each chunk is played from its second row"
		if chunk.FirstRow > 0 {
			description = fmt.Sprintf("each chunk is played from its row %d", chunk.FirstRow+1)
		}
		c.inProgram(description, OnInputs(ir.Act, FromRow(1, int(chunk.Horizon)), actionTensors(c.Contract)...))
	}
	if action := c.Contract.Action; action.Chunk != nil && len(action.FromRow) > 0 {
		c.inContract("each row is converted with the signals of its own tick, and not with those of the run",
			convertWhenPlayed)
	}
}

func actionTensors(c *pb.Contract) []string { return contract.OutputTensors(c, c.Action.Output) }

// convertWhenPlayed turns the values of action.from_row into plain ones, which see the row of the tick.
func convertWhenPlayed(edited *pb.Contract) {
	action := edited.Action
	fromRow := contract.ByName(action.FromRow)
	rewrite := func(text *string) {
		*text = parse("%s", *text).Rewrite(func(part *formula.Expr) *formula.Expr {
			if part.Kind == formula.Field && part.Args[0].String() == "action" && fromRow[part.Text] != nil {
				return parse("played_%s", part.Text)
			}
			return nil
		}).String()
	}
	for _, named := range action.FromRow {
		edited.Values = append(edited.Values, &pb.NamedFormula{Name: "played_" + named.Name, Formula: named.Formula})
	}
	action.FromRow = nil
	for _, named := range slices.Concat(edited.Values, action.Channels) {
		rewrite(&named.Formula)
	}
}

// FromRow has a chunk start at another row. Its ends repeat.
func FromRow(first, horizon int) Transform {
	return func(w Wiring, _ *ir.Stage, chunk *ir.Node) *ir.Node {
		rows := lists.Map(ir.Span(first, first+horizon), func(row int) int { return min(max(row, 0), horizon-1) })
		return w.b.Flatten(w.b.Pick(w.b.Reshape(chunk, horizon, chunk.Shape.Size()/horizon), 0, rows...))
	}
}

// withoutZeros is ACT's ensemble: a row that holds a zero counts as missing, and the rest weigh by their rank. Row 0 of
// the result is the blend.
func withoutZeros(chunk *pb.Chunk) Transform {
	k, horizon := chunk.K, int(chunk.Horizon)
	if chunk.Heaviest == pb.Chunk_OLDEST {
		k = -k
	}
	return func(w Wiring, stage *ir.Stage, flat *ir.Node) *ir.Node {
		b := w.b
		rows := b.Reshape(flat, horizon, flat.Shape.Size()/horizon)
		isZero := b.Apply(ir.Cast, b.Apply(ir.Equal, rows, b.Floats(0)))
		valid := b.Apply(ir.Sub, b.Floats(1), b.Reduce(ir.Greatest, isZero, 1))
		// total sums what each chunk so far has for a tick, and moves its rows up by one for the next.
		total := func(added *ir.Node) *ir.Node {
			return w.remember(stage, added, FromZero, func(last *ir.Node) (_, _ *ir.Node) {
				sum := b.Apply(ir.Add, last, added)
				later := b.Pick(sum, 0, ir.Span(1, horizon)...)
				empty := b.Apply(ir.Mul, b.Pick(sum, 0, 0), b.Floats(0))
				return sum, b.Concat(0, later, empty)
			})
		}
		weights := b.Apply(ir.Mul, valid, b.Apply(ir.Exp, b.Apply(ir.Mul, total(valid), b.Floats(k))))
		weighted := total(b.Apply(ir.Mul, rows, weights))
		return b.Flatten(b.Apply(ir.Div, weighted, b.Apply(ir.Max, total(weights), b.Floats(1e-30))))
	}
}

func statistics(c *catalogue) {
	ofState := func(c *pb.Contract) []*pb.Statistics { return contract.Applied(c).State }
	ofAction := func(c *pb.Contract) []*pb.Statistics { return contract.Applied(c).Action }
	inFirstAndLast(c, "has a deviation of the state that is 1% too large", ofState, func(s *pb.Statistics) {
		s.Std *= 1.01
	})
	inFirstAndLast(c, "has a range of the state that is 1% too wide", ofState, func(s *pb.Statistics) {
		s.Range = widened(s.Range)
	})
	inFirstAndLast(c, "has the action's mean from other data", ofAction, func(s *pb.Statistics) {
		if s.Range == nil {
			s.Mean += 0.01
		}
	})
	inFirstAndLast(c, "has the action's range from other data", ofAction, func(s *pb.Statistics) {
		s.Range = widened(s.Range)
	})
	c.inContract("the ranges are mapped to 0..1, and not to -1..1", func(edited *pb.Contract) {
		for _, s := range slices.Concat(ofState(edited), ofAction(edited)) {
			if s.Range != nil {
				s.Range.Min = new(2*s.Range.GetMin() - s.Range.GetMax())
			}
		}
	})
	c.inContract("the action is not restored from its statistics", func(edited *pb.Contract) {
		contract.Applied(edited).Action = nil
	})
	c.inEachImage("is normalised twice or never", func(image *pb.Image) {
		if image.Mean != nil {
			image.NormalizedBy = theOther(image.NormalizedBy, pb.Side_CONTROLLER, pb.Side_MODEL)
		}
	})
}
