package vectors

import (
	"image"
	"image/color"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// scene has stripes that no flip, shift or trade of channels or cameras leaves as they are, and that no two resize
// rules treat alike. It compresses well.
func (g *generator) scene(camera *pb.Camera) *image.NRGBA {
	frame := image.NewNRGBA(image.Rect(0, 0, int(camera.Width), int(camera.Height)))
	start := g.random.IntN(256)
	for y := range int(camera.Height) {
		for x := range int(camera.Width) {
			level := start + 31*y + 13*x + 59*(x%3) + 83*(y%2)
			frame.SetNRGBA(x, y, color.NRGBA{uint8(level), uint8(level + 80), uint8(3 * level), 255})
		}
	}
	return frame
}

// look draws each camera's image, and gives the image tensors and what the trace holds of both. Without a network,
// one tick shows all.
func (g *generator) look(machine *interp.Machine) (tensors [][]float64, members trace.Object, err error) {
	if len(g.Contract.Cameras) == 0 || g.network == nil && (g.ticks != nil || machine != g.machine) {
		return nil, nil, nil
	}
	stage := machine.Stage(ir.Look)
	var images, samples trace.Object
	for i, camera := range g.Contract.Cameras {
		scene := g.scene(camera)
		for at := range stage.Inputs[i] {
			channel := at % 3
			if camera.Colors == pb.Colors_BGR {
				channel = 2 - channel
			}
			stage.Inputs[i][at] = float64(scene.Pix[at/3*4+channel])
		}
		images = append(images, trace.Member{Key: camera.Name, Value: trace.InlinePicture(scene)})
	}
	err = stage.Run()
	for i, tensor := range g.Contract.Images {
		var some []float32
		for stretch := range slices.Chunk(stage.Outputs[i], trace.SampleStride) {
			some = append(some, float32(stretch[0]))
		}
		samples = append(samples, trace.Member{Key: tensor.Name, Value: some})
	}
	members = trace.Object{{Key: trace.ImagesKey, Value: images}, {Key: trace.SamplesKey, Value: samples}}
	return stage.Outputs, members, err
}
