package trace

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // which cameras often log
	"image/png"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
)

const (
	inlinePNG     = "data:image/png;base64,"
	maxImageBytes = 64 << 20
)

// InlinePicture spells an image so that a trace needs no other file.
func InlinePicture(picture image.Image) string {
	var data bytes.Buffer
	_ = png.Encode(&data, picture) // a buffer takes every write
	return inlinePNG + base64.StdEncoding.EncodeToString(data.Bytes())
}

// Picture gives a camera's pixels row by row, each as red, green and blue. A wrong size is a finding.List.
func (t *Tick) Picture(camera string, width, height int) ([]float64, error) {
	data, err := t.imageFile(t.Text(ImagesKey, camera))
	if err != nil {
		return nil, t.unreadableImage(camera, err)
	}
	// The size is checked first, so that a huge image is never decoded.
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, t.unreadableImage(camera, err)
	}
	if size.Width != width || size.Height != height {
		const differs = "the image of %s is %d by %d, but the contract's camera gives %d by %d"
		wrong := finding.New(finding.ImageGeometry, "", differs, camera, size.Width, size.Height, width, height)
		return nil, wrong.Err()
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, t.unreadableImage(camera, err)
	}
	pixels := make([]float64, 0, 3*width*height)
	for y := range height {
		for x := range width {
			pixel := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
			pixels = append(pixels, float64(pixel.R), float64(pixel.G), float64(pixel.B))
		}
	}
	return pixels, nil
}

func (t *Tick) unreadableImage(camera string, cause error) error {
	return fmt.Errorf("%s: the image of %s is not a PNG or JPEG file beside the trace: %w", t.Position, camera, cause)
}

func (t *Tick) imageFile(text string) ([]byte, error) {
	if encoded, inline := strings.CutPrefix(text, inlinePNG); inline {
		return base64.StdEncoding.DecodeString(encoded)
	}
	path := filepath.Join(filepath.Dir(t.Position.File), text)
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxImageBytes) {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, maxImageBytes>>20)
	}
	return os.ReadFile(path)
}
