package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/picture"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (l *lowering) lowerImages() {
	if len(l.Contract.Images) == 0 {
		return
	}
	stage := &ir.Stage{ID: ir.Look}
	l.Program.Optional = append(l.Program.Optional, stage)
	l.trackPictures(stage)
	pixels := map[string]*ir.Node{}
	for _, camera := range l.Contract.Cameras {
		pixels[camera.Name] = l.readCamera(stage, camera)
	}
	cameras := contract.ByName(l.Contract.Cameras)
	for _, image := range l.Contract.Images {
		var parts []*ir.Node
		for place, name := range image.Cameras {
			part := ir.Hinted(l.preprocessed(image, place, cameras[name], pixels[name]), name+"_frame")
			// A depth picture may hold infinities.
			if cameras[name].Colors == pb.Colors_DEPTH || !part.Finite() {
				check := l.finiteCheck(part, "camera "+name)
				check.Detail = fmt.Sprintf(" in the input %q: give it a step that clips", image.Name)
				l.checkPicture(stage, check, image)
			}
			parts = append(parts, part)
		}
		n := l.b.Flatten(l.b.Concat(0, parts...))
		if contract.HasPast(image) {
			n = l.pastPictures(stage, image, n)
		}
		doc := fmt.Sprintf("the input %q, of shape %v, from %s",
			image.Name, contract.ImageShape(image), strings.Join(image.Cameras, ", "))
		port := &ir.Port{Name: image.Name, Doc: doc, DType: ir.Float32, Shape: n.Shape}
		stage.Outputs = append(stage.Outputs, ir.Output{Port: port, Value: n})
	}
}

// readCamera gives a stage a camera's picture, and checks it.
func (l *lowering) readCamera(stage *ir.Stage, camera *pb.Camera) *ir.Node {
	b := l.b
	port := &ir.Port{
		Name:  camera.Name,
		DType: ir.Uint8,
		Shape: ir.Shape{int(camera.Height), int(camera.Width), contract.ChannelCount(camera.Colors)},
	}
	kind := strings.ToUpper(contract.Word(camera.Colors)) + " pixels, as bytes"
	switch camera.Colors {
	case pb.Colors_GREY:
		kind = "grey pixels, as bytes"
	case pb.Colors_DEPTH:
		port.DType, kind = ir.Float32, "distances, in metres"
	}
	port.Doc = fmt.Sprintf("the picture of the camera %s: %d rows of %d %s",
		camera.Name, camera.Height, camera.Width, kind)
	stage.Inputs = append(stage.Inputs, port)
	pixels := b.Input(ir.Look, port)
	if camera.Colors == pb.Colors_DEPTH {
		return l.readDepth(stage, camera, pixels)
	}
	// An image that was divided by 255 and made into bytes again has 1 for its brightest value.
	brightest := ir.Named(b.Reduce(ir.Greatest, b.Apply(ir.Cast, b.Flatten(pixels)), 0), camera.Name+"_brightest")
	fromOne := b.Apply(ir.Abs, b.Apply(ir.Sub, brightest, b.Floats(1)))
	l.checkPicture(stage, ir.Check{
		Holds:   ir.Hinted(b.Apply(ir.Less, b.Floats(0), fromOne), camera.Name+"_is_unscaled"),
		Subject: "camera " + camera.Name,
		Problem: ir.BadPixels,
		Detail:  ": each is 0 or 1",
	}, contract.ImagesOf(l.Contract, camera.Name)...)
	return pixels
}

