package npz

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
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

// read gives an array as a slice of its own type.
func (a *archive) read(key string) (reflect.Value, npy.Header) {
	file := a.files[key]
	if file == nil || a.err != nil {
		return reflect.Value{}, npy.Header{}
	}
	values, header, err := readArray(file)
	if err != nil {
		a.fail(key, "%w", err)
	}
	return values, header
}

var errDamaged = errors.New("it is cut short or damaged")

// readArray checks each size that the file claims, as npyio trusts them.
func readArray(file *zip.File) (values reflect.Value, header npy.Header, err error) {
	data, err := unzip(file)
	if err != nil {
		return values, header, err
	}
	// From version 2 on, the length of the header has four bytes.
	const versionAt, lengthAt, shortest = 6, 8, 12
	if len(data) < shortest || data[versionAt] > 1 && int(binary.LittleEndian.Uint32(data[lengthAt:])) > len(data) {
		return values, header, errDamaged
	}
	defer func() {
		if recover() != nil { // which is how npyio meets some damaged headers
			err = errors.New("its header is damaged")
		}
	}()
	reader, err := npy.NewReader(bytes.NewReader(data))
	if err != nil {
		return values, header, err
	}
	header = reader.Header
	dtype := strings.Trim(header.Descr.Type, "'<>|=")
	element := elementType(dtype)
	if element == nil {
		const unknown = "its type is %.20q, and not float32, float64, int32, int64 or text. " +
			"Pickled objects are never loaded"
		return values, header, fmt.Errorf(unknown, strings.Trim(header.Descr.Type, "'"))
	}
	size, _ := strconv.ParseFloat(dtype[1:], 64)
	for _, extent := range header.Descr.Shape {
		size *= float64(max(extent, 0))
	}
	if size == 0 || size > float64(len(data)) {
		return values, header, errors.New("it is empty or cut short")
	}
	slice := reflect.New(reflect.SliceOf(element))
	if reader.Read(slice.Interface()) != nil {
		return values, header, errDamaged
	}
	return slice.Elem(), header, nil
}

func unzip(file *zip.File) ([]byte, error) {
	const mostBytes = 8 * motion.MaxValues
	if file.UncompressedSize64 > mostBytes {
		return nil, fmt.Errorf("an array has at most %d MiB", mostBytes>>20)
	}
	contents, err := file.Open()
	if err != nil {
		return nil, errDamaged
	}
	data, err := io.ReadAll(contents)
	if err != nil {
		return nil, errDamaged
	}
	return data, nil
}

// elementType gives the Go type for a NumPy one without its byte order, or nil.
func elementType(dtype string) reflect.Type {
	switch dtype {
	case "f4":
		return reflect.TypeFor[float32]()
	case "f8":
		return reflect.TypeFor[float64]()
	case "i4":
		return reflect.TypeFor[int32]()
	case "i8":
		return reflect.TypeFor[int64]()
	}
	if letter := strings.TrimRight(dtype, "0123456789"); letter == "U" || letter == "S" {
		return reflect.TypeFor[string]()
	}
	return nil
}

// contentsByRank says what an array of numbers should hold.
var contentsByRank = map[int]string{
	0: "one number",
	2: "a row of numbers for each frame",
	3: "a row of numbers for each frame and body",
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
	isNumeric := values.Type().Elem().Kind() != reflect.String
	if len(shape) != rank || rank == 0 || !isNumeric || values.Len()/shape[0] > motion.MaxColumns {
		a.fail(key, "it has the shape %v, and should hold %s", shape, contentsByRank[rank])
		return nil
	}
	frames, width := shape[0], shape[rank-1]
	columns := make([][]float64, values.Len()/frames)
	for i := range columns {
		first, stride := i, len(columns)
		if header.Descr.Fortran {
			// The first axis varies fastest, and the last slowest.
			bodies := len(columns) / width
			body, component := i/width, i%width
			first = (component*bodies + body) * frames
			stride = 1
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
