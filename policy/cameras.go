package policy

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Colors is the order of a pixel's channels.
type Colors string

// The orders.
const (
	RGB Colors = "rgb"
	BGR Colors = "bgr"
)

// Camera is one that the robot has. It gives bytes, row by row, with the three channels of a pixel together.
type Camera struct {
	Name          string
	Width, Height int
	Colors        Colors
}

func (s Setup) checkCameras(c *pb.Contract) (findings finding.List) {
	const field = "Setup.Cameras"
	names := lists.Map(s.Cameras, func(camera Camera) string { return camera.Name })
	for _, wanted := range c.Cameras {
		at := slices.Index(names, wanted.Name)
		if at < 0 {
			findings.Add(finding.CameraOrder, field,
				"the model needs the camera %q, which this robot does not have", wanted.Name).
				WithHint(finding.Suggest(wanted.Name, names))
			continue
		}
		own, colors := s.Cameras[at], contract.Word(wanted.Colors)
		if int64(own.Width) != wanted.Width || int64(own.Height) != wanted.Height {
			findings.Add(finding.ImageGeometry, field,
				"%s gives %d by %d pixels, and the model was trained on %d by %d",
				own.Name, own.Width, own.Height, wanted.Width, wanted.Height)
		} else if string(own.Colors) != colors {
			findings.Add(finding.ChannelOrder, field,
				"%s gives the colors %q, and the contract says %q", own.Name, own.Colors, colors)
		}
	}
	return findings
}

// image holds a camera's bytes from when the robot gives them until the network's goroutine has used them.
type image struct {
	camera string
	pixels []byte
	port   []float32
	fresh  bool
}

// WantsImages reports whether the network will run on this state.
// If not, SetImage does nothing, and a camera need not be read.
func (s *State) WantsImages() bool { return s.wantsImages && len(s.images) > 0 }

// SetImage copies a camera's image as it is: the controller resizes and scales it. An image that the model
// has no use for is ignored. One that is wanted and not set stops the robot.
func (s *State) SetImage(camera string, pixels []byte) error {
	for _, held := range s.images {
		if held.camera != camera {
			continue
		}
		if len(pixels) != len(held.pixels) {
			return fmt.Errorf("the image of %s has %d bytes, and not %d", camera, len(pixels), len(held.pixels))
		}
		if s.wantsImages {
			copy(held.pixels, pixels)
			held.fresh = true
		}
	}
	return nil
}

func (c *Controller) connectCameras() {
	stage := c.lowered.Program.Stage(ir.Look)
	if stage == nil {
		return
	}
	for _, port := range stage.Inputs {
		held := &image{camera: port.Name, pixels: make([]byte, port.Shape.Size()), port: c.machine.Port(port)}
		c.state.images = append(c.state.images, held)
	}
	c.imagesToNetwork = c.transfersToNetwork(stage)
}

// takeImages marks every image as used. It returns that of a camera which gave none on this tick, or nil.
func (s *State) takeImages() (missing *image) {
	for _, held := range s.images {
		if !held.fresh {
			missing = held
		}
		held.fresh = false
	}
	return missing
}

// look turns the images into the network's inputs. It is part of an inference, as it may take longer than a tick.
func (c *Controller) look() error {
	if c.missingImage != nil {
		return fmt.Errorf("camera %s %w", c.missingImage.camera, ErrNoPicture)
	}
	if c.imagesToNetwork == nil {
		return nil
	}
	for _, held := range c.state.images {
		for i, value := range held.pixels {
			held.port[i] = float32(value)
		}
	}
	if err := c.machine.Run(ir.Look); err != nil {
		return c.explain(err)
	}
	transferAll(c.imagesToNetwork)
	return nil
}
