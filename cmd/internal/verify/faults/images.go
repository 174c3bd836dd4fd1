package faults

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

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
