package vectors

import (
	"image"
	"image/color"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// largestWholeImage is the most values of an image tensor that a trace holds whole.
// Samples of a small one would miss its borders.
const largestWholeImage = 1 << 14

// scene has stripes that no flip, shift or trade of channels or cameras leaves as they are, and that no two resize
// rules treat alike. It compresses well. Depth is in whole millimetres, which a PNG holds exactly.
func (g *generator) scene(camera *pb.Camera) image.Image {
	bounds := image.Rect(0, 0, int(camera.Width), int(camera.Height))
	colours, greys, depths := image.NewNRGBA(bounds), image.NewGray(bounds), image.NewGray16(bounds)
	start := g.random.IntN(256)
	for y := range int(camera.Height) {
		for x := range int(camera.Width) {
			level := start + 31*y + 13*x + 59*(x%3) + 83*(y%2)
			colours.SetNRGBA(x, y, color.NRGBA{uint8(level), uint8(level + 80), uint8(3 * level), 255})
			greys.SetGray(x, y, color.Gray{uint8(level)})
			// It has holes, many near distances, and some of up to 16 m.
			root := uint16(level % 128)
			depths.SetGray16(x, y, color.Gray16{root * root})
		}
	}
	switch camera.Colors {
	case pb.Colors_GREY:
		return greys
	case pb.Colors_DEPTH:
		return depths
	}
	return colours
}

// look draws a tick's pictures, where the trace is to have any, and adds their tensors to the inputs.
// Without a model, the first episode shows all by the run on which every frame is another picture.
// The start of each later one shows that no frame outlives a reset.
func (g *generator) look(machine runner, isPlayed bool, inputs values) error {
	g.imageMembers = nil
	if len(g.Contract.Cameras) == 0 {
		return nil
	}
	tick, repeats := machine.look()
	last := g.lastShownTick()
	isShown := isPlayed && (len(g.ticks) <= last || (last > 0 || g.looksOnCondition()) && tick == 0)
	// The long episode has pictures only for the runs of the sole network.
	isIdle := g.Pictures == nil && !isPlayed && !machine.isDue("")
	if !isShown && (g.network == nil || isIdle) {
		return nil
	}
	needs := func(camera *pb.Camera) bool { return g.Pictures == nil || g.NeedsCamera(camera.Name, tick) }
	isNeeded := slices.ContainsFunc(g.Contract.Cameras, needs)
	if isNeeded || isShown && g.isNearRun(tick) {
		g.drawPictures()
	}
	if isNeeded && g.Pictures != nil {
		g.eyes.Slot(g.Pictures.Tick)[0] = float64(tick)
		g.eyes.Slot(g.Pictures.Given)[0] = repeats
	}
	stage := g.eyes.Stage(ir.Look)
	if isNeeded {
		if err := stage.Run(); err != nil {
			return err
		}
	}
	var samples trace.Object
	for i, tensor := range g.Contract.Images {
		if g.Pictures != nil && tick%int64(g.Exposures(tensor).Interval) != 0 {
			continue
		}
		inputs[tensor.Name] = stage.Outputs[i]
		if !g.holdsWhole(tensor.Name, inputs) {
			samples = append(samples, trace.Member{Key: tensor.Name, Value: sampled(stage.Outputs[i])})
		}
	}
	if samples != nil {
		g.imageMembers = append(g.imageMembers, trace.Member{Key: trace.SamplesKey, Value: samples})
	}
	return nil
}

// looksOnCondition reports whether a network with images runs on a condition, and so has an episode of its own.
func (g *generator) looksOnCondition() bool {
	return slices.ContainsFunc(g.Contract.Images, func(tensor *pb.Image) bool {
		network, _ := contract.SplitTensorName(g.Contract, tensor.Name)
		return g.hasCondition(network)
	})
}

// holdsWhole reports whether the coming tick of the trace has an image tensor among its inputs.
func (g *generator) holdsWhole(name string, inputs values) bool {
	return len(g.ticks) <= g.lastShownTick() && inputs[name] != nil && len(inputs[name]) <= largestWholeImage
}

// lastShownTick is the first on which each tensor has had a run without any fill.
func (g *generator) lastShownTick() (last int) {
	for _, tensor := range g.Contract.Images {
		if e := g.Exposures(tensor); e.Oldest > 0 {
			last = max(last, (e.Oldest/e.Interval+1)*e.Interval)
		}
	}
	return last
}

// isNearRun reports whether a port whose pictures are a tick late would need those of a tick.
func (g *generator) isNearRun(tick int64) bool {
	return slices.ContainsFunc(g.Contract.Images, func(tensor *pb.Image) bool {
		e := g.Exposures(tensor)
		return e.Oldest > 0 && e.Interval-int(tick)%e.Interval <= e.Oldest+1
	})
}

// drawPictures gives each camera a new scene.
func (g *generator) drawPictures() {
	if g.eyes == nil {
		g.eyes = interp.New(g.Program)
	}
	var images trace.Object
	for i, camera := range g.Contract.Cameras {
		scene := g.scene(camera)
		pixels, _ := trace.Pixels(scene, camera) // a scene is of its camera's kind
		copy(g.eyes.Stage(ir.Look).Inputs[i], pixels)
		images = append(images, trace.Member{Key: camera.Name, Value: trace.InlinePicture(scene)})
	}
	g.imageMembers = trace.Object{{Key: trace.ImagesKey, Value: images}}
}

func sampled(tensor []float64) (some []float32) {
	for stretch := range slices.Chunk(tensor, trace.SampleStride) {
		some = append(some, float32(stretch[0]))
	}
	return some
}

func (m interpreted) look() (tick int64, repeats float64) {
	if m.pictures == nil {
		return 0, 0
	}
	given := m.Slot(m.pictures.Given)
	repeats, given[0] = given[0], 1
	return int64(m.Slot(m.pictures.Tick)[0]), repeats
}

func (m quick) look() (tick int64, repeats float64) {
	if m.pictures == nil {
		return 0, 0
	}
	given := m.Slot(m.pictures.Given)
	repeats, given[0] = float64(given[0]), 1
	return m.Count(m.pictures.Tick), repeats
}
