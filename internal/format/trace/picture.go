package trace

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // which cameras often log
	"image/png"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	pb "github.com/lockstep/lockstep/schema/contractpb"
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

// Picture gives a camera's pixels as that camera would. A picture of another size or kind is a finding.List.
func (t *Tick) Picture(camera *pb.Camera) ([]float64, error) {
	data, err := t.imageFile(t.Text(ImagesKey, camera.Name))
	if err != nil {
		return nil, t.unreadableImage(camera, err)
	}
	if header := floatMapHeader.FindSubmatch(data); header != nil && camera.Colors == pb.Colors_DEPTH {
		return t.floatMap(camera, header, data[len(header[0]):])
	}
	// The size is checked first, so that a huge image is never decoded.
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, t.unreadableImage(camera, err)
	}
	if err := checkSize(camera, size.Width, size.Height); err != nil {
		return nil, err
	}
	if (size.ColorModel == color.Gray16Model) != (camera.Colors == pb.Colors_DEPTH) {
		const otherKind = "the image of %s is not of the kind that the contract's camera gives"
		return nil, finding.New(finding.PixelRange, "", otherKind, camera.Name).
			WithHint("a grey PNG of 16 bits holds depth in millimetres, and any other image holds bytes").Err()
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, t.unreadableImage(camera, err)
	}
	return Pixels(picture, camera)
}

// Pixels gives an image's values row by row, as a camera would.
func Pixels(picture image.Image, camera *pb.Camera) (pixels []float64, _ error) {
	for y := range int(camera.Height) {
		for x := range int(camera.Width) {
			if camera.Colors == pb.Colors_DEPTH {
				millimetres := color.Gray16Model.Convert(picture.At(x, y)).(color.Gray16).Y
				pixels = append(pixels, float64(float32(millimetres)/1000))
				continue
			}
			pixel := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
			red, green, blue := float64(pixel.R), float64(pixel.G), float64(pixel.B)
			switch {
			case camera.Colors == pb.Colors_RGB:
				pixels = append(pixels, red, green, blue)
			case camera.Colors == pb.Colors_BGR:
				pixels = append(pixels, blue, green, red)
			case red == green && green == blue:
				pixels = append(pixels, red)
			default:
				const coloured = "the image of %s has colours, but the contract's camera is grey"
				return nil, finding.New(finding.ChannelOrder, "", coloured, camera.Name).Err()
			}
		}
	}
	return pixels, nil
}

func checkSize(camera *pb.Camera, width, height int) error {
	if int64(width) == camera.Width && int64(height) == camera.Height {
		return nil
	}
	const differs = "the image of %s is %d by %d, but the contract's camera gives %d by %d"
	wrong := finding.New(finding.ImageGeometry, "", differs, camera.Name, width, height, camera.Width, camera.Height)
	return wrong.Err()
}

// floatMapHeader matches the start of a PFM file of one channel: its width, its height, and a scale that is negative
// for little-endian values.
var floatMapHeader = regexp.MustCompile(`^Pf\s+(\d{1,9})\s+(\d{1,9})\s+(-?)[\d.]+\s`)

// floatMap reads the values of a PFM file, whose rows run from the bottom up.
func (t *Tick) floatMap(camera *pb.Camera, header [][]byte, data []byte) (pixels []float64, _ error) {
	width, _ := strconv.Atoi(string(header[1])) // the pattern allows only digits
	height, _ := strconv.Atoi(string(header[2]))
	if err := checkSize(camera, width, height); err != nil {
		return nil, err
	}
	if len(data) != 4*width*height {
		return nil, t.unreadableImage(camera, errors.New("its values do not match its size"))
	}
	var order binary.ByteOrder = binary.BigEndian
	if len(header[3]) > 0 {
		order = binary.LittleEndian
	}
	for y := height - 1; y >= 0; y-- {
		for x := range width {
			pixels = append(pixels, float64(math.Float32frombits(order.Uint32(data[4*(y*width+x):]))))
		}
	}
	return pixels, nil
}

func (t *Tick) unreadableImage(camera *pb.Camera, cause error) error {
	formats := "PNG or JPEG"
	if camera.Colors == pb.Colors_DEPTH {
		formats = "PFM or PNG"
	}
	return fmt.Errorf("%s: the image of %s is not a %s file beside the trace: %w",
		t.Position, camera.Name, formats, cause)
}

func (t *Tick) imageFile(text string) ([]byte, error) {
	kind, encoded, isEncoded := strings.Cut(text, ";base64,")
	if isEncoded && strings.HasPrefix(kind, "data:") {
		return base64.StdEncoding.DecodeString(encoded)
	}
	path := filepath.Join(filepath.Dir(t.Position.File), text)
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxImageBytes) {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, maxImageBytes>>20)
	}
	return os.ReadFile(path)
}
