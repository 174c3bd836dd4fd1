package policy

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Colors says what a pixel is.
type Colors string

// A pixel is three bytes in one of two orders, one byte, or a float32 in metres.
const (
	RGB   Colors = "rgb"
	BGR   Colors = "bgr"
	Grey  Colors = "grey"
	Depth Colors = "depth"
)

// Camera is one that the robot has. It gives pixels row by row, with the channels of a pixel together.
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

// camera is one that the model needs.
type camera struct {
	name string
	// schedules has that of each tensor which holds its pictures.
	schedules []contract.Exposures
	isWanted  bool
}

// WantsImages reports whether this step needs any camera's picture: because a network will run on this state, or will
// see the picture later. If not, SetImage and SetDepth do nothing, and no camera need be read.
func (s *State) WantsImages() bool { return s.wantsImages }

// WantsImage is WantsImages for one camera.
func (s *State) WantsImage(camera string) bool {
	at := s.cameraIndex(camera)
	return s.wantsImages && at >= 0 && s.cameras[at].isWanted
}

func (s *State) cameraIndex(name string) int {
	return slices.IndexFunc(s.cameras, func(own *camera) bool { return own.name == name })
}

// SetImage copies a camera's image as it is: the controller resizes and scales it. An image that the model
// has no use for is ignored. One that is wanted and not set stops the robot.
func (s *State) SetImage(camera string, pixels []byte) error {
	return s.set(camera, picture{pixels: pixels})
}

// SetDepth is SetImage for a depth camera. Its distances are in metres, row by row.
func (s *State) SetDepth(camera string, distances []float32) error {
	return s.set(camera, picture{distances: distances})
}

func (s *State) set(camera string, given picture) error {
	at := s.cameraIndex(camera)
	if at < 0 {
		return nil
	}
	held := &s.shots.filling.pictures[at]
	switch {
	case held.pixels == nil && given.pixels != nil:
		return fmt.Errorf("%s is a depth camera: give its distances to SetDepth", camera)
	case held.distances == nil && given.distances != nil:
		return fmt.Errorf("%s is not a depth camera: give its bytes to SetImage", camera)
	case len(given.pixels) != len(held.pixels):
		return fmt.Errorf("the image of %s has %d bytes, and not %d", camera, len(given.pixels), len(held.pixels))
	case len(given.distances) != len(held.distances):
		return fmt.Errorf("the image of %s has %d distances, and not %d",
			camera, len(given.distances), len(held.distances))
	case s.WantsImage(camera):
		copy(held.pixels, given.pixels)
		copy(held.distances, given.distances)
		held.isSet = true
	}
	return nil
}
