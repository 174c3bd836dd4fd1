package policy

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/network"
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
	names := lists.Map(s.Cameras, func(camera Camera) string { return camera.Name })
	for _, wanted := range c.Cameras {
		at := slices.Index(names, wanted.Name)
		if at < 0 {
			findings.Add(finding.CameraOrder, "Setup.Cameras", "the model needs the camera %q, which this robot does not have", wanted.Name).WithHint(finding.Suggest(wanted.Name, names))
		} else if own := s.Cameras[at]; int64(own.Width) != wanted.Width || int64(own.Height) != wanted.Height {
			findings.Add(finding.ImageGeometry, "Setup.Cameras", "%s gives %d by %d pixels, and the model was trained on %d by %d", own.Name, own.Width, own.Height, wanted.Width, wanted.Height)
		} else if string(own.Colors) != contract.Word(wanted.Colors) {
			findings.Add(finding.ChannelOrder, "Setup.Cameras", "%s gives the colors %q, and the contract says %q", own.Name, own.Colors, contract.Word(wanted.Colors))
		}
	}
	return findings
}

// picture holds a camera's bytes from when the robot gives them until the network's goroutine has used them.
type picture struct {
	camera string
	pixels []byte
	port   []float32
	fresh  bool
}

// WantsImages reports whether the network will run on this state. If not, SetImage does nothing, and a camera need not be read.
func (s *State) WantsImages() bool { return s.wantsImages && len(s.pictures) > 0 }

// SetImage copies a camera's picture as it is: the controller resizes and scales it. One that the model has no use for is ignored.
// A picture that is wanted and not set stops the robot.
func (s *State) SetImage(camera string, pixels []byte) error {
	for _, p := range s.pictures {
		if p.camera == camera && len(pixels) != len(p.pixels) {
			return fmt.Errorf("the picture of %s has %d bytes, and not %d", camera, len(pixels), len(p.pixels))
		} else if p.camera == camera && s.wantsImages {
			copy(p.pixels, pixels)
			p.fresh = true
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
		c.state.pictures = append(c.state.pictures, &picture{camera: port.Name, pixels: make([]byte, port.Shape.Size()), port: c.machine.Port(port)})
	}
	for _, output := range stage.Outputs {
		c.imagesToNetwork = append(c.imagesToNetwork, transfer{network.Data(c.network.Inputs, output.Port.Name), c.machine.Port(output.Port)})
	}
}

// takePictures gives a camera that has no picture of this tick, or nil.
func (s *State) takePictures() (missing *picture) {
	for _, p := range s.pictures {
		if !p.fresh {
			missing = p
		}
		p.fresh = false
	}
	return missing
}

// look is part of an inference, as it may take longer than a tick.
func (c *Controller) look() error {
	if c.missing != nil {
		return fmt.Errorf("camera %s %w", c.missing.camera, ErrNoPicture)
	} else if c.imagesToNetwork == nil {
		return nil
	}
	for _, p := range c.state.pictures {
		for i, value := range p.pixels {
			p.port[i] = float32(value)
		}
	}
	if err := c.machine.Run(ir.Look); err != nil {
		return c.explain(err)
	}
	transferAll(c.imagesToNetwork)
	return nil
}
