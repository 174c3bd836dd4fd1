package capture

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// inlinePictures spells a tick's pictures for a trace.
func (r *Recording) inlinePictures(t tick, names tensorNames) map[string]string {
	spelled := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(r.cameraNames)) {
		camera, pixels := contract.ByName(r.cameras)[r.cameraNames[key]], t.Pictures[key]
		if contract.IsDepth(camera) {
			spelled[names.camera(camera.Name)] = inlineDepth(camera, pixels)
		} else {
			spelled[names.camera(camera.Name)] = inlineColours(camera, pixels)
		}
	}
	return spelled
}

// hasBlankPicture tells whether a controller would refuse one, as when a simulated camera faces the empty sky.
func (r *Recording) hasBlankPicture(t tick) bool {
	for key, name := range r.cameraNames {
		camera, pixels := contract.ByName(r.cameras)[name], t.Pictures[key]
		if len(pixels) != contract.Size(contract.CameraShape(camera)) || isBlank(camera, pixels) {
			return true
		}
	}
	return false
}

func isBlank(camera *pb.Camera, pixels []float32) bool {
	if contract.IsDepth(camera) {
		isReading := func(metres float32) bool { return 0 < metres && metres < contract.FarthestReading }
		return !slices.ContainsFunc(pixels, isReading)
	}
	return slices.Max(pixels) == 1
}

// blankNotes says how many ticks have no pictures to compare.
func (r *Recording) blankNotes() []string {
	blank := 0
	for _, t := range r.seeded {
		if r.hasBlankPicture(t) {
			blank++
		}
	}
	if blank == 0 {
		return nil
	}
	return []string{fmt.Sprintf("On %d of %d ticks a camera saw nothing, so their images were not compared. "+
		"A controller refuses such a picture.", blank, len(r.seeded))}
}

func inlineColours(camera *pb.Camera, pixels []float32) string {
	width := int(camera.Width)
	picture := image.NewNRGBA(image.Rect(0, 0, width, int(camera.Height)))
	for at := range len(pixels) / 3 {
		rgb := pixels[3*at:]
		picture.SetNRGBA(at%width, at/width, color.NRGBA{R: uint8(rgb[0]), G: uint8(rgb[1]), B: uint8(rgb[2]), A: 255})
	}
	return trace.InlinePicture(picture)
}

// inlineDepth writes a PFM file, which holds any float32 exactly and has its rows from the bottom up.
func inlineDepth(camera *pb.Camera, pixels []float32) string {
	file := fmt.Appendf(nil, "Pf\n%d %d\n-1\n", camera.Width, camera.Height)
	for _, row := range slices.Backward(slices.Collect(slices.Chunk(pixels, int(camera.Width)))) {
		for _, metres := range row {
			file = binary.LittleEndian.AppendUint32(file, math.Float32bits(metres))
		}
	}
	return "data:image/x-portable-floatmap;base64," + base64.StdEncoding.EncodeToString(file)
}
