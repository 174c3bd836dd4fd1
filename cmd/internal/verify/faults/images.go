package faults

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/picture"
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
	c.inEachImageStep(func(step *pb.ImageStep, _ bool, offer stepMistake) {
		if step.Round != pb.ImageStep_ROUNDING_UNSTATED {
			offer("is rounded the other way", func(step *pb.ImageStep) {
				step.Round = theOther(step.Round, pb.ImageStep_NEAREST, pb.ImageStep_DOWN)
			})
		}
		if step.Pad != nil {
			offer("has a border of another value", func(step *pb.ImageStep) { otherBorder(step.Pad.PadValue) })
		}
		if step.Resize.GetFit() == pb.Resizing_PAD {
			offer("has a border of another value", func(step *pb.ImageStep) { otherBorder(step.Resize.PadValue) })
		}
	})
	c.withoutImageSteps(false)
	for i, camera := range c.Contract.Cameras {
		if camera.GetNoReading() > 0 {
			c.inContract("the holes in the picture from "+camera.Name+" are left at 0", func(edited *pb.Contract) {
				edited.Cameras[i].NoReading = new(0.0)
			})
		}
	}
}

// otherBorder trades black for the grey that padding with 0 gives after a picture is scaled to -1 to 1.
func otherBorder(value *float64) {
	if *value == 0 {
		*value = 128
	} else {
		*value = 0
	}
}

// stepMistake offers a mistake in one step.
type stepMistake func(description string, edit func(*pb.ImageStep))

// inEachImageStep lets a function offer mistakes in each step, also in the one that resize: "pad" is short for.
func (c *catalogue) inEachImageStep(list func(step *pb.ImageStep, isBytes bool, offer stepMistake)) {
	for i, image := range c.Contract.Images {
		if image.Steps == nil && image.Resize != pb.Image_PAD {
			continue
		}
		taken := contract.PictureOf(contract.ByName(c.Contract.Cameras)[image.Cameras[0]])
		steps := contract.ImageSteps(image)
		for j, step := range steps {
			list(step, taken.After(steps[:j]...).IsBytes, func(description string, edit func(*pb.ImageStep)) {
				c.inContract(image.Name+" "+description, func(edited *pb.Contract) {
					own := edited.Images[i]
					own.Steps, own.Resize = contract.ImageSteps(own), pb.Image_RESIZE_UNSTATED
					edit(own.Steps[j])
				})
			})
		}
	}
}

// withoutImageSteps leaves out each step that moves pixels, or each other one.
func (c *catalogue) withoutImageSteps(moving bool) {
	for i, image := range c.Contract.Images {
		for j, step := range image.Steps {
			if contract.MovesPixels(step) != moving {
				continue
			}
			c.inContract(image.Name+" lacks the step: "+contract.ImageStepText(step), func(edited *pb.Contract) {
				edited.Images[i].Steps = slices.Delete(edited.Images[i].Steps, j, j+1)
			})
		}
	}
}

func channelOrder(c *catalogue) {
	c.inEachImage("has red and blue traded", func(image *pb.Image) {
		image.Colors = theOther(image.Colors, pb.Colors_RGB, pb.Colors_BGR)
	})
	c.inEachImage("has its channels at the other end", func(image *pb.Image) {
		if contract.ChannelCount(image.Colors) > 1 {
			image.Layout = theOther(image.Layout, pb.Image_CHW, pb.Image_HWC)
		}
	})
}

func imageGeometry(c *catalogue) {
	c.withoutImageSteps(true)
	c.inEachImageStep(func(step *pb.ImageStep, isBytes bool, offer stepMistake) {
		if step.Resize != nil {
			resizeMistakes(step.Resize, isBytes, offer)
		}
		if region := contract.RegionOf(step); region != nil && region.Anchor != pb.Region_ANCHOR_UNSTATED {
			for _, anchor := range commonAnchors {
				offer("is placed at "+contract.Word(anchor), func(step *pb.ImageStep) {
					contract.RegionOf(step).Anchor = anchor
				})
			}
		} else if region != nil && region.Width == 0 {
			offer("has its top and bottom margins traded", func(step *pb.ImageStep) {
				region := contract.RegionOf(step)
				region.Top, region.Bottom = region.Bottom, region.Top
			})
		}
	})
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
	return func(w Wiring, _ *ir.Stage, image *ir.Node) *ir.Node { return picture.Reversed(w.b, image, axis) }
}

