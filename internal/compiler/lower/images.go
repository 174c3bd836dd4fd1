package lower

import (
	"fmt"
	"math"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (l *lowering) lowerImages() {
	if len(l.Contract.Images) == 0 {
		return
	}
	b, stage, pictures := l.b, &ir.Stage{ID: ir.Look}, map[string]*ir.Node{}
	for _, camera := range l.Contract.Cameras {
		port := &ir.Port{
			Name: camera.Name, DType: ir.Uint8, Shape: ir.Shape{int(camera.Height), int(camera.Width), 3},
			Doc: fmt.Sprintf("the picture of the camera %s: %d rows of %d %s pixels, as bytes", camera.Name, camera.Height, camera.Width, strings.ToUpper(contract.Word(camera.Colors))),
		}
		stage.Inputs, pictures[camera.Name] = append(stage.Inputs, port), b.Input(ir.Look, port)
		// That is what is left of a picture which was divided by 255 and made into bytes again.
		brightest := ir.Named(b.Reduce(ir.Greatest, b.Apply(ir.Cast, b.Flatten(pictures[camera.Name])), 0), "brightest")
		stage.Checks = append(stage.Checks, ir.Check{Holds: b.Apply(ir.Less, b.Floats(0), b.Apply(ir.Abs, b.Apply(ir.Sub, brightest, b.Floats(1)))), Subject: "camera " + camera.Name, Problem: ir.BadPixels, Detail: ": each is 0 or 1"})
	}
	cameras := contract.ByName(l.Contract.Cameras)
	for _, image := range l.Contract.Images {
		var parts []*ir.Node
		for _, name := range image.Cameras {
			parts = append(parts, l.picture(image, cameras[name], pictures[name]))
		}
		n := b.Flatten(b.Concat(0, parts...))
		doc := fmt.Sprintf("the input %q, of shape %v, from %s", image.Name, contract.ImageShape(image), strings.Join(image.Cameras, ", "))
		stage.Outputs = append(stage.Outputs, ir.Output{Port: &ir.Port{Name: image.Name, Doc: doc, DType: ir.Float32, Shape: n.Shape}, Value: n})
	}
	l.Program.Optional = append(l.Program.Optional, stage)
}

// picture works one channel at a time, so that changing the layout needs no primitive of its own.
func (l *lowering) picture(image *pb.Image, camera *pb.Camera, bytes *ir.Node) *ir.Node {
	b, planes := l.b, make([]*ir.Node, 3)
	for channel := range planes {
		source := channel
		if camera.Colors != image.Colors {
			source = 2 - channel
		}
		n := l.resized(l.resized(b.Pick(bytes, 2, source), 0, int(image.Height), image.Resize), 1, int(image.Width), image.Resize)
		if span := *image.Range.Max - *image.Range.Min; span != 255 {
			n = b.Apply(ir.Mul, b.Apply(ir.Div, n, b.Floats(255)), b.Floats(span))
		}
		if n = b.Apply(ir.Add, n, b.Floats(*image.Range.Min)); image.NormalizedBy == pb.Side_CONTROLLER {
			n = b.Apply(ir.Div, b.Apply(ir.Sub, n, b.Floats(image.Mean[channel])), b.Floats(image.Std[channel]))
		}
		if planes[channel] = n; image.Layout == pb.Image_CHW {
			planes[channel] = b.Reshape(n, 1, n.Shape[0], n.Shape[1])
		}
	}
	return b.Concat(map[pb.Image_Layout]int{pb.Image_HWC: 2}[image.Layout], planes...)
}

// resized gives a plane another extent along one axis, as a weighted sum of a few of its rows or columns.
func (l *lowering) resized(plane *ir.Node, axis, extent int, rule pb.Image_Resize) *ir.Node {
	b := l.b
	if plane.Shape[axis] == extent {
		return b.Apply(ir.Cast, plane)
	}
	firsts, weights, taps := make([]int, extent), make([][]float64, extent), 0
	for i := range extent {
		firsts[i], weights[i] = sources(rule, plane.Shape[axis], extent, i)
		taps = max(taps, len(weights[i]))
	}
	sum := b.Floats(0)
	for tap := range taps {
		indices, factors := make([]int, extent), make([]float64, extent)
		for i := range extent {
			if indices[i] = firsts[i]; tap < len(weights[i]) {
				indices[i], factors[i] = firsts[i]+tap, weights[i][tap]
			}
		}
		picked := b.Apply(ir.Cast, b.Gather(plane, axis, ir.Named(b.Ints(indices...), "resize_sources")))
		sum = b.Apply(ir.Add, sum, b.Apply(ir.Mul, picked, ir.Named(b.Const(ir.Float32, ir.Shape{1, 1, 1}.With(axis, extent), factors), "resize_weights")))
	}
	return sum
}

// sources gives the first pixel that goes into pixel i of a resized line, and the weights of that and those after it.
func sources(rule pb.Image_Resize, from, to, i int) (first int, weights []float64) {
	scale, reach := float64(from)/float64(to), 1.0
	switch rule {
	case pb.Image_NEAREST:
		return min(from-1, int(float32(i)*float32(scale))), []float64{1}
	case pb.Image_CENTER_CROP:
		return i + int(math.RoundToEven(float64(from-to)/2)), []float64{1}
	case pb.Image_BILINEAR_ANTIALIAS:
		reach = max(1, scale)
	}
	centre, total := (float64(i)+0.5)*scale-0.5, 0.0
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