func (l *lowering) readDepth(stage *ir.Stage, camera *pb.Camera, distances *ir.Node) *ir.Node {
	b, name := l.b, camera.Name
	require := func(holds *ir.Node, detail string) {
		check := ir.Check{Holds: holds, Subject: "camera " + name, Problem: ir.BadDepth, Detail: detail}
		l.checkPicture(stage, check, contract.ImagesOf(l.Contract, name)...)
	}
	isRead := ir.Hinted(b.Apply(ir.Less, b.Floats(0), distances), name+"_has_reading")
	isNear := b.Apply(ir.Less, distances, b.Floats(contract.FarthestReading))
	isPlausible := b.Apply(ir.And, isRead, b.Apply(ir.Or, isNear, b.Apply(ir.Not, b.Apply(ir.IsFinite, distances))))
	marks := b.Flatten(ir.Hinted(b.Apply(ir.Cast, isPlausible), name+"_is_plausible"))
	some := ir.Named(b.Reduce(ir.Greatest, marks, 0), name+"_has_plausible_pixel")
	require(ir.Hinted(b.Apply(ir.Less, b.Floats(0), some), name+"_is_in_metres"),
		fmt.Sprintf(": no pixel is a distance above 0 and below %d m", contract.FarthestReading))
	if camera.NoReading != nil {
		return ir.Hinted(b.Apply(ir.Select, isRead, distances, b.Floats(*camera.NoReading)), name+"_filled")
	}
	require(ir.Hinted(b.Apply(ir.LessEqual, b.Floats(0), distances), name+"_is_distance"),
		": a pixel is NaN or negative, and the camera states no no_reading")
	return distances
}

// checkPicture adds a check that counts only on the ticks on which one of some tensors takes a picture.
func (l *lowering) checkPicture(stage *ir.Stage, check ir.Check, images ...*pb.Image) {
	if l.Pictures != nil {
		check.Holds = l.unless(l.takesPicture(l.tick(ir.Look), images...), check.Holds, words.Snake(check.Subject))
	}
	stage.Checks = append(stage.Checks, check)
}

// preprocessed gives the picture in one place of a stack as the network takes it. It works one channel at a time, so
// that changing the layout needs no primitive of its own.
func (l *lowering) preprocessed(image *pb.Image, place int, camera *pb.Camera, pixels *ir.Node) *ir.Node {
	b := l.b
	colors := []string{"red", "green", "blue"}
	if contract.Word(camera.Colors) == "bgr" {
		slices.Reverse(colors)
	}
	sources := []int{0, 1, 2}
	if contract.ChannelCount(camera.Colors) == 1 {
		colors = []string{contract.Word(camera.Colors)}
		sources = make([]int, contract.ChannelCount(image.Colors))
	} else if camera.Colors != image.Colors {
		slices.Reverse(sources)
	}
	planes := make([]*ir.Node, len(sources))
	for channel, source := range sources {
		name := camera.Name + "_" + colors[source]
		n := ir.Hinted(b.Pick(pixels, 2, source), name+"_bytes")
		n = picture.Steps(b, image, camera, n, name)
		n = ir.Hinted(l.rescaled(n, image, place*len(sources)+channel), name)
		if image.Layout != pb.Image_HWC {
			n = ir.Hinted(b.Reshape(n, 1, n.Shape[0], n.Shape[1]), name+"_plane")
		}
		planes[channel] = n
	}
	if image.Layout == pb.Image_HWC {
		return b.Concat(2, planes...)
	}
	return b.Concat(0, planes...)
}

// rescaled takes a plane from 0 to 255 to the image's range, and normalises it if that is the controller's job.
// channel counts through the whole stack.
func (l *lowering) rescaled(plane *ir.Node, image *pb.Image, channel int) *ir.Node {
	b := l.b
	if span := image.Range.GetMax() - image.Range.GetMin(); image.Range != nil && span != 255 {
		plane = b.Apply(ir.Mul, b.Apply(ir.Div, plane, b.Floats(255)), b.Floats(span))
	}
	plane = b.Apply(ir.Add, plane, b.Floats(image.Range.GetMin()))
	if image.NormalizedBy != pb.Side_CONTROLLER {
		return plane
	}
	// Statistics for one picture serve them all.
	channel %= len(image.Mean)
	centred := b.Apply(ir.Sub, plane, b.Floats(image.Mean[channel]))
	return b.Apply(ir.Div, centred, b.Floats(image.Std[channel]))
}
