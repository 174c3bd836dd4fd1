package show

import (
	"cmp"

	"github.com/lockstep/lockstep/internal/contract"
)

func (s *sheet) images() {
	cameras := contract.ByName(s.c.Cameras)
	for _, image := range s.c.Images {
		s.heading("Input %s %v", image.Name, contract.ImageShape(image))
		for _, name := range image.Cameras {
			camera := cameras[name]
			s.rowf("camera "+name, "%d by %d, %s bytes", camera.Width, camera.Height, contract.Word(camera.Colors))
		}
		s.row("resized", cmp.Or(contract.Word(image.Resize), "no"))
		s.rowf("pixels", "%s, %s, in %s",
			contract.Word(image.Colors), contract.Word(image.Layout), contract.RangeText(image.Range))
		if len(image.Mean) > 0 {
			s.rowf("normalised", "by the %s, with the mean %s and the std %s",
				contract.Word(image.NormalizedBy), list(image.Mean, number), list(image.Std, number))
		}
	}
}
