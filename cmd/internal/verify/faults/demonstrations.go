package faults

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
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
	if chunk := c.Contract.Action.Chunk; chunk.GetMode() == pb.Chunk_ENSEMBLE && chunk.Horizon > 1 {
		c.offer(Change{
			Description: "predictions that hold an exact zero are dropped, as ACT's own loop drops them",
			Rewire:      OnInputs(ir.Act, withoutZeros(chunk), c.Contract.Action.Output),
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
	if chunk := c.Contract.Action.Chunk; chunk.GetHorizon() > 1 {
		fromSecond := OnInputs(ir.Act, FromRow(1, int(chunk.Horizon)), c.Contract.Action.Output)
		c.inProgram("each chunk is played from its second row", fromSecond)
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
	inFirstAndLast(c, "has the action's mean from other data", ofAction, func(s *pb.Statistics) { s.Mean += 0.01 })
	c.inContract("the action is not restored from its statistics", func(edited *pb.Contract) {
		contract.Applied(edited).Action = nil
	})
	c.inEachImage("is normalised twice or never", func(image *pb.Image) {
		if image.Mean != nil {
			image.NormalizedBy = theOther(image.NormalizedBy, pb.Side_CONTROLLER, pb.Side_MODEL)
		}
	})
}

func (c *catalogue) inEachImage(description string, edit func(*pb.Image)) {
	for i, image := range c.Contract.Images {
		c.inContract(image.Name+" "+description, func(edited *pb.Contract) { edit(edited.Images[i]) })
	}
}

func cameraOrder(c *catalogue) {
	c.inEachImage("has its cameras in reverse", func(image *pb.Image) { slices.Reverse(image.Cameras) })
	for i := 1; i < len(c.Contract.Images); i++ {
		description := c.Contract.Images[i].Name + " trades cameras with " + c.Contract.Images[0].Name
		c.inContract(description, func(edited *pb.Contract) {
			a, b := edited.Images[0], edited.Images[i]
			a.Cameras, b.Cameras = b.Cameras, a.Cameras
		})
	}
}

func pixelRange(c *catalogue) {
	for _, r := range [][2]float64{{0, 1}, {0, 255}, {-1, 1}} {
		wrong := &pb.Range{Min: &r[0], Max: &r[1]}
		c.inEachImage("has the range "+contract.RangeText(wrong), func(image *pb.Image) { image.Range = wrong })
	}
}

func channelOrder(c *catalogue) {
	c.inEachImage("has red and blue traded", func(image *pb.Image) {
		image.Colors = theOther(image.Colors, pb.Colors_RGB, pb.Colors_BGR)
	})
	c.inEachImage("has its channels at the other end", func(image *pb.Image) {
		image.Layout = theOther(image.Layout, pb.Image_CHW, pb.Image_HWC)
	})
}

func imageGeometry(c *catalogue) {
	for rule := pb.Image_BILINEAR; rule <= pb.Image_CENTER_CROP; rule++ {
		c.inEachImage("is resized by the rule "+contract.Word(rule), func(image *pb.Image) { image.Resize = rule })
	}
	for _, camera := range c.Contract.Cameras {
		for axis, how := range []string{"upside down", "mirrored"} {
			c.inProgram("the image from "+camera.Name+" is "+how, OnInputs(ir.Look, flipped(axis), camera.Name))
		}
	}
}

func flipped(axis int) Transform {
	return func(w Wiring, _ *ir.Stage, image *ir.Node) *ir.Node {
		order := ir.Span(0, image.Shape[axis])
		slices.Reverse(order)
		return w.b.Pick(image, axis, order...)
	}
}
