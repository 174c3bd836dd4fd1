package capture

import (
	"fmt"
	"reflect"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// picture is what a term makes of a camera's pixels.
type picture struct {
	// Sensor words the camera's config and its place.
	Camera, Sensor string
	Width, Height  int64
	NoReading      float64 `json:"no_reading"`
	treatment
}

// treatment is what the pictures of one tensor share.
type treatment struct {
	Colors, Layout string
	Steps          []valueStep
	Frames         int64
}

// valueStep is a clip, or else a scale and an offset.
type valueStep struct {
	Clip          *[2]float64
	Scale, Offset float64
}

// isImage tells whether one image tensor can give all of an input.
func (in input) isImage() bool {
	const batchOfPictures = 4
	if len(in.Shape) != batchOfPictures || in.Terms[0].Picture == nil {
		return false
	}
	first := in.Terms[0]
	if len(in.Terms) > 1 && (first.Picture.Layout != "chw" || first.Picture.Frames > 1) {
		return false
	}
	stacked := map[string]bool{}
	for _, t := range in.Terms {
		if t.Picture == nil || stacked[t.Picture.Camera] {
			return false
		}
		if t.Delay != first.Delay || !reflect.DeepEqual(t.Picture.treatment, first.Picture.treatment) {
			return false
		}
		stacked[t.Picture.Camera] = true
	}
	return true
}

// takeImages turns the inputs that are pictures into images. Until then, their terms are signals.
func (r *Recording) takeImages() {
	r.cameraNames = map[string]string{}
	for _, in := range r.Inputs {
		if in.isImage() {
			r.images = append(r.images, r.image(in))
		}
	}
	r.Inputs = slices.DeleteFunc(r.Inputs, input.isImage)
	r.nameSignals()
	for _, t := range r.terms() {
		if t.Picture != nil {
			r.Notes = append(r.Notes, t.Name+" is a picture, but no image can join it with the rest of its tensor, "+
				"so it is a signal. In a group of its own it would be an image.")
		}
	}
}

func (r *Recording) image(in input) *pb.Image {
	first := in.Terms[0]
	image := &pb.Image{
		Name:    in.Name,
		Stacked: len(in.Terms) > 1,
		Layout:  contract.FromWord[pb.Image_Layout](first.Picture.Layout),
		Colors:  contract.FromWord[pb.Colors](first.Picture.Colors),
		Width:   first.Picture.Width,
		Height:  first.Picture.Height,
		Delay:   int64(first.Delay),
	}
	for _, t := range in.Terms {
		image.Cameras = append(image.Cameras, r.addCamera(t))
		if t.MostDelay > t.Delay {
			r.Notes = append(r.Notes, t.randomDelayNote())
		}
	}
	setValues(image, first.Picture.Steps)
	if first.Picture.Frames > 1 {
		image.History = &pb.History{
			Frames: first.Picture.Frames, Order: pb.History_OLDEST_FIRST, Fill: pb.History_FIRST_FRAME,
		}
	}
	if image.Stacked || image.History != nil {
		for _, size := range in.Shape {
			image.Shape = append(image.Shape, int64(size))
		}
	}
	return image
}

// addCamera gives the name of a term's camera. A sensor that gives both colours and depth is two cameras.
func (r *Recording) addCamera(t term) string {
	p := t.Picture
	camera := &pb.Camera{
		Name: snakeCase(p.Camera), Width: p.Width, Height: p.Height, Colors: contract.FromWord[pb.Colors](p.Colors),
	}
	if p.NoReading != 0 {
		camera.NoReading = &p.NoReading
	}
	known := contract.ByName(r.cameras)
	for known[camera.Name] != nil && !proto.Equal(known[camera.Name], camera) {
		camera.Name += "_" + p.Colors
	}
	if known[camera.Name] == nil {
		r.cameras = append(r.cameras, camera)
	}
	if !slices.Contains(r.lenses, p.Sensor) {
		r.lenses = append(r.lenses, p.Sensor)
	}
	r.cameraNames[t.Key] = camera.Name
	return camera.Name
}

// setValues states a range where bytes are only scaled, and otherwise lists the steps.
func setValues(image *pb.Image, steps []valueStep) {
	black, white, isClipped := 0.0, 255.0, false
	for _, step := range steps {
		if step.Clip != nil {
			image.Steps = append(image.Steps, &pb.ImageStep{Clip: &pb.Range{Min: &step.Clip[0], Max: &step.Clip[1]}})
			isClipped = true
			continue
		}
		image.Steps = append(image.Steps, &pb.ImageStep{Scale: &step.Scale, Offset: step.Offset})
		black, white = black*step.Scale+step.Offset, white*step.Scale+step.Offset
	}
	if image.Colors != pb.Colors_DEPTH && !isClipped && black < white {
		image.Steps, image.Range = nil, &pb.Range{Min: &black, Max: &white}
	}
}

// camerasIn gives, for each of the recording's cameras, what a contract calls it.
func (r *Recording) camerasIn(c *pb.Contract, inputs map[string]string) map[string]string {
	names := map[string]string{}
	for _, image := range r.images {
		stated := statedImage(c, image, inputs).GetCameras()
		for i, camera := range image.Cameras {
			// A name that both have is that camera, wherever the contract puts it.
			if contract.ByName(c.Cameras)[camera] == nil && i < len(stated) {
				names[camera] = stated[i]
			}
		}
	}
	return names
}

func statedImage(c *pb.Contract, image *pb.Image, inputs map[string]string) *pb.Image {
	if name, isRenamed := inputs[image.Name]; isRenamed {
		return contract.ByName(c.Images)[name]
	}
	return contract.ByName(c.Images)[image.Name]
}

// withSimulatedCameras gives a contract the simulator's cameras in place of real ones of another size, and takes out
// the steps that bring their pictures to that size. The notes say what is then not compared.
func (r *Recording) withSimulatedCameras(stated *pb.Contract, names tensorNames) (c *pb.Contract, notes []string) {
	c = proto.CloneOf(stated)
	for _, simulated := range r.cameras {
		camera := contract.ByName(c.Cameras)[names.camera(simulated.Name)]
		if camera == nil || camera.Width == simulated.Width && camera.Height == simulated.Height {
			continue
		}
		images := contract.ImagesOf(c, camera.Name)
		hasOtherSize := func(image *pb.Image) bool {
			return image.Width != simulated.Width || image.Height != simulated.Height
		}
		if slices.ContainsFunc(images, hasOtherSize) {
			continue
		}
		notes = append(notes, fmt.Sprintf("The camera %s is %d by %d, and the simulator's is %d by %d. "+
			"How its pictures are cropped, resized and flipped was not compared.",
			camera.Name, camera.Width, camera.Height, simulated.Width, simulated.Height))
		camera.Width, camera.Height = simulated.Width, simulated.Height
		for _, image := range images {
			image.Resize = pb.Image_RESIZE_UNSTATED
			image.Steps = slices.DeleteFunc(image.Steps, contract.MovesPixels)
		}
	}
	return c, notes
}

// otherImages reports the tensors of pictures that only one side has.
func (r *Recording) otherImages(c *pb.Contract, names tensorNames) (findings finding.List) {
	matched := map[*pb.Image]bool{}
	for _, image := range r.images {
		stated := statedImage(c, image, names.inputs)
		matched[stated] = true
		if stated == nil {
			findings.Add(finding.TermSet, "images", "the environment also gives the actor the image %s", image.Name)
		}
	}
	for _, image := range c.Images {
		if !matched[image] && !slices.ContainsFunc(r.Inputs, func(in input) bool { return in.Name == image.Name }) {
			findings.Add(finding.TermSet, finding.Path("images", image.Name), "the environment gives the actor no such image")
		}
	}
	return findings
}
