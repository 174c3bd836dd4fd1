package replay

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/backend/engine"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// sight is what a player knows of an episode's pictures.
type sight struct {
	// tensors are those of the last Look.
	tensors [][]float64
	// lacked gives, for each tensor, the last tick whose picture it needed and the trace did not have.
	lacked map[string]int64
	// standIns has a picture for each camera that a controller accepts.
	standIns map[string][]float64
}

// startEpisode forgets the pictures so far.
func (s *sight) startEpisode() { s.tensors, s.lacked = nil, map[string]int64{} }

// look gives the image tensors that a tick's pictures and those before it show, and compares them with those that
// it recorded. The others are nil. at counts from the reset, and is negative before it.
func (p *player) look(tick *trace.Tick, at int64) ([][]float64, error) {
	if len(p.Contract.Cameras) == 0 || at < 0 && (p.Pictures == nil || !p.Pictures.WarmsUp) {
		return nil, nil
	}
	if p.Pictures == nil && !p.hasPictures(tick) {
		return nil, nil
	}
	if err := p.takePictures(tick, at); err != nil || p.stopped != "" || at < 0 {
		return nil, err
	}
	tensors := make([][]float64, len(p.Contract.Images))
	for i, image := range p.Contract.Images {
		exposures := p.Exposures(image)
		lacked, hasLacked := p.sight.lacked[image.Name]
		isRun := p.Pictures == nil || at%int64(exposures.Interval) == 0
		if !isRun || hasLacked && lacked >= at-int64(exposures.Oldest) {
			continue
		}
		tensors[i] = p.sight.tensors[i]
		if err := p.compareImage(tick, image, tensors[i]); err != nil {
			return nil, err
		}
	}
	return tensors, nil
}

func (p *player) hasPictures(tick *trace.Tick) bool {
	return !p.options.WithoutPictures && len(tick.Keys(trace.ImagesKey)) > 0
}

// takePictures runs Look, if the tick needs that. A controller would refuse to go on without a picture, so one that
// the trace lacks has a stand-in, and no tensor that may hold that is compared.
func (p *player) takePictures(tick *trace.Tick, at int64) error {
	isNeeded, isKnown := false, false
	pictures := make([][]float64, len(p.Contract.Cameras))
	for i, camera := range p.Contract.Cameras {
		if p.Pictures != nil && !p.NeedsCamera(camera.Name, max(0, at)) {
			continue
		}
		var err error
		pictures[i], err = p.picture(tick, camera)
		if err != nil {
			return err
		}
		isNeeded, isKnown = true, isKnown || pictures[i] != nil
		for _, image := range contract.ImagesOf(p.Contract, camera.Name) {
			takes := p.Exposures(image).On(at)
			if at < 0 {
				takes = image.History.GetFill() == pb.History_BEFORE_RESET
			}
			if takes && pictures[i] == nil {
				p.sight.lacked[image.Name] = at
			}
		}
	}
	if !isNeeded || !isKnown && engine.SkipLook(p.running) {
		return nil
	}
	for i, camera := range p.Contract.Cameras {
		if pictures[i] == nil {
			pictures[i] = p.sight.standIn(camera)
		}
	}
	tensors, err := p.run(ir.Look, pictures)
	p.sight.tensors = lists.Map(tensors, slices.Clone)
	return err
}

// picture gives nil if the tick has none from a camera. That is a finding where the tick seems to call it otherwise.
func (p *player) picture(tick *trace.Tick, camera *pb.Camera) ([]float64, error) {
	if !p.hasPictures(tick) {
		return nil, nil
	}
	if tick.Has(trace.ImagesKey, camera.Name) {
		return tick.Picture(camera)
	}
	has, known := tick.Keys(trace.ImagesKey), contract.ByName(p.Contract.Cameras)
	if p.Pictures != nil && !slices.ContainsFunc(has, func(name string) bool { return known[name] == nil }) {
		return nil, nil
	}
	f := finding.New(finding.CameraOrder, "", "the trace has no image from the camera %q", camera.Name)
	return nil, f.WithHint("it has " + finding.Some(has, 6)).Err()
}

func (s *sight) standIn(camera *pb.Camera) []float64 {
	const levelOrMetres = 2
	if s.standIns == nil {
		s.standIns = map[string][]float64{}
	}
	if s.standIns[camera.Name] == nil {
		s.standIns[camera.Name] = slices.Repeat([]float64{levelOrMetres}, contract.Size(contract.CameraShape(camera)))
	}
	return s.standIns[camera.Name]
}

func viewText(view contract.View) string {
	if view.Age == 0 {
		return "camera " + view.Camera
	}
	return fmt.Sprintf("camera %s at t-%d", view.Camera, view.Age)
}

func (c *comparison) compareImage(tick *trace.Tick, image *pb.Image, computed []float64) error {
	key, stride := "inputs", 1
	if !tick.Has(key, image.Name) {
		key, stride = trace.SamplesKey, trace.SampleStride
	}
	if !tick.Has(key, image.Name) {
		return nil
	}
	recorded, err := tick.Numbers(key, image.Name)
	if err != nil {
		return err
	} else if size := (len(computed) + stride - 1) / stride; len(recorded) != size {
		const otherSize = "the image %s.%s has another size: it has %d values in the trace, but should have %d"
		f := finding.New(finding.ImageGeometry, "", otherSize, key, image.Name, len(recorded), size)
		return f.WithHint("crop, pad and resize only as the contract's steps say").Err()
	}
	c.seen["inputs."+image.Name]++
	if c.options.Collect != nil {
		sampled := lists.Map(ir.Span(0, len(recorded)), func(i int) float64 { return computed[i*stride] })
		c.options.Collect(Pair{Tick: tick, Name: image.Name, IsInput: true, Recorded: recorded, Computed: sampled})
		return nil
	}
	largest, tolerance := &c.report.InputError, c.options.InputTolerance
	if c.options.ImageTolerance != nil {
		largest, tolerance = &c.report.ImageError, *c.options.ImageTolerance
	}
	views := contract.Views(image)
	perView := len(computed) / len(views)
	for i, value := range recorded {
		at := i * stride
		if differs(largest, value, computed[at], tolerance) {
			c.record(tick, Difference{
				Input:    image.Name,
				Index:    at,
				Term:     image.Name,
				Element:  viewText(views[at/perView]),
				Recorded: value,
				Expected: computed[at],
			})
		}
	}
	return nil
}
