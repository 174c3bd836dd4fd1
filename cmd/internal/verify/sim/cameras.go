package sim

import (
	"encoding/binary"
	"fmt"
	"image/color"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/policy"
)

func (w *World) checkCameras() (findings finding.List) {
	for _, camera := range w.setup.Cameras {
		if !slices.Contains(w.scene.Cameras, camera.Name) {
			refusal := w.refuse(finding.CameraOrder, "", "the policy needs the camera %q, which the scene lacks", camera.Name)
			findings = append(findings, refusal.WithHint(finding.Suggest(camera.Name, w.scene.Cameras)))
		}
	}
	return findings
}

// takePictures gives a state those that it wants.
func (r *run) takePictures(state *policy.State) error {
	for _, camera := range r.setup.Cameras {
		if !state.WantsImage(camera.Name) {
			continue
		}
		drawn, err := r.cameras.Picture(
			r.physics.Qpos,
			camera.Name,
			camera.Width,
			camera.Height,
			camera.Colors == policy.Depth,
		)
		if err != nil {
			return fmt.Errorf("the camera %s cannot be drawn: %w", camera.Name, err)
		}
		if err := setPicture(state, camera, drawn); err != nil {
			return err
		}
	}
	return nil
}

// setPicture converts what MuJoCo has drawn to the camera's own format.
func setPicture(state *policy.State, camera policy.Camera, drawn []byte) error {
	count := camera.Width * camera.Height
	switch camera.Colors {
	case policy.Depth:
		distances := make([]float32, count)
		if _, err := binary.Decode(drawn, binary.NativeEndian, distances); err != nil {
			return err
		}
		return state.SetDepth(camera.Name, distances)
	case policy.Grey:
		grey := make([]byte, count)
		for i := range grey {
			rgb := color.RGBA{R: drawn[3*i], G: drawn[3*i+1], B: drawn[3*i+2]}
			grey[i] = color.GrayModel.Convert(rgb).(color.Gray).Y
		}
		return state.SetImage(camera.Name, grey)
	case policy.BGR:
		for i := 0; i < 3*count; i += 3 {
			drawn[i], drawn[i+2] = drawn[i+2], drawn[i]
		}
	}
	return state.SetImage(camera.Name, drawn[:3*count])
}
