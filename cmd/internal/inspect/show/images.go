package show

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (s *sheet) images() {
	cameras := contract.ByName(s.c.Cameras)
	for _, image := range s.c.Images {
		s.heading("Input %s %v", image.Name, contract.ImageShape(image))
		for _, name := range image.Cameras {
			s.camera(cameras[name])
		}
		for i, step := range image.Steps {
			s.row(fmt.Sprint("step ", i+1), contract.ImageStepText(step))
		}
		if image.Steps == nil {
			s.row("resized", cmp.Or(contract.Word(image.Resize), "no"))
		}
		pixels := []string{contract.Word(image.Colors), contract.Word(image.Layout), ""}
		if image.Range != nil {
			pixels[2] = "in " + contract.RangeText(image.Range)
		}
		s.row("pixels", strings.Join(slices.DeleteFunc(pixels, func(text string) bool { return text == "" }), ", "))
		if len(image.Mean) > 0 {
			s.rowf("normalised", "by the %s, with the mean %s and the std %s",
				contract.Word(image.NormalizedBy), list(image.Mean, number), list(image.Std, number))
		}
		if contract.HasPast(image) {
			s.pastPictures(image)
		}
	}
}

func (s *sheet) camera(camera *pb.Camera) {
	pixel := contract.Word(camera.Colors) + " bytes"
	if camera.Colors == pb.Colors_DEPTH {
		pixel = "depth in metres"
	}
	if camera.NoReading != nil {
		pixel += ", and " + number(*camera.NoReading) + " m where it has no reading"
	}
	s.rowf("camera "+camera.Name, "%d by %d, %s", camera.Width, camera.Height, pixel)
}

func (s *sheet) pastPictures(image *pb.Image) {
	views := lists.Map(contract.Views(image), func(view contract.View) string {
		return view.Camera + " at " + tickText(view.Age)
	})
	s.row("pictures", strings.Join(views, ", "))
	if image.History != nil {
		s.row("", historyText(image.History))
	}
	exposures := contract.ExposuresOf(s.c, image)
	if len(exposures.Leads) == exposures.Interval {
		s.row("taken", "on every tick")
		return
	}
	s.rowf("taken", "on the reset tick, and at %s of a run at t, which is once in %d ticks",
		strings.Join(lists.Map(exposures.Leads, tickText), " and "), exposures.Interval)
}

func tickText(age int) string {
	if age == 0 {
		return "t"
	}
	return fmt.Sprint("t-", age)
}
