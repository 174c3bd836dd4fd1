package npz

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/lockstep/lockstep/internal/format/motion"
)

// archive gives arrays by key. One that is absent or cannot be read is nil, and err keeps the first reason.
type archive struct {
	files map[string]*zip.File
	err   error
}

func openArchive(data []byte) (*archive, error) {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("it is not a whole NumPy archive: %w", err)
	}
	a := &archive{files: map[string]*zip.File{}}
	for _, file := range reader.File {
		a.files[strings.TrimSuffix(file.Name, ".npy")] = file
	}
	return a, nil
}

func (a *archive) fail(key, format string, args ...any) {
	a.err = cmp.Or(a.err, fmt.Errorf("%s: %w", key, fmt.Errorf(format, args...)))
}

// read gives an array as a slice of its own type. It checks each size that the file claims, as npyio trusts them.
func (a *archive) read(key string) (values reflect.Value, header npy.Header) {
	file := a.files[key]
	if file == nil || a.err != nil {
		return values, header
	} else if file.UncompressedSize64 > 8*motion.MaxValues {
		a.fail(key, "an array has at most %d MiB", 8*motion.MaxValues>>20)
		return values, header
	}
	defer func() {
		if raised := recover(); raised != nil { // which is how npyio meets some damaged headers
			values = reflect.Value{}
			a.fail(key, "its header is damaged")
		}
	}()
	var data []byte
	contents, err := file.Open()
	if err == nil {
		data, err = io.ReadAll(contents)
	}
	if err != nil || len(data) < 12 || data[6] > 1 && int(binary.LittleEndian.Uint32(data[8:])) > len(data) {
		a.fail(key, "it is cut short or damaged")
		return values, header
	}
	reader, err := npy.NewReader(bytes.NewReader(data))
	if err != nil {
		a.fail(key, "%w", err)
		return values, header
	}
	about := reader.Header.Descr
	kind := strings.Trim(about.Type, "'<>|=")
	element := map[string]any{"f4": float32(0), "f8": 0.0, "i4": int32(0), "i8": int64(0), "U": "", "S": ""}[strings.TrimRight(kind, map[bool]string{true: "0123456789"}[kind[0] == 'U' || kind[0] == 'S'])]
	size, _ := strconv.ParseFloat(kind[1:], 64)
	for _, extent := range about.Shape {
		size *= float64(max(extent, 0))
	}
	if element == nil {
		a.fail(key, "its type is %.20q, and not float32, float64, int32, int64 or text. Pickled objects are never loaded", strings.Trim(about.Type, "'"))
	} else if size == 0 || size > float64(len(data)) {
		a.fail(key, "it is empty or cut short")
	} else if slice := reflect.New(reflect.SliceOf(reflect.TypeOf(element))); reader.Read(slice.Interface()) != nil {
		a.fail(key, "it is cut short or damaged")
	} else {
		values = slice.Elem()
	}
	return values, reader.Header
}

// numbers gives a column for each element of a frame. Rank 0 asks for one number, in any shape.
func (a *archive) numbers(key string, rank int) [][]float64 {
	values, header := a.read(key)
	if !values.IsValid() {
		return nil
	}
	shape := header.Descr.Shape
	if rank == 0 && values.Len() == 1 {
		shape, rank = []int{1, 1}, 2
	}
	if len(shape) != rank || rank == 0 || !values.Type().Elem().ConvertibleTo(reflect.TypeFor[float64]()) || values.Len()/shape[0] > motion.MaxColumns {
		a.fail(key, "it has the shape %v, and should hold %s", shape, map[int]string{0: "one number", 2: "a row of numbers for each frame", 3: "a row of numbers for each frame and body"}[rank])
		return nil
	}
	frames, width := shape[0], shape[rank-1]
	columns := make([][]float64, values.Len()/frames)
	for i := range columns {
		first, stride := i, len(columns)
		if header.Descr.Fortran {
			first, stride = (i%width*(len(columns)/width)+i/width)*frames, 1
		}
		columns[i] = make([]float64, frames)
		for frame := range frames {
			if value := values.Index(first + frame*stride); value.CanInt() {
				columns[i][frame] = float64(value.Int())
			} else {
				columns[i][frame] = value.Float()
			}
		}
	}
	return columns
}

func (a *archive) texts(key string) (texts []string) {
	values, _ := a.read(key)
	if values.IsValid() && values.Type().Elem().Kind() != reflect.String {
		a.fail(key, "it should hold text")
	}
	for i := 0; a.err == nil && values.IsValid() && i < values.Len(); i++ {
		texts = append(texts, strings.TrimRight(values.Index(i).String(), "\x00"))
	}
	return texts
}

func (a *archive) word(key string) string { return strings.ToLower(strings.Join(a.texts(key), "")) }

// names gives those that the archive records or, if it has none that can be read, the user's.
func (a *archive) names(key string, given []string) []string {
	before := a.err
	recorded := a.texts(key)
	if given == nil {
		return recorded
	} else if a.err = before; recorded != nil && !slices.Equal(recorded, given) {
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
	array, width := reflect.MakeSlice(reflect.SliceOf(frame), len(columns[0]), len(columns[0])), shape[len(shape)-1]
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
