package npz

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/format/npzfile"
)

// archive gives arrays by key. One that is absent or cannot be read is nil, and err keeps the first reason.
type archive struct {
	files map[string]*zip.File
	err   error
}

func openArchive(data []byte) (*archive, error) {
	files, err := npzfile.Files(bytes.NewReader(data), int64(len(data)))
	return &archive{files: files}, err
}

func (a *archive) fail(key, format string, args ...any) {
	a.err = cmp.Or(a.err, fmt.Errorf("%s: %w", key, fmt.Errorf(format, args...)))
}

// read gives nil for an array that is absent or cannot be read.
func (a *archive) read(key string) *npzfile.Array {
	file := a.files[key]
	if file == nil || a.err != nil {
		return nil
	}
	array, err := npzfile.Read(file, 8*motion.MaxValues)
	if err != nil {
		a.fail(key, "%w", err)
	}
	return array
}

// contentsByRank says what an array of numbers should hold.
var contentsByRank = map[int]string{
	0: "one number",
	2: "a row of numbers for each frame",
	3: "a row of numbers for each frame and body",
}

// numbers gives a column for each element of a frame. Rank 0 asks for one number, in any shape.
func (a *archive) numbers(key string, rank int) [][]float64 {
	array := a.read(key)
	if array == nil {
		return nil
	}
	shape := array.Shape
	isOne := rank == 0 && array.Len() == 1
	isTable := rank > 0 && len(shape) == rank && array.Width() <= motion.MaxColumns
	if array.IsText() || !isOne && !isTable {
		a.fail(key, "it has the shape %v, and should hold %s", shape, contentsByRank[rank])
		return nil
	}
	return array.Columns()
}

func (a *archive) texts(key string) []string {
	array := a.read(key)
	if array == nil {
		return nil
	}
	if !array.IsText() {
		a.fail(key, "it should hold text")
		return nil
	}
	return array.Texts()
}

func (a *archive) word(key string) string { return strings.ToLower(strings.Join(a.texts(key), "")) }

// names gives those that the archive records or, if it has none that can be read, the user's.
func (a *archive) names(key string, given []string) []string {
	before := a.err
	recorded := a.texts(key)
	if given == nil {
		return recorded
	}
	a.err = before
	if recorded != nil && !slices.Equal(recorded, given) {
		a.fail(key, "it has other names than the flag gives")
	}
	return given
}

// byFrame makes an array with a leading axis of frames.
func byFrame(columns [][]float64, shape ...int) any {
	frame := reflect.TypeFor[float64]()
	for _, extent := range slices.Backward(shape) {
		frame = reflect.ArrayOf(extent, frame)
	}
	frames := len(columns[0])
	width := shape[len(shape)-1]
	array := reflect.MakeSlice(reflect.SliceOf(frame), frames, frames)
	for i, column := range columns {
		for k, value := range column {
			row := array.Index(k)
			if len(shape) > 1 {
				row = row.Index(i / width)
			}
			row.Index(i % width).SetFloat(value)
		}
	}
	return array.Interface()
}

func writeArchive(arrays map[string]any) ([]byte, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, key := range slices.Sorted(maps.Keys(arrays)) {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: key + ".npy"})
		if err == nil {
			err = npy.Write(file, arrays[key])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	err := archive.Close()
	return data.Bytes(), err
}