var commonAnchors = []pb.Region_Anchor{
	pb.Region_CENTER, pb.Region_CENTER_TORCHVISION, pb.Region_TOP_LEFT, pb.Region_BOTTOM_RIGHT,
}

func resizeMistakes(resize *pb.Resizing, isBytes bool, offer stepMistake) {
	libraries := []pb.Resizing_Library{
		pb.Resizing_TORCH, pb.Resizing_TORCH_ANTIALIAS, pb.Resizing_PILLOW, pb.Resizing_OPENCV,
	}
	for _, library := range libraries {
		// torch's bicubic filter and OpenCV's, for one, differ on floats by less than a replay counts.
		isTwin := func(a, b pb.Resizing_Library) bool {
			return resize.Library == a && library == b || resize.Library == b && library == a
		}
		if !isBytes && (isTwin(pb.Resizing_TORCH, pb.Resizing_OPENCV) ||
			isTwin(pb.Resizing_TORCH_ANTIALIAS, pb.Resizing_PILLOW)) {
			continue
		}
		offer("is resized as "+contract.Word(library)+" does", func(step *pb.ImageStep) {
			step.Resize.Library = library
		})
	}
	for _, filter := range []pb.Resizing_Filter{pb.Resizing_NEAREST, pb.Resizing_BILINEAR, pb.Resizing_BICUBIC} {
		offer("is resized by the filter "+contract.Word(filter), func(step *pb.ImageStep) {
			step.Resize.Filter = filter
		})
	}
	if resize.Fit == pb.Resizing_FIT_UNSTATED {
		return
	}
	offer("is stretched, and loses its proportions", func(step *pb.ImageStep) {
		step.Resize.Fit, step.Resize.Anchor, step.Resize.PadValue = 0, 0, nil
	})
	for _, anchor := range commonAnchors {
		offer("is placed at "+contract.Word(anchor), func(step *pb.ImageStep) { step.Resize.Anchor = anchor })
	}
}

// and joins the mistakes in terms with those of the same kind in pictures.
func and(inTerms, inPictures func(*catalogue)) func(*catalogue) {
	return func(c *catalogue) {
		inTerms(c)
		inPictures(c)
	}
}

func (c *catalogue) inEachPictureHistory(description string, edit func(*pb.History)) {
	for i, image := range c.Contract.Images {
		if image.History != nil {
			c.inContract(image.Name+" "+description, func(edited *pb.Contract) { edit(edited.Images[i].History) })
		}
	}
}

func pictureLayout(c *catalogue) {
	c.inEachPictureHistory("has its frames and its cameras traded", func(history *pb.History) {
		history.Layout = theOther(history.Layout, pb.History_PER_FRAME, pb.History_PER_TERM)
	})
}

func pictureOrder(c *catalogue) {
	c.inEachPictureHistory("has its frames in reverse", func(history *pb.History) {
		history.Order = theOther(history.Order, pb.History_OLDEST_FIRST, pb.History_NEWEST_FIRST)
	})
}

func pictureFill(c *catalogue) {
	for _, fill := range []pb.History_Fill{pb.History_FIRST_FRAME, pb.History_ZEROS} {
		c.inEachPictureHistory("is filled with "+contract.Word(fill), func(history *pb.History) { history.Fill = fill })
	}
}

func pictureDelay(c *catalogue) {
	for i, image := range c.Contract.Images {
		if !contract.HasPast(image) {
			continue
		}
		c.inContract(image.Name+" is a tick late", func(edited *pb.Contract) { edited.Images[i].Delay++ })
		c.inContract(image.Name+" is not delayed", func(edited *pb.Contract) { edited.Images[i].Delay = 0 })
		if image.History.GetFrames() == 2 && image.History.Fill != pb.History_BEFORE_RESET {
			c.inContract("the older frame of "+image.Name+" is that of the last run", func(edited *pb.Contract) {
				edited.Images[i].History.Stride = int64(contract.ExposuresOf(edited, image).Interval)
			})
		}
	}
}
