package lower

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (l *lowering) lowerImages() {
	if len(l.Contract.Images) == 0 {
		return
	}
	stage := &ir.Stage{ID: ir.Look}
	pixels := map[string]*ir.Node{}
	for _, camera := range l.Contract.Cameras {
		pixels[camera.Name] = l.readCamera(stage, camera)
	}
	cameras := contract.ByName(l.Contract.Cameras)
	for _, image := range l.Contract.Images {
		var parts []*ir.Node
		for _, name := range image.Cameras {
			parts = append(parts, l.preprocessed(image, cameras[name], pixels[name]))
		}
		n := l.b.Flatten(l.b.Concat(0, parts...))
		doc := fmt.Sprintf("the input %q, of shape %v, from %s",
			image.Name, contract.ImageShape(image), strings.Join(image.Cameras, ", "))
		port := &ir.Port{Name: image.Name, Doc: doc, DType: ir.Float32, Shape: n.Shape}
		stage.Outputs = append(stage.Outputs, ir.Output{Port: port, Value: n})
	}
	l.Program.Optional = append(l.Program.Optional, stage)
}

// readCamera gives a stage the bytes of a camera's image, and checks them.
func (l *lowering) readCamera(stage *ir.Stage, camera *pb.Camera) *ir.Node {
	b := l.b
	colors := strings.ToUpper(contract.Word(camera.Colors))
	port := &ir.Port{
		Name:  camera.Name,
		DType: ir.Uint8,
		Shape: ir.Shape{int(camera.Height), int(camera.Width), 3},
		Doc: fmt.Sprintf("the picture of the camera %s: %d rows of %d %s pixels, as bytes",
			camera.Name, camera.Height, camera.Width, colors),
	}
	stage.Inputs = append(stage.Inputs, port)
	pixels := b.Input(ir.Look, port)
	// An image that was divided by 255 and made into bytes again has 1 for its brightest value.
	brightest := ir.Named(b.Reduce(ir.Greatest, b.Apply(ir.Cast, b.Flatten(pixels)), 0), camera.Name+"_brightest")
	fromOne := b.Apply(ir.Abs, b.Apply(ir.Sub, brightest, b.Floats(1)))
	stage.Checks = append(stage.Checks, ir.Check{
		Holds:   ir.Hinted(b.Apply(ir.Less, b.Floats(0), fromOne), camera.Name+"_is_unscaled"),
		Subject: "camera " + camera.Name,
		Problem: ir.BadPixels,
		Detail:  ": each is 0 or 1",
	})
	return pixels
}

// preprocessed gives a camera's image as the network takes it. It works one channel at a time, so that changing the
// layout needs no primitive of its own.
func (l *lowering) preprocessed(image *pb.Image, camera *pb.Camera, pixels *ir.Node) *ir.Node {
	b := l.b
	colors := []string{"red", "green", "blue"}
	if contract.Word(camera.Colors) == "bgr" {
		slices.Reverse(colors)
	}
	sources := []int{0, 1, 2}
	if camera.Colors != image.Colors {
		slices.Reverse(sources)
	}
	planes := make([]*ir.Node, len(sources))
	for channel, source := range sources {
		name := camera.Name + "_" + colors[source]
		n := ir.Hinted(b.Pick(pixels, 2, source), name+"_bytes")
		n = ir.Hinted(l.resized(n, 0, int(image.Height), image.Resize), name+"_rows")
		n = ir.Hinted(l.resized(n, 1, int(image.Width), image.Resize), name+"_resized")
		n = ir.Hinted(l.rescaled(n, image, channel), name)
		if image.Layout == pb.Image_CHW {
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
func (l *lowering) rescaled(plane *ir.Node, image *pb.Image, channel int) *ir.Node {
	b := l.b
	if span := *image.Range.Max - *image.Range.Min; span != 255 {
		plane = b.Apply(ir.Mul, b.Apply(ir.Div, plane, b.Floats(255)), b.Floats(span))
	}
	plane = b.Apply(ir.Add, plane, b.Floats(*image.Range.Min))
	if image.NormalizedBy != pb.Side_CONTROLLER {
		return plane
	}
	centred := b.Apply(ir.Sub, plane, b.Floats(image.Mean[channel]))
	return b.Apply(ir.Div, centred, b.Floats(image.Std[channel]))
}

// resized gives a plane another extent along one axis, as a weighted sum of a few of its rows or columns. Each
// addend of that sum is a tap.
func (l *lowering) resized(plane *ir.Node, axis, extent int, rule pb.Image_Resize) *ir.Node {
	b := l.b
	if plane.Shape[axis] == extent {
		return b.Apply(ir.Cast, plane)
	}
	firsts, weights := make([]int, extent), make([][]float64, extent)
	taps := 0
	for i := range extent {
		firsts[i], weights[i] = sourcePixels(rule, plane.Shape[axis], extent, i)
		taps = max(taps, len(weights[i]))
	}
	direction := "row"
	if axis == 1 {
		direction = "column"
	}
	sum := b.Floats(0)
	for tap := range taps {
		indices, factors := slices.Clone(firsts), make([]float64, extent)
		for i := range extent {
			if tap < len(weights[i]) {
				indices[i] += tap
				factors[i] = weights[i][tap]
			}
		}
		name := fmt.Sprintf("%s_tap_%d", direction, tap)
		picked := b.Apply(ir.Cast, b.Gather(plane, axis, ir.Named(b.Ints(indices...), name+"_sources")))
		weight := ir.Named(b.Const(ir.Float32, ir.Shape{1, 1, 1}.With(axis, extent), factors), name+"_weights")
		sum = b.Apply(ir.Add, sum, b.Apply(ir.Mul, picked, weight))
	}
	return sum
}

// sourcePixels gives the first pixel that goes into pixel i of a resized line, and the weights of that and those
// after it.
func sourcePixels(rule pb.Image_Resize, from, to, i int) (first int, weights []float64) {
	scale := float64(from) / float64(to)
	reach := 1.0
	switch rule {
	case pb.Image_NEAREST:
		return min(from-1, int(float32(i)*float32(scale))), []float64{1}
	case pb.Image_CENTER_CROP:
		return i + int(math.RoundToEven(float64(from-to)/2)), []float64{1}
	case pb.Image_BILINEAR_ANTIALIAS:
		reach = max(1, scale)
	}
	centre := (float64(i)+0.5)*scale - 0.5
	total := 0.0
	first = max(0, int(math.Floor(centre-reach))+1)
	for at := first; at < from && float64(at) < centre+reach; at++ {
		weights = append(weights, 1-math.Abs(float64(at)-centre)/reach)
		total += weights[len(weights)-1]
	}
	for at := range weights {
		weights[at] /= total
	}
	return first, weights
}
