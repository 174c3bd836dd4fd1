package replay

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// look gives the image tensors of a tick that has images, and compares them with those that it recorded.
func (p *player) look(tick *trace.Tick) ([][]float64, error) {
	cameras := p.Contract.Cameras
	if len(cameras) == 0 || p.options.WithoutPictures || len(tick.Keys(trace.ImagesKey)) == 0 {
		return nil, nil
	}
	var images [][]float64
	for _, camera := range cameras {
		if !tick.Has(trace.ImagesKey, camera.Name) {
			f := finding.New(finding.CameraOrder, "", "the trace has no image from the camera %q", camera.Name)
			return nil, f.WithHint("it has " + finding.Some(tick.Keys(trace.ImagesKey), 6)).Err()
		}
		pixels, err := tick.Picture(camera.Name, int(camera.Width), int(camera.Height))
		if err != nil {
			return nil, err
		}
		for at := 0; camera.Colors == pb.Colors_BGR && at < len(pixels); at += 3 {
			slices.Reverse(pixels[at : at+3])
		}
		images = append(images, pixels)
	}
	tensors, err := p.run(ir.Look, images)
	for i := 0; err == nil && p.stopped == "" && i < len(tensors); i++ {
		err = p.compareImage(tick, p.Contract.Images[i], tensors[i])
	}
	return tensors, err
}

func (c *comparison) compareImage(tick *trace.Tick, image *pb.Image, computed []float64) error {
	key, stride := "inputs", 1
	if !tick.Has(key, image.Name) {
		key, stride = trace.SamplesKey, trace.SampleStride
	}
	if !tick.Has(key, image.Name) {
		return nil
	}
	recorded, err := numbers(tick, (len(computed)+stride-1)/stride, key, image.Name)
	if err != nil {
		return err
	}
	c.seen["inputs."+image.Name]++
	if c.options.Collect != nil {
		sampled := lists.Map(ir.Span(0, len(recorded)), func(i int) float64 { return computed[i*stride] })
		c.options.Collect(Pair{Tick: tick, Name: image.Name, IsInput: true, Recorded: recorded, Computed: sampled})
		return nil
	}
	perCamera := contract.Size(contract.ImageShape(image)) / len(image.Cameras)
	for i, value := range recorded {
		at := i * stride
		if differs(&c.report.InputError, value, computed[at], c.options.InputTolerance) {
			c.record(tick, Difference{
				Input:    image.Name,
				Index:    at,
				Term:     image.Name,
				Element:  "camera " + image.Cameras[at/perCamera],
				Recorded: value,
				Expected: computed[at],
			})
		}
	}
	return nil
}
