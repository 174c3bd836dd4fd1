package faults

import (
	"slices"

	"github.com/lockstep/lockstep/gen/ir"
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
			chunk.Heaviest = other(chunk.Heaviest)
		}
	})
	c.inChunk("all predictions weigh alike", func(chunk *pb.Chunk) { chunk.K, chunk.Heaviest = 0, 0 })
	c.inChunk("chunks are blended on one side only", func(chunk *pb.Chunk) {
		chunk.Mode, chunk.K, chunk.Heaviest = other(chunk.Mode), 0, 0
		chunk.ReplanTicks = map[pb.Chunk_Mode]int64{pb.Chunk_QUEUE: 1}[chunk.Mode]
	})
}

func chunkTiming(c *catalogue) {
	for _, more := range []int64{-1, 1} {
		c.inChunk("the network runs at another interval", func(chunk *pb.Chunk) { chunk.ReplanTicks += more })
	}
	if chunk := c.Contract.Action.Chunk; chunk.GetHorizon() > 1 {
		c.inProgram("each chunk starts at its second row", func(w wiring) {
			port := w.Act.Inputs[slices.IndexFunc(w.Act.Inputs, func(port *ir.Port) bool { return port.Name == c.Contract.Action.Output })]
			size, row := port.Shape.Size(), port.Shape.Size()/int(chunk.Horizon)
			w.replaceInput(w.Act, port, w.b.Reshape(w.b.Pick(w.b.Flatten(w.b.Input(ir.Act, port)), 0, slices.Concat(ir.Span(row, size), ir.Span(size-row, size))...), port.Shape...))
		})
	}
}

func statistics(c *catalogue) {
	inFirstAndLast(c, "has a deviation of the state that is 1% too large", func(c *pb.Contract) []*pb.Statistics { return contract.Applied(c).State }, func(s *pb.Statistics) { s.Std *= 1.01 })
	inFirstAndLast(c, "has the action's mean from other data", func(c *pb.Contract) []*pb.Statistics { return contract.Applied(c).Action }, func(s *pb.Statistics) { s.Mean += 0.01 })
	c.inContract("the action is not restored from its statistics", func(edited *pb.Contract) { contract.Applied(edited).Action = nil })
	c.inEachImage("is normalised twice or never", func(image *pb.Image) {
		if image.Mean != nil {
			image.NormalizedBy = other(image.NormalizedBy)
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
		c.inContract(c.Contract.Images[i].Name+" trades cameras with "+c.Contract.Images[0].Name, func(edited *pb.Contract) {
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
	c.inEachImage("has red and blue traded", func(image *pb.Image) { image.Colors = other(image.Colors) })
	c.inEachImage("has its channels at the other end", func(image *pb.Image) { image.Layout = other(image.Layout) })
}

func imageGeometry(c *catalogue) {
	for rule := pb.Image_BILINEAR; rule <= pb.Image_CENTER_CROP; rule++ {
		c.inEachImage("is resized by the rule "+contract.Word(rule), func(image *pb.Image) { image.Resize = rule })
	}
	for i, camera := range c.Contract.Cameras {
		for axis, how := range []string{"upside down", "mirrored"} {
			c.inProgram("the picture of "+camera.Name+" is "+how, func(w wiring) {
				port := w.Stage(ir.Look).Inputs[i]
				order := ir.Span(0, port.Shape[axis])
				slices.Reverse(order)
				w.replaceInput(w.Stage(ir.Look), port, w.b.Pick(w.b.Input(ir.Look, port), axis, order...))
			})
		}
	}
}
